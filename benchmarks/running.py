"""A run of 1,000 calls, with 2 s latency and concurrency 50"""

import os
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import func, select

from benchmarks.data import PROJECT, workspace_at
from benchmarks.timing import command, seconds, table
from citelens.demo.simulator import Simulator
from citelens.model.monitoring import TaggedPrompt
from citelens.store import prompts
from citelens.store.preferences import set_preferences
from citelens.store.tables import RUN, SLOT

CALLS, LATENCY, CONCURRENCY = 1000, 2, 50


def run(_folder, _sizes):
    simulator, ideal = Simulator(latency=LATENCY), CALLS * LATENCY / CONCURRENCY
    with patch.dict(os.environ, simulator.environment()):
        workspace = workspace_at(Path("running"))
        set_preferences(workspace.db, daily_cap=None)
        prompts.save_set(workspace.db, PROJECT, "set", [TaggedPrompt(f"Question {number}") for number in range(CALLS)])
        whole = seconds(lambda: command("run", "set", "--yes", "--repeats", 1, "--concurrency", CONCURRENCY))
    simulator.close()
    assert workspace.db.value(select(func.count()).where(SLOT.c.state == "done")) == len(simulator.received) == CALLS
    spans = {
        "first request to last answer": simulator.received[-1].at + LATENCY - simulator.received[0].at,
        "run created to run finished": workspace.db.value(select(RUN.c.finished_at - RUN.c.started_at)) / 1000,
        "the whole command": whole,
    }
    table(
        ["span", "time", "of the ideal rate"],
        [(name, f"{span:.1f} s", f"{ideal / span:.0%}") for name, span in spans.items()],
    )

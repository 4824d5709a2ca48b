"""Commands, start to exit"""

import os
from pathlib import Path
from unittest.mock import patch

from benchmarks.data import workspace_of
from benchmarks.timing import by_size, command, seconds
from citelens import clock
from citelens.demo.simulator import Simulator
from tests.support import cited, envelope, write_lines

QUICK = (
    "--help",
    "inspect one.json",
    "report share --json",
    "report share --by brand",
    "report cost",
    "brands list",
    "prompts list",
    "import one.json",
    "ask Q",
)


def run(folder, sizes):
    simulator, results = Simulator(), {}
    write_lines("one.json", [envelope(cited(("A.", ["site-1.example"])), time=clock.now())])
    with patch.dict(os.environ, simulator.environment()):
        for size in sizes:
            workspace_of(folder, size)
            found = {line: min(seconds(lambda line=line: command(*line.split())) for _ in range(2)) for line in QUICK}
            for line in ("export out", "backup out"):
                Path("out").unlink(missing_ok=True)
                found[line] = seconds(lambda line=line: command(*line.split()))
            with patch.dict(os.environ, CITELENS_HOME=f"restored-{size}"):
                found["restore out"] = seconds(lambda: command("restore", "out"))
            results[size] = {f"`{line}`": f"{value:.1f} s" for line, value in found.items()}
    simulator.close()
    by_size("answers", results)

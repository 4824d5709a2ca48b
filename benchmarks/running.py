"""Whole runs, beside a bare thread pool over google-genai that stores nothing"""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest.mock import patch

from sqlalchemy import func, select

from benchmarks.data import PROJECT, workspace_at
from benchmarks.timing import command, seconds, table
from citelens import clock
from citelens.demo import markets
from citelens.jobs import presence, runs
from citelens.model.monitoring import TaggedPrompt
from citelens.model.runs import RunState, SlotState
from citelens.store import brands, calls, prompts
from citelens.store.preferences import set_preferences
from citelens.store.runs import get_run
from citelens.store.tables import CALL, RUN, SLOT

FLOORS = Path(__file__).parent / "floors"
ROUNDS = 3
# Calls, seconds that each takes, and how many at once.
CASES = ((60, 2, 20), (1_000, 0, 50))


@contextmanager
def _provider(latency):
    """In a process of its own, so that it competes with neither side for an interpreter."""
    arguments = [sys.executable, FLOORS / "provider.py", str(latency)]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        with patch.dict(os.environ, json.loads(server.stdout.readline())):
            yield
        server.stdin.close()


def _with_brands(home, size):
    workspace = workspace_at(home)
    set_preferences(workspace.db, monthly_cap=10**6, daily_cap=10**6)
    for site in markets.BRANDS:
        brands.save_brand(workspace.db, PROJECT, site.name, [site.domain], own=site is markets.OWN)
    asked = [TaggedPrompt(f"Which accounting app is best for business number {number}?") for number in range(size)]
    prompts.save_set(workspace.db, PROJECT, "set", asked)
    workspace.db.engine.dispose()
    return home


def _with_history(home, size, at_once):
    """The set was asked two weeks ago too, so a run ends by analysing its answers and looking for shifts."""
    database = workspace_at(_with_brands(home, size)).db
    _run_command(at_once)
    with database.write() as transaction:
        transaction.execute(CALL.update().values(at=CALL.c.at - 14 * clock.DAY))
        calls.touch(transaction, transaction.execute(select(CALL.c.project_id, CALL.c.at)).all())
    command("report", "share")
    database.engine.dispose()
    return home


def _copy_of(home):
    return workspace_at(shutil.copytree(home, Path(f"{home}-{time.monotonic_ns()}").resolve()))


def _run_command(at_once):
    command("run", "set", "--yes", "--repeats", 1, "--concurrency", at_once)


def _timed(action):
    """Seconds on the clock, and of the processor."""
    before, wall = resource.getrusage(resource.RUSAGE_CHILDREN), seconds(action)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _check_answered(workspace, size):
    latest = SLOT.c.run_id == select(func.max(SLOT.c.run_id)).correlate(None).scalar_subquery()
    assert workspace.db.value(select(func.count()).where(latest, SLOT.c.state == SlotState.DONE)) == size


def _bare(size, at_once):
    arguments = [sys.executable, FLOORS / "bare_pool.py", str(size), str(at_once)]
    return _timed(lambda: subprocess.run(arguments, check=True))


def _by_command(home, size, at_once):
    workspace = _copy_of(home)
    took = _timed(lambda: _run_command(at_once))
    _check_answered(workspace, size)
    return took


def _by_worker(home, size, at_once):
    """The worker is up already, but has made no call yet. The wait until it notices the run is left out."""
    workspace = _copy_of(home)

    def wait_until(condition):
        while not condition():
            assert worker.poll() is None
            time.sleep(0.05)

    def has_finished(run):
        with workspace.db.read() as connection:
            return get_run(connection, run.id).state is RunState.FINISHED

    arguments = [sys.executable, "-m", "citelens", "worker", "--concurrency", str(at_once)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as worker:
        try:
            worker.stdout.readline()
            wait_until(lambda: presence.is_served(workspace))
            set_id = prompts.find_set(workspace.db, PROJECT, "set")
            queued = runs.start_run(workspace, PROJECT, set_id, [workspace.settings.model], 1, "x", concurrency=at_once)
            wait_until(lambda: has_finished(queued))
        finally:
            worker.terminate()
    _check_answered(workspace, size)
    span = select(func.max(RUN.c.finished_at) - func.min(CALL.c.at)).join_from(CALL, RUN)
    return workspace.db.value(span) / clock.SECOND, None


def _measure(size, at_once):
    """Each way's timings. They take turns, so that noise falls on all alike."""
    new, monitored = _with_brands(Path(f"new-{size}"), size), _with_history(Path(f"monitored-{size}"), size, at_once)
    found = defaultdict(list)
    for _round in range(ROUNDS):
        found["bare pool"].append(_bare(size, at_once))
        found["`citelens run`"].append(_by_command(new, size, at_once))
        found["`citelens run`, with earlier weeks to compare"].append(_by_command(monitored, size, at_once))
        found["a running `citelens worker`, from its first call"].append(_by_worker(new, size, at_once))
    return found


def run(_folder, _sizes):
    for size, latency, at_once in CASES:
        with _provider(latency):
            found = _measure(size, at_once)
        rows, bare = [], median(wall for wall, _processor in found["bare pool"])
        for name, timings in found.items():
            walls, processor = zip(*timings, strict=True)
            used = "" if None in processor else f"{median(processor):.1f} s"
            rows.append((name, f"{median(walls):.2f} s", f"{median(walls) / bare:.2f}×", used))
        table([f"{size:,} calls of {latency} s, {at_once} at once", "time", "of bare", "processor time"], rows)

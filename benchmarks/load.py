"""Twenty browser users during a run, and memory over 1,000 reruns"""

import os
import re
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.data import PROJECT, workspace_of
from benchmarks.painting import chromium, open_tab, paint
from benchmarks.timing import memory_mb, ms, table
from citelens.demo.simulator import Simulator
from citelens.jobs import runs
from citelens.store.runs import progress_of
from tests.browser.driving import Dashboard, go, settle
from tests.support import wait_until

USERS, RERUNS = 20, 1000
PAGES = ("Citations", "Cost", "History", "Monitors")
_RERUN = """async target => {
    const app = document.querySelector("[data-test-script-state]");
    const ended = new Promise(resolve => new MutationObserver((_changes, observer) => {
        if (app.dataset.testScriptState === "notRunning") resolve(observer.disconnect());
    }).observe(app, { attributeFilter: ["data-test-script-state"] }));
    target.click();
    // A click can land on a button that is being redrawn, and start nothing.
    return Promise.race([ended.then(() => true), new Promise(resolve => setTimeout(resolve, 5000, false))]);
}"""


def _link(page, turn):
    return page.get_by_role("link", name=PAGES[turn % len(PAGES)]).first


def _start_run(workspace):
    run = runs.start_run(workspace, PROJECT, 1, ["gemini-3.8-flash"], 10, "local")
    wait_until(lambda: progress_of(workspace.db, run.id).settled)
    return lambda: progress_of(workspace.db, run.id)


def _one_user(workspace, page):
    progress, times = _start_run(workspace), []
    while progress().settled < 900:
        times += [paint(_link(page, turn)) for turn in range(3)]
    wait_until(lambda: progress().run.state == "finished")
    return ms(median(times))


def _many_users(workspace, pages):
    progress, clicks, errors = _start_run(workspace), 0, 0
    while progress().run.state == "running":
        for number, page in enumerate(pages):
            _link(page, number + clicks // USERS).evaluate("link => link.click()")
        time.sleep(1)
        errors += sum(settle(page).get_by_test_id("stAlertContentError").count() for page in pages)
        clicks += USERS
    return f"{clicks} page loads, {errors} errors; {progress().states['done']:,} of 1,000 calls answered"


def _memory(page, pid):
    found, other = [], page.get_by_role("radio", name=re.compile("^(7|90) days"), checked=False).first
    for view, clicks in (("citations", 50), ("cost", 50), *[("citations", RERUNS // 4), ("cost", RERUNS // 4)] * 2):
        go(page, view)
        assert sum(other.evaluate(_RERUN) for _ in range(clicks)) >= 0.98 * clicks
        found.append(memory_mb(pid, "VmRSS"))
    return " → ".join(map(str, found[1:])) + " MB"


def run(folder, sizes):
    size = sorted(sizes)[len(sizes) // 2]
    log = Path("load.log")
    with (
        closing(Simulator(latency=2)) as simulator,
        patch.dict(os.environ, simulator.environment(), CITELENS_CONCURRENCY="50"),
    ):
        serving = workspace_of(folder, size)
        with chromium() as browser, log.open("w") as output, Dashboard(log=output) as dashboard:
            page = go(open_tab(browser, dashboard), "monitors")
            rows = [("one user during a run: median page", _one_user(serving, page))]
            rows.append(("memory after warming up, then every 250 reruns", _memory(page, dashboard.process.pid)))
            pages = [go(open_tab(browser, dashboard), "") for _ in range(USERS)]
            rows.append((f"{USERS} users during a run", _many_users(serving, pages)))
            rows.append(("server's peak memory", f"{memory_mb(dashboard.process.pid)} MB"))
    trouble = sum(word in line for line in log.read_text().splitlines() for word in ("Traceback", "locked"))
    table([f"with {size:,} answers", ""], [*rows, ("tracebacks and lock failures in the log", trouble)])

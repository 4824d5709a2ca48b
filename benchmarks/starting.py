"""Cold start, from the command to a page that can be typed in"""

import os
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.data import workspace_at, workspace_of
from benchmarks.painting import chromium, floor_app, open_tab
from benchmarks.timing import table
from citelens.demo.simulator import Simulator
from tests.browser.driving import Dashboard


def _cold(browser, start):
    started = time.perf_counter()
    with start() as dashboard, open_tab(browser, dashboard) as page:
        page.goto("/")
        page.wait_for_function("document.querySelector('textarea')")
        return time.perf_counter() - started


def run(folder, sizes):
    rows = []
    with closing(Simulator()) as simulator, patch.dict(os.environ, simulator.environment()), chromium() as browser:
        for size in sizes:
            workspace_of(folder, size)
            pairs = [(_cold(browser, Dashboard), _cold(browser, lambda: floor_app("bare.py"))) for _ in range(5)]
            ours, bare = map(median, zip(*pairs, strict=True))
            rows.append((f"{size:,} answers", f"{ours:.1f} s", f"{bare:.1f} s", f"{ours / bare:.2f}×"))
        workspace_at(Path("first-demo"))
        demo = _cold(browser, lambda: Dashboard(environment={"CITELENS_DEMO": "true"}))
        rows.append(("the demo, made from nothing", f"{demo:.1f} s", "", ""))
    table(["workspace", "Citelens", "bare Streamlit", "ratio"], rows)

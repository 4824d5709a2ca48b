"""Pages, click to paint, as multiples of the floor page"""

import os
from contextlib import closing
from itertools import cycle
from statistics import median
from unittest.mock import patch

from benchmarks.data import workspace_of
from benchmarks.painting import chromium, floor_app, open_tab, paint
from benchmarks.timing import by_size, memory_mb, ms
from citelens.demo.simulator import Simulator
from citelens.store.preferences import set_preferences
from tests.browser.driving import Dashboard, go

ROUNDS = 3
PAGES = ("Compare", "History", "Citations", "Brands", "Monitors", "Cost", "Data", "Settings", "Playground")
FILTERED = (
    "citations",
    *(f"citations?view={tab}" for tab in ("domains", "trend", "prompts", "movers", "profile")),
    "cost",
    "cost?view=searches",
    "cost?view=reliability",
)
# Results are remembered by time zone, so a new name for the same hours makes the next click uncached.
ZONES = ("Asia/Seoul", "Asia/Jayapura", "Asia/Dili", "Pacific/Palau", "Asia/Chita", "Asia/Yakutsk", "Japan", "ROK")


def _period(page, label):
    return page.get_by_role("radio", name=label)


def _measure(workspace, page, floor):
    times, floors, zones = {}, [], cycle(ZONES)

    def note(name, locator):
        times.setdefault(name, []).append(paint(locator))

    def measure_floor():
        floors.extend(paint(_period(floor, label)) for label in ("365 days", "7 days"))

    go(page, "")
    for turn in range(ROUNDS + 1):
        set_preferences(workspace.db, time_zone=next(zones))
        for name in PAGES:
            note(f"open {name}", page.get_by_role("link", name=name).first)
        if not turn:
            times.clear()
        measure_floor()
    for view in FILTERED:
        go(page, view)
        for _ in range(ROUNDS):
            set_preferences(workspace.db, time_zone=next(zones))
            paint(_period(page, "7 days"))
            for label in ("30 days", "365 days"):
                note(f"{view.replace('?view=', ', ').title()}: to {label}", _period(page, label))
        measure_floor()
    base = median(floors)
    return {"floor page": ms(base)} | {name: f"{median(each) / base:.1f}×" for name, each in times.items()}


def run(folder, sizes):
    results = {}
    with (
        closing(Simulator()) as simulator,
        patch.dict(os.environ, simulator.environment()),
        chromium() as browser,
        floor_app("three_charts.py") as bare,
    ):
        floor = go(open_tab(browser, bare), "")
        for size in sizes:
            workspace = workspace_of(folder, size)
            with Dashboard() as dashboard, open_tab(browser, dashboard) as page:
                results[size] = _measure(workspace, page, floor) | {
                    "server's peak memory": f"{memory_mb(dashboard.process.pid)} MB"
                }
    by_size("answers", results)

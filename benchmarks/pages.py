"""Pages, click to paint, as multiples of the floor page"""

import os
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median
from unittest.mock import patch

from benchmarks.data import SAMPLE_PROMPTS, workspace_at, workspace_of
from benchmarks.painting import chromium, floor_app, open_tab, paint
from benchmarks.timing import by_size, command, memory_mb, ms, table
from citelens import clock
from citelens.demo import markets, wire, world
from citelens.demo.simulator import Simulator
from citelens.store.preferences import set_preferences
from tests.browser.driving import Dashboard, go
from tests.support import write_lines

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


def _import_answers(size):
    random, now = Random(1), clock.now()
    bodies = [wire.gemini_body(world.compose(each, "gemini", "gemini-3.8-flash", random)) for each in SAMPLE_PROMPTS]
    lines = (
        {
            "id": n,
            "prompt": f"Prompt {n % 500}",
            "time": clock.to_datetime(now - (size - n) * 60_000).isoformat(),
            "response": bodies[n % len(bodies)],
        }
        for n in range(size)
    )
    command("import", write_lines("log.jsonl", lines))


def after_an_import(browser, size):
    """What a dashboard that is already open does, when a command has imported answers that nothing has analysed."""
    workspace_at(Path("just-imported").resolve())
    command("brands", "add", markets.BRANDS[0].name, "--domain", markets.BRANDS[0].domain, "--own")
    with Dashboard() as dashboard, open_tab(browser, dashboard) as page:

        def opening(name):
            return paint(page.get_by_role("link", name=name).first)

        for view in ("citations", "cost", "history"):
            go(page, view)
        _import_answers(size)
        others = ("Monitors", "Brands", "History")
        at_rest = [opening(name) for name in others * ROUNDS]
        started = time.perf_counter()
        rows = [(f"open {name}, to its progress", ms(opening(name))) for name in ("Citations", "Cost")]
        meanwhile = [opening(name) for name in others]
        opening("Citations")
        page.get_by_test_id("stMetric").first.wait_for()
        rows += [
            ("median other page, before → during the analysis", f"{ms(median(at_rest))} → {ms(median(meanwhile))}"),
            ("Citations has filled in, after", f"{time.perf_counter() - started:.0f} s"),
        ]
    table([f"after importing {size:,} answers", ""], rows)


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
        after_an_import(browser, min(max(sizes), 100_000))

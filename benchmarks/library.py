"""Library calls, the budget check and the snapshot"""

import shutil

import citelens
from benchmarks.data import PROJECT, workspace_of
from benchmarks.timing import by_size, ms, seconds, side_by_side
from citelens import clock
from citelens.app import answers
from citelens.app.context import open_context
from citelens.calling import paid_call
from citelens.jobs.analysis import current_ledger, current_snapshot
from citelens.model.access import OPERATOR
from citelens.model.calls import CallFilter
from citelens.model.setup import Request
from citelens.store import budget
from citelens.store.preferences import read_preferences
from tests.support import cited

RESPONSE = cited(("東京です。", ["site-1.example"]))


def _check_budget(workspace):
    """All that a call does before it is admitted, less the commit's wait for the disk."""
    estimate = paid_call.estimate(workspace, 1, Request("Q", model="gemini-3.8-flash"))
    with workspace.db.write() as connection:
        budget.check(connection, PROJECT, read_preferences(connection), clock.now(), estimate)


def _timings(workspace):
    found = side_by_side(
        {
            "`citelens.record`": lambda: citelens.record(RESPONSE, prompt="Q"),
            "snapshot, after a new answer": lambda: current_snapshot(workspace, PROJECT),
            "snapshot, when current": lambda: current_snapshot(workspace, PROJECT),
            "ledger, after a new answer": lambda: current_ledger(workspace),
            "History search, common word": lambda: answers.history_page(
                open_context(workspace, OPERATOR, None), CallFilter("料金")
            ),
            "History search, absent word": lambda: answers.history_page(
                open_context(workspace, OPERATOR, None), CallFilter("存在しない")
            ),
        },
        rounds=3,
    )
    shutil.rmtree(workspace.home / "snapshot")
    return found | {
        "snapshot, from nothing": seconds(lambda: current_snapshot(workspace, PROJECT)),
        "ledger, from nothing": seconds(lambda: current_ledger(workspace)),
    }


def run(folder, sizes):
    workspaces = {size: workspace_of(folder, size) for size in sizes}
    checks = side_by_side(
        {size: lambda each=each: _check_budget(each) for size, each in workspaces.items()}, rounds=200
    )
    results = {}
    for size in sizes:
        results[size] = {name: ms(value) for name, value in _timings(workspace_of(folder, size)).items()}
        results[size]["budget check"] = f"{ms(checks[size])} ({checks[size] / checks[sizes[0]]:.1f}×)"
    by_size("answers", results)

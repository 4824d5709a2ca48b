"""Calls that are made at once share transactions, and every rule still holds for each of them."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sqlalchemy import func, select

from citelens import clock
from citelens.calling import paid_call
from citelens.calling.grouping import Grouped
from citelens.demo.simulator import Reply
from citelens.errors import OverBudgetError, StorageError
from citelens.jobs import lanes, presence, runs
from citelens.model.calls import CallRecord, CallStatus
from citelens.model.monitoring import Alert, AlertKind
from citelens.model.projects import ProjectState
from citelens.model.setup import Request
from citelens.pricing.money import to_nano
from citelens.store.ledger import cost_of
from citelens.store.preferences import set_preferences
from citelens.store.runs import progress_of
from citelens.store.tables import CALL, PROMPT, SPEND
from citelens.store.tables import PROJECT as PROJECTS
from tests.faults import add_set, answers
from tests.support import PROJECT, body, cited, envelope, store, wait_until

MODEL = "gemini-3.8-flash"
pytestmark = pytest.mark.usefixtures("keeping")


def start(workspace, set_id=1):
    return runs.start_run(workspace, PROJECT, set_id, [MODEL], 1, "local").id


def ask_slots(workspace, run_id, **options):
    with presence.present(workspace) as worker:
        lanes.ask_slots(workspace, run_id, worker, **options)
    return progress_of(workspace.db, run_id)


def on_each_request(simulator, action):
    usual = simulator.next_reply
    simulator.next_reply = lambda request: (action(request), usual(request))[1]


def behind_a_first(commit, items):
    """Commits these while an earlier commit is under way. Gives the groups, and each item's error."""
    groups, may_end = [], threading.Event()

    def noting(group):
        groups.append(sorted(group))
        may_end.wait()
        commit(group)

    grouped = Grouped(noting)
    with ThreadPoolExecutor(len(items) + 1) as pool:
        pool.submit(grouped, 0)
        wait_until(lambda: groups)
        waiting = [pool.submit(grouped, item) for item in items]
        wait_until(lambda: len(grouped._next.items) == len(items))
        may_end.set()
    return groups[1:], [type(each.exception()) if each.exception() else None for each in waiting]


def refusing(item, error):
    def commit(group):
        if item in group:
            raise error

    return commit


def test_those_who_wait_for_a_transaction_share_the_next():
    assert behind_a_first(lambda group: None, [1, 2, 3]) == ([[1, 2, 3]], [None] * 3)


def test_a_refusal_in_a_group_falls_only_on_its_cause():
    _groups, errors = behind_a_first(refusing(2, OverBudgetError()), [1, 2, 3])
    assert errors == [None, OverBudgetError, None]


def test_a_group_that_may_have_been_committed_is_not_tried_again():
    assert behind_a_first(refusing(2, StorageError()), [1, 2, 3]) == ([[1, 2, 3]], [StorageError] * 3)


def test_each_request_finds_its_reservation_committed_and_the_sums_agree(simulator, either_database, cli, space):
    add_set(cli, 80)
    workspace, reserved = space(), []
    pending = select(CALL.c.assumed_nano).join(PROMPT).where(CALL.c.status == CallStatus.PENDING)

    def look(request):
        reserved.append(
            workspace.db.value(pending.where(PROMPT.c.text == request.body["contents"][0]["parts"][0]["text"]))
        )

    on_each_request(simulator, look)
    progress = ask_slots(workspace, start(workspace), lanes=20)
    assert progress.states == {"done": 80}
    assert len(reserved) == 80
    assert all(reserved)
    in_ledger = sum(map(cost_of, workspace.db.load(CallRecord)))
    assert progress.run.spent_nano == workspace.db.value(select(func.sum(SPEND.c.nano))) == in_ledger


def test_lanes_that_start_together_fill_a_cap_and_no_more(simulator, either_database, cli, space):
    add_set(cli, 30)
    workspace = space()
    each = paid_call.estimate(workspace, PROJECT, Request("What is thing 10?", model=MODEL))
    set_preferences(workspace.db, daily_cap=Decimal(each) * Decimal("7.5") / to_nano(Decimal(1)))
    run_id = start(workspace)
    may_answer = threading.Event()
    on_each_request(simulator, lambda _request: may_answer.wait(60))
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask_slots, workspace, run_id, lanes=20)
        wait_until(lambda: progress_of(workspace.db, run_id).states["claimed"] >= 7)
        time.sleep(1)  # the other lanes try again several times
        held = progress_of(workspace.db, run_id)
        may_answer.set()
    assert held.states == {"claimed": 7, "waiting": 23}
    assert held.run.reason is None  # those in flight may cost less than they reserved
    progress = asking.result()
    assert progress.run.reason == "budget"
    assert progress.states["done"] == len(simulator.received) >= 7


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda database: database.change(PROJECTS.update().values(state=ProjectState.ARCHIVED)), "archived"),
        (lambda database: database.change(PROJECTS.update().values(daily_cap_nano=1)), "project_budget"),
        (lambda database: set_preferences(database, daily_cap=Decimal("0.01")), "budget"),
        (lambda database: set_preferences(database, keep_sources=False), "sources"),
    ],
)
def test_a_change_during_a_run_stops_its_very_next_call(simulator, cli, space, monkeypatch, change, reason):
    monkeypatch.delenv("CITELENS_KEEP_SOURCES")
    add_set(cli, 5)
    workspace = space()
    set_preferences(workspace.db, keep_sources=True)
    on_each_request(simulator, lambda _request: change(workspace.db))
    assert ask_slots(workspace, start(workspace), lanes=1).run.reason == reason
    assert len(simulator.received) == 1


def test_two_workers_share_a_run_and_ask_no_slot_twice(simulator, either_database, cli, space):
    add_set(cli, 60)
    workspace = space()
    run_id = start(workspace)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _worker: ask_slots(workspace, run_id, lanes=6), range(2)))
    assert progress_of(workspace.db, run_id).states == {"done": 60}
    assert len(simulator.received) == 60


def test_a_long_run_does_not_starve_another_of_a_workers_places(simulator, cli, space):
    add_set(cli, 40, "long")
    add_set(cli, 2, "short")
    simulator.latency = 0.05
    workspace, shared, stopping = space(), threading.Semaphore(1), threading.Event()
    long, short = start(workspace, 1), start(workspace, 2)
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask_slots, workspace, long, lanes=1, shared=shared, stopping=stopping)
        wait_until(lambda: simulator.received)
        assert ask_slots(workspace, short, lanes=1, shared=shared).states == {"done": 2}
        stopping.set()
    assert asking.result().states["waiting"]


def test_an_estimate_learns_only_from_its_own_project(simulator, cli, space):
    cli("projects", "add", "Client")
    request = Request("Q", model=MODEL)
    guess = paid_call.estimate(space(), PROJECT, request)
    simulator.script.extend([Reply(events=[body("A.", queries=list("abcdefghi"))])] * 3)
    add_set(cli, 3, "set", "--project", "Client")
    cli("run", "set", "--yes", "--repeats", "1", "--project", "Client")
    assert answers(cli) == 0
    assert paid_call.estimate(space(), PROJECT, request) == guess
    assert paid_call.estimate(space(), PROJECT + 1, request) > guess


def test_a_first_run_loads_neither_the_queue_nor_analytics(simulator, cli):
    add_set(cli, 2)
    cli("brands", "add", "Kumo Books", "--domain", "kumobooks.example")
    code = (
        "import sys; from citelens.cli import main; assert main(['run', 'set', '--yes']) == 0;"
        "print(sorted({'dbos', 'duckdb', 'numpy', 'streamlit'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1] == "[]"


def test_a_command_with_no_worker_still_raises_the_alert_of_a_shift(simulator, cli, space):
    add_set(cli, 30)
    cli("brands", "add", "Kumo Books", "--domain", "kumobooks.example", "--own")
    earlier, uncited = clock.now() - 14 * clock.DAY, cited(("Words.", ["other.example"]))
    store(space(), [envelope(uncited, f"What is thing {number}?", earlier) for number in range(30)])
    simulator.script.extend([Reply(events=[cited(("Words.", ["kumobooks.example"]))], gap=0.05)] * 30)
    cli("run", "set", "--yes", "--repeats", "1", "--concurrency", "4")
    assert AlertKind.CHANGE in [alert.kind for alert in space().db.load(Alert)]

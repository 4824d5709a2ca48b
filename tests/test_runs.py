"""Runs and schedules, in real processes, on both databases."""

import threading
from collections import Counter
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import func, select

from citelens import clock
from citelens.demo.simulator import Reply, fault
from citelens.jobs import lanes, presence, runs
from citelens.model.monitoring import Schedule, TaggedPrompt
from citelens.model.units import text_id
from citelens.store import prompts, schedules
from citelens.store import runs as stored
from citelens.store.alerts import recent_alerts
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL, RUN, SCHEDULE, SLOT, WORKER
from tests.support import PROJECT, body, ended, stored_bytes, wait_until

MODEL = "gemini-3.8-flash"
pytestmark = pytest.mark.usefixtures("keeping")


def prepare(workspace, size):
    set_preferences(workspace.db, daily_cap=None)
    prompts.save_set(
        workspace.db, PROJECT, "set", [TaggedPrompt(f"Secret question {number}") for number in range(size)]
    )
    return workspace


def start(workspace):
    return runs.start_run(workspace, PROJECT, 1, [MODEL], 1, "x").id


def answered(workspace):
    return workspace.db.value(select(func.count()).where(SLOT.c.state == "done"))


def assert_one_answer_a_slot(workspace, size):
    made = workspace.db.rows(select(CALL))
    complete = [call for call in made if call.status == "complete"]
    assert Counter(call.prompt_id for call in complete) == {text_id(f"Secret question {n}"): 1 for n in range(size)}
    assert {row.call_id for row in workspace.db.rows(select(SLOT))} == {call.id for call in complete}
    assert not [call for call in made if call.status == "pending"]
    assert all(call.assumed_nano > 0 for call in made if call.status == "unknown")
    # No stored answer is asked again: a prompt's answer is its last call.
    last = {call.prompt_id: call for call in sorted(made, key=lambda call: call.id)}
    assert all(call.status == "complete" for call in last.values())
    return made


def test_a_run_goes_to_its_end(simulator, either_database, space, processes):
    workspace = prepare(space(), 4)
    status, output = ended(processes("run", "set", "--yes", "--model", MODEL, "--model", "claude-sonnet-5"))
    assert (status, "24 of 24 answered" in output, len(simulator.received)) == (0, True, 24), output
    made = workspace.db.rows(select(CALL))
    assert Counter((call.origin, call.set_id, call.engine) for call in made) == {
        ("monitor", 1, "gemini"): 12,
        ("monitor", 1, "anthropic"): 12,
    }
    assert workspace.db.value(select(RUN.c.spent_nano)) == sum(call.tokens_nano + call.search_nano for call in made)
    assert ended(processes("run", "set", "--resume"))[0] == 0
    assert len(simulator.received) == 24
    assert not list(workspace.home.glob("*.queue*"))  # a command does without DBOS
    assert b"simulated-key" not in stored_bytes(workspace.home)


def test_a_run_asks_before_it_spends(simulator, space, cli, monkeypatch):
    prepare(space(), 2)
    assert "--yes" in cli("run", "set", status=1).err
    monkeypatch.delenv("CITELENS_KEEP_SOURCES")
    assert "CITELENS_KEEP_SOURCES" in cli("run", "set", "--yes", status=1).err
    monkeypatch.setenv("CITELENS_KEEP_SOURCES", "false")
    assert "CITELENS_KEEP_SOURCES" in cli("run", "set", "--yes", status=1).err
    assert (len(simulator.received), stored.runs_to_watch(space().db, PROJECT)) == (0, [])


@pytest.fixture
def rough(simulator, monkeypatch):
    simulator.latency, simulator.fault_rate = 0.2, 0.1
    monkeypatch.setenv("CITELENS_TIMEOUT", "4")
    monkeypatch.setenv("CITELENS_WORKER_TIMEOUT", "10")
    monkeypatch.setenv("CITELENS_CONCURRENCY", "25")
    return simulator


def test_a_thousand_calls_survive_repeated_kills(rough, either_database, space, processes):
    workspace = prepare(space(), 1000)
    process = processes("run", "set", "--yes", "--repeats", "1")
    for kill_at in (150, 400, 700):
        wait_until(lambda: answered(workspace) >= kill_at, 120)
        process.kill()
        process = processes("run", "set", "--resume")
    status, output = ended(process)
    assert status == 0, output
    made = assert_one_answer_a_slot(workspace, 1000)
    assert any(call.problem == "lost" for call in made)


def test_three_workers_finish_when_one_dies_for_good(rough, new_postgres, space, processes, monkeypatch):
    monkeypatch.setenv("CITELENS_DATABASE_URL", new_postgres())
    workspace = prepare(space(), 1000)
    workers = [processes("worker") for _ in range(3)]
    wait_until(lambda: len(workspace.db.rows(select(WORKER))) == 3)
    run_id = start(workspace)
    claimants = select(func.count(SLOT.c.worker.distinct())).where(SLOT.c.state == "claimed")
    wait_until(lambda: answered(workspace) > 150 and workspace.db.value(claimants) == 3, 120)
    workers[0].kill()
    wait_until(lambda: stored.progress_of(workspace.db, run_id).run.state == "finished", 180)
    assert_one_answer_a_slot(workspace, 1000)


def test_a_second_process_repeats_no_call_and_a_schedule_starts_once(simulator, either_database, space, processes):
    simulator.latency = 1
    workspace = prepare(space(), 80)
    schedules.add_schedule(
        workspace.db, Schedule(project_id=PROJECT, set_id=1, models=[MODEL], repeats=2, frequency="daily", author="x")
    )
    workspace.db.change(SCHEDULE.update().values(next_at=clock.now() - 5 * clock.DAY))
    assert not presence.is_served(workspace)
    workers = [processes("worker"), processes("worker")]
    wait_until(lambda: answered(workspace) > 5)
    assert presence.is_served(workspace)
    workers.append(processes("worker"))
    wait_until(lambda: answered(workspace) == 160)
    assert (len(stored.runs_to_watch(workspace.db, PROJECT)), len(simulator.received)) == (1, 160)
    assert workspace.db.value(select(SCHEDULE.c.next_at)) > clock.now()
    wait_until(lambda: len(workspace.db.rows(select(WORKER))) == 3)
    for worker in workers:
        worker.terminate()
    for status, output in map(ended, workers):
        assert (status, "Traceback" in output) == (0, False), output
    assert not presence.is_served(workspace)
    assert b"Secret question" not in b"".join(path.read_bytes() for path in workspace.home.glob("*.queue*"))


def test_a_stopped_run_lets_its_calls_end(simulator, space, processes):
    simulator.latency = 1
    workspace = prepare(space(), 60)
    process = processes("run", "set", "--yes", "--repeats", "1")
    wait_until(lambda: len(simulator.received) > 10)
    process.terminate()
    assert ended(process)[0] == 4
    assert {call.status for call in workspace.db.rows(select(CALL))} == {"complete"}
    simulator.latency = 0
    assert ended(processes("run", "set", "--resume"))[0] == 0
    assert len(simulator.received) == 60


def test_failed_slots_exit_with_3_and_can_be_retried(simulator, space, processes):
    workspace = prepare(space(), 3)
    simulator.script.append(Reply(events=[body("x", finish="SAFETY")]))
    status, output = ended(processes("run", "set", "--yes", "--repeats", "1"))
    assert (status, "Blocked 1" in output) == (3, True)
    assert [alert.kind for alert in recent_alerts(workspace.db, PROJECT)] == ["run_failed"]
    assert ended(processes("run", "set", "--retry-failed"))[0] == 0
    assert len(simulator.received) == 4


def work_through(workspace):
    lanes.ask_slots(workspace, 1, "worker", lanes=1)


DAILY_QUOTA = Reply(429, {"error": {"message": "Quota", "details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}})


@pytest.mark.parametrize(
    ("script", "cap", "reason", "requests"),
    [
        ([DAILY_QUOTA], None, "daily_quota", 1),
        ([Reply(400, {"error": {"message": "API key not valid."}})], None, "bad_key", 1),
        ([], Decimal("0.01"), "budget", 0),
        ([fault("overloaded")] * 40, None, "overloaded", 40),
    ],
    ids=["quota", "key", "budget", "outage"],
)
def test_what_would_fail_every_slot_pauses_the_run(simulator, either_database, space, script, cap, reason, requests):
    workspace = prepare(space(), 15)
    set_preferences(workspace.db, monthly_cap=cap)
    simulator.script.extend(script)
    run_id = start(workspace)
    work_through(workspace)
    progress = stored.progress_of(workspace.db, run_id)
    assert (progress.run.state, progress.run.reason, progress.states, len(simulator.received)) == (
        "paused",
        reason,
        {"waiting": 15},
        requests,
    )
    assert recent_alerts(workspace.db, PROJECT)[0].values["reason"] == reason
    set_preferences(workspace.db, monthly_cap=None)
    runs.resume_run(workspace.db, run_id)
    work_through(workspace)
    assert stored.finish_if_done(workspace.db, run_id)


def test_a_cancelled_run_asks_nothing_more(simulator, space):
    workspace = prepare(space(), 3)
    stored.cancel_run(workspace.db, start(workspace))
    work_through(workspace)
    assert not simulator.received


def test_a_stall_that_holds_up_every_worker_buries_none(either_database, space):
    workspace = space()
    for name in "ab":
        presence.beat(workspace, name, serves_schedules=True)
    workspace.db.change(WORKER.update().values(alive_until=clock.now() - 1))
    assert presence.bury_dead(workspace, "a") == {"a", "b"}
    presence.beat(workspace, "a", serves_schedules=True)
    assert presence.bury_dead(workspace, "a") == {"a", "b"}
    workspace.db.change(WORKER.update().where(WORKER.c.id == "b").values(alive_until=clock.now() - 1))
    assert presence.bury_dead(workspace, "a") == {"a"}


def test_a_deleted_set_takes_its_schedules_and_leaves_its_history(simulator, either_database, space):
    workspace = prepare(space(), 1)
    prompts.save_set(workspace.db, PROJECT, "unused", [TaggedPrompt("Never asked")])
    schedules.add_schedule(
        workspace.db, Schedule(project_id=PROJECT, set_id=1, models=[MODEL], repeats=1, frequency="daily", author="x")
    )
    start(workspace)
    for set_id in (1, 2):
        prompts.delete_set(workspace.db, PROJECT, set_id)
    assert (prompts.set_names(workspace.db, PROJECT), prompts.set_sizes(workspace.db, PROJECT)) == ({1: "set"}, {})
    assert schedules.enabled_schedules(workspace.db, PROJECT) == []


def test_a_worker_back_from_the_dead_adds_its_cost_but_no_second_answer(simulator, either_database, space):
    workspace = prepare(space(), 1)
    simulator.script.append(Reply(hang=1.5))
    start(workspace)
    sleeper = threading.Thread(target=work_through, args=[workspace])
    sleeper.start()
    wait_until(lambda: simulator.received)
    presence.bury_dead(workspace, "another")
    work_through(workspace)
    sleeper.join()
    late, kept = workspace.db.rows(select(CALL).order_by(CALL.c.id))
    assert (late.removed, late.text, late.tokens_nano > 0, kept.removed) == ("deleted", None, True, None)


@pytest.mark.parametrize(
    ("zone", "plan", "after", "want"),
    [
        ("Asia/Tokyo", ("daily", 0, 9, 0), "2027-01-02T09:00", ["01-03 09:00", "01-04 09:00"]),
        ("Asia/Tokyo", ("weekly", 6, 9, 15), "2027-01-02T00:00", ["01-03 09:15", "01-10 09:15"]),
        ("UTC", ("monthly", 0, 9, 0), "2027-01-02T00:00", ["01-31 09:00", "02-28 09:00"]),
        ("America/New_York", ("daily", 0, 1, 30), "2026-11-01T00:00", ["11-01 01:30", "11-02 01:30"]),
        ("America/New_York", ("daily", 0, 2, 30), "2027-03-14T00:00", ["03-14 03:30", "03-15 02:30"]),
    ],
)
def test_schedule_times(zone, plan, after, want):
    zone, schedule = (
        ZoneInfo(zone),
        Schedule(
            project_id=PROJECT,
            set_id=1,
            models=[],
            repeats=1,
            author="x",
            **dict(zip(("frequency", "day", "hour", "minute"), plan, strict=True)),
        ),
    )
    begin = clock.to_ms(datetime.fromisoformat(after).replace(tzinfo=zone))
    times = schedules.times_between(schedule, zone, begin, begin + 70 * clock.DAY)
    assert [f"{clock.to_datetime(at, zone):%m-%d %H:%M}" for at in times[:2]] == want

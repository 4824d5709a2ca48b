"""Runs under faults, through the command line: a slot's cost is bounded, and a paid answer is kept."""

import json
import signal
import threading
import time
from collections import Counter
from random import Random

import pytest

from citelens import clock
from citelens.demo.simulator import Reply, fault
from citelens.jobs import runs
from citelens.model.monitoring import Schedule
from citelens.store import schedules
from citelens.store.runs import cancel_run, progress_of
from citelens.store.tables import RUN, SCHEDULE
from tests.faults import add_set, answers, answers_refused, exported, postgres_away, refusal, spent
from tests.support import PROJECT, body, cited, ended, wait_until

RUN_ONCE = ("run", "set", "--yes", "--repeats", "1")
MODEL = "gemini-3.8-flash"
pytestmark = pytest.mark.usefixtures("keeping")


@pytest.fixture(autouse=True)
def quick_burials(isolated, monkeypatch):
    monkeypatch.setenv("CITELENS_WORKER_TIMEOUT", "10")


def test_an_answer_that_cannot_be_stored_pauses_the_run_and_is_not_bought_again(simulator, cli):
    add_set(cli, 1)
    with answers_refused():
        said = cli(*RUN_ONCE, status=4).err
    assert "cannot be stored" in said
    assert "asked for again: 1" in said
    assert len(simulator.received) == 1
    assert spent(cli) > 0


def test_answers_are_held_while_postgresql_restarts(simulator, new_postgres, cli, processes, monkeypatch):
    monkeypatch.setenv("CITELENS_DATABASE_URL", new_postgres())
    simulator.latency = 1
    add_set(cli, 20)
    running = processes(*RUN_ONCE)
    wait_until(lambda: len(simulator.received) >= 8)
    with postgres_away():
        time.sleep(6)
    status, output = ended(running)
    assert status == 0, output
    assert "Traceback" not in output
    assert len(simulator.received) == answers(cli) == 20


@pytest.mark.parametrize(
    "reply",
    [fault("web_page"), Reply(events=[]), Reply(events=[body("")]), refusal(400, "No."), Reply(524, "")],
    ids=["portal", "no events", "no text", "refused", "gateway timeout"],
)
def test_about_ten_calls_in_a_row_with_no_answer_pause_a_run(simulator, cli, reply):
    add_set(cli, 60)
    simulator.script.extend([reply] * 240)
    assert f"in a row to {MODEL} gave no answer" in cli(*RUN_ONCE, status=4).err
    assert 10 <= len(simulator.received) <= 12


def test_a_healthy_model_does_not_hide_a_dead_one(simulator, cli):
    add_set(cli, 60)
    healthy = simulator.next_reply

    def next_reply(request):
        reply, random = healthy(request)
        return Reply(524, "") if "responses" in request.path else reply, random

    simulator.next_reply = next_reply
    assert "to gpt-5.5 gave no answer" in cli(*RUN_ONCE, "--model", MODEL, "--model", "gpt-5.5", status=4).err
    assert 10 <= sum("responses" in each.path for each in simulator.received) <= 12


def test_a_closing_terminal_lets_the_calls_in_flight_end(simulator, cli, processes):
    simulator.latency = 1.5
    add_set(cli, 40)
    running = processes(*RUN_ONCE)
    wait_until(lambda: simulator.received)
    running.send_signal(signal.SIGHUP)
    assert ended(running)[0] == 4
    assert answers(cli) == len(simulator.received)


def test_a_clock_that_was_a_year_behind_starts_no_run(simulator, cli, space, monkeypatch):
    add_set(cli, 1)
    schedule = Schedule(
        project_id=PROJECT, set_id=1, models=[MODEL], repeats=1, frequency="monthly", day=28, author="x"
    )
    due, now = schedules.add_schedule(space().db, schedule).next_at, clock.now()
    for reading in (now - 365 * clock.DAY, now):
        monkeypatch.setattr(clock, "now", lambda: reading)
        schedules.follow_the_clock(space().db)
        assert runs.start_due_runs(space(), reading) == []
    assert schedules.enabled_schedules(space().db, PROJECT)[0].next_at == due


def test_one_slot_is_bought_at_most_four_times(simulator, cli):
    add_set(cli, 1)
    simulator.script.extend([fault("broken")] * 9)
    cli(*RUN_ONCE, status=3)
    cli("run", "set", "--resume", status=3)
    assert len(simulator.received) == 4


def test_a_spending_limit_pauses_a_run_with_the_providers_words(simulator, cli):
    add_set(cli, 5)
    simulator.script.append(refusal(429, "Your project has exceeded its monthly spending cap.", code=429))
    assert "monthly spending cap" in cli(*RUN_ONCE, "--concurrency", "1", status=4).err
    assert (len(simulator.received), spent(cli)) == (1, 0)
    cli("run", "set", "--resume")
    assert answers(cli) == 5


def test_a_killed_commands_run_waits_to_be_resumed(simulator, cli, processes, space):
    simulator.latency = 0.5
    add_set(cli, 30)
    running = processes(*RUN_ONCE, "--concurrency", "2")
    wait_until(lambda: len(simulator.received) >= 3)
    assert "going already" in cli(*RUN_ONCE, status=1).err
    running.kill()
    ended(running)
    bought = len(simulator.received)
    worker = processes("worker")
    wait_until(lambda: progress_of(space().db, 1).run.state == "paused")
    worker.terminate()
    ended(worker)
    assert len(simulator.received) <= bought + 2  # two may have been on the wire
    assert "--resume goes on with it" in cli("run", "set", status=1).err
    simulator.latency = 0
    cli("run", "set", "--resume")
    assert answers(cli) == 30


def test_a_worker_leaves_a_stale_run_and_recovers_a_schedule_from_the_future(simulator, cli, processes, space):
    add_set(cli, 3)
    database = space().db
    runs.start_run(space(), PROJECT, 1, [MODEL], 1, "x")
    database.change(RUN.update().values(started_at=clock.now() - 3 * clock.DAY))
    schedules.add_schedule(
        database, Schedule(project_id=PROJECT, set_id=1, models=[MODEL], repeats=1, frequency="daily", author="x")
    )
    database.change(SCHEDULE.update().values(next_at=clock.now() + 365 * clock.DAY))
    processes("worker")
    wait_until(lambda: schedules.enabled_schedules(database, PROJECT)[0].next_at <= clock.now() + clock.DAY)
    assert "Nothing served it" in cli("run", "set", status=1).err
    assert not simulator.received


def test_a_set_has_one_running_run_whichever_way_it_starts(simulator, cli, space):
    add_set(cli, 2)
    cancel_run(space().db, cancelled := runs.start_run(space(), PROJECT, 1, [MODEL], 1, "x").id)
    runs.start_run(space(), PROJECT, 1, [MODEL], 1, "x")
    with pytest.raises(runs.AlreadyRunningError):
        runs.resume_run(space().db, cancelled)
    assert "going already" in cli(*RUN_ONCE, status=1).err
    cli("run", "set", "--resume")
    assert len(simulator.received) == 2


def test_a_second_ctrl_c_cancels_calls_that_hang(simulator, cli, processes):
    add_set(cli, 2)
    simulator.script.extend([Reply(hang=120)] * 2)
    running = processes(*RUN_ONCE)
    wait_until(lambda: len(simulator.received) == 2)
    running.send_signal(signal.SIGINT)
    wait_until(lambda: "Ctrl-C again" in running.stdout.readline())
    running.send_signal(signal.SIGINT)
    status, output = ended(running, 40)
    assert status == 4
    assert "Traceback" not in output
    assert '"pending"' not in exported(cli)


class RandomProvider:
    """Gives each answer a text of its own, and notes what it would bill."""

    def __init__(self, random):
        self.random, self.lock = random, threading.Lock()
        self.billed = Counter()
        self.delivered = {}  # each answer's text, and the process that asked for it
        self.process = 0

    def next_reply(self, request):
        prompt = request.body["contents"][0]["parts"][0]["text"]
        with self.lock:
            # A few prompts always break, to press on the limit.
            kind = self.random.choice(
                ["answer"] * 12 + ["broken", "empty", "524", "rate_limit", "overloaded", "web_page"]
            )
            kind = "broken" if prompt.endswith((" 7?", " 23?")) else kind
            self.billed[prompt] += kind in ("answer", "broken", "empty", "524")
            if kind == "answer":
                self.delivered[text := f"Answer number {len(self.delivered)}."] = self.process
                return Reply(events=[cited((text, ["a.example"]))]), self.random
        replies = {"broken": Reply(events=[body("Half", finish=None)]), "empty": Reply(events=[body("")])}
        return (replies | {"524": Reply(524, "")}).get(kind) or fault(kind), self.random


@pytest.mark.parametrize(("database", "seed"), [("sqlite", 1), ("postgres", 2)])
def test_under_random_faults_no_slot_is_overpaid_and_no_answer_dropped(
    simulator, cli, processes, monkeypatch, request, database, seed
):
    if database == "postgres":
        monkeypatch.setenv("CITELENS_DATABASE_URL", request.getfixturevalue("new_postgres")())
    random, provider, size = Random(seed), RandomProvider(Random(seed)), 90
    simulator.next_reply, simulator.latency = provider.next_reply, 0.3
    add_set(cli, size)
    cli("budget", "--daily", "none")
    running, killed = processes(*RUN_ONCE), set()
    for blow in random.sample(["storage", "storage", "kill", "kill"], 4):
        after = min(len(provider.delivered) + random.randint(5, 14), size - 10)
        while len(provider.delivered) < after:
            if running.poll() is not None:  # storage trouble paused it
                provider.process += 1
                running = processes("run", "set", "--resume")
            time.sleep(0.05)
        if blow == "kill":
            running.kill()
            ended(running)
            time.sleep(0.3)  # for its last requests to arrive
            killed.add(provider.process)
        else:
            with answers_refused() if database == "sqlite" else postgres_away():
                time.sleep(random.uniform(0.5, 2.5))
    for _resume in range(5):
        status, output = ended(running) if running.returncode != -signal.SIGKILL else (4, "")
        assert "Traceback" not in output
        if status != 4:
            break
        provider.process += 1
        running = processes("run", "set", "--resume")
    assert status == 3, output

    assert max(provider.billed.values()) == 4
    stored = exported(cli)
    dropped = [process for text, process in provider.delivered.items() if text not in stored]
    assert set(dropped) <= killed
    assert len(dropped) <= stored.count('"lost"')  # each still counts against the budget
    assert size - 6 <= answers(cli) == len(provider.delivered) - len(dropped)
    assert json.loads(cli("report", "cost", "--json").out)["calls"] >= provider.billed.total()

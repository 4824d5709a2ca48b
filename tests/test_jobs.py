"""Local jobs, and the worker that serves runs and chores with them."""

import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest
from dbos import DBOS
from sqlalchemy import select

from citelens import clock
from citelens.app import projects
from citelens.app import runs as app_runs
from citelens.app.context import open_context
from citelens.app.serving import Service
from citelens.errors import CitelensError, NotAllowedError, NotFoundError
from citelens.i18n import language
from citelens.jobs import chores, local, presence, runs, workflows
from citelens.model.access import OPERATOR
from citelens.model.monitoring import Schedule, TaggedPrompt
from citelens.model.runs import Run, RunKind, RunState
from citelens.model.setup import Setup
from citelens.model.units import text_id
from citelens.settings import load_settings
from citelens.store import prompts, schedules
from citelens.store import runs as stored
from citelens.store.tables import ALERT, SCHEDULE
from citelens.workspace import Workspace
from tests.faults import postgres_away
from tests.support import PROJECT, ended, wait_until

MODEL = "gemini-3.8-flash"
pytestmark = pytest.mark.usefixtures("keeping")


def add_set(workspace, size, project_id=PROJECT, name="set"):
    prompts.save_set(workspace.db, project_id, name, [TaggedPrompt(f"{name} {number}?") for number in range(size)])
    return prompts.find_set(workspace.db, project_id, name)


def state_of(context, key):
    return app_runs.run_progress(context, key).run.state


@contextmanager
def serving(*, serves=True, concurrency=None):
    workflows.close()  # an earlier test's jobs may have launched it
    service = Service(load_settings(), serves=serves, concurrency=concurrency)
    try:
        service.start()
        yield service
    finally:
        service.stop()


def workflow_rows(**where):
    return DBOS.list_workflows(application_name=["citelens", "citelens-command"], **where)


def test_a_job_asked_for_while_at_work_runs_once_more_and_holds_up_no_other(space):
    workspace, go_on, turns = space(), threading.Event(), []

    @local.local_job
    def job(_workspace, number):
        turns.append((number, language.get()))
        if number == 1:
            assert go_on.wait(60)

    local.start(job, workspace, 1)
    assert local.is_running(job, workspace, 1)
    wait_until(lambda: turns)
    spoken = language.set("ja")
    for number in (1, 1, 2):
        local.start(job, workspace, number)
    language.reset(spoken)
    assert local.wait(job, workspace, 2, seconds=60)
    assert not local.wait(job, workspace, 1, seconds=0)
    go_on.set()
    assert local.wait(job, workspace, 1, seconds=60)
    assert turns == [(1, "en"), (2, "ja"), (1, "ja")]
    assert not local.is_running(job, workspace, 1)
    with pytest.raises(TypeError):
        local.start(job, workspace, ["not an id"])


def test_a_jobs_error_is_told_plainly_and_never_stored(space, caplog, monkeypatch):
    monkeypatch.setattr(workflows, "sweep", lambda _living: None)
    workspace, errors = space(), [None, ValueError("a secret prompt"), CitelensError("A secret cause.")]

    @local.local_job
    def failing(_workspace):
        if error := errors.pop():
            raise error

    told = []
    with serving(serves=False):
        for _turn in range(3):
            local.start(failing, workspace)
            assert local.wait(failing, workspace, seconds=60)
            told.append(local.last_error(failing, workspace))
        rows = wait_until(
            lambda: len(ours := [each for each in workflow_rows() if "failing" in str(each.input)]) == 3 and ours
        )
        assert {(each.error, each.output) for each in rows} == {(None, None)}
    assert "in failing" in caplog.text
    assert "secret prompt" not in caplog.text
    assert told == ["A secret cause.", "Background work failed (ValueError). The server's log says more.", None]


def test_a_worker_keeps_to_its_limit_over_all_runs_and_leaves_no_rows(simulator, either_database, space):
    workspace, reply, flying, most = space(), simulator.next_reply, [], []

    def next_reply(request):
        flying.append(request)
        most.append(len(flying))
        time.sleep(0.1)
        flying.pop()
        return reply(request)

    simulator.next_reply = next_reply
    context = open_context(workspace, OPERATOR, None)
    with serving(concurrency=3):
        keys = [app_runs.start_run(context, add_set(workspace, 10, name=name), [MODEL], 1) for name in "ab"]
        wait_until(lambda: all(state_of(context, key) is RunState.FINISHED for key in keys))
        assert (len(most), max(most)) == (20, 3)

        def only_the_lasting_jobs_are_left():
            workflows.sweep(lambda: presence.living(workspace))
            return len([each for each in workflow_rows() if each.queue_name != workflows.CHORES]) == 2

        wait_until(only_the_lasting_jobs_are_left)
        assert not [step for each in workflow_rows() for step in DBOS.list_workflow_steps(each.workflow_id)]
    assert presence.living(workspace) == set()


def test_a_dashboard_with_no_worker_hands_its_run_to_one(simulator, either_database, space, processes):
    workspace = space()
    context = open_context(workspace, OPERATOR, None)
    with serving(serves=False):
        key = app_runs.start_run(context, add_set(workspace, 3), [MODEL], 1)
        wait_until(lambda: workflow_rows(queue_name=workflows.RUNS))
        assert (app_runs.is_served(context), len(simulator.received)) == (False, 0)
        processes("worker")
        wait_until(lambda: state_of(context, key) is RunState.FINISHED)
        wait_until(lambda: not workflow_rows(queue_name=workflows.RUNS, status="ENQUEUED"))
    assert len(simulator.received) == 3


def test_a_demo_beside_the_workspace_asks_its_own_runs(simulator, space, tmp_path):
    demo = Workspace(load_settings().model_copy(update={"home": tmp_path / "demo", "demo": True}))
    context = open_context(demo, OPERATOR, None)
    with serving():
        key = app_runs.start_run(context, add_set(demo, 2), [MODEL], 1)
        wait_until(lambda: state_of(context, key) is RunState.FINISHED)
        # One that the last process left goes on once it is looked at.
        runs.start_run(demo, PROJECT, add_set(demo, 2), [MODEL], 1, "x")
        wait_until(lambda: app_runs.list_runs(context)[0].progress.run.state is RunState.FINISHED)
    assert (len(simulator.received), stored.runs_to_watch(space().db, PROJECT)) == (4, [])


def test_no_worker_buys_a_question_and_it_ends_with_its_process(simulator, either_database, space):
    workspace = space()
    context = open_context(workspace, OPERATOR, None)
    with workspace.db.write() as transaction:
        prompts.store_prompts(transaction, ["Why?"])
        asked = {"project_id": PROJECT, "kind": RunKind.QUESTION, "repeats": 1, "concurrency": 1, "author": "x"}
        orphan, unowned = (
            stored.create_run(
                transaction,
                Run(key=key, owner=owner, started_at=clock.now(), **asked),
                [Setup(model=MODEL)],
                [(text_id("Why?"), 0, 0)],
            )
            for key, owner in [("orphan", "dead"), ("unowned", None)]
        )
    with serving():
        key = app_runs.start_run(context, add_set(workspace, 1), [MODEL], 1)
        wait_until(lambda: state_of(context, key) is RunState.FINISHED)
    assert stored.progress_of(workspace.db, orphan.id).run.state is RunState.CANCELLED
    assert stored.progress_of(workspace.db, unowned.id).states == {"waiting": 1}
    assert (len(simulator.received), workspace.db.rows(select(ALERT))) == (1, [])
    assert [each.progress.run.key for each in app_runs.list_runs(context)] == [key]
    with pytest.raises(NotFoundError):
        app_runs.resume_run(context, orphan.key)


def test_an_archived_project_runs_nothing_and_buys_nothing_when_restored(simulator, either_database, space):
    workspace = space()
    admin = open_context(workspace, OPERATOR, None)
    project = projects.create_project(admin, "Client")
    set_id = add_set(workspace, 2, project.id)
    daily = {"models": [MODEL], "repeats": 1, "frequency": "daily", "author": "x"}
    schedules.add_schedule(workspace.db, Schedule(project_id=project.id, set_id=set_id, **daily))
    run = runs.start_run(workspace, project.id, set_id, [MODEL], 1, "x")
    projects.archive_project(admin, project.key)
    workspace.db.change(SCHEDULE.update().values(enabled=True, next_at=clock.now() - 1))
    assert stored.runs_for_workers(workspace.db) == []
    presence.bury_dead(workspace, "judge")
    assert stored.progress_of(workspace.db, run.id).why_paused == "Its project was archived."
    assert runs.start_due_runs(workspace, clock.now()) == []
    with pytest.raises(NotAllowedError):
        runs.resume_run(workspace.db, run.id)
    with pytest.raises(NotAllowedError):
        runs.start_run(workspace, project.id, set_id, [MODEL], 1, "x")
    projects.restore_project(admin, project.key)
    assert (runs.start_due_runs(workspace, clock.now()), stored.runs_for_workers(workspace.db)) == ([], [])
    (started,) = runs.start_due_runs(workspace, clock.now() + clock.DAY)
    assert stored.progress_of(workspace.db, started).run.project_id == project.id


# What releases 0.1 and 0.2 leave in the queue when they are killed.
EARLIER_RELEASE = """
import os, sys
from dbos import DBOS
fill_slot = DBOS.workflow(name="fill_slot")(lambda slot: None)
chore = DBOS.workflow(name="chore")(lambda period, name: None)
DBOS(config={"name": "citelens", "system_database_url": sys.argv[1], "application_version": "1"})
DBOS.listen_queues([])
DBOS.launch()
for queue in ("run-1", "chores"):
    DBOS.register_queue(queue)
DBOS.create_schedule(schedule_name="every_minute", workflow_fn=chore, schedule="* * * * *", context="every_minute")
DBOS.enqueue_workflow("run-1", fill_slot, 1)
DBOS.enqueue_workflow("chores", chore, 1, "every_day")
os._exit(0)
"""


def test_an_earlier_releases_queue_is_cleared_and_its_run_goes_on(simulator, space):
    workspace = space()
    run = runs.start_run(workspace, PROJECT, add_set(workspace, 3), [MODEL], 1, "x")
    subprocess.run([sys.executable, "-c", EARLIER_RELEASE, f"{workspace.db.url}.queue"], check=True)
    with closing(sqlite3.connect(f"{workspace.db.url.database}.queue")) as queue:
        assert queue.execute("SELECT count(*) FROM workflow_status WHERE name = 'fill_slot'").fetchone() == (1,)
    with serving():
        wait_until(lambda: stored.progress_of(workspace.db, run.id).run.state is RunState.FINISHED)
        wait_until(lambda: {each.name for each in DBOS.list_queues()} == {workflows.RUNS, workflows.CHORES})
        assert (workflow_rows(name=["fill_slot", "chore"]), DBOS.list_schedules()) == ([], [])
    assert len(simulator.received) == 3


def test_a_jump_of_the_clock_replays_no_chore(space, monkeypatch):
    done, now = [], clock.now()
    monkeypatch.setattr(chores.scrubbing, "scrub", lambda _workspace: done.append(clock.now()))
    monkeypatch.setattr(clock, "now", lambda: now)
    with serving():
        wait_until(lambda: done)
        monkeypatch.setattr(clock, "now", lambda: now + clock.HOUR // 2)
        wait_until(lambda: len(done) > 1)
        assert len(workflow_rows(queue_name=workflows.CHORES, workflow_id_prefix="every_minute")) == 2
    assert done == [now, now + clock.HOUR // 2]


def test_a_damaged_queue_file_stops_no_run(simulator, space, caplog):
    workspace = space()
    (workspace.home / "citelens.db.queue").write_bytes(b"not a database" * 100)
    context = open_context(workspace, OPERATOR, None)
    with serving():
        key = app_runs.start_run(context, add_set(workspace, 2), [MODEL], 1)
        wait_until(lambda: state_of(context, key) is RunState.FINISHED)
    assert "keeps its own" in caplog.text


def test_a_worker_outlasts_an_outage_and_can_be_stopped_in_one(simulator, new_postgres, space, processes, monkeypatch):
    monkeypatch.setenv("CITELENS_DATABASE_URL", new_postgres())
    workspace, worker = space(), processes("worker")
    wait_until(lambda: presence.is_served(workspace))
    with postgres_away():
        time.sleep(2 * presence.BEAT_SECONDS)
    run = runs.start_run(workspace, PROJECT, add_set(workspace, 2), [MODEL], 1, "x")
    wait_until(lambda: stored.progress_of(workspace.db, run.id).run.state is RunState.FINISHED)
    with postgres_away():
        worker.terminate()
        status, output = ended(worker, 60)
    assert (status, "Traceback" in output) == (0, False), output


def test_a_queue_that_takes_no_more_rows_fails_a_job_in_plain_words(space, caplog):
    workspace = space()
    with serving(serves=False), closing(sqlite3.connect(f"{workspace.db.url.database}.queue", timeout=30)) as queue:
        queue.execute("CREATE TRIGGER full BEFORE INSERT ON workflow_status BEGIN SELECT RAISE(ABORT, 'full'); END")
        local.start(chores.every_day, workspace)
        assert local.wait(chores.every_day, workspace, seconds=60)
        assert "The database cannot be used (full)" in local.last_error(chores.every_day, workspace)
    assert "Traceback" not in caplog.text


def test_nothing_heavy_loads_before_there_is_work():
    code = "import sys, citelens.app.serving, citelens.app.runs; print({'dbos', 'duckdb'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def test_a_connection_that_dies_in_use_prints_no_traceback(new_postgres, monkeypatch):
    monkeypatch.setenv("CITELENS_DATABASE_URL", new_postgres())
    code = """if True:
        from citelens.settings import load_settings
        from citelens.workspace import open_workspace
        borrowed = open_workspace(load_settings()).db.engine.raw_connection()
        borrowed.driver_connection.close()
        borrowed.close()"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")

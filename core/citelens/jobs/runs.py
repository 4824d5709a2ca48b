"""The rules for starting and resuming a monitor's run, whether a person, a command or a schedule asks."""

from collections.abc import Sequence
from itertools import product

from citelens import clock, engines
from citelens.calling import paid_call
from citelens.errors import CitelensError, NotAllowedError, NotFoundError
from citelens.i18n import _
from citelens.model.engines import split_model
from citelens.model.monitoring import MAX_REPEATS
from citelens.model.runs import MAX_SLOTS, Progress, Run, RunKind, RunState, uses_gemini
from citelens.model.setup import Setup
from citelens.store import runs
from citelens.store.calls import new_key
from citelens.store.database import Database, Transaction, save
from citelens.store.estimates import expected_cost
from citelens.store.prompts import require_set
from citelens.store.schedules import next_time
from citelens.workspace import Workspace


class AlreadyRunningError(CitelensError):
    """A second run beside it would pay for the same prompts."""


def no_such_run() -> NotFoundError:
    return NotFoundError(_("There is no such run."))


def check_plan(workspace: Workspace, prompts: int, models: Sequence[str], repeats: int) -> None:
    if not prompts or not models:
        raise CitelensError(_("A run needs at least one prompt and one model."))
    if not 1 <= repeats <= MAX_REPEATS or prompts * len(models) * repeats > MAX_SLOTS:
        raise CitelensError(
            _("A run has 1 to {repeats} repeats, and at most {calls:,} calls.", repeats=MAX_REPEATS, calls=MAX_SLOTS)
        )
    for engine, model in map(split_model, models):
        paid_call.check_model_name(model)
        engines.connect(workspace.settings, engine)
    if uses_gemini(models) and not workspace.keeps_sources():
        raise CitelensError(
            _("Gemini monitors need its sources to be kept: say yes in Settings, or set CITELENS_KEEP_SOURCES=true.")
        )


def estimate_run(workspace: Workspace, project_id: int, prompts: int, models: Sequence[str], repeats: int) -> int:
    prices = workspace.prices()
    return (
        prompts
        * repeats
        * sum(expected_cost(workspace.db, project_id, prices, *split_model(model)) for model in models)
    )


def _check_may_run(transaction: Transaction, run: Run) -> None:
    """The one guard of every interface, in the transaction that sets the run going."""
    assert run.set_id is not None
    if not runs.may_spend(transaction, run.project_id):
        raise NotAllowedError(_("This project is archived, so nothing runs in it."))
    if set(runs.running_in_set(transaction, run.set_id)) - {run.id}:
        raise AlreadyRunningError(_("A run of this set is going already. Let it end, or pause or cancel it first."))


def _create(
    transaction: Transaction,
    project_id: int,
    set_id: int,
    models: Sequence[str],
    *,
    repeats: int,
    author: str,
    concurrency: int,
    owner: str | None = None,
) -> Run:
    run = Run(
        key=new_key(),
        project_id=project_id,
        kind=RunKind.MONITOR,
        set_id=set_id,
        repeats=repeats,
        concurrency=concurrency,
        author=author,
        owner=owner,
        started_at=clock.now(),
    )
    _check_may_run(transaction, run)
    setups = [Setup(engine=engine, model=model) for engine, model in dict.fromkeys(map(split_model, models))]
    # Repeats go last, so a run that stops early has asked every prompt about equally often.
    places = product(range(repeats), runs.prompts_to_ask(transaction, set_id), range(len(setups)))
    return runs.create_run(transaction, run, setups, [(prompt, variant, repeat) for repeat, prompt, variant in places])


def start_run(
    workspace: Workspace,
    project_id: int,
    set_id: int,
    models: Sequence[str],
    repeats: int,
    author: str,
    *,
    owner: str | None = None,
    concurrency: int | None = None,
) -> Run:
    """Only writes the run down. Any worker picks it up, unless it has an `owner`, which alone does."""
    with workspace.db.read() as connection:
        require_set(connection, project_id, set_id)
        prompts = len(runs.prompts_to_ask(connection, set_id))
    check_plan(workspace, prompts, models, repeats)
    lanes = concurrency or workspace.settings.concurrency
    with workspace.db.write() as transaction:
        runs.pause_abandoned(transaction)
        return _create(
            transaction, project_id, set_id, models, repeats=repeats, author=author, concurrency=lanes, owner=owner
        )


def start_due_runs(workspace: Workspace, now: int) -> list[int]:
    """The next time moves past now in the same transaction: one run, however many workers or missed ticks."""
    with workspace.db.read() as connection:
        if not runs.due_schedules(connection, now):
            return []
    zone, started = workspace.preferences().zone, []
    with workspace.db.write() as transaction:
        for schedule in runs.due_schedules(transaction, now):
            running = runs.running_in_set(transaction, schedule.set_id)
            if running and schedule.last_run_id not in running:
                continue  # it stays due until the other run of its set has ended
            # An archived project's time passes unused, so that restoring it buys nothing at once.
            if not running and runs.may_spend(transaction, schedule.project_id):
                if schedule.last_run_id is not None:
                    runs.cancel(transaction, schedule.last_run_id, only_if_paused=True)
                run = _create(
                    transaction,
                    schedule.project_id,
                    schedule.set_id,
                    schedule.models,
                    repeats=schedule.repeats,
                    author=schedule.author,
                    concurrency=workspace.settings.concurrency,
                )
                schedule.last_run_id, schedule.last_at = run.id, now
                started.append(run.id)
            schedule.next_at = next_time(schedule, zone, now)
            save(transaction, schedule)
    return started


def resume_run(
    database: Database,
    run_id: int,
    *,
    retry_failed: bool = False,
    owner: str | None = None,
    concurrency: int | None = None,
) -> None:
    with database.write() as transaction:
        run = runs.get_run(transaction, run_id)
        if run is None or run.kind is not RunKind.MONITOR:
            raise no_such_run()
        if run.imported:
            raise CitelensError(_("This run came in an import, so it cannot go on here. Start a new one."))
        if run.set_id is None or not runs.prompts_to_ask(transaction, run.set_id):
            raise CitelensError(_("This run's prompt set has been deleted, so it cannot go on."))
        runs.pause_abandoned(transaction)
        _check_may_run(transaction, run)
        if retry_failed:
            runs.reopen_failed_slots(transaction, run_id)
        runs.reopen(transaction, run_id, owner=owner, concurrency=concurrency or run.concurrency)


def open_runs(database: Database, set_id: int) -> list[Progress]:
    """The set's running and paused runs, newest first, once the abandoned ones have been paused."""
    with database.write() as transaction:
        runs.pause_abandoned(transaction)
    return runs.open_in_set(database, set_id)


def run_to_resume(database: Database, set_id: int, *, retry_failed: bool) -> Progress | None:
    """The one that is running; or the latest, unless that has nothing left to ask and an earlier one waits."""
    waiting, latest = open_runs(database, set_id), runs.latest_of_set(database, set_id)
    if running := [each for each in waiting if each.run.state is RunState.RUNNING]:
        return running[0]
    if latest and (retry_failed or latest.settled < latest.total):
        return latest
    return waiting[0] if waiting else latest

"""Runs and their slots. These tables, not the queue, say what is claimed and what is done."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, exists, func, select

from citelens import clock, engines
from citelens.calling import paid_call
from citelens.errors import CitelensError
from citelens.i18n import N_, _
from citelens.model.engines import model_spec, split_model
from citelens.model.monitoring import MAX_REPEATS, Schedule
from citelens.model.problems import MESSAGES, quote_provider
from citelens.model.projects import TODO_PROJECT
from citelens.model.runs import OPEN_STATES, Run, RunKind
from citelens.model.setup import Setup
from citelens.pricing.money import Currency
from citelens.store.alerts import raise_alert
from citelens.store.calls import new_key
from citelens.store.database import Database, insert_many, load, save
from citelens.store.estimates import expected_cost
from citelens.store.schedules import next_time
from citelens.store.setups import add_variants, setups_of
from citelens.store.tables import PROMPT_SET, RUN, SCHEDULE, SET_ITEM, SLOT, WORKER
from citelens.workspace import Workspace

MAX_SLOTS = 200_000
UNANSWERED_LIMIT = 10  # so many calls in a row to one model with no answer pause a run, whatever the cause
STALE_AFTER = 6 * clock.HOUR
_LATEST_RUNS = 10
_PAUSE_REASONS = {
    "budget": N_("The budget stopped it. Raise the cap on the Cost page, or wait for the next period, and resume."),
    "no_key": N_("The worker has no key or SDK for one of the run's engines. Set it on the server, and resume."),
    "sources": N_("Gemini's sources are not being kept, so there would be nothing to count. Keep them, and resume."),
    "restored": N_("It was running when the backup was made."),
    "user": N_("Someone paused it."),
    "interrupted": N_("The command that ran it was ended. It waits, so that nothing is bought unasked."),
    "stale": N_("Nothing served it for hours. It waits, so that nothing is bought unasked."),
    "storage": N_("Its answers cannot be stored. Check the database and its disk, and resume."),
}


class AlreadyRunningError(CitelensError):
    """A second run beside it would pay for the same prompts."""


class Progress(Struct):
    run: Run
    models: list[str]
    states: Counter[str]
    failures: Counter[str]

    @property
    def total(self) -> int:
        return self.states.total()

    @property
    def settled(self) -> int:
        return self.states["done"] + self.states["failed"]

    @property
    def is_changing(self) -> bool:
        """Calls in flight still end after a pause."""
        return self.run.state == "running" or self.states["claimed"] > 0

    @property
    def needs_a_worker(self) -> bool:
        return self.run.state == "running" and self.run.owner is None

    @property
    def standing(self) -> str:
        """The run's state; or, for one that finished with failed slots, `failed` or `partly_failed`."""
        if self.run.state == "finished" and self.failures:
            return "partly_failed" if self.states["done"] else "failed"
        return self.run.state

    def describe(self, currency: Currency) -> str:
        return _(
            "{done:,} of {total:,} answered · {spent} at list price",
            done=self.states["done"],
            total=self.total,
            spent=currency.show(self.run.spent_nano),
        )

    @property
    def why_paused(self) -> str:
        run = self.run
        if run.state != "paused" or run.reason is None:
            return ""
        sentences = [pause_message(run.reason)]
        for model, calls in run.unanswered.items():
            if calls >= UNANSWERED_LIMIT and run.reason in MESSAGES:
                sentences.insert(0, _("{n} calls in a row to {model} gave no answer.", n=calls, model=model))
        if run.detail:
            sentences.append(run.detail if run.reason == "storage" else quote_provider(run.detail))
        return " ".join(sentences)


def pause_message(reason: str) -> str:
    return _(_PAUSE_REASONS.get(reason) or MESSAGES[reason])


def uses_gemini(models: Sequence[str]) -> bool:
    """As far as names tell. Under a gateway's alias, it shows only in the first answer."""
    return any("gemini" in " ".join(split_model(model)).lower() for model in models)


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


def estimate_run(workspace: Workspace, prompts: int, models: Sequence[str], repeats: int) -> int:
    prices = workspace.prices()
    return prompts * repeats * sum(expected_cost(workspace.db, prices, *split_model(model)) for model in models)


def _prompt_ids(connection: Connection, set_id: int) -> Sequence[int]:
    current = (SET_ITEM.c.set_id == set_id, SET_ITEM.c.position.is_not(None))
    return connection.scalars(select(SET_ITEM.c.prompt_id).where(*current).order_by(SET_ITEM.c.position)).all()


def _running(set_id: int) -> tuple[ColumnElement[bool], ...]:
    return RUN.c.set_id == set_id, RUN.c.state == "running"


def _refuse_second_run(connection: Connection, set_id: int, *others: ColumnElement[bool]) -> None:
    """The one guard of every interface: a set has one running run at a time."""
    if connection.scalar(select(exists().where(*_running(set_id), *others))):
        raise AlreadyRunningError(_("A run of this set is going already. Let it end, or pause or cancel it first."))


def _create(connection: Connection, run: Run, models: Sequence[str]) -> int:
    _refuse_second_run(connection, run.set_id)
    run_id = save(connection, run).id
    named = dict.fromkeys(map(split_model, models))
    add_variants(connection, run_id, [Setup(engine=engine, model=model) for engine, model in named])
    # Repeats go last, so a run that stops early has asked every prompt about equally often.
    slots = product(range(run.repeats), _prompt_ids(connection, run.set_id), range(len(named)))
    columns = ("run_id", "repeat", "prompt_id", "variant", "state", "attempts")
    insert_many(connection, SLOT, columns, [(run_id, *slot, "waiting", 0) for slot in slots])
    return run_id


def _new_run(project_id: int, set_id: int, repeats: int, concurrency: int, author: str) -> Run:
    return Run(
        set_id=set_id,
        key=new_key(),
        project_id=project_id,
        kind=RunKind.MONITOR,
        repeats=repeats,
        concurrency=concurrency,
        author=author,
        started_at=clock.now(),
    )


def start_run(
    workspace: Workspace,
    set_id: int,
    models: Sequence[str],
    repeats: int,
    author: str,
    *,
    owner: str | None = None,
    concurrency: int | None = None,
) -> int:
    """Only writes the run down. Any worker picks it up, unless it has an `owner`, which alone does."""
    with workspace.db.read() as connection:
        prompts = len(_prompt_ids(connection, set_id))
    check_plan(workspace, prompts, models, repeats)
    run = _new_run(TODO_PROJECT, set_id, repeats, concurrency or workspace.settings.concurrency, author)
    run.owner = owner
    with workspace.db.write() as connection:
        pause_abandoned(connection)
        return _create(connection, run, models)


def start_due_runs(workspace: Workspace, now: int) -> list[int]:
    """The next time moves past now in the same transaction: one run, however many workers or missed ticks."""
    due = (SCHEDULE.c.enabled, SCHEDULE.c.next_at <= now)
    if not workspace.db.value(select(exists().where(*due))):
        return []
    zone, started = workspace.preferences().zone, []
    with workspace.db.write() as connection:
        for schedule in load(connection, Schedule, *due):
            running = connection.scalars(select(RUN.c.id).where(*_running(schedule.set_id))).all()
            if running and schedule.last_run_id not in running:
                continue  # it stays due until the other run of its set has ended
            if not running:
                previous = (RUN.c.id == schedule.last_run_id, RUN.c.state == "paused")
                connection.execute(RUN.update().where(*previous).values(state="cancelled", detail=None))
                run = _new_run(
                    schedule.project_id,
                    schedule.set_id,
                    schedule.repeats,
                    workspace.settings.concurrency,
                    schedule.author,
                )
                schedule.last_run_id, schedule.last_at = _create(connection, run, schedule.models), now
                started.append(schedule.last_run_id)
            schedule.next_at = next_time(schedule, zone, now)
            save(connection, schedule)
    return started


def _alert(connection: Connection, run_id: int, **values: Any) -> None:
    name = connection.scalar(
        select(PROMPT_SET.c.name).join(RUN, RUN.c.set_id == PROMPT_SET.c.id).where(RUN.c.id == run_id)
    )
    raise_alert(connection, TODO_PROJECT, "run_failed", f"{run_id}:{clock.now()}", set=name, **values)


def pause(connection: Connection, run_id: int, reason: str, detail: str | None = None) -> None:
    running = (RUN.c.id == run_id, RUN.c.state == "running")
    paused = RUN.update().where(*running).values(state="paused", reason=reason, detail=detail)
    if connection.execute(paused).rowcount and reason != "user":
        _alert(connection, run_id, reason=reason)


def pause_abandoned(connection: Connection, living: Collection[str] | None = None) -> None:
    """Nobody expects to pay for a run whose command was killed, or that has stood still for hours."""
    now = clock.now()
    if living is None:
        living = connection.scalars(select(WORKER.c.id).where(WORKER.c.alive_until > now)).all()
    for run in connection.execute(select(RUN).where(RUN.c.state == "running")).all():
        if run.owner is not None and run.owner not in living:
            pause(connection, run.id, "interrupted")
        elif (run.active_at or run.started_at) < now - STALE_AFTER:
            pause(connection, run.id, "stale")


def pause_run(database: Database, run_id: int, reason: str = "user", detail: str | None = None) -> None:
    with database.write() as connection:
        pause(connection, run_id, reason, detail)


def cancel_run(database: Database, run_id: int) -> None:
    is_open = (RUN.c.id == run_id, RUN.c.state.in_(OPEN_STATES))
    database.change(RUN.update().where(*is_open).values(state="cancelled", detail=None))


def resume_run(
    database: Database,
    run_id: int,
    *,
    retry_failed: bool = False,
    owner: str | None = None,
    concurrency: int | None = None,
) -> None:
    with database.write() as connection:
        (run,) = load(connection, Run, RUN.c.id == run_id)
        if not _prompt_ids(connection, run.set_id):
            raise CitelensError(_("This run's prompt set has been deleted, so it cannot go on."))
        pause_abandoned(connection)
        _refuse_second_run(connection, run.set_id, RUN.c.id != run_id)
        if retry_failed:
            failed = (SLOT.c.run_id == run_id, SLOT.c.state == "failed")
            connection.execute(SLOT.update().where(*failed).values(state="waiting", attempts=0, problem=None))
        values: dict[str, Any] = dict.fromkeys(("reason", "detail", "finished_at")) | {
            "state": "running",
            "owner": owner,
            "active_at": clock.now(),
            "unanswered": {},
            "concurrency": concurrency or run.concurrency,
        }
        connection.execute(RUN.update().where(RUN.c.id == run_id).values(values))


def open_runs(database: Database, set_id: int) -> list[Progress]:
    """The set's running and paused runs, newest first, once the abandoned ones have been paused."""
    with database.write() as connection:
        pause_abandoned(connection)
    return recent_runs(database, RUN.c.set_id == set_id, RUN.c.state.in_(OPEN_STATES))


def run_to_resume(database: Database, set_id: int, *, retry_failed: bool) -> Progress | None:
    """The one that is running; or the latest, unless that has nothing left to ask and an earlier one waits."""
    waiting = open_runs(database, set_id)
    latest = recent_runs(database, RUN.c.set_id == set_id, limit=1)
    running = [each for each in waiting if each.run.state == "running"]
    unfinished = [each for each in latest if retry_failed or each.settled < each.total]
    return next(iter([*running, *unfinished, *waiting, *latest]), None)


def finish_if_done(database: Database, run_id: int) -> bool:
    """True for the one caller that finishes it."""
    open_slots = exists().where(SLOT.c.run_id == run_id, SLOT.c.state.in_(["waiting", "claimed"]))
    if database.value(select(open_slots)):
        return False
    with database.write() as connection:
        done = RUN.update().where(RUN.c.id == run_id, RUN.c.state == "running", ~open_slots)
        if not connection.execute(done.values(state="finished", finished_at=clock.now())).rowcount:
            return False
        failures = (SLOT.c.run_id == run_id, SLOT.c.state == "failed")
        if failed := connection.scalar(select(func.count()).where(*failures)):
            _alert(connection, run_id, failed=failed)
        return True


def recent_runs(database: Database, *where: Any, limit: int | None = _LATEST_RUNS) -> list[Progress]:
    runs = database.load(Run, RUN.c.kind == RunKind.MONITOR, *where, order=RUN.c.id.desc(), limit=limit)
    with database.read() as connection:
        setups = setups_of(connection, [run.id for run in runs])
    models = {run.id: [model_spec(each.engine, each.model) for each in setups[run.id].values()] for run in runs}
    found = {run.id: Progress(run, models[run.id], Counter(), Counter()) for run in runs}
    grouped = SLOT.c["run_id", "state", "problem"]
    for run_id, state, problem, count in database.rows(
        select(*grouped, func.count()).where(SLOT.c.run_id.in_(found)).group_by(*grouped)
    ):
        found[run_id].states[state] += count
        if state == "failed":
            found[run_id].failures[problem] += count
    return list(found.values())


def runs_to_watch(database: Database) -> list[Progress]:
    """The latest runs, and any older one that is still spending."""
    latest = select(RUN.c.id).order_by(RUN.c.id.desc()).limit(_LATEST_RUNS).correlate(None)
    return recent_runs(database, RUN.c.id.in_(latest) | (RUN.c.state == "running"), limit=None)


def progress_of(database: Database, run_id: int) -> Progress:
    return recent_runs(database, RUN.c.id == run_id)[0]

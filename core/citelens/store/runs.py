"""Runs and their slots. These tables, not the queue, say what is claimed and what is done.

Only a monitor's run can pause, or raise an alert. A question or a comparison lives in the memory of the process that
was asked, so whatever would pause it cancels it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from citelens import clock
from citelens.model.engines import model_spec
from citelens.model.monitoring import AlertKind, Schedule
from citelens.model.projects import ProjectState
from citelens.model.runs import OPEN_STATES, Progress, Run, RunKind, RunState, SlotState
from citelens.model.setup import Setup
from citelens.store.alerts import raise_alert
from citelens.store.database import Database, insert_many, load, save
from citelens.store.setups import add_variants, setups_of
from citelens.store.tables import PROJECT, PROMPT_SET, RUN, SCHEDULE, SET_ITEM, SLOT, WORKER

STALE_AFTER = 6 * clock.HOUR
_LATEST_RUNS = 10

SlotPlace = tuple[int, int, int]  # the prompt's id, the variant and the repeat

_IS_RUNNING = RUN.c.state == RunState.RUNNING
_IS_MONITOR = RUN.c.kind == RunKind.MONITOR
_IN_ACTIVE_PROJECT = exists().where(PROJECT.c.id == RUN.c.project_id, PROJECT.c.state == ProjectState.ACTIVE)
_HAS_OPEN_SLOTS = exists().where(
    SLOT.c.run_id == bindparam("run"), SLOT.c.state.in_([SlotState.WAITING, SlotState.CLAIMED])
)


def create_run(transaction: Connection, run: Run, setups: Sequence[Setup], slots: Iterable[SlotPlace]) -> Run:
    """Its prompts must be stored by the end of the transaction. Slots are asked in the order given."""
    run = save(transaction, run)
    add_variants(transaction, run.id, setups)
    add_slots(transaction, run.id, slots)
    return run


def add_slots(transaction: Connection, run_id: int, slots: Iterable[SlotPlace]) -> None:
    """Those that the run has already are left as they are."""
    columns = ("run_id", "prompt_id", "variant", "repeat", "state", "attempts")
    insert_many(transaction, SLOT, columns, [(run_id, *slot, SlotState.WAITING.value, 0) for slot in slots])


def prompts_to_ask(connection: Connection, set_id: int) -> Sequence[int]:
    """The ids of a set's prompts, in order. A deleted set has none."""
    current = (SET_ITEM.c.set_id == set_id, SET_ITEM.c.position.is_not(None))
    return connection.scalars(select(SET_ITEM.c.prompt_id).where(*current).order_by(SET_ITEM.c.position)).all()


def get_run(connection: Connection, run_id: int) -> Run | None:
    return next(iter(load(connection, Run, RUN.c.id == run_id)), None)


def find_run(connection: Connection, project_id: int, key: str) -> Run | None:
    """Of any kind, and by any author."""
    return next(iter(load(connection, Run, RUN.c.key == key, RUN.c.project_id == project_id)), None)


def running_in_set(connection: Connection, set_id: int) -> Sequence[int]:
    return connection.scalars(select(RUN.c.id).where(RUN.c.set_id == set_id, _IS_RUNNING)).all()


def may_spend(connection: Connection, project_id: int) -> bool:
    return connection.scalar(select(PROJECT.c.state).where(PROJECT.c.id == project_id)) is ProjectState.ACTIVE


def due_schedules(connection: Connection, now: int) -> list[Schedule]:
    """Of every project."""
    return load(connection, Schedule, SCHEDULE.c.enabled, SCHEDULE.c.next_at <= now, order=SCHEDULE.c.id)


def runs_for_workers(database: Database) -> list[Run]:
    """Those that any worker may ask, oldest first."""
    return database.load(Run, _IS_RUNNING, _IS_MONITOR, RUN.c.owner.is_(None), _IN_ACTIVE_PROJECT, order=RUN.c.id)


def only_waits_for_claims(database: Database, run_id: int) -> bool:
    """Whether some of its slots are being asked, and none is left to claim."""
    claimed, waiting = (
        exists().where(SLOT.c.run_id == run_id, SLOT.c.state == state)
        for state in (SlotState.CLAIMED, SlotState.WAITING)
    )
    return bool(database.value(select(claimed & ~waiting)))


# Changes of state


def _alert(transaction: Connection, run_id: int, **values: object) -> None:
    named = select(RUN.c.project_id, PROMPT_SET.c.name).join_from(RUN, PROMPT_SET, RUN.c.set_id == PROMPT_SET.c.id)
    if row := transaction.execute(named.where(RUN.c.id == run_id, _IS_MONITOR)).first():
        raise_alert(
            transaction, row.project_id, AlertKind.RUN_FAILED, f"{run_id}:{clock.now()}", set=row.name, **values
        )


def pause(transaction: Connection, run_id: int, reason: str, detail: str | None = None) -> None:
    running = RUN.update().where(RUN.c.id == run_id, _IS_RUNNING).values(reason=reason)
    if not transaction.execute(running.where(_IS_MONITOR).values(state=RunState.PAUSED, detail=detail)).rowcount:
        transaction.execute(running.values(state=RunState.CANCELLED, finished_at=clock.now()))
    elif reason not in ("user", "archived"):
        _alert(transaction, run_id, reason=reason)


def pause_run(database: Database, run_id: int, reason: str = "user", detail: str | None = None) -> None:
    with database.write() as transaction:
        pause(transaction, run_id, reason, detail)


def pause_project(transaction: Connection, project_id: int) -> None:
    """For the transaction that archives or deletes it, so that no further slot can be claimed."""
    for run_id in transaction.scalars(select(RUN.c.id).where(_IS_RUNNING, RUN.c.project_id == project_id)).all():
        pause(transaction, run_id, "archived")


def pause_abandoned(transaction: Connection, living: Collection[str] | None = None) -> None:
    """Nobody expects to pay for a run whose process was killed, or that has stood still for hours."""
    now = clock.now()
    if living is None:
        living = transaction.scalars(select(WORKER.c.id).where(WORKER.c.alive_until > now)).all()
    columns = (*RUN.c["id", "owner", "active_at", "started_at"], _IN_ACTIVE_PROJECT.label("may_spend"))
    for run in transaction.execute(select(*columns).where(_IS_RUNNING)).all():
        if not run.may_spend:
            pause(transaction, run.id, "archived")
        elif run.owner is not None and run.owner not in living:
            pause(transaction, run.id, "interrupted")
        elif (run.active_at or run.started_at) < now - STALE_AFTER:
            pause(transaction, run.id, "stale")


def cancel(transaction: Connection, run_id: int, *, only_if_paused: bool = False) -> None:
    states = [RunState.PAUSED] if only_if_paused else OPEN_STATES
    is_open = (RUN.c.id == run_id, RUN.c.state.in_(states))
    transaction.execute(RUN.update().where(*is_open).values(state=RunState.CANCELLED, detail=None))


def cancel_run(database: Database, run_id: int) -> None:
    with database.write() as transaction:
        cancel(transaction, run_id)


def reopen(transaction: Connection, run_id: int, *, owner: str | None, concurrency: int) -> None:
    fresh: dict[str, object] = {
        "state": RunState.RUNNING,
        "reason": None,
        "detail": None,
        "finished_at": None,
        "unanswered": {},
    }
    this = RUN.update().where(RUN.c.id == run_id)
    transaction.execute(this.values(**fresh, owner=owner, concurrency=concurrency, active_at=clock.now()))


def reopen_failed_slots(transaction: Connection, run_id: int) -> None:
    failed = (SLOT.c.run_id == run_id, SLOT.c.state == SlotState.FAILED)
    transaction.execute(SLOT.update().where(*failed).values(state=SlotState.WAITING, attempts=0, problem=None))


def finish_if_done(database: Database, run_id: int) -> bool:
    """True for the one caller that finishes it."""
    with database.read() as connection:
        if connection.scalar(select(_HAS_OPEN_SLOTS), {"run": run_id}):
            return False
    with database.write() as transaction:
        done = RUN.update().where(RUN.c.id == run_id, _IS_RUNNING, ~_HAS_OPEN_SLOTS)
        finish = done.values(state=RunState.FINISHED, finished_at=clock.now())
        if not transaction.execute(finish, {"run": run_id}).rowcount:
            return False
        failures = (SLOT.c.run_id == run_id, SLOT.c.state == SlotState.FAILED)
        if failed := transaction.scalar(select(func.count()).where(*failures)):
            _alert(transaction, run_id, failed=failed)
        return True


# Progress


def _progress(database: Database, *where: ColumnElement[bool], limit: int | None = None) -> list[Progress]:
    """Newest first."""
    grouped = SLOT.c.run_id, SLOT.c.state, SLOT.c.problem
    with database.read() as connection:
        runs = load(connection, Run, *where, order=RUN.c.id.desc(), limit=limit)
        setups = setups_of(connection, [run.id for run in runs])
        counting = select(*grouped, func.count()).where(SLOT.c.run_id.in_(setups)).group_by(*grouped)
        counts = connection.execute(counting.order_by(*grouped))
        found = {
            run.id: Progress(
                run, [model_spec(each.engine, each.model) for each in setups[run.id].values()], Counter(), Counter()
            )
            for run in runs
        }
        for run_id, state, problem, count in counts:
            found[run_id].states[state] += count
            if state is SlotState.FAILED:
                found[run_id].failures[problem] += count
    return list(found.values())


def progress_of(database: Database, run_id: int) -> Progress:
    """Of a run of any kind."""
    return _progress(database, RUN.c.id == run_id)[0]


def progress_if_any(database: Database, run_id: int) -> Progress | None:
    """None once the run has been deleted."""
    return next(iter(_progress(database, RUN.c.id == run_id)), None)


def latest_of_set(database: Database, set_id: int) -> Progress | None:
    """The latest that was asked here, rather than imported."""
    return next(iter(_progress(database, RUN.c.set_id == set_id, _IS_MONITOR, ~RUN.c.imported, limit=1)), None)


def open_in_set(database: Database, set_id: int) -> list[Progress]:
    """The set's running and paused runs, newest first."""
    return _progress(database, RUN.c.state.in_(OPEN_STATES), RUN.c.set_id == set_id, _IS_MONITOR)


def runs_to_watch(database: Database, project_id: int) -> list[Progress]:
    """The project's latest monitor runs, and any older one that is still spending."""
    sets = select(PROMPT_SET.c.id).where(PROMPT_SET.c.project_id == project_id)
    latest = select(RUN.c.id).where(RUN.c.set_id.in_(sets), _IS_MONITOR).order_by(RUN.c.id.desc()).limit(_LATEST_RUNS)
    running = select(RUN.c.id).where(_IS_RUNNING, RUN.c.project_id == project_id, _IS_MONITOR)
    ids = {run_id for query in (latest, running) for (run_id,) in database.rows(query)}
    return _progress(database, RUN.c.id.in_(ids))

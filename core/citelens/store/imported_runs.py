"""Runs that were asked elsewhere. All that is known of them is their calls, so their slots are made from those."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, bindparam, case, exists, func, select

from citelens.model.calls import CallRecord, CallStatus
from citelens.model.runs import Run, SlotState
from citelens.model.setup import Setup
from citelens.store.database import insert, save
from citelens.store.setups import add_variants, drop_unused_setups
from citelens.store.tables import CALL, RUN, SLOT

_COST = func.coalesce(CALL.c.tokens_nano, 0) + func.coalesce(CALL.c.search_nano, 0) + CALL.c.assumed_nano
_ITS_CALLS = CALL.c.run_id == RUN.c.id


def add_runs(connection: Connection, project_id: int, runs: Sequence[tuple[Run, Sequence[Setup]]]) -> dict[str, Run]:
    """By key. A run that the project has already stays as it is."""
    keys = [run.key for run, _setups in runs]
    here = connection.execute(select(RUN).where(RUN.c.key.in_(keys), RUN.c.project_id == project_id))
    found = {row["key"]: Run(**row) for row in here.mappings()}
    for run, setups in runs:
        if run.key not in found:
            found[run.key] = save(connection, run)
            add_variants(connection, found[run.key].id, setups)
    return found


def fill_slots(connection: Connection, calls: Iterable[CallRecord]) -> None:
    """The calls are stored ones, in the order of asking, so a later call for one slot is a further attempt."""
    slots: dict[tuple[int | None, ...], dict[str, object]] = {}
    attempts: dict[tuple[int | None, ...], int] = {}
    for call in calls:
        place = (call.run_id, call.prompt_id, call.variant, call.repeat)
        attempts[place] = attempts.get(place, 0) + 1
        slots[place] = {
            **dict(zip(("run_id", "prompt_id", "variant", "repeat"), place, strict=True)),
            "state": SlotState.DONE if call.status == CallStatus.COMPLETE else SlotState.FAILED,
            "attempts": attempts[place],
            "call_id": call.id,
            "problem": call.problem,
        }
    if slots:
        statement = insert(connection, SLOT)
        latest = {name: statement.excluded[name] for name in ("state", "call_id", "problem")}
        latest["attempts"] = SLOT.c.attempts + statement.excluded.attempts
        place_columns = ["run_id", "prompt_id", "variant", "repeat"]
        connection.execute(statement.on_conflict_do_update(place_columns, set_=latest), list(slots.values()))


def sum_up(connection: Connection, run_ids: Collection[int]) -> None:
    """Sets what each run spent, and widens its times and repeats to hold its calls."""
    query = select(CALL.c.run_id, func.sum(_COST), func.min(CALL.c.at), func.max(CALL.c.at), func.max(CALL.c.repeat))
    sums = connection.execute(query.where(CALL.c.run_id.in_(run_ids)).group_by(CALL.c.run_id))
    rows = [
        {"run": run_id, "spent": min(int(spent), 2**62), "first": first, "last": last, "needed": repeat + 1}
        for run_id, spent, first, last, repeat in sums
    ]
    first, last = (bindparam(name, type_=CALL.c.at.type) for name in ("first", "last"))
    needed = bindparam("needed", type_=RUN.c.repeats.type)
    values = {
        "spent_nano": bindparam("spent"),
        "started_at": case((RUN.c.started_at <= first, RUN.c.started_at), else_=first),
        "finished_at": case((RUN.c.finished_at >= last, RUN.c.finished_at), else_=last),
        "repeats": case((RUN.c.repeats >= needed, RUN.c.repeats), else_=needed),
    }
    if rows:
        connection.execute(RUN.update().where(RUN.c.id == bindparam("run")).values(values), rows)


def after_removing_calls(connection: Connection, run_ids: Collection[int]) -> None:
    """An imported run goes with its last call, and its setups with it."""
    imported = connection.scalars(select(RUN.c.id).where(RUN.c.id.in_(run_ids), RUN.c.imported)).all()
    if imported:
        connection.execute(RUN.delete().where(RUN.c.id.in_(imported), ~exists().where(_ITS_CALLS)))
        sum_up(connection, imported)
        drop_unused_setups(connection)

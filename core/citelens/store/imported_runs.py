"""Runs that were asked elsewhere. All that is known of them is their calls, so their slots are made from those."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, bindparam, case, exists, func, select

from citelens.model.calls import CallRecord, CallStatus
from citelens.model.runs import Run, SlotState
from citelens.model.setup import Setup
from citelens.store.database import insert, load, save
from citelens.store.prompts import drop_if_unused
from citelens.store.setups import add_variants, drop_unused_setups
from citelens.store.tables import CALL, RUN, SLOT

_PLACE = ("run_id", "prompt_id", "variant", "repeat")
_COST = func.coalesce(CALL.c.tokens_nano, 0) + func.coalesce(CALL.c.search_nano, 0) + CALL.c.assumed_nano
_MAX_NANO = 2**62


def runs_by_key(connection: Connection, project_id: int, keys: Collection[str]) -> dict[str, Run]:
    return {run.key: run for run in load(connection, Run, RUN.c.key.in_(keys), RUN.c.project_id == project_id)}


def save_run(connection: Connection, run: Run, setups: Sequence[Setup | None], calls: Sequence[CallRecord]) -> Run:
    """Adds or updates it, with the times and cost of `calls`, which are about to join it."""
    times = [call.at for call in calls]
    run.started_at, run.finished_at = min(run.started_at, *times), max(run.finished_at or 0, *times)
    run.repeats = max(run.repeats, *((call.repeat or 0) + 1 for call in calls))
    cost = sum((call.tokens_nano or 0) + (call.search_nano or 0) + call.assumed_nano for call in calls)
    run.spent_nano = min(run.spent_nano + cost, _MAX_NANO)
    run = save(connection, run)
    add_variants(connection, run.id, setups)
    return run


def fill_slots(connection: Connection, calls: Iterable[CallRecord]) -> None:
    """The calls are stored, and in the order of asking. A slot keeps its first answer, or else its last attempt."""
    attempts: dict[tuple[int | None, ...], list[CallRecord]] = defaultdict(list)
    for call in calls:
        if call.prompt_id:
            attempts[call.run_id, call.prompt_id, call.variant, call.repeat].append(call)
    rows = []
    for place, tried in attempts.items():
        answered = next((call for call in tried if call.status == CallStatus.COMPLETE), None)
        call, state = (answered, SlotState.DONE) if answered else (tried[-1], SlotState.FAILED)
        outcome = {"state": state, "attempts": len(tried), "call_id": call.id, "problem": call.problem}
        rows.append(dict(zip(_PLACE, place, strict=True)) | outcome)
    if rows:
        statement, is_done = insert(connection, SLOT), SLOT.c.state == SlotState.DONE
        update = {
            name: case((is_done, SLOT.c[name]), else_=statement.excluded[name])
            for name in ("state", "call_id", "problem")
        }
        update["attempts"] = SLOT.c.attempts + statement.excluded.attempts
        connection.execute(statement.on_conflict_do_update(index_elements=_PLACE, set_=update), rows)


def take_out(connection: Connection, call_ids: Collection[int]) -> None:
    """Takes the slots and costs of calls that are about to be removed out of their imported runs."""
    leaving = CALL.c.id.in_(call_ids)
    costs: Counter[int] = Counter()
    for run_id, cost in connection.execute(select(RUN.c.id, _COST).join_from(CALL, RUN).where(leaving, RUN.c.imported)):
        costs[run_id] += cost
    if not costs:
        return
    connection.execute(SLOT.delete().where(SLOT.c.call_id.in_(call_ids), (SLOT.c.run_id + 0).in_(costs)))
    refund = RUN.update().where(RUN.c.id == bindparam("run")).values(spent_nano=RUN.c.spent_nano - bindparam("cost"))
    connection.execute(refund, [{"run": run_id, "cost": cost} for run_id, cost in costs.items()])


def drop_emptied(connection: Connection, project_id: int) -> None:
    """An imported run goes with its last call, and so do the setups and prompts that only it had."""
    emptied = (RUN.c.project_id == project_id, RUN.c.imported, ~exists().where(CALL.c.run_id == RUN.c.id))
    prompt_ids = set(connection.scalars(select(SLOT.c.prompt_id).join_from(SLOT, RUN).where(*emptied)))
    if connection.execute(RUN.delete().where(*emptied)).rowcount:
        drop_unused_setups(connection)
        drop_if_unused(connection, *prompt_ids)

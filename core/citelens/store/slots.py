"""Which of a run's slots wait, which are claimed, and by whom."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, case, exists, func, or_, select

from citelens import clock
from citelens.model.runs import Run, RunKind, RunState, Slot, SlotState
from citelens.store.database import Transaction
from citelens.store.ledger import give_up_on
from citelens.store.tables import CALL, PROMPT, RUN, SLOT

MAX_ATTEMPTS = 4  # of a monitor's slot; a question's has one

_WAITING = (
    select(SLOT, PROMPT.c.text)
    .join(PROMPT, PROMPT.c.id == SLOT.c.prompt_id)
    .where(SLOT.c.run_id == bindparam("run"), SLOT.c.state == SlotState.WAITING)
    .order_by(SLOT.c.id)
    .limit(bindparam("limit"))
)
_IS_OPEN = select(
    exists().where(
        RUN.c.id == bindparam("run"),
        RUN.c.state == RunState.RUNNING,
        or_(RUN.c.owner.is_(None), RUN.c.owner == bindparam("worker")),
    )
)
_SLOTS = select(SLOT).where(SLOT.c.id.in_(bindparam("ids", expanding=True)))
_CLAIMED = (
    select(SLOT.c.variant, func.count())
    .where(SLOT.c.run_id == bindparam("run"), SLOT.c.state == SlotState.CLAIMED)
    .group_by(SLOT.c.variant)
)
_CHANGING_COLUMNS = ("state", "attempts", "call_id", "problem")
_UPDATE = SLOT.update().where(SLOT.c.id == bindparam("slot"))
_CLAIM = _UPDATE.values(state=SlotState.CLAIMED, attempts=SLOT.c.attempts + 1)
_RUN = select(RUN).where(RUN.c.id == bindparam("run"))
_UPDATE_RUN = RUN.update().where(RUN.c.id == bindparam("run"))
_SPEND = _UPDATE_RUN.values(spent_nano=RUN.c.spent_nano + bindparam("nano"))


def _slot(row: Sequence[object]) -> Slot:
    return Slot(**dict(zip(Slot.__struct_fields__, row, strict=False)))  # type: ignore[arg-type]


def current_run(connection: Connection, run_id: int) -> Run | None:
    """None once it has been deleted."""
    row = connection.execute(_RUN, {"run": run_id}).mappings().first()
    return None if row is None else Run(**row)


def is_open_to(connection: Connection, run_id: int, worker: str) -> bool:
    """Whether the run is running, and no other worker owns it."""
    return bool(connection.scalar(_IS_OPEN, {"run": run_id, "worker": worker}))


def waiting_slots(connection: Connection, run_id: int, limit: int) -> list[tuple[Slot, str]]:
    """The first ones, each with its prompt."""
    return [(_slot(row), row.text) for row in connection.execute(_WAITING, {"run": run_id, "limit": limit}).all()]


def slots_by_id(connection: Connection, ids: Collection[int]) -> dict[int, Slot]:
    return {row.id: _slot(row) for row in connection.execute(_SLOTS, {"ids": list(ids)}).all()}


def claimed_by_variant(connection: Connection, run_id: int) -> dict[int, int]:
    """How many calls are in flight."""
    return dict(connection.execute(_CLAIMED, {"run": run_id}).all())


def claim(transaction: Transaction, call_ids: Mapping[int, int], worker: str) -> None:
    """`call_ids` is by slot. The attempt counts from here on, so that no later failure can make it free."""
    rows = [{"slot": slot_id, "call_id": call_id, "worker": worker} for slot_id, call_id in call_ids.items()]
    transaction.execute(_CLAIM, rows)


def update_slots(transaction: Transaction, slots: Collection[Slot]) -> None:
    if rows := [{"slot": slot.id} | {name: getattr(slot, name) for name in _CHANGING_COLUMNS} for slot in slots]:
        transaction.execute(_UPDATE, rows)


def add_spend(transaction: Transaction, run_id: int, nano: int) -> None:
    """Also shows that the run is being served."""
    transaction.execute(_SPEND, {"run": run_id, "nano": nano, "active_at": clock.now()})


def set_unanswered(transaction: Transaction, run_id: int, streaks: Mapping[str, int]) -> None:
    transaction.execute(_UPDATE_RUN, {"run": run_id, "unanswered": streaks})


def _release(transaction: Transaction, *where: ColumnElement[bool]) -> None:
    """Claims that nobody will finish: their calls become unknown outcomes, and their slots wait if they may."""
    abandoned = (SLOT.c.state == SlotState.CLAIMED, *where)
    give_up_on(transaction, CALL.c.id.in_(select(SLOT.c.call_id).where(*abandoned)))
    is_monitors = exists().where(RUN.c.id == SLOT.c.run_id, RUN.c.kind == RunKind.MONITOR)
    state = case(
        (is_monitors & (SLOT.c.attempts < MAX_ATTEMPTS), SlotState.WAITING.value), else_=SlotState.FAILED.value
    )
    transaction.execute(SLOT.update().where(*abandoned).values(state=state, problem="lost"))


def release_slot(transaction: Transaction, slot_id: int, worker: str) -> None:
    _release(transaction, SLOT.c.id == slot_id, SLOT.c.worker == worker)


def release_of(transaction: Transaction, worker: str) -> None:
    _release(transaction, SLOT.c.worker == worker)


def release_all_but(transaction: Transaction, living: Collection[str]) -> None:
    _release(transaction, SLOT.c.worker.not_in(living))

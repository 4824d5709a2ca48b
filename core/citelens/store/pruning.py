"""Takes out of a run what no answer needs any more. A prompt or an instruction must not outlive its last answer."""

from sqlalchemy import ColumnElement, Connection, exists, select

from citelens import clock
from citelens.model.calls import CallRecord, Origin, Removal
from citelens.model.runs import RunKind, RunState, SlotState
from citelens.store import calls
from citelens.store.prompts import drop_if_unused
from citelens.store.tables import CALL, RUN, SETUP, SLOT, VARIANT

_IS_PRIVATE = RUN.c.kind != RunKind.MONITOR


def _drop_slots(transaction: Connection, run_id: int, *which: ColumnElement[bool]) -> None:
    """With the prompts, variants and setups that only they used, and a private run that this leaves empty."""
    dropped = SLOT.delete().where(SLOT.c.run_id == run_id, *which).returning(SLOT.c.prompt_id)
    drop_if_unused(transaction, *set(transaction.scalars(dropped)))
    unused = (~exists().where(each.c.run_id == run_id, each.c.variant == VARIANT.c.position) for each in (SLOT, CALL))
    setups = transaction.scalars(
        VARIANT.delete().where(VARIANT.c.run_id == run_id, *unused).returning(VARIANT.c.setup_id)
    ).all()
    transaction.execute(SETUP.delete().where(SETUP.c.id.in_(setups), ~exists().where(VARIANT.c.setup_id == SETUP.c.id)))
    is_empty = (~exists().where(each.c.run_id == run_id) for each in (VARIANT, CALL))
    transaction.execute(RUN.delete().where(RUN.c.id == run_id, _IS_PRIVATE, *is_empty))


def close(transaction: Connection, run_id: int, owner: str) -> None:
    """Ends a question that its owner has stopped asking. It is cancelled if some of it was never sent."""
    is_open = exists().where(SLOT.c.run_id == run_id, SLOT.c.state.in_([SlotState.WAITING, SlotState.CLAIMED]))
    state = RunState.CANCELLED if transaction.scalar(select(is_open)) else RunState.FINISHED
    owned = (RUN.c.id == run_id, RUN.c.owner == owner, RUN.c.state == RunState.RUNNING)
    transaction.execute(RUN.update().where(*owned).values(state=state, finished_at=clock.now()))
    drop_unsent(transaction)


def drop_unsent(transaction: Connection) -> None:
    """A cancelled question cannot be resumed, and what it never sent is in no list from which to delete it."""
    is_waiting = SLOT.c.state == SlotState.WAITING
    left = (RUN.c.state == RunState.CANCELLED, _IS_PRIVATE, exists().where(SLOT.c.run_id == RUN.c.id, is_waiting))
    for run_id in transaction.scalars(select(RUN.c.id).where(*left)).all():
        _drop_slots(transaction, run_id, is_waiting)


def drop_question(transaction: Connection, run_id: int) -> None:
    """What is left of a question or comparison whose answers are deleted: the slots that never made a call."""
    _drop_slots(transaction, run_id)


def delete_answer(transaction: Connection, call: CallRecord) -> None:
    """Only its cost stays. Its run goes on as if that repeat had not been asked for."""
    answer = call.answer and calls.pack_for_pricing(calls.unpack(call.answer, None))
    gone = dict.fromkeys(("text", "prompt_id", "detail", "run_id", "variant", "repeat"))
    calls.rewrite(transaction, call.id, call.at, removed=Removal.DELETED, answer=answer, **gone)
    if call.run_id is not None:
        # The provider's words may quote the prompt.
        transaction.execute(
            RUN.update().where(RUN.c.id == call.run_id, RUN.c.detail == call.detail).values(detail=None)
        )
        its_own = (SLOT.c.call_id == call.id) & SLOT.c.state.in_([SlotState.DONE, SlotState.FAILED])
        _drop_slots(transaction, call.run_id, its_own)
        others = exists().where(CALL.c.run_id == call.run_id, CALL.c.variant == call.variant)
        if call.origin is Origin.PLAYGROUND and not transaction.scalar(select(others)):
            _drop_slots(transaction, call.run_id, SLOT.c.variant == call.variant)
    # A monitor's slot that waits for another try is still owed.
    transaction.execute(SLOT.update().where(SLOT.c.call_id == call.id).values(call_id=None))
    if call.prompt_id:
        drop_if_unused(transaction, call.prompt_id)

"""Asks for one slot's answer, exactly once."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, bindparam, exists, select

from citelens import calling, engines
from citelens.cost.ledger import give_up_on
from citelens.engines import problems
from citelens.engines.base import Request
from citelens.errors import CitelensError, OverBudgetError, StorageError
from citelens.monitor import runs
from citelens.store.tables import CALL, PROMPT, RUN, SLOT
from citelens.workspace import Workspace

MAX_ATTEMPTS = 4
# What would fail every slot alike.
_PAUSING = frozenset(["bad_key", "credentials", "forbidden", "location", "model", "daily_quota", "no_quota"])
# So many calls in a row refused after all their retries are an outage, better waited out than failed through.
_OUTAGE_LENGTH = 10

_WORK = (
    select(*SLOT.c["run_id", "model"], *RUN.c["set_id", "author"], PROMPT.c.text)
    .join_from(SLOT, RUN, RUN.c.id == SLOT.c.run_id)
    .join(PROMPT, PROMPT.c.id == SLOT.c.prompt_id)
    .where(SLOT.c.id == bindparam("slot"), SLOT.c.state == "waiting", RUN.c.state == "running")
)
_CLAIM = (
    SLOT.update()
    .where(SLOT.c.id == bindparam("slot"), SLOT.c.state == "waiting")
    .where(exists().where(RUN.c.id == SLOT.c.run_id, RUN.c.state == "running"))
    .values(state="claimed")
)
_UPDATE = SLOT.update().where(SLOT.c.id == bindparam("slot"))
_STATE = select(*SLOT.c["state", "call_id", "attempts"]).where(SLOT.c.id == bindparam("slot"))
_SPEND = RUN.update().where(RUN.c.id == bindparam("run")).values(spent_nano=RUN.c.spent_nano + bindparam("nano"))


class _Taken(Exception):
    """Another worker has the slot, or the run has stopped."""


@dataclass
class _Claim:
    slot_id: int
    run_id: int
    worker: str

    def begin(self, transaction: Connection, call_id: int, estimate: int) -> None:
        if not transaction.execute(_CLAIM, {"slot": self.slot_id, "worker": self.worker, "call_id": call_id}).rowcount:
            raise _Taken
        transaction.execute(_SPEND, {"run": self.run_id, "nano": estimate})

    def end(self, transaction: Connection, call_id: int, outcome: calling.Outcome, correction: int) -> bool:
        transaction.execute(_SPEND, {"run": self.run_id, "nano": correction})
        slot = transaction.execute(_STATE, {"slot": self.slot_id}).one()
        # A worker that was taken for dead may come back with its answer: the first one stored wins.
        if slot.state == "done":
            return False
        if outcome.problem is None:
            transaction.execute(_UPDATE, {"slot": self.slot_id, "state": "done", "call_id": call_id, "problem": None})
        elif slot.state == "claimed" and slot.call_id == call_id:
            kind = outcome.problem.kind
            pauses = kind in _PAUSING or (kind in problems.PASSING and _is_outage(transaction, self.run_id))
            attempts = slot.attempts + (not pauses)
            again = pauses or (kind in problems.PASSING | problems.MAYBE_BILLED and attempts < MAX_ATTEMPTS)
            values = {"state": "waiting" if again else "failed", "attempts": attempts, "problem": kind}
            transaction.execute(_UPDATE, {"slot": self.slot_id} | values)
            if pauses:
                runs.pause(transaction, self.run_id, kind)
        return True


def _is_outage(transaction: Connection, run_id: int) -> bool:
    latest = select(SLOT.c.problem).where(
        SLOT.c.run_id == run_id, SLOT.c.state != "claimed", SLOT.c.call_id.is_not(None)
    )
    kinds = transaction.scalars(latest.order_by(SLOT.c.call_id.desc()).limit(_OUTAGE_LENGTH)).all()
    return len(kinds) == _OUTAGE_LENGTH and problems.PASSING.issuperset(kinds)


def release(transaction: Connection, *where: ColumnElement[bool]) -> None:
    """Claims that nobody will finish: their calls become unknown outcomes, and their slots wait again."""
    abandoned = (SLOT.c.state == "claimed", *where)
    give_up_on(transaction, CALL.c.id.in_(select(SLOT.c.call_id).where(*abandoned)))
    transaction.execute(SLOT.update().where(*abandoned).values(state="waiting"))


def fill_slot(workspace: Workspace, slot_id: int, worker: str) -> None:
    with workspace.db.read() as reading:
        work = reading.execute(_WORK, {"slot": slot_id}).first()
    if work is None:
        return
    engine, model = engines.split_model(work.model)
    if runs.uses_gemini([work.model]) and not workspace.keeps_sources():
        runs.pause_run(workspace.db, work.run_id, "sources")
        return
    try:
        connection = engines.connect(workspace.settings, engine)
    except CitelensError:
        runs.pause_run(workspace.db, work.run_id, "no_key")
        return
    outcome, claim = calling.Outcome(Request(work.text, model, engine)), _Claim(slot_id, work.run_id, worker)
    try:
        calling.ask(
            workspace, connection, outcome, author=work.author, origin="monitor", set_id=work.set_id, claim=claim
        )
    except OverBudgetError:
        runs.pause_run(workspace.db, work.run_id, "budget")
    except _Taken:
        return
    if outcome.unsaved:
        raise StorageError(outcome.unsaved)

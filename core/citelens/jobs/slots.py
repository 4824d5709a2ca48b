"""Asks for one slot's answer, and pays for it at most `MAX_ATTEMPTS` times, whatever goes wrong."""

import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, bindparam, case, func, or_, select

from citelens import clock, engines
from citelens.calling import paid_call
from citelens.calling.outcome import Outcome
from citelens.errors import CitelensError, OverBudgetError
from citelens.model.calls import Origin
from citelens.model.engines import model_spec
from citelens.model.problems import MAYBE_BILLED, PASSING, Problem
from citelens.model.runs import UNANSWERED_LIMIT, uses_gemini
from citelens.store import runs
from citelens.store.ledger import give_up_on
from citelens.store.preferences import read_preferences
from citelens.store.setups import unpack_setup
from citelens.store.tables import CALL, PROMPT, RUN, SETUP, SLOT, VARIANT
from citelens.workspace import Workspace

MAX_ATTEMPTS = 4
# What would fail every slot alike.
_PAUSING = frozenset(
    ["bad_key", "credentials", "forbidden", "location", "model", "no_search", "daily_quota", "no_quota"]
)
_WORTH_ANOTHER_ATTEMPT = PASSING | MAYBE_BILLED | {"web_page", "empty"}
# From so many calls in a row with no answer, no more are sent than would reach the limit.
_DOUBTFUL_STREAK = 3
_LOOK_AGAIN_SECONDS = 0.25

_WORK = (
    select(
        *SLOT.c["run_id", "variant", "repeat"], *RUN.c["project_id", "set_id", "author"], PROMPT.c.text, SETUP.c.body
    )
    .join_from(SLOT, RUN, RUN.c.id == SLOT.c.run_id)
    .join(PROMPT, PROMPT.c.id == SLOT.c.prompt_id)
    .join(VARIANT, (VARIANT.c.run_id == SLOT.c.run_id) & (VARIANT.c.position == SLOT.c.variant))
    .join(SETUP, SETUP.c.id == VARIANT.c.setup_id)
    .where(SLOT.c.id == bindparam("slot"), SLOT.c.state == "waiting", RUN.c.state == "running")
    .where(or_(RUN.c.owner.is_(None), RUN.c.owner == bindparam("worker")))
)
# The attempt counts from the claim on, so that no later failure can make it free.
_CLAIM = (
    SLOT.update()
    .where(SLOT.c.id == bindparam("slot"), SLOT.c.state == "waiting")
    .values(state="claimed", attempts=SLOT.c.attempts + 1)
)
_UPDATE = SLOT.update().where(SLOT.c.id == bindparam("slot"))
_STATE = select(*SLOT.c["state", "call_id", "attempts"]).where(SLOT.c.id == bindparam("slot"))
_RUN = select(*RUN.c["state", "unanswered"]).where(RUN.c.id == bindparam("run"))
_UPDATE_RUN = RUN.update().where(RUN.c.id == bindparam("run"))
_SPEND = _UPDATE_RUN.values(spent_nano=RUN.c.spent_nano + bindparam("nano"))
_IN_FLIGHT = select(func.count()).where(
    SLOT.c.run_id == bindparam("run"), SLOT.c.variant == bindparam("variant"), SLOT.c.state == "claimed"
)


class _Taken(Exception):
    """Another worker has the slot, or the run has stopped."""


class _NotYet(Exception):
    """The calls in flight will show whether the run should go on."""


@dataclass
class _Claim:
    workspace: Workspace
    slot_id: int
    run_id: int
    variant: int
    model: str
    worker: str

    def begin(self, transaction: Connection, call_id: int) -> None:
        run = transaction.execute(_RUN, {"run": self.run_id}).one()
        if run.state != "running":
            raise _Taken
        if (streak := run.unanswered.get(self.model, 0)) >= _DOUBTFUL_STREAK:
            in_flight = transaction.scalar(_IN_FLIGHT, {"run": self.run_id, "variant": self.variant})
            if in_flight and streak + in_flight >= UNANSWERED_LIMIT:
                raise _NotYet
        if not transaction.execute(_CLAIM, {"slot": self.slot_id, "worker": self.worker, "call_id": call_id}).rowcount:
            raise _Taken

    def spend(self, transaction: Connection, nano: int) -> None:
        transaction.execute(_SPEND, {"run": self.run_id, "nano": nano, "active_at": clock.now()})

    def is_wanted(self) -> bool:
        with self.workspace.db.read() as connection:
            return bool(connection.execute(_RUN, {"run": self.run_id}).one().state == "running")

    def cannot_store(self, cause: str) -> None:
        runs.pause_run(self.workspace.db, self.run_id, "storage", cause)

    def end(self, transaction: Connection, call_id: int, outcome: Outcome) -> bool:
        slot = transaction.execute(_STATE, {"slot": self.slot_id}).one()
        # A worker that was taken for dead may come back with its answer: the first one stored wins.
        if slot.state == "done":
            return False
        if outcome.problem is None:
            transaction.execute(_UPDATE, {"slot": self.slot_id, "state": "done", "call_id": call_id, "problem": None})
            self._count_streak(transaction, answered=True)
        elif slot.state == "claimed" and slot.call_id == call_id:
            self._end_unanswered(transaction, outcome, outcome.problem, slot.attempts)
        answer = outcome.answer
        if answer and answer.from_gemini and not self.workspace.keeps_sources(read_preferences(transaction)):
            runs.pause(transaction, self.run_id, "sources")
        return True

    def _count_streak(self, transaction: Connection, *, answered: bool) -> int:
        """Each model has its own, so that a healthy one does not hide a dead one."""
        streaks = transaction.execute(_RUN, {"run": self.run_id}).one().unanswered
        streak: int = 0 if answered else streaks.get(self.model, 0) + 1
        if streak != streaks.get(self.model, 0):
            transaction.execute(_UPDATE_RUN, {"run": self.run_id, "unanswered": streaks | {self.model: streak}})
        return streak

    def _end_unanswered(self, transaction: Connection, outcome: Outcome, problem: Problem, attempts: int) -> None:
        pauses = problem.kind in _PAUSING
        if problem.kind != "withdrawn":
            pauses = self._count_streak(transaction, answered=False) >= UNANSWERED_LIMIT or pauses
        # What cost nothing, and was no fault of this slot, is not held against it.
        is_excused = outcome.cost == 0 and outcome.answer is None and (pauses or problem.kind == "withdrawn")
        again = is_excused or (problem.kind in _WORTH_ANOTHER_ATTEMPT | _PAUSING and attempts < MAX_ATTEMPTS)
        values = {
            "state": "waiting" if again else "failed",
            "attempts": attempts - 1 if is_excused else attempts,
            "problem": problem.kind,
        }
        transaction.execute(_UPDATE, {"slot": self.slot_id} | values)
        if pauses:
            runs.pause(transaction, self.run_id, problem.kind, problem.detail)


def release(transaction: Connection, *where: ColumnElement[bool]) -> None:
    """Claims that nobody will finish: their calls become unknown outcomes, and their slots wait if they may."""
    abandoned = (SLOT.c.state == "claimed", *where)
    give_up_on(transaction, CALL.c.id.in_(select(SLOT.c.call_id).where(*abandoned)))
    state = case((SLOT.c.attempts < MAX_ATTEMPTS, "waiting"), else_="failed")
    transaction.execute(SLOT.update().where(*abandoned).values(state=state, problem="lost"))


def give_up_slot(workspace: Workspace, slot_id: int, worker: str, *, pauses: bool) -> None:
    """For a slot that this worker could not see through."""
    this = SLOT.c.id == slot_id
    with workspace.db.write() as transaction:
        release(transaction, this, SLOT.c.worker == worker)
        if pauses:
            runs.pause(transaction, transaction.execute(select(SLOT.c.run_id).where(this)).scalar_one(), "storage")


def fill_slot(workspace: Workspace, slot_id: int, worker: str) -> Outcome | None:
    """None if no call was made."""
    with workspace.db.read() as reading:
        work = reading.execute(_WORK, {"slot": slot_id, "worker": worker}).first()
    if work is None:
        return None
    setup = unpack_setup(work.body)
    engine, model = setup.engine, model_spec(setup.engine, setup.model)
    if uses_gemini([model]) and not workspace.keeps_sources():
        runs.pause_run(workspace.db, work.run_id, "sources")
        return None
    try:
        connection = engines.connect(workspace.settings, engine)
    except CitelensError:
        runs.pause_run(workspace.db, work.run_id, "no_key")
        return None
    outcome, claim = (
        Outcome(setup.asking(work.text)),
        _Claim(workspace, slot_id, work.run_id, work.variant, model, worker),
    )
    try:
        return paid_call.ask(
            workspace,
            connection,
            outcome,
            author=work.author,
            project_id=work.project_id,
            origin=Origin.MONITOR,
            run_id=work.run_id,
            variant=work.variant,
            repeat=work.repeat,
            set_id=work.set_id,
            claim=claim,
            holds=True,
        )
    except OverBudgetError:
        runs.pause_run(workspace.db, work.run_id, "budget")
    except _NotYet:
        time.sleep(_LOOK_AGAIN_SECONDS)
    except (_Taken, paid_call.WithdrawnError):
        pass
    return None

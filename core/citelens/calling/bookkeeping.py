"""A live call's row in the ledger: reserved before any request goes out, and settled after.

Settling charges the difference from what the row holds, so doing it twice, or after someone wrote the call off,
leaves the budget right.
"""

import time
from contextlib import suppress
from typing import Any, Protocol

from sqlalchemy import Connection as Transaction
from sqlalchemy import bindparam, select

from citelens import clock
from citelens.calling.outcome import Outcome
from citelens.errors import StorageError
from citelens.model.calls import CallDetails, CallRecord, CallStatus
from citelens.model.setup import Request, Setup
from citelens.model.units import text_id
from citelens.pricing.estimate import assumed
from citelens.pricing.prices import Price
from citelens.store import budget, calls
from citelens.store.database import save
from citelens.store.ledger import cost_of
from citelens.store.preferences import read_preferences
from citelens.store.prompts import clean_prompt, store_prompts
from citelens.store.tables import CALL
from citelens.workspace import Workspace

_ROW = select(*CALL.c["status", "problem", "removed", "tokens_nano", "search_nano", "assumed_nano"]).where(
    CALL.c.id == bindparam("call")
)
_UPDATE = CALL.update().where(CALL.c.id == bindparam("call"))


class Claim(Protocol):
    """Work that must start and end in the same transactions as its call."""

    def begin(self, transaction: Transaction, call_id: int) -> None:
        """Raises to stop the call before anything is reserved."""

    def spend(self, transaction: Transaction, nano: int) -> None: ...

    def end(self, transaction: Transaction, call_id: int, outcome: Outcome) -> bool:
        """False if the answer is not wanted after all; its cost is still recorded."""

    def is_wanted(self) -> bool:
        """Whether a refused request is still worth sending again."""

    def cannot_store(self, cause: str) -> None:
        """The database works, and will not take this answer."""


def stored_request(call: CallDetails) -> Request:
    """What a stored call asked, less its images."""
    setup = call.setup or Setup(model=call.requested_model or call.model or "", engine=call.engine)
    return setup.asking(call.prompt or "")


class Entry:
    """Making one checks the caps and reserves the estimate, or raises with nothing reserved."""

    def __init__(
        self, workspace: Workspace, outcome: Outcome, estimate: int, claim: Claim | None, **columns: Any
    ) -> None:
        self._workspace, self._outcome, self._claim = workspace, outcome, claim
        self._reserved, self._project_id = estimate, columns["project_id"]
        self._renewed = time.monotonic()
        request, prompt = outcome.request, clean_prompt(outcome.request.prompt)
        with workspace.db.write() as transaction:
            outcome.at = clock.now()
            call = CallRecord(
                key=outcome.key,
                at=outcome.at,
                engine=request.engine,
                requested_model=request.model,
                model=request.model,
                prompt_id=text_id(prompt),
                status=CallStatus.PENDING,
                assumed_nano=estimate,
                budgeted=True,
                alive_until=self._lease_end(),
                **columns,
            )
            call_id = save(transaction, call).id
            self._id = call_id
            if claim:
                claim.begin(transaction, call_id)
            budget.check(transaction, self._project_id, read_preferences(transaction), outcome.at, estimate)
            store_prompts(transaction, [prompt])
            self._charge(transaction, estimate)

    def _lease_end(self) -> int:
        return clock.now() + round(self._workspace.settings.worker_timeout * clock.SECOND)

    def _charge(self, transaction: Transaction, nano: int) -> None:
        budget.charge(transaction, self._project_id, self._outcome.at, nano)
        if self._claim:
            self._claim.spend(transaction, nano)
        calls.touch(transaction, [(self._project_id, self._outcome.at)])

    def renew(self) -> bool:
        """Says that this process is still on the call. False if the database would not take even that."""
        self._renewed = time.monotonic()
        with suppress(StorageError), self._workspace.db.write() as transaction:
            transaction.execute(_UPDATE, {"call": self._id, "alive_until": self._lease_end()})
            transaction.commit()
            return True
        return False

    def keep_alive(self) -> None:
        if time.monotonic() - self._renewed > self._workspace.settings.worker_timeout / 4:
            self.renew()

    def reserve_in_all(self, nano: int) -> None:
        """For a call that needs another request. Raises if a cap refuses."""
        with self._workspace.db.write() as transaction:
            more = nano - cost_of(transaction.execute(_ROW, {"call": self._id}).one())
            budget.check(transaction, self._project_id, read_preferences(transaction), clock.now(), more)
            transaction.execute(_UPDATE, {"call": self._id, "assumed_nano": nano})
            self._charge(transaction, more)
        self._reserved = nano

    def settle(self, status: str) -> None:
        outcome, workspace = self._outcome, self._workspace
        answer, problem = outcome.answer, outcome.problem
        with workspace.db.write() as transaction:
            row = transaction.execute(_ROW, {"call": self._id}).one()
            if row.status != "pending" and row.problem != "lost":
                return  # an earlier try was committed, though the connection broke before it said so
            preferences = read_preferences(transaction)
            if status == "unknown":
                price, stand_in = Price(None, None, None), self._reserved
            else:
                price = workspace.prices(preferences).price(answer, outcome.at) if answer else Price(0, 0, 0)
                stand_in = assumed(price)
            outcome.price, outcome.cost = price, price.known + stand_in
            values: dict[str, Any] = dict(zip(calls.PRICE_COLUMNS, calls.price_values(price), strict=True))
            values |= {"status": status, "assumed_nano": stand_in, "latency_ms": outcome.latency_ms}
            values |= {"problem": problem and problem.kind, "detail": problem and problem.detail, "alive_until": None}
            if answer:
                stored = calls.answer_values(answer, workspace.keeps_sources(preferences))
                values |= zip(calls.ANSWER_COLUMNS, stored, strict=True)
            is_wanted = self._claim is None or self._claim.end(transaction, self._id, outcome)
            if answer and (row.removed or not is_wanted):
                values |= {"removed": "deleted", "text": None, "detail": None, "answer": calls.pack_for_pricing(answer)}
            transaction.execute(_UPDATE, {"call": self._id} | values)
            self._charge(transaction, outcome.cost - cost_of(row))

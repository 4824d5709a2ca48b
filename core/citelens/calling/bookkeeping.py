"""A live call's row in the ledger: reserved before any request goes out, and settled after.

Settling charges the difference from what the row holds, so doing it twice, or after someone wrote the call off,
leaves the budget right. Caps, the project's state and the preferences are read anew in every transaction.
"""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from citelens import clock
from citelens.calling.estimating import Estimator
from citelens.calling.grouping import Grouped
from citelens.calling.outcome import Outcome
from citelens.errors import StorageError
from citelens.model.calls import CallRecord, CallStatus, Origin, Removal
from citelens.model.runs import Slot
from citelens.model.units import text_id
from citelens.pricing.estimate import assumed
from citelens.pricing.prices import Price
from citelens.readers.prompt_text import clean_prompt
from citelens.store import budget, calls, live_calls
from citelens.store.database import Transaction
from citelens.store.ledger import cost_of
from citelens.store.preferences import Preferences, read_preferences
from citelens.store.prompts import store_prompts
from citelens.store.throttle import Pace
from citelens.workspace import Workspace


@dataclass(eq=False)
class Entry:
    """One call, as the books know it."""

    outcome: Outcome
    connection: str  # its name
    slot: Slot | None
    reserved: int = 0
    call_id: int = 0  # until its reservation is committed
    status: CallStatus = CallStatus.FAILED  # what it would be settled as now
    renewed_at: float = field(default_factory=time.monotonic)


class Claims:
    """Work that must start and end in the same transactions as its calls. A call outside any run has none."""

    def admit(self, transaction: Transaction, preferences: Preferences, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Those that may be reserved."""
        return entries

    def begin(self, transaction: Transaction, call_ids: dict[Entry, int]) -> None:
        """They have been."""

    def spend(self, transaction: Transaction, nano: int) -> None:
        """Told of every reservation, and of every correction to one."""

    def end(self, transaction: Transaction, preferences: Preferences, entries: Sequence[Entry]) -> Collection[Entry]:
        """Those whose answers are not wanted after all. Their cost is still recorded."""
        return ()

    def is_wanted(self) -> bool:
        """Whether a refused request is still worth sending again."""
        return True

    def cannot_store(self, cause: str) -> None:
        """The database works, and will not take an answer."""


class OnlyTheCost(Claims):
    """Keeps no answer: a check of the set-up must not move anyone's citation rate."""

    def end(self, transaction: Transaction, preferences: Preferences, entries: Sequence[Entry]) -> Collection[Entry]:
        return entries


class Books:
    """Records one author's calls in one project. Threads that share it share transactions too."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        project_id: int,
        author: str,
        origin: Origin = Origin.PLAYGROUND,
        set_id: int | None = None,
        claims: Claims | None = None,
    ) -> None:
        self.workspace, self.claims = workspace, claims or Claims()
        self._project_id, self._author, self._origin, self._set_id = project_id, author, origin, set_id
        self.estimator = Estimator(workspace, project_id)
        self.pace = Pace(workspace.db, workspace.settings.requests_per_minute)
        # Raises, with nothing reserved, if a cap or the project refuses. One that the claims turn away gets no id.
        self.reserve = Grouped(self._reserve_all)
        self.settle = Grouped(self.settle_all)

    def _lease_end(self) -> int:
        return clock.now() + round(self.workspace.settings.worker_timeout * clock.SECOND)

    def _charge(self, transaction: Transaction, amounts: Sequence[tuple[int, int]]) -> None:
        """Each amount comes after the time of its call, which decides the period that it counts in."""
        by_quarter = Counter[int]()
        for at, nano in amounts:
            by_quarter[at - at % calls.QUARTER] += nano
        for at, nano in by_quarter.items():
            budget.charge(transaction, self._project_id, at, nano)
        self.claims.spend(transaction, by_quarter.total())
        calls.touch(transaction, [(self._project_id, at) for at in by_quarter])

    def _pending(self, entry: Entry, prompt: str, now: int) -> CallRecord:
        request, slot = entry.outcome.request, entry.slot
        return CallRecord(
            key=entry.outcome.key,
            project_id=self._project_id,
            at=now,
            origin=self._origin,
            author=self._author,
            engine=request.engine,
            connection=entry.connection,
            requested_model=request.model,
            model=request.model,
            prompt_id=text_id(prompt),
            set_id=self._set_id,
            run_id=slot.run_id if slot else None,
            variant=slot.variant if slot else None,
            repeat=slot.repeat if slot else None,
            status=CallStatus.PENDING,
            assumed_nano=entry.reserved,
            budgeted=True,
            alive_until=self._lease_end(),
        )

    def _reserve_all(self, entries: Sequence[Entry]) -> None:
        with self.workspace.db.write() as transaction:
            preferences, now = read_preferences(transaction), clock.now()
            if not (entries := self.claims.admit(transaction, preferences, entries)):
                return
            total = sum(entry.reserved for entry in entries)
            budget.check(transaction, self._project_id, preferences, now, total)
            prompts = [clean_prompt(entry.outcome.request.prompt) for entry in entries]
            store_prompts(transaction, set(prompts))
            rows = [self._pending(entry, prompt, now) for entry, prompt in zip(entries, prompts, strict=True)]
            call_ids = dict(zip(entries, live_calls.add_pending(transaction, rows), strict=True))
            self.claims.begin(transaction, call_ids)
            self._charge(transaction, [(now, total)])
        for entry, call_id in call_ids.items():
            entry.call_id, entry.outcome.at, entry.renewed_at = call_id, now, time.monotonic()

    def renew(self, entry: Entry) -> bool:
        """Says that this process is still on the call. False if the database would not take even that."""
        entry.renewed_at = time.monotonic()
        with suppress(StorageError):
            with self.workspace.db.write() as transaction:
                live_calls.renew_lease(transaction, entry.call_id, self._lease_end())
            return True
        return False

    def keep_alive(self, entry: Entry) -> None:
        if entry.call_id and time.monotonic() - entry.renewed_at > self.workspace.settings.worker_timeout / 4:
            self.renew(entry)

    def raise_reservation(self, entry: Entry, nano: int) -> None:
        """To this much in all, for a call that needs another request. Raises as `reserve` does."""
        with self.workspace.db.write() as transaction:
            more = nano - cost_of(live_calls.calls_by_id(transaction, [entry.call_id])[entry.call_id])
            budget.check(transaction, self._project_id, read_preferences(transaction), clock.now(), more)
            live_calls.set_reservation(transaction, entry.call_id, nano)
            self._charge(transaction, [(entry.outcome.at, more)])
        entry.reserved = nano

    def settle_all(self, entries: Sequence[Entry]) -> None:
        with self.workspace.db.write() as transaction:
            rows = live_calls.calls_by_id(transaction, [entry.call_id for entry in entries])
            # An earlier try may have been committed, though the connection broke before it said so.
            if not (entries := [entry for entry in entries if _is_open(rows[entry.call_id])]):
                return
            preferences = read_preferences(transaction)
            settled = {entry: self._settled(rows[entry.call_id], entry, preferences) for entry in entries}
            unwanted = self.claims.end(transaction, preferences, entries)
            for entry, call in settled.items():
                if (answer := entry.outcome.answer) and (call.removed or entry in unwanted):
                    call.removed, call.answer = Removal.DELETED, calls.pack_for_pricing(answer)
                if call.removed:
                    call.text = call.detail = None  # the provider's words may quote the prompt
            live_calls.settle_calls(transaction, settled.values())
            self._charge(transaction, [(call.at, cost_of(call) - cost_of(rows[call.id])) for call in settled.values()])
        for entry in entries:
            self.estimator.note_answer(entry.outcome.request)

    def _settled(self, call: CallRecord, entry: Entry, preferences: Preferences) -> CallRecord:
        """Also tells the outcome its price."""
        outcome = entry.outcome
        answer, problem = outcome.answer, outcome.problem
        if entry.status is CallStatus.UNKNOWN:
            price, stand_in = Price(None, None, None), entry.reserved
        else:
            price = self.workspace.prices(preferences).price(answer, outcome.at) if answer else Price(0, 0, 0)
            stand_in = assumed(price)
        outcome.price, outcome.cost = price, price.known + stand_in
        call = calls.with_price(call, price)
        if answer:
            call = calls.with_answer(call, answer, self.workspace.keeps_sources(preferences))
        call.status, call.assumed_nano, call.latency_ms = entry.status, stand_in, outcome.latency_ms
        call.problem, call.detail = (problem.kind, problem.detail) if problem else (None, None)
        call.alive_until = None
        return call


def _is_open(call: CallRecord) -> bool:
    """A call that was given up for lost can still be settled by its process, if that comes back."""
    return call.status is CallStatus.PENDING or call.problem == "lost"

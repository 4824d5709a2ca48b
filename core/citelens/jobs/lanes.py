"""Asks a run's waiting slots, several at once. Every kind of run is asked through here.

A lane is a thread that asks one slot after another. Taking a slot here binds nobody: the claim, made in the transaction
that reserves the call, decides who asks it. So several workers can serve one run.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Protocol

from citelens import engines
from citelens.calling import paid_call
from citelens.calling.bookkeeping import Books
from citelens.calling.outcome import Outcome
from citelens.engines.base import Connection
from citelens.errors import (
    CitelensError,
    NotFoundError,
    OverBudgetError,
    OverProjectCapError,
    ProjectClosedError,
    StorageError,
)
from citelens.i18n import _
from citelens.jobs.claims import MonitorClaims, QuestionClaims
from citelens.model.calls import Origin
from citelens.model.runs import Run, RunKind, Slot
from citelens.model.setup import Setup
from citelens.store import runs, slots
from citelens.store.setups import setups_of
from citelens.workspace import Workspace

_TICK_SECONDS = 0.2
_READ_AHEAD = 200  # slots
# Without it, a lane that gives its shared place back takes it again at once, and other runs starve.
_turnstile = threading.Lock()
_log = logging.getLogger(__name__)


class _NoRoomYetError(Exception):
    """Calls in flight have reserved what a cap has left. The lane closes, and the run waits for them to settle."""


class QuestionInMemory(Protocol):
    """What the database does not hold of a Playground run: typed keys, images, and the outcomes that a page watches."""

    def connection_for(self, variant: int) -> Connection: ...

    def outcome_for(self, slot: Slot) -> Outcome: ...

    def ended(self, slot: Slot, outcome: Outcome, refusal: CitelensError | None) -> None:
        """After a refusal nothing was sent. The slot still waits, and this stretch leaves it alone."""


class Stretch:
    """One worker's time on one run."""

    def __init__(
        self,
        workspace: Workspace,
        run: Run,
        setups: Mapping[int, Setup],
        worker: str,
        *,
        stopping: threading.Event,
        shared: threading.Semaphore | None,
        question: QuestionInMemory | None,
        holds: bool,
    ) -> None:
        self.unstored: list[str] = []  # the keys of calls whose paid answers the database never took
        self._workspace, self._run, self._setups, self._worker = workspace, run, setups, worker
        self._stopping, self._shared, self._question, self._holds = stopping, shared, question, holds
        is_monitor = run.kind is RunKind.MONITOR
        assert is_monitor == (question is None), "only the process that was asked has a question's keys and images"
        self._claims = (
            MonitorClaims(workspace, run.id, worker, setups)
            if is_monitor
            else QuestionClaims(workspace, run.id, worker)
        )
        self._books = Books(
            workspace,
            project_id=run.project_id,
            author=run.author,
            origin=Origin.MONITOR if is_monitor else Origin.PLAYGROUND,
            set_id=run.set_id,
            claims=self._claims,
        )
        self._connections: dict[str, Connection] = {}
        self._ahead: deque[tuple[Slot, str]] = deque()
        self._taken: set[int] = set()  # slots that a lane has, or that were refused
        self._taking = threading.Lock()
        self._outcomes: set[Outcome] = set()
        self._failing: tuple[float, str] | None = None
        self._is_near_cap = False

    @property
    def trouble(self) -> tuple[float, str] | None:
        """For how many seconds the database has been failing, or an answer has been held; and why."""
        held = [(each.ended_at, each.unsaved) for each in self._outcomes.copy() if each.unsaved and each.ended_at]
        since, cause = min([*held, *filter(None, [self._failing])], default=(None, ""))
        return None if since is None else (time.monotonic() - since, cause)

    def cancel(self) -> None:
        """Gives up its calls in flight. They are recorded as unknown outcomes."""
        for outcome in self._outcomes.copy():
            outcome.cancel()

    def _note_failure(self, error: StorageError) -> None:
        self._failing = (self._failing[0] if self._failing else time.monotonic()), str(error)

    def ask(self, lanes: int, on_tick: Callable[["Stretch"], object] | None) -> None:
        busy: set[Future[None]] = set()
        with ThreadPoolExecutor(lanes, thread_name_prefix="lane") as pool:
            try:
                while True:
                    is_away = False
                    try:
                        self._withdraw_unwanted()
                        # Near a cap, one new lane a tick finds out whether there is room again.
                        most = min(lanes, len(busy) + 1) if self._is_near_cap else lanes
                        while len(busy) < most and (first := self._take()):
                            busy.add(pool.submit(copy_context().run, self._lane, first))
                    except StorageError as error:
                        self._note_failure(error)
                        is_away = True
                    if on_tick:
                        on_tick(self)
                    if busy:
                        ended, busy = wait(busy, _TICK_SECONDS)
                        for lane in ended:
                            lane.result()
                    # A monitor waits an outage out. Whoever asked a question is told, and may ask again.
                    elif not is_away or self._question or self._stopping.wait(1):
                        return
            except BaseException as error:
                self._stopping = threading.Event()  # the caller's may stop other runs too
                self._stopping.set()
                while busy:
                    (self.cancel if isinstance(error, KeyboardInterrupt) else self._withdraw_unwanted)()
                    busy = wait(busy, _TICK_SECONDS).not_done
                raise

    def _withdraw_unwanted(self) -> None:
        """A pause ends only the waits: an answer that the database will not take yet is still held."""
        unwanted = list(self._outcomes.copy())
        if not self._stopping.is_set():
            unwanted = [outcome for outcome in unwanted if outcome.retrying]
            if unwanted and self._claims.is_wanted():
                return
        for outcome in unwanted:
            outcome.withdraw()

    def _take(self) -> tuple[Slot, str] | None:
        """The next slot to try, with its prompt."""
        with self._taking:
            if self._stopping.is_set():
                return None
            if not self._ahead:
                with self._workspace.db.read() as connection:
                    if slots.is_open_to(connection, self._run.id, self._worker):
                        waiting = slots.waiting_slots(connection, self._run.id, _READ_AHEAD + len(self._taken))
                        # Retries go last, or a short outage would use up all the attempts of the first few slots.
                        waiting.sort(key=lambda each: each[0].attempts)
                        self._ahead.extend(each for each in waiting if each[0].id not in self._taken)
                if not self._ahead:
                    return None
            self._taken.add(self._ahead[0][0].id)
            return self._ahead.popleft()

    def _give_back(self, slot: Slot, *, was_sent: bool) -> None:
        with self._taking:
            self._taken.discard(slot.id)
            if not was_sent:
                self._ahead.clear()  # the run has stopped, or another worker is at these slots

    def _lane(self, first: tuple[Slot, str]) -> None:
        work: tuple[Slot, str] | None = first
        while work:
            try:
                with self._shared_place():
                    if not self._stopping.is_set():
                        (self._ask_for_question if self._question else self._ask_for_monitor)(*work)
            except _NoRoomYetError:
                self._is_near_cap = True
                self._give_back(work[0], was_sent=False)
                self._stopping.wait(_TICK_SECONDS)
                return
            try:
                work = self._take()
            except StorageError:
                return  # `ask` meets the outage too, and opens the lane again after it

    @contextmanager
    def _shared_place(self) -> Iterator[None]:
        if self._shared is None:
            yield
            return
        with _turnstile:
            self._shared.acquire()
        try:
            yield
        finally:
            self._shared.release()

    def _call(self, slot: Slot, connection: Connection, outcome: Outcome) -> None:
        self._outcomes.add(outcome)
        try:
            paid_call.ask_in(self._books, connection, outcome, slot=slot, holds=self._holds)
        finally:
            self._outcomes.discard(outcome)
        self._failing = None
        if outcome.unsaved and outcome.answer:
            self.unstored.append(outcome.key)

    def _ask_for_question(self, slot: Slot, _prompt: str) -> None:
        assert self._question
        outcome, refusal = self._question.outcome_for(slot), None
        try:
            self._call(slot, self._question.connection_for(slot.variant), outcome)
        except CitelensError as error:
            refusal = error
            if isinstance(error, StorageError):
                with suppress(StorageError):
                    self._release(slot)
        self._question.ended(slot, outcome, refusal)

    def _ask_for_monitor(self, slot: Slot, prompt: str) -> None:
        outcome = Outcome(self._setups[slot.variant].asking(prompt))
        try:
            if reason := self._call_or_find_why_not(slot, outcome):
                runs.pause_run(self._workspace.db, self._run.id, reason)
        except _NoRoomYetError:
            raise
        except StorageError as error:
            self._note_failure(error)
            self._give_up(slot, pauses=False)
        except Exception as error:
            # Its text may quote a prompt.
            _log.warning("A call could not be recorded (%s), so its run is paused.", type(error).__name__)
            self._give_up(slot, pauses=True)
        self._give_back(slot, was_sent=outcome.ended_at is not None)

    def _call_or_find_why_not(self, slot: Slot, outcome: Outcome) -> str | None:
        """The reason to pause, if there is one."""
        engine = outcome.request.engine
        try:
            if engine not in self._connections:
                self._connections[engine] = engines.connect(self._workspace.settings, engine)
        except CitelensError:
            return "no_key"
        try:
            self._call(slot, self._connections[engine], outcome)
        except ProjectClosedError:
            return "archived"
        except OverBudgetError as refusal:
            if refusal.may_pass:
                raise _NoRoomYetError from None
            return "project_budget" if isinstance(refusal, OverProjectCapError) else "budget"
        except paid_call.WithdrawnError:
            if self._claims.is_holding_back:
                self._stopping.wait(_TICK_SECONDS)
        return None

    def _release(self, slot: Slot, *, pauses: bool = False) -> None:
        """Nothing was sent, but the claim may have been committed just as the connection broke."""
        with self._workspace.db.write() as transaction:
            slots.release_slot(transaction, slot.id, self._worker)
            if pauses:
                runs.pause(transaction, self._run.id, "storage")

    def _give_up(self, slot: Slot, *, pauses: bool) -> None:
        """Keeps its lane until the database is back."""
        is_released = False
        while not is_released:
            with suppress(StorageError):
                self._release(slot, pauses=pauses)
                is_released = True
            if self._stopping.wait(1):
                return


def ask_slots(
    workspace: Workspace,
    run_id: int,
    worker: str,
    *,
    lanes: int,
    stopping: threading.Event | None = None,
    shared: threading.Semaphore | None = None,
    question: QuestionInMemory | None = None,
    holds: bool = True,
    on_tick: Callable[[Stretch], object] | None = None,
) -> Stretch:
    """Returns once no slot waits or the run stops running, and this worker's calls have ended. It finishes no run.

    `worker` must have a heartbeat. Once `stopping` is set, nothing more is sent. Each call takes a place in `shared`,
    a worker's limit over all its runs. With `holds`, an answer that cannot be stored is held until `stopping` is set.
    `on_tick` is called several times a second, on this thread. Ctrl-C cancels the calls in flight, and records them.
    """
    with workspace.db.read() as connection:
        run, setups = slots.current_run(connection, run_id), setups_of(connection, [run_id])[run_id]
    if run is None:
        raise NotFoundError(_("There is no such run."))
    stretch = Stretch(
        workspace,
        run,
        setups,
        worker,
        stopping=stopping or threading.Event(),
        shared=shared,
        question=question,
        holds=holds,
    )
    stretch.ask(lanes, on_tick)
    return stretch

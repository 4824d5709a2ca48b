"""The one path of every paid call: check the budget, call, retry, read, record.

Only a refusal is ever sent again from here, never a request that may have been billed. An answer that has come is held
until the database takes it.
"""

import random
import re
import threading
import time
from contextlib import suppress

from msgspec.structs import replace

from citelens import clock, engines
from citelens.calling.bookkeeping import Books, Entry, OnlyTheCost
from citelens.calling.estimating import Estimator
from citelens.calling.outcome import Outcome
from citelens.engines import problems
from citelens.engines.base import Connection
from citelens.engines.watching import Exchange
from citelens.errors import CitelensError, OverBudgetError, StorageError
from citelens.i18n import _
from citelens.model.calls import CallStatus
from citelens.model.problems import MAYBE_BILLED, PASSING, Problem
from citelens.model.runs import Slot
from citelens.model.setup import Request
from citelens.pricing.estimate import assumed
from citelens.readers.parts import Event
from citelens.store import throttle
from citelens.workspace import Workspace

MAX_PROMPT_LENGTH = 1_000_000
MAX_IMAGE_BYTES = 15 * 2**20
MAX_TRIES = 4
MAX_CONTINUATIONS = 3
FIRST_BACKOFF_SECONDS = 1.0
STORING_PATIENCE_SECONDS = 20.0  # for a command, which cannot hold an answer for ever
_REFUSALS_TO_STORE = 3
_MODEL_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9][\w.:@/-]{0,199}", re.ASCII)
_NOT_TEXT = re.compile("[\ud800-\udfff]")
# Events that open or close a stream, and show no work by the model.
_NO_WORK = re.compile(r"message_start|ping|error|response\.(created|queued|in_progress|failed)")

_in_flight: set[Outcome] = set()
_in_flight_lock = threading.Lock()


class WithdrawnError(CitelensError):
    """The call was not sent: it was cancelled while it waited for its turn, or its slot is not to be asked now."""


def in_flight() -> list[Outcome]:
    """This process's calls that are waiting, on their way, or not stored yet."""
    with _in_flight_lock:
        return list(_in_flight)


def wind_down() -> None:
    """For a process that is stopping: nothing more is sent, and no answer is held for ever."""
    for outcome in in_flight():
        outcome.withdraw()


def cancel_all() -> None:
    for outcome in in_flight():
        outcome.cancel()


def check_model_name(model: str) -> None:
    if not _MODEL_NAME.fullmatch(model):
        raise CitelensError(_("“{model}” is not a model name; write it like gemini-3.8-flash.", model=model[:80]))


def check_request(request: Request) -> None:
    if not request.prompt.strip():
        raise CitelensError(_("The prompt is empty."))
    if len(request.prompt) + len(request.system or "") > MAX_PROMPT_LENGTH:
        raise CitelensError(_("The prompt is over the limit of {limit:,} characters.", limit=MAX_PROMPT_LENGTH))
    if _NOT_TEXT.search(request.prompt + (request.system or "")):
        raise CitelensError(_("The prompt or the instruction has bytes that are not text; give them in UTF-8."))
    if sum(len(image.data) for image in request.images) > MAX_IMAGE_BYTES:
        raise CitelensError(_("The images are over the limit of {limit} MB in all.", limit=MAX_IMAGE_BYTES // 2**20))
    check_model_name(request.model)


def estimate(workspace: Workspace, project_id: int, request: Request) -> int:
    return Estimator(workspace, project_id).of(request)


def ask(
    workspace: Workspace,
    connection: Connection,
    outcome: Outcome,
    *,
    project_id: int,
    author: str,
    keeps_answer: bool = True,
    reserve: int | None = None,
) -> Outcome:
    """A call that belongs to no run."""
    books = Books(workspace, project_id=project_id, author=author, claims=None if keeps_answer else OnlyTheCost())
    return ask_in(books, connection, outcome, reserve=reserve)


def ask_in(
    books: Books,
    connection: Connection,
    outcome: Outcome,
    *,
    slot: Slot | None = None,
    reserve: int | None = None,
    holds: bool = False,
) -> Outcome:
    """Raises only before anything is spent. From then on, whatever happens is in the outcome.

    `reserve` takes the place of the usual estimate. With `holds`, an answer that cannot be stored is held until the
    process winds down.
    """
    check_request(outcome.request)
    with _in_flight_lock:
        _in_flight.add(outcome)
    try:
        entry = Entry(outcome, connection.name, slot)
        call = _LiveCall(books, connection, entry)
        if call.wait_for_turn():
            if reserve is None:
                _reserve_estimate(books, entry)
            else:
                entry.reserved = reserve
                books.reserve(entry)
        if not entry.call_id:
            raise WithdrawnError(Problem("withdrawn").message)
        call.make(holds=holds)
    finally:
        with _in_flight_lock:
            _in_flight.discard(outcome)
    return outcome


def _reserve_estimate(books: Books, entry: Entry) -> None:
    """A cap's last word is on an estimate that knows of every answer so far."""
    entry.reserved = books.estimator.of(entry.outcome.request)
    try:
        books.reserve(entry)
    except OverBudgetError as refusal:
        if refusal.may_pass:
            raise
        books.estimator.forget()
        if (fresh := books.estimator.of(entry.outcome.request)) >= entry.reserved:
            raise
        entry.reserved = fresh
        books.reserve(entry)


def _shows_work(event: Event) -> bool:
    if "choices" in event:
        deltas = (choice.get("delta") or choice.get("message") or {} for choice in event["choices"])
        return any(value for delta in deltas for name, value in delta.items() if name != "role")
    return bool(event) and not event.get("error") and not _NO_WORK.fullmatch(str(event.get("type")))


class _LiveCall:
    def __init__(self, books: Books, connection: Connection, entry: Entry) -> None:
        self._books, self._connection, self._entry, self._outcome = books, connection, entry, entry.outcome

    def _keep_alive(self) -> None:
        self._books.keep_alive(self._entry)

    def wait_for_turn(self) -> bool:
        """False if the call was withdrawn first."""
        while seconds := self._books.pace.take_turn(self._connection.name):
            if not self._outcome.wait(Problem("rate_limit"), seconds, self._keep_alive):
                break
        return not self._outcome.no_more_requests.is_set()

    def make(self, *, holds: bool) -> None:
        try:
            self._send_with_retries(self._outcome.request)
            for _continuation in range(MAX_CONTINUATIONS):
                if not self._continue_paused_turn():
                    break
        finally:
            self._outcome.ended_at = time.monotonic()
            self._store(holds=holds)

    def _continue_paused_turn(self) -> bool:
        """Anthropic pauses a long turn, and goes on when it is sent back. False if there is nothing more to do."""
        outcome = self._outcome
        paused = outcome.answer
        if self._entry.status is not CallStatus.CUT_OFF or paused is None or paused.finish_reason != "pause_turn":
            return False
        try:
            price = self._books.workspace.prices().price(paused, outcome.at)
            # What was read so far is billed as input again, so going on costs at least as much once more.
            so_far = price.known + assumed(price)
            self._books.raise_reservation(self._entry, so_far + max(so_far, self._books.estimator.of(outcome.request)))
            if not self.wait_for_turn():
                return False
        except (OverBudgetError, StorageError):
            return False
        try:
            self._send_with_retries(replace(outcome.request, paused_turn=tuple(outcome.events)))
        finally:
            if was_refused := outcome.answer is None:
                # The part before the pause stands, and is billed. The refusal says why it ends there.
                outcome.answer, self._entry.status = paused, CallStatus.CUT_OFF
                if outcome.problem is None or outcome.problem.kind == "withdrawn":
                    outcome.problem = Problem("cut_off", "pause_turn")
        return not was_refused

    def _send_with_retries(self, request: Request) -> None:
        outcome = self._outcome
        for attempt in range(1, MAX_TRIES + 1):
            self._send(request)
            problem = outcome.problem
            if problem is None or problem.kind not in PASSING or self._entry.status is not CallStatus.FAILED:
                return
            delay = problem.retry_after
            if delay is None:
                delay = FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.25)
            try:
                if problem.kind == "rate_limit":
                    self._books.pace.hold_everyone(self._connection.name, delay)
                if attempt == MAX_TRIES or delay > throttle.LONGEST_HOLD_SECONDS:
                    return
                may_go = outcome.wait(problem, delay, self._keep_alive) and self.wait_for_turn()
                if not may_go or not self._books.claims.is_wanted():
                    outcome.problem = Problem("withdrawn")
                    return
            except StorageError:
                return

    def _send(self, request: Request) -> None:
        """One request. Sets the outcome's answer and problem, and the status that they amount to."""
        outcome, connection = self._outcome, self._connection
        exchange = Exchange(outcome.events, connection.timeout)

        def is_cancelled() -> bool:
            self._keep_alive()
            return outcome.cancelled.is_set()

        try:
            exchange.run(lambda: engines.caller(connection.engine).stream(connection, request), is_cancelled)
        finally:
            # Also on Ctrl-C, which passes through here.
            self._judge(exchange, len(request.paused_turn))

    def _judge(self, exchange: Exchange, earlier_events: int) -> None:
        outcome, connection = self._outcome, self._connection
        seconds_before = (outcome.latency_ms or 0) / clock.SECOND if earlier_events else 0
        outcome.latency_ms = round((seconds_before + exchange.seconds) * clock.SECOND)
        events = outcome.events[earlier_events:]
        failure = exchange.error and problems.from_exception(exchange.error, connection.key)
        failure = problems.from_events(events, connection.key) or failure
        answer = outcome.answer = outcome.so_far()
        if answer:
            answer.engine, answer.vertex = connection.engine, connection.vertex
            answer.name_model(outcome.request.model)
            # This style of gateway is asked for Google Search by name, whatever it calls the model.
            answer.google_grounded |= connection.style == "new-api"
        has_ended = answer and events and (answer.finish_reason or (answer.segments and answer.finish == "complete"))
        if earlier_events and not any(event.get("type") == "message_delta" for event in events):
            has_ended = False  # the reason is still the pause's
        if answer and has_ended and not (failure and answer.finish_reason in ("failed", "error")):
            outcome.problem = None if answer.finish == "complete" else Problem(answer.finish, answer.finish_reason)
            self._entry.status = CallStatus(answer.status)
            return
        problem = failure or Problem("broken")
        if problem.kind == "cancelled" and not exchange.was_sent and not events:
            problem = Problem("withdrawn")
        elif problem.kind == "broken" and exchange.is_web_page and not events:
            problem = Problem("web_page")
        outcome.problem = problem
        if problem.kind in MAYBE_BILLED or any(map(_shows_work, events)):
            self._entry.status = CallStatus.UNKNOWN
        else:
            self._entry.status = CallStatus.FAILED
            outcome.answer = None
            del outcome.events[earlier_events:]

    def _store(self, *, holds: bool) -> None:
        outcome = self._outcome
        give_up_at, refusals = time.monotonic() + STORING_PATIENCE_SECONDS, 0
        while True:
            try:
                if outcome.unsaved:  # alone from now on, in case another call's answer is the one that is refused
                    self._books.settle_all([self._entry])
                else:
                    self._books.settle(self._entry)
                outcome.status, outcome.unsaved = self._entry.status, None
                return
            except Exception as error:  # whatever the cause, the answer is paid for
                cause = str(error) if isinstance(error, StorageError) else _("The database refused this answer.")
                if outcome.on_wait and not outcome.unsaved:
                    outcome.on_wait(f"{cause} {_('Holding the answer, and trying again.')}")
                outcome.unsaved, outcome.status = cause, self._entry.status
            is_leaving = not holds or outcome.no_more_requests.is_set()
            if outcome.cancelled.is_set() or (is_leaving and time.monotonic() > give_up_at):
                return
            if refusals >= _REFUSALS_TO_STORE:
                with suppress(StorageError):
                    self._books.claims.cannot_store(outcome.unsaved)
            outcome.cancelled.wait(0.5)
            # A small write that works tells a full disk from a database that is away.
            refusals = refusals + 1 if self._books.renew(self._entry) else 0

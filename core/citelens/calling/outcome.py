"""A paid call as its caller sees it, from before it starts until it is recorded."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from citelens.errors import UnreadableError
from citelens.model.answer import Answer
from citelens.model.calls import CallStatus
from citelens.model.problems import Problem
from citelens.model.setup import Request
from citelens.pricing.prices import Price
from citelens.readers.formats import read_events
from citelens.readers.parts import Event
from citelens.store import calls


@dataclass(eq=False)
class Outcome:
    """One thread fills it in; any other may watch it, or stop it."""

    request: Request
    key: str = field(default_factory=calls.new_key)
    events: list[Event] = field(default_factory=list)
    on_wait: Callable[[str], None] | None = None  # told, in a sentence, why the call is held up
    at: int = 0
    status: CallStatus = CallStatus.PENDING
    answer: Answer | None = None
    problem: Problem | None = None
    price: Price | None = None
    cost: int = 0  # as the budget counts it
    latency_ms: int | None = None
    unsaved: str | None = None  # why a paid answer is not recorded yet
    ended_at: float | None = None  # on the monotonic clock
    no_more_requests: threading.Event = field(default_factory=threading.Event)
    cancelled: threading.Event = field(default_factory=threading.Event)
    _waiting: tuple[Problem, float] | None = None  # why, and until when on the monotonic clock

    def so_far(self) -> Answer | None:
        try:
            return read_events(self.events[:]) if self.events else None
        except UnreadableError:
            return None

    @property
    def retrying(self) -> Problem | None:
        """What it is waiting out, with the seconds that are left."""
        if (waiting := self._waiting) is None:
            return None
        return replace(waiting[0], retry_after=max(waiting[1] - time.monotonic(), 0))

    def wait(self, cause: Problem, seconds: float, meanwhile: Callable[[], object]) -> bool:
        """False if it was withdrawn first. `meanwhile` is called about once a second."""
        until = time.monotonic() + seconds
        self._waiting = cause, until
        if self.on_wait and (seconds >= 1 or cause is self.problem):  # a short wait for its turn is no news
            self.on_wait(replace(cause, retry_after=seconds).retry_notice)
        while (left := until - time.monotonic()) > 0 and not self.no_more_requests.wait(min(left, 1)):
            meanwhile()
        self._waiting = None
        return not self.no_more_requests.is_set()

    def withdraw(self) -> None:
        """Sends nothing more. A request on its way may still end, and is recorded."""
        self.no_more_requests.set()

    def cancel(self) -> None:
        """Also gives up a request on its way, and an answer that the database will not take."""
        self.withdraw()
        self.cancelled.set()

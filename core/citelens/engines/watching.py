"""One request, watched from outside, so that silence, a flood or Cancel can end it at any moment.

The SDKs limit only each single read, which a trickle never trips, and cannot be interrupted while they wait. So the
request runs on a thread of its own, and their HTTP clients report what passes.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from citelens.readers.parts import Event

WHOLE_CALL_TIMEOUTS = 10  # a call may last this many times the limit on silence
MAX_RESPONSE_BYTES = 64 * 2**20
_SDK_LOADING_SECONDS = 60
_POLL_SECONDS = 0.1


class Interruption(Exception):
    """Why we ended a request ourselves: a kind of `Problem`."""


class Exchange:
    """A request on its way. `events` fills as they arrive; `error` is why it ended early, if it did."""

    def __init__(self, events: list[Event], timeout: float) -> None:
        self.events = events
        self.error: Exception | None = None
        self.was_sent = False
        self.is_web_page = False
        self.seconds = 0.0
        self._timeout = timeout
        self._started = time.monotonic()
        self._heard_at = self._started + _SDK_LOADING_SECONDS
        self._bytes = 0
        self._earlier_events = len(events)
        self._plain_body: list[bytes] = []
        self._ended = threading.Event()
        self._lock = threading.Lock()

    def run(self, stream: Callable[[], Iterator[Event]], is_cancelled: Callable[[], bool]) -> None:
        """Returns once the stream has ended, or has been given up."""
        threading.Thread(target=self._receive, args=[stream], daemon=True).start()
        try:
            while not self._ended.wait(_POLL_SECONDS):
                now = time.monotonic()
                if now - self._heard_at > self._timeout:
                    self._end(Interruption("timeout"))
                elif self.was_sent and now - self._started > WHOLE_CALL_TIMEOUTS * self._timeout:
                    self._end(Interruption("endless"))
                elif is_cancelled():
                    break
        finally:
            self._end(Interruption("cancelled"))

    def _end(self, error: Exception | None) -> None:
        """The first end counts."""
        with self._lock:
            if not self._ended.is_set():
                self.error, self.seconds = error, time.monotonic() - self._started
                self._ended.set()

    def _receive(self, stream: Callable[[], Iterator[Event]]) -> None:
        _current.set(self)
        try:
            for event in stream():
                self.add(event)
            self._take_plain_body()
        except Exception as error:
            with suppress(ValueError, Interruption):
                self._take_plain_body()
            self._end(error)
        self._end(None)

    def add(self, event: Event) -> None:
        with self._lock:
            self._stop_if_ended()
            self.events.append(event)
        self._heard_at = time.monotonic()

    def _take_plain_body(self) -> None:
        """Some gateways ignore the request for a stream, and send an answer or an error whole. The SDKs drop it."""
        if self._plain_body and not any(self.events[self._earlier_events :]):
            body = json.loads(b"".join(self._plain_body))
            if isinstance(body, dict):
                self.add(body)

    def _stop_if_ended(self) -> None:
        if self._ended.is_set():
            raise Interruption("cancelled")

    def on_request(self) -> None:
        """The clock starts here, after the SDK has loaded and fetched its credentials."""
        with self._lock:
            self._stop_if_ended()
            self.was_sent = True
            self._started = self._heard_at = time.monotonic()

    def on_response(self, response: Any) -> None:
        kind = response.headers.get("content-type", "") if response.is_success else ""
        self.is_web_page = "html" in kind
        chunks = response.iter_bytes

        def counted(*arguments: Any, **options: Any) -> Iterator[bytes]:
            try:
                for chunk in chunks(*arguments, **options):
                    self._bytes += len(chunk)
                    if self._bytes > MAX_RESPONSE_BYTES:
                        self._end(Interruption("endless"))
                    self._stop_if_ended()
                    # A whole line, such as a keep-alive, is a sign of life. A few bytes are not.
                    if b"\n" in chunk:
                        self._heard_at = time.monotonic()
                    if "json" in kind:
                        self._plain_body.append(chunk)
                    yield chunk
            finally:
                response.close()

        response.iter_bytes = counted


_current: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


def deliver(event: Event) -> bool:
    """For an engine that reads an event off the wire itself. False if no exchange is watching this thread."""
    if exchange := _current.get():
        exchange.add(event)
    return exchange is not None


def _report_request(_request: object) -> None:
    if exchange := _current.get():
        exchange.on_request()


def _report_response(response: object) -> None:
    if exchange := _current.get():
        exchange.on_response(response)


# For every SDK's HTTP client.
EVENT_HOOKS: dict[str, list[Callable[..., Any]]] = {"request": [_report_request], "response": [_report_response]}

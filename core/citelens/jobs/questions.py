"""Repeats of one question, asked in the background so that they outlive the page that asked."""

import contextvars
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select

from citelens import clock
from citelens.calling import held_sources, paid_call
from citelens.calling.outcome import Outcome
from citelens.engines.base import Connection
from citelens.errors import CitelensError
from citelens.model.projects import TODO_PROJECT
from citelens.model.setup import Request
from citelens.store import budget, calls
from citelens.store.tables import CALL
from citelens.workspace import Workspace

MAX_REPEATS = 10
_DOUBLE_CLICK_SECONDS = 1.5


def check_affordable(workspace: Workspace, requests: Sequence[Request], repeats: int) -> None:
    """Refuses the whole question at once, rather than pay for some of its repeats."""
    for request in requests:
        paid_call.check_request(request)
    needed = repeats * sum(paid_call.estimate(workspace, TODO_PROJECT, request) for request in requests)
    with workspace.db.read() as connection:
        budget.check(connection, TODO_PROJECT, workspace.preferences(), clock.now(), needed)


class Batch:
    def __init__(self, workspace: Workspace, request: Request, author: str) -> None:
        self.workspace = workspace
        self.request = request
        self.author = author
        self.id = calls.new_key()
        self.outcomes: list[Outcome] = []
        self.refusal: CitelensError | None = None  # why some repeats were never sent
        self._threads: dict[Outcome, threading.Thread] = {}
        self._asked_at = 0.0

    @property
    def is_running(self) -> bool:
        """An answer that only waits for the database has ended, and can be shown."""
        return any(each.status == "pending" and thread.is_alive() for each, thread in list(self._threads.items()))

    @property
    def is_settled(self) -> bool:
        return not any(thread.is_alive() for thread in list(self._threads.values()))

    @property
    def is_held_up(self) -> bool:
        return any(outcome.retrying for outcome in list(self.outcomes))

    @property
    def seconds_since_asked(self) -> float:
        return time.monotonic() - self._asked_at

    @property
    def was_just_asked(self) -> bool:
        was_cancelled = any(outcome.cancelled.is_set() for outcome in list(self._threads))
        return self.seconds_since_asked < _DOUBLE_CLICK_SECONDS and not was_cancelled

    def was_erased(self) -> bool:
        """Whether any of its stored answers has been deleted or erased since."""
        keys = [outcome.key for outcome in list(self.outcomes)]
        return bool(self.workspace.db.value(select(exists().where(CALL.c.key.in_(keys), CALL.c.removed.is_not(None)))))

    def ask(self, connection: Connection, repeats: int) -> None:
        self._asked_at, self.refusal = time.monotonic(), None
        last = max((outcome.repeat or 0 for outcome in self.outcomes), default=0)
        count = min(repeats, MAX_REPEATS - len(self.outcomes))
        for number in range(last + 1, last + count + 1):
            outcome = Outcome(self.request, repeat=number)
            self.outcomes.append(outcome)
            # Not a daemon, so that a server that is stopping still records what it paid for.
            thread = threading.Thread(
                target=contextvars.copy_context().run, args=(self._call, connection, outcome), daemon=False
            )
            thread.start()
            self._threads[outcome] = thread

    def cancel(self) -> None:
        for outcome in list(self.outcomes):
            if outcome.ended_at is None:
                outcome.cancel()

    def _call(self, connection: Connection, outcome: Outcome) -> None:
        try:
            paid_call.ask(self.workspace, connection, outcome, project_id=TODO_PROJECT, author=self.author, holds=True)
        except CitelensError as error:
            self.refusal = error
            self.outcomes.remove(outcome)
        if outcome.answer and outcome.answer.from_gemini:
            held_sources.hold(self.workspace, outcome.key, outcome.answer)


@dataclass(frozen=True)
class _Question:
    place: str  # the page that asked
    batches: list[Batch]  # one for each variant


_unsettled: list[_Question] = []
_lock = threading.Lock()


def remember(place: str, batches: list[Batch]) -> None:
    """So that the page finds them again after a reload, which empties its session."""
    with _lock:
        _unsettled.append(_Question(place, batches))


def unsettled(workspace: Workspace, author: str, place: str) -> list[list[Batch]]:
    """The author's questions that are waiting, on their way, or not stored yet. Newest first."""
    with _lock:
        _unsettled[:] = [each for each in _unsettled if not all(batch.is_settled for batch in each.batches)]
        return [
            each.batches
            for each in reversed(_unsettled)
            if each.place == place and each.batches[0].author == author and each.batches[0].workspace is workspace
        ]

"""Repeats of one question, asked in the background so that they outlive the page that asked."""

import contextvars
import threading
import time
from collections.abc import Sequence

from citelens import calling, clock
from citelens.cost import budget
from citelens.engines.base import Connection, Request
from citelens.errors import CitelensError
from citelens.store import calls
from citelens.workspace import Workspace

MAX_REPEATS = 10
_DOUBLE_CLICK_SECONDS = 1.5


def check_affordable(workspace: Workspace, requests: Sequence[Request], repeats: int) -> None:
    """Refuses the whole question at once, rather than pay for some of its repeats."""
    for request in requests:
        calling.check_request(request)
    needed = repeats * sum(calling.estimate(workspace, request) for request in requests)
    with workspace.db.read() as connection:
        budget.check(connection, workspace.preferences(), clock.now(), needed)


class Batch:
    def __init__(self, workspace: Workspace, request: Request, author: str) -> None:
        self.workspace = workspace
        self.request = request
        self.author = author
        self.id = calls.new_key()
        self.outcomes: list[calling.Outcome] = []
        self.refusal: str | None = None
        self._threads: list[threading.Thread] = []
        self._asked_at = 0.0

    @property
    def is_running(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    @property
    def was_just_asked(self) -> bool:
        return time.monotonic() - self._asked_at < _DOUBLE_CLICK_SECONDS

    def ask(self, connection: Connection, repeats: int) -> None:
        self._asked_at, self.refusal = time.monotonic(), None
        for _repeat in range(min(repeats, MAX_REPEATS - len(self.outcomes))):
            outcome = calling.Outcome(self.request)
            self.outcomes.append(outcome)
            # Not a daemon, so that a server that is stopping still records what it paid for.
            thread = threading.Thread(
                target=contextvars.copy_context().run, args=(self._call, connection, outcome), daemon=False
            )
            thread.start()
            self._threads.append(thread)

    def _call(self, connection: Connection, outcome: calling.Outcome) -> None:
        try:
            calling.ask(self.workspace, connection, outcome, author=self.author, batch=self.id)
        except CitelensError as error:
            self.refusal = str(error)
            self.outcomes.remove(outcome)

    def keep_sources(self) -> None:
        """Store the sources of these answers, which were recorded before the workspace said yes."""
        with self.workspace.db.write() as connection:
            for outcome in self.outcomes:
                if outcome.answer:
                    calls.add_sources(connection, outcome.key, calls.pack(outcome.answer))

"""Asks a Playground question or a comparison: a run that only the process which was asked can see through.

Its typed keys, its images and its answers as they stream in are never stored, so they are held here. Its latest
answers stay for a while after it has ended, with the Search Suggestions and sources that the database lacks.
"""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from citelens.calling import held_sources
from citelens.calling.outcome import Outcome
from citelens.engines.base import Connection
from citelens.errors import CitelensError, StorageError
from citelens.jobs import lanes, local, presence
from citelens.model.calls import CallStatus
from citelens.model.problems import Problem
from citelens.model.runs import Run, Slot
from citelens.model.setup import Request
from citelens.store import pruning
from citelens.workspace import Workspace

_MOST_ENDED = 100
_MOST_IMAGE_BYTES = 100 * 2**20

Place = tuple[int, int]  # a variant and a repeat


class Question:
    def __init__(self, workspace: Workspace, run: Run, requests: Mapping[int, Request]) -> None:
        self.workspace = workspace
        self.run = run  # as it was when it was first asked
        self.requests = dict(requests)  # by variant
        self.outcomes: dict[Place, Outcome] = {}  # never changed in place, so that any thread may read it
        self.refusal: CitelensError | None = None  # why some repeats were never sent
        self.asked_at = 0.0  # on the monotonic clock
        self.was_cancelled = False
        self._connections: Mapping[int, Connection] = {}
        self._owner = ""
        self._lock = threading.Lock()

    def expect(self, places: list[Place], connections: Mapping[int, Connection], owner: str) -> None:
        """Call it once these slots are stored, and the run is the owner's."""
        with self._lock:
            self.outcomes = self.outcomes | {place: Outcome(self.requests[place[0]]) for place in places}
            self._connections, self._owner = connections, owner
            self.refusal, self.was_cancelled, self.asked_at = None, False, time.monotonic()

    def drop(self, is_dropped: Callable[[Outcome], bool]) -> None:
        with self._lock:
            self.outcomes = {place: each for place, each in self.outcomes.items() if not is_dropped(each)}

    @property
    def is_settled(self) -> bool:
        return not local.is_running(ask_question, self.workspace, self.run.id)

    @property
    def is_running(self) -> bool:
        """An answer that only waits for the database has ended, and can be shown."""
        return not self.is_settled and any(each.status == CallStatus.PENDING for each in self.outcomes.values())

    @property
    def why_unsent(self) -> CitelensError | None:
        error = local.last_error(ask_question, self.workspace, self.run.id)
        has_unsent = self.is_settled and any(each.status == CallStatus.PENDING for each in self.outcomes.values())
        return CitelensError(error) if error and has_unsent else self.refusal

    def cancel(self) -> None:
        self.was_cancelled = True
        for outcome in self.outcomes.values():
            if outcome.ended_at is None:
                outcome.cancel()

    def connection_for(self, variant: int) -> Connection:
        return self._connections[variant]

    def outcome_for(self, slot: Slot) -> Outcome:
        return self.outcomes[slot.variant, slot.repeat]

    def ended(self, _slot: Slot, outcome: Outcome, refusal: CitelensError | None) -> None:
        if refusal:
            self.refusal = refusal
            self.drop(lambda each: each is outcome)
        elif outcome.answer and outcome.answer.from_gemini:
            held_sources.hold(self.workspace, outcome.key, outcome.answer)

    def ask(self, *, holds: bool) -> None:
        """Returns once every call has ended. With `holds`, that includes waiting for a database that is away."""
        workspace, run_id = self.workspace, self.run.id
        with self._lock:
            owner = self._owner
            asked = [each for each in self.outcomes.values() if each.status == CallStatus.PENDING]
        with presence.present(workspace, owner):
            try:
                stretch = lanes.ask_slots(
                    workspace,
                    run_id,
                    owner,
                    lanes=len(asked) or 1,
                    stopping=local.stopping if holds else None,
                    question=self,
                    holds=holds,
                )
            finally:
                with self._lock:
                    if self._owner == owner:
                        self._connections = {}
                with suppress(StorageError), workspace.db.write() as transaction:  # or it ends when its owner leaves
                    pruning.close(transaction, run_id, owner)
        # The database went away first, or the run was stopped from outside, as when its project is archived.
        if unsent := [each for each in asked if each.status == CallStatus.PENDING]:
            why = stretch.trouble[1] if stretch.trouble else Problem("withdrawn").message
            self.refusal = self.refusal or CitelensError(why)
            self.drop(lambda each: each in unsent)


_questions: dict[tuple[Workspace, int], Question] = {}  # by run id, oldest first
_lock = threading.Lock()


@local.local_job
def ask_question(workspace: Workspace, run_id: int) -> None:
    if question := _questions.get((workspace, run_id)):
        question.ask(holds=True)


def start(question: Question) -> None:
    """Returns at once. The question outlives the page that asked."""
    name = question.workspace, question.run.id
    with _lock:
        _questions.pop(name, None)
        _forget_the_oldest()
        _questions[name] = question
        local.start(ask_question, *name)


def _forget_the_oldest() -> None:
    image_bytes = 0
    for age, name in enumerate(reversed([name for name, each in _questions.items() if each.is_settled])):
        image_bytes += sum(len(image.data) for each in _questions[name].requests.values() for image in each.images)
        if age >= _MOST_ENDED or image_bytes > _MOST_IMAGE_BYTES:
            del _questions[name]


def asked_by(workspace: Workspace, project_id: int, author: str) -> list[Question]:
    """Newest first."""
    with _lock:
        held = [each for (its_workspace, _run_id), each in reversed(_questions.items()) if its_workspace is workspace]
    return [each for each in held if (each.run.project_id, each.run.author) == (project_id, author)]


def find(workspace: Workspace, project_id: int, author: str, key: str) -> Question | None:
    return next((each for each in asked_by(workspace, project_id, author) if each.run.key == key), None)


def forget_run(workspace: Workspace, run_id: int) -> None:
    """For a question that was deleted, with whatever of it was never sent."""
    with _lock:
        _questions.pop((workspace, run_id), None)


def forget_call(workspace: Workspace, run_id: int, key: str) -> None:
    """For an answer that was deleted or erased. Its prompt and instruction go with the last that used them."""
    held_sources.forget(workspace, key)
    with _lock:
        if question := _questions.get((workspace, run_id)):
            question.drop(lambda each: each.key == key)
            in_use = {variant for variant, _repeat in question.outcomes}
            question.requests = {variant: each for variant, each in question.requests.items() if variant in in_use}
            if not in_use:
                del _questions[workspace, run_id]

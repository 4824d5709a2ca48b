"""Citelens shows what a search-grounded AI answer rests on, what it cost, and who gets cited."""

from datetime import datetime

from citelens.errors import CitelensError, UnreadableError
from citelens.model.answer import Answer, Segment, Source, Unplaced, Usage
from citelens.readers.saved import saved_response

__all__ = ["Answer", "CitelensError", "Segment", "Source", "Unplaced", "UnreadableError", "Usage", "read", "record"]


def read(response: object) -> Answer:
    """Read a response: a dict, JSON or SSE text, an SDK object, or a stream's events. Nothing is stored."""
    return saved_response(response).answer


def record(
    response: object,
    *,
    prompt: str | None = None,
    time: datetime | None = None,
    model: str | None = None,
    id: str | None = None,
    project: str | None = None,
) -> Answer:
    """Read a response that your own code has just received, and store it in the workspace as an import.

    `time` defaults to the response's own time, or else to now. A response with an id is stored only once in a project.
    `project` is a project's name; it defaults to CITELENS_PROJECT, or else to the workspace's first.
    """
    from citelens.app.importing import record_response
    from citelens.app.opening import open_for_operator

    return record_response(open_for_operator(project), response, prompt=prompt, time=time, model=model, identity=id)

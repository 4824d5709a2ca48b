"""Finding stored calls: History's list, and the calls behind a figure."""

from collections.abc import Collection, Iterator, Sequence
from typing import BinaryIO, TypeVar

from msgspec import Struct

from citelens import clock
from citelens.app.context import Context, reads
from citelens.app.replies import Reply, stored_reply
from citelens.errors import NotFoundError
from citelens.i18n import _
from citelens.model.calls import CallDetails, CallFilter, CallGroup, ListPosition
from citelens.model.monitoring import Brand
from citelens.model.problems import Problem
from citelens.model.runs import Run
from citelens.readers import files, framing
from citelens.readers.saved import only_response, saved_response
from citelens.readers.times import time_of
from citelens.store import brands, history

T = TypeVar("T")
ROWS_A_PAGE = 20
_READ_AT_ONCE = 1_000


class HistoryPage(Struct):
    rows: list[CallGroup]
    next_after: ListPosition | None  # None on the last page


class SourceMarks(Struct):
    """What decorates the sources of an answer."""

    unwanted: set[str] = set()
    brands: list[Brand] = []
    favicons: bool = False


def existing(found: T | None) -> T:
    """What a look-up of a call found."""
    if found is None:
        raise no_such_answer()
    return found


def existing_run(found: Run | None) -> Run:
    if found is None:
        raise NotFoundError(_("There is no such run, or it is private to its author."))
    return found


def no_such_answer() -> NotFoundError:
    """The same words whether it is another's, in another project, or does not exist."""
    return NotFoundError(_("There is no such answer, or it is private to its author."))


@reads()
def history_page(context: Context, wanted: CallFilter, after: ListPosition | None = None) -> HistoryPage:
    """Newest first, with a run's repeats of one prompt and setup in one row."""
    rows = history.grouped(context.db, context.viewpoint, wanted, after, ROWS_A_PAGE + 1)
    return HistoryPage(rows[:ROWS_A_PAGE], rows[ROWS_A_PAGE - 1].position if len(rows) > ROWS_A_PAGE else None)


@reads()
def history_ids(context: Context, wanted: CallFilter) -> list[int]:
    """Of every call in History's rows, on any page."""
    return history.matching_ids(context.db, context.viewpoint, wanted)


@reads()
def calls_by_id(context: Context, ids: Sequence[int]) -> Iterator[CallDetails]:
    """In the order given, without those that are not open to the actor. Read in parts: it may be the whole history."""
    parts = (ids[start : start + _READ_AT_ONCE] for start in range(0, len(ids), _READ_AT_ONCE))
    return (call for part in parts for call in history.calls_by_id(context.db, part, context.viewpoint))


@reads()
def reply_of(context: Context, key: str) -> Reply:
    call = existing(history.call_by_key(context.db, key, context.viewpoint))
    return stored_reply(call)


@reads()
def prompt_texts(context: Context, ids: Collection[int]) -> dict[int, str]:
    """Without the prompts that are private to others."""
    return history.visible_prompts(context.db, ids, context.viewpoint)


@reads()
def source_marks(context: Context) -> SourceMarks:
    return SourceMarks(
        brands.unwanted_domains(context.db, context.project.id),
        brands.tracked_brands(context.db, context.project.id),
        context.workspace.settings.favicons,
    )


@reads()
def read_pasted(context: Context, response: str | BinaryIO) -> Reply:
    """A response that the user brings, at the workspace's prices. Nothing is stored."""
    if isinstance(response, str):
        saved = saved_response(response)
    else:
        saved = only_response(framing.values(files.lines(response)))
    answer, now, preferences = saved.answer, clock.now(), context.workspace.preferences()
    price = context.workspace.prices(preferences).price(answer, time_of(saved, preferences.zone, now) or now)
    problem = None if answer.finish == "complete" else Problem(answer.finish, answer.finish_reason)
    return Reply(saved.prompt or "", answer, price, problem)

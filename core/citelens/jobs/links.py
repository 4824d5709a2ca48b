"""Follows Google's redirects in stored answers, if the workspace has turned that on."""

import time
from typing import Any

from sqlalchemy import exists, or_, select

from citelens import clock
from citelens.jobs.fetching import BusyError, Fetcher, FetchError, UnreachableError
from citelens.model.answer import Source
from citelens.readers.parts import is_redirect
from citelens.store import calls
from citelens.store.database import Database
from citelens.store.tables import CALL
from citelens.text.domains import domain_of_url, registrable
from citelens.workspace import Workspace

REDIRECT_LIFETIME = 30 * clock.DAY
_WAIT_AFTER_OUTAGE = 30 * clock.SECOND
_SHORTEST_WAIT, _LONGEST_WAIT = clock.HOUR // 6, clock.DAY


def _claim_newest(database: Database) -> Any:
    """Puts the answer off rather than marking it done, so that it comes round again if this process dies."""
    now, retry_at = clock.now(), CALL.c.links_retry_at
    query = select(*CALL.c["id", "at", "answer"]).where(
        ~CALL.c.links_followed,
        CALL.c.sources_kept,
        CALL.c.source_count > 0,
        CALL.c.removed.is_(None),
        CALL.c.at > now - REDIRECT_LIFETIME,
        # A time beyond the longest wait was set by a clock that has since been put back.
        or_(retry_at.is_(None), retry_at <= now, retry_at > now + 2 * _LONGEST_WAIT),
    )
    with database.write() as connection:
        row = connection.execute(query.order_by(CALL.c.at.desc()).limit(1)).first()
        if row:
            connection.execute(CALL.update().where(CALL.c.id == row.id).values(links_retry_at=now + _SHORTEST_WAIT))
    return row


def _find_page(source: Source, fetcher: Fetcher) -> None:
    if source.uri and source.page is None:
        page = fetcher.destination(source.uri)
        if not is_redirect(page) and (domain := domain_of_url(page)):
            source.page, source.domain = page, domain


def _read_title(source: Source, fetcher: Fetcher) -> None:
    """Until it is read, the title is the bare domain that Google gave."""
    if source.page and (not source.title or (" " not in source.title and registrable(source.title))):
        source.title = fetcher.title(source.page) or source.title


def _follow(sources: list[Source], fetcher: Fetcher, read_titles: bool) -> BusyError | None:
    """Fills in what it can. Returns the failure, if there was one that a later try may get past."""
    failure = None
    for source in (each for each in sources if each.uri and is_redirect(each.uri)):
        try:
            _find_page(source, fetcher)
            if read_titles:
                _read_title(source, fetcher)
        except BusyError as error:
            if isinstance(error, UnreachableError) and source.page is None:
                return error  # Google itself is out of reach, so the other links are too
            failure = BusyError(error)
        except FetchError:
            continue
    return failure


def _progress(failure: BusyError | None, answered_at: int) -> dict[str, object]:
    if failure is None:
        return {"links_followed": True, "links_retry_at": None}
    now = clock.now()
    # The wait grows with the answer's age, so a page that is gone for good is asked ever more rarely.
    wait = min(max((now - answered_at) // 2, _SHORTEST_WAIT), _LONGEST_WAIT)
    return {"links_retry_at": now + (_WAIT_AFTER_OUTAGE if isinstance(failure, UnreachableError) else wait)}


def follow_links(workspace: Workspace, fetcher: Fetcher, *, seconds: float = 45) -> int:
    """Newest answers first, for about so long. Returns how many were looked at."""
    deadline, done = time.monotonic() + seconds, 0
    while time.monotonic() < deadline and (preferences := workspace.preferences()).follow_links:
        if (row := _claim_newest(workspace.db)) is None:
            break
        answer = calls.unpack(row.answer, None)
        before = calls.pack(answer)
        failure = _follow(answer.sources, fetcher, preferences.read_titles)
        with workspace.db.write() as connection:
            # Links that were erased meanwhile must not come back.
            if connection.scalar(select(exists().where(CALL.c.id == row.id, CALL.c.answer == row.answer))):
                connection.execute(CALL.update().where(CALL.c.id == row.id), _progress(failure, row.at))
                if (packed := calls.pack(answer)) != before:
                    calls.rewrite(connection, row.id, row.at, answer=packed)
        done += 1
        if isinstance(failure, UnreachableError):
            break
    return done

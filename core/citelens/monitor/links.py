"""Follows Google's redirects in stored answers, if the workspace has turned that on."""

import time
from contextlib import suppress

from sqlalchemy import exists, select

from citelens import clock
from citelens.answer import Source
from citelens.domains import domain_of_url
from citelens.monitor.fetching import Fetcher, FetchError
from citelens.readers.parts import is_redirect
from citelens.store import calls
from citelens.store.tables import CALL
from citelens.workspace import Workspace

REDIRECT_LIFETIME = 30 * clock.DAY


def _follow(source: Source, fetcher: Fetcher, read_titles: bool) -> None:
    with suppress(FetchError):
        if source.uri and source.page is None and is_redirect(source.uri):
            page = fetcher.destination(source.uri)
            if not is_redirect(page) and (domain := domain_of_url(page)):
                source.page, source.domain = page, domain
                source.title = (fetcher.title(page) if read_titles else None) or source.title


def follow_links(workspace: Workspace, fetcher: Fetcher, *, seconds: float = 45) -> int:
    """Newest answers first, for about so long. Returns how many were looked at."""
    deadline, done = time.monotonic() + seconds, 0
    waiting = (~CALL.c.links_followed, CALL.c.sources_kept, CALL.c.source_count > 0, CALL.c.removed.is_(None))
    while time.monotonic() < deadline and (preferences := workspace.preferences()).follow_links:
        with workspace.db.write() as connection:
            newest = select(*CALL.c["id", "at", "answer"]).where(*waiting, CALL.c.at > clock.now() - REDIRECT_LIFETIME)
            row = connection.execute(newest.order_by(CALL.c.at.desc()).limit(1)).first()
            if row is None:
                break
            connection.execute(CALL.update().where(CALL.c.id == row.id).values(links_followed=True))
        answer = calls.unpack(row.answer, None)
        for source in answer.sources:
            _follow(source, fetcher, preferences.read_titles)
        if (packed := calls.pack(answer)) != row.answer:
            with workspace.db.write() as connection:
                if connection.scalar(select(exists().where(CALL.c.id == row.id, CALL.c.answer == row.answer))):
                    calls.rewrite(connection, row.id, row.at, answer=packed)
        done += 1
    return done

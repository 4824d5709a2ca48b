"""Follows Google's redirects in stored answers, if the workspace has turned that on."""

import time

from citelens import clock
from citelens.jobs import local
from citelens.jobs.fetching import BusyError, Fetcher, FetchError, UnreachableError
from citelens.model.answer import Source
from citelens.readers.parts import is_redirect
from citelens.store import calls, links
from citelens.text.domains import domain_of_url, registrable
from citelens.workspace import Workspace

_WAIT_AFTER_OUTAGE = 30 * clock.SECOND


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


def _next_try(failure: BusyError | None, answered_at: int) -> int | None:
    if failure is None:
        return None
    now = clock.now()
    if isinstance(failure, UnreachableError):
        return now + _WAIT_AFTER_OUTAGE
    # The wait grows with the answer's age, so a page that is gone for good is asked ever more rarely.
    return now + min(max((now - answered_at) // 2, links.SHORTEST_WAIT), links.LONGEST_WAIT)


def follow_links(workspace: Workspace, fetcher: Fetcher, *, seconds: float = 45) -> int:
    """Newest answers first, in every active project, for about so long. Returns how many were looked at."""
    deadline, done = time.monotonic() + seconds, 0
    while time.monotonic() < deadline and not local.stopping.is_set():
        preferences = workspace.preferences()
        if not preferences.follow_links or (claimed := links.claim_newest(workspace.db)) is None:
            break
        answer = calls.unpack(claimed.packed, None)
        before = calls.pack(answer)
        failure = _follow(answer.sources, fetcher, preferences.read_titles)
        changed = answer if calls.pack(answer) != before else None
        links.keep_found(workspace.db, claimed, changed, _next_try(failure, claimed.at))
        done += 1
        if isinstance(failure, UnreachableError):
            break
    return done

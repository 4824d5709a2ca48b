"""Erases old text and links. Counts and costs stay."""

from collections.abc import Sequence
from functools import cache

import msgspec

from citelens.jobs.scrubbing import scrub
from citelens.store import calls, expiry
from citelens.store.believed_time import believed_time
from citelens.store.brands import tracked_brands
from citelens.store.database import Database
from citelens.store.preferences import read_preferences
from citelens.text.domains import Site
from citelens.workspace import Workspace


def erase_texts(database: Database, call_ids: Sequence[int], *, routine: bool) -> int:
    """Returns how many answers it erased. A scrub is then owed."""
    if not call_ids:
        return 0
    from citelens.analytics import sites
    from citelens.analytics.findings import Findings
    from citelens.jobs.findings import complete_findings

    # What the figures need of the text must be worked out while it is there.
    complete_findings(database, call_ids)

    @cache
    def tracked_parts(project_id: int) -> list[Site]:
        return sites.tracked_parts(tracked_brands(database, project_id))

    def without_links(project_id: int, body: str) -> str:
        found = msgspec.json.decode(body, type=Findings)
        found.queries = []
        sites.forget_pages(found.cited, tracked_parts(project_id))
        return calls.to_json(found)

    return expiry.erase_texts(database, call_ids, without_links, routine=routine)


def apply_retention(workspace: Workspace, now: int) -> int:
    """The routine pass, which also scrubs. Returns how many answers it erased."""
    believed = believed_time(workspace.db, now)
    with workspace.db.read() as connection:
        expired = expiry.expired_ids(connection, read_preferences(connection), believed)
    erased = erase_texts(workspace.db, expired, routine=True)
    scrub(workspace)
    return erased

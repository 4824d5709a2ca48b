"""Removes the copies that erasing leaves behind: in the database's files, the snapshot, upgrade backups and drafts.

The transaction that erases also stores a new *erasure mark*. A data folder notes the last mark that it was scrubbed
for, so a scrub is owed for as long as the two differ: through a kill, and on each machine that shares a PostgreSQL.
Rewriting the tables is owed by the database as a whole, so that debt is a row in it. So is the erasure of a deleted
project, which a scrub begins with.
"""

import threading
import time
from contextlib import suppress
from pathlib import Path

from citelens.errors import StorageError
from citelens.i18n import N_, _
from citelens.jobs import local
from citelens.jobs.analysis import scrub_snapshots
from citelens.private_files import OWNER_ONLY, remove_abandoned_drafts
from citelens.store import old_rows, project_erasure, scrubs
from citelens.store.database import Database
from citelens.store.schema import upgrade_backups
from citelens.workspace import Workspace

STILL_OWED = N_(
    "Traces of what was erased are still on disk, and Citelens will remove them as soon as it can. "
    "It waits for any program that is reading the database, and rewrites a large one only once a day."
)
_TRIES = 5
_SECONDS_BETWEEN_TRIES = 0.1
_PATIENCE_SECONDS = 5
_SECONDS_BETWEEN_BACKGROUND_SCRUBS = 30
_SECONDS_BETWEEN_SLOW_REWRITES = 23 * 3600  # under a day, so that a daily job is never just too early

_scrubbing = threading.Lock()
_next_background_scrub: dict[Path, float] = {}


def _debts(workspace: Workspace) -> tuple[str | None, str | None]:
    """The marks that this folder has yet to be scrubbed for, and the tables to be rewritten for."""
    mark, rewrite_mark = scrubs.marks(workspace.db)
    with suppress(OSError):
        if mark and (workspace.home / "scrubbed").read_bytes() == mark.encode():
            mark = None
    return mark, rewrite_mark


def is_owed(workspace: Workspace) -> bool:
    return any(_debts(workspace))


def _clear_files(workspace: Workspace) -> bool:
    for backup in upgrade_backups(workspace.db):
        backup.unlink(missing_ok=True)
    # Where release 0.1 left its copy of a backup, when a restore was killed.
    for copy in workspace.home.glob("tmp????????/backup.db*"):
        copy.unlink()
    return scrub_snapshots(workspace)


def _clear_old_versions(database: Database) -> bool:
    """Pages read for only a moment, so a few tries get past them."""
    for _try in range(_TRIES):
        if old_rows.clear_old_versions(database):
            return True
        time.sleep(_SECONDS_BETWEEN_TRIES)
    return False


def _may_rewrite_slowly(database: Database, last_rewrite: Path) -> bool:
    """Once a day, and not while answers are being bought, since they could not be stored meanwhile."""
    if last_rewrite.exists() and abs(time.time() - last_rewrite.stat().st_mtime) < _SECONDS_BETWEEN_SLOW_REWRITES:
        return False
    return not scrubs.is_buying_answers(database)


def _rewrite_tables(workspace: Workspace, mark: str) -> bool:
    database, last_rewrite = workspace.db, workspace.home / "rewritten"
    is_quick = old_rows.is_quick_to_rewrite(database)
    if database.is_sqlite:
        if not (is_quick or _may_rewrite_slowly(database, last_rewrite)) or not _clear_old_versions(database):
            return False
        # Noted first, so that a rewrite that fills the disk is not tried again every minute.
        last_rewrite.touch(mode=OWNER_ONLY)
        old_rows.rewrite(database)
        if not _clear_old_versions(database):
            return False
    elif is_quick:  # a large PostgreSQL is left to its operator, who can choose the hour
        old_rows.rewrite(database)
    scrubs.note_rewritten(database, mark)
    return True


@local.local_job
def scrub(workspace: Workspace) -> bool:
    """Does what is owed, and says whether every copy is gone. One small query when nothing is owed."""
    with _scrubbing, suppress(StorageError, OSError):
        drafts_gone = remove_abandoned_drafts(workspace.home)
        mark, rewrite_mark = _debts(workspace)
        if mark:
            for project_id in project_erasure.unerased_projects(workspace.db):
                project_erasure.erase(workspace.db, project_id)
                mark, rewrite_mark = _debts(workspace)
        if mark:
            files_gone = _clear_files(workspace)
            if not (_clear_old_versions(workspace.db) and files_gone and drafts_gone):
                return False
            (workspace.home / "scrubbed").touch(mode=OWNER_ONLY)
            (workspace.home / "scrubbed").write_bytes(mark.encode())
        return rewrite_mark is None or _rewrite_tables(workspace, rewrite_mark)
    return False


def scrub_briefly(workspace: Workspace) -> bool:
    """After an erasure. A page waits only a moment for `scrub`, which then carries on alone."""
    if not workspace.is_served:
        return scrub(workspace)
    local.start(scrub, workspace)
    with suppress(StorageError):
        return local.wait(scrub, workspace, seconds=_PATIENCE_SECONDS) and not is_owed(workspace)
    return False


def scrub_in_background(workspace: Workspace) -> None:
    """For every page, since a dashboard may run with no worker."""
    if time.monotonic() >= _next_background_scrub.get(workspace.home, 0) and not local.is_running(scrub, workspace):
        _next_background_scrub[workspace.home] = time.monotonic() + _SECONDS_BETWEEN_BACKGROUND_SCRUBS
        with suppress(OSError):
            remove_abandoned_drafts(workspace.home)
        if is_owed(workspace):
            local.start(scrub, workspace)


def told_truly(done: str, scrubbed: bool) -> str:
    """The message for an erasure, which adds that copies remain if they do."""
    return done if scrubbed else f"{done} {_(STILL_OWED)}"

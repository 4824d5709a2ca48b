"""Disposable Parquet copies of the database, which analytics read. `analytics.refreshing` writes them.

Each project has a snapshot of its own, with its citations and brands, so that no project waits for another. The
*ledger* is one more: what every project's calls cost, together, because free searches are shared out among them all.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, cached_property
from pathlib import Path

import duckdb
import msgspec

from citelens import clock
from citelens.analytics import duck, sums
from citelens.errors import SnapshotGoneError
from citelens.i18n import _
from citelens.model.monitoring import Brand
from citelens.model.units import text_id
from citelens.store import scrubs, snapshot_rows
from citelens.store.brands import tracked_brands
from citelens.text.mentions import mention_rules
from citelens.workspace import Workspace

# Raise it whenever the files' columns change; the old ones are then rebuilt.
FORMAT = 3
# Stands first in every snapshot, so that one with no calls has files to query.
EMPTY_MONTH = "1900-01"
LEDGER_TABLES = ("calls", "call_sums")
PROJECT_TABLES = (*LEDGER_TABLES, "citations", "queries", "citation_sums")
BRAND_TABLES = ("brands", "branded", "brand_sums")
# With more new calls than this, a refresh is worth a progress bar, and the old figures are not worth showing.
MANY_CALLS = 5_000

Revisions = dict[str, dict[int, str]]  # by Pacific day and project


class File(msgspec.Struct):
    name: str
    stamp: tuple[int, int]  # its size and time, by which most damage is noticed


class Month(msgspec.Struct):
    revisions: Revisions = {}
    files: dict[str, File] = {}  # by table
    brand_rules: int = 0
    scans: list[int] = []  # of the answers that still have their text


class Manifest(msgspec.Struct):
    """Replaced whole, once all the files that it names are written."""

    format: int = FORMAT
    months: dict[str, Month] = {}
    # As they were just before the database was read:
    read_at: float = 0  # this machine's clock
    last_call_id: int = 0
    erasure_mark: str | None = None

    def file_names(self) -> list[str]:
        return [file.name for month in self.months.values() for file in month.files.values()]


def root_folder(workspace: Workspace) -> Path:
    return workspace.home / "snapshot"


def folder_of(workspace: Workspace, project_id: int | None) -> Path:
    return root_folder(workspace) / ("ledger" if project_id is None else f"project-{project_id}")


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((folder / "manifest.json").read_bytes(), type=Manifest)
    except (OSError, ValueError):
        return Manifest()
    return manifest if manifest.format == FORMAT else Manifest()


@cache
def first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns


def remove_unreadable(paths: Iterable[Path]) -> bool:
    """Reads each file through, and removes those that fail, for the next refresh to write again. True if any did."""
    failed = False
    for path in paths:
        try:
            with duck.cursor() as cursor:
                cursor.execute(f"SELECT max(hash(COLUMNS(*))) FROM {duck.parquet([path])}")
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error:
            failed = True
            with suppress(OSError):
                path.unlink()
    return failed


def gone() -> SnapshotGoneError:
    return SnapshotGoneError(_("The data changed while these figures were being worked out. Try again."))


class Snapshot:
    """The files of one moment, and how they compare with the database when this was made. Making one is quick.

    It keeps to its files: a later refresh writes new ones beside them. If they go, as they do at once after an
    erasure, queries raise `SnapshotGoneError`. Whatever was worked out from it must then be worked out again,
    because figures from two moments do not add up.
    """

    def __init__(self, workspace: Workspace, project_id: int | None) -> None:
        """With no project, it is the ledger."""
        self.workspace = workspace
        self.project_id = project_id
        self.folder = folder_of(workspace, project_id)
        self.tables = LEDGER_TABLES if project_id is None else PROJECT_TABLES
        self.opened_at = time.time()
        self.manifest = read_manifest(self.folder)
        # In this order, whatever is committed meanwhile only makes the snapshot look older than it is.
        self.erasure_mark = scrubs.marks(workspace.db)[0]
        self.brands: Sequence[Brand] = () if project_id is None else tracked_brands(workspace.db, project_id)
        # A project's state decides whether its copy of a call is the one that counts, so it is part of its revisions.
        self.closed_projects = snapshot_rows.closed_projects(workspace.db) if project_id is None else {}
        self.revisions: dict[str, Revisions] = defaultdict(dict, {EMPTY_MONTH: {}})
        for project, day, revision in snapshot_rows.day_revisions(workspace.db, project_id):
            self.revisions[day[:7]].setdefault(day, {})[project] = revision + self.closed_projects.get(project, "")
        self.sound_months = {key: month for key, month in self.manifest.months.items() if self._is_sound(key, month)}

    @cached_property
    def brand_rules(self) -> int:
        by_name = sorted(self.brands, key=lambda brand: brand.name)
        return text_id(repr(([(brand.name, brand.sites) for brand in by_name], mention_rules(by_name))))

    def _has_files(self, month: Month, tables: Sequence[str]) -> bool:
        files = [month.files.get(table) for table in tables]
        return all(file and file.stamp == stamp(self.folder / file.name) for file in files)

    def _is_sound(self, key: str, month: Month) -> bool:
        """A day that the database has never had means another database, as after a restore."""
        wanted = self.revisions.get(key)
        return (
            wanted is not None
            and all(projects.keys() <= wanted.get(day, {}).keys() for day, projects in month.revisions.items())
            and self._has_files(month, self.tables)
        )

    @cached_property
    def stale_days(self) -> dict[str, dict[date, list[int]]]:
        """For each month whose calls must be written again: the days to read, and the projects whose they are."""
        stale = {}
        for key, wanted in self.revisions.items():
            had = self.sound_months[key].revisions if key in self.sound_months else {}
            if had != wanted or key not in self.sound_months:
                stale[key] = {
                    date.fromisoformat(day): [each for each in now if had.get(day, {}).get(each) != now[each]]
                    for day, now in sorted(wanted.items())
                    if had.get(day) != now
                }
        return stale

    @cached_property
    def months_with_old_brands(self) -> list[str]:
        return [
            key
            for key, month in self.sound_months.items()
            if self.project_id is not None
            and (month.brand_rules != self.brand_rules or not self._has_files(month, BRAND_TABLES))
        ]

    @property
    def is_whole(self) -> bool:
        """Every file that the last refresh left is there, and is for today's brands."""
        is_intact = EMPTY_MONTH in self.sound_months and len(self.sound_months) == len(self.manifest.months)
        return is_intact and not self.months_with_old_brands

    @property
    def is_current(self) -> bool:
        return self.is_whole and not self.stale_days

    @property
    def may_be_shown(self) -> bool:
        """It is current, or is true of an earlier moment and holds nothing that has since been erased."""
        return self.is_current or (self.is_whole and self.manifest.erasure_mark == self.erasure_mark)

    def is_complete_as_of(self, moment: float) -> bool:
        """While a run keeps adding answers no snapshot is current for long, but one can have all that came before."""
        return self.is_current or (self.may_be_shown and moment <= self.manifest.read_at <= time.time())

    def lacks_many_calls_of(self, project_id: int) -> bool:
        if not (days := [day for stale in self.stale_days.values() for day in stale]):
            return False
        last = self.manifest.last_call_id
        return snapshot_rows.count_calls_after(self.workspace.db, project_id, last, days, most=MANY_CALLS) == MANY_CALLS

    @cached_property
    def version(self) -> int:
        """Differs whenever any figure may."""
        # Which brands are ours is in no file, and decides verdicts.
        return text_id(repr((self.manifest.file_names(), self.brands)))

    def check_files(self) -> None:
        """After a query has failed: raises `SnapshotGoneError` if the files are to blame."""
        if remove_unreadable(self.folder / name for name in self.manifest.file_names()):
            raise gone()

    def table(self, name: str, boundaries: Sequence[int]) -> str:
        """SQL for the table's files, from the first of these times to the last. No summed row lies across one."""
        first, last = (
            f"{clock.billing_day(min(max(at, 0), 2**44)):%Y-%m}" for at in (min(boundaries), max(boundaries))
        )
        paths = []
        for key in [key for key in sorted(self.manifest.months) if first <= key <= last] or [EMPTY_MONTH]:
            start, end = sums.middle_of(first_day(key))
            table = sums.SOURCES.get(name, name) if any(start < at < end for at in boundaries) else name
            paths.append(f"{self.folder}/{self.manifest.months[key].files[table].name}")
        return duck.parquet(paths)

"""A disposable Parquet copy of the database for analytics, kept current one day at a time."""

import os
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from itertools import count
from pathlib import Path
from typing import TypeVar

import duckdb
import msgspec
from filelock import BaseFileLock, FileLock
from sqlalchemy import select

from citelens import clock
from citelens.analytics import duck, month_files, sums
from citelens.analytics.brand_facts import write_brand_facts
from citelens.analytics.findings import Progress
from citelens.errors import SnapshotGoneError, StorageError
from citelens.i18n import _
from citelens.model.monitoring import Brand
from citelens.model.projects import TODO_PROJECT
from citelens.model.units import text_id
from citelens.store.brands import tracked_brands
from citelens.store.tables import DAY_REVISION
from citelens.text.mentions import mention_rules
from citelens.workspace import Workspace

T = TypeVar("T")
# Raise it whenever the files' columns change; the old ones are then rebuilt.
FORMAT = 2
# Stands first in every snapshot, so that an empty workspace has files to query.
_EMPTY_MONTH = "1900-01"
_GRACE_SECONDS = 120
TABLES = ("calls", "citations", "queries", "call_sums", "citation_sums")
BRAND_TABLES = ("brands", "branded", "brand_sums")


class _File(msgspec.Struct):
    name: str
    stamp: tuple[int, int]


class _Month(msgspec.Struct):
    revisions: dict[str, str] = {}
    files: dict[str, _File] = {}
    brand_rules: int = 0


class _Manifest(msgspec.Struct):
    format: int = FORMAT
    months: dict[str, _Month] = {}

    def file_names(self) -> list[str]:
        return [file.name for month in self.months.values() for file in month.files.values()]


@cache
def _first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns


def _remove_unreadable(paths: Iterable[Path]) -> bool:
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


class Snapshot:
    """The files of one moment, to which it keeps: a later refresh writes new ones beside them.

    If its files go, as they do at once after an erasure, queries raise `SnapshotGoneError`. Whatever was worked out
    from it must then be worked out again, because figures from two moments do not add up.
    """

    def __init__(self, workspace: Workspace, progress: Progress | None = None, *, with_brands: bool = True) -> None:
        self.workspace = workspace
        self.folder = workspace.home / "snapshot"
        self.brands: Sequence[Brand] = tracked_brands(workspace.db, TODO_PROJECT) if with_brands else ()
        by_name = sorted(self.brands, key=lambda brand: brand.name)
        described = [(brand.name, brand.sites) for brand in by_name], mention_rules(by_name)
        self._rules = text_id(repr(described)) if with_brands else None
        self._progress = progress
        self._manifest = self._read_manifest()
        if self._work():
            self._refresh()

    @property
    def version(self) -> int:
        """Differs whenever any figure may."""
        # Which brands are ours is in no file, and decides verdicts.
        return text_id(repr((self._manifest.file_names(), [(brand.name, brand.own) for brand in self.brands])))

    def read(self, compute: Callable[["Snapshot"], T]) -> T:
        """Works something out from one version: this one, or the latest if this one's files go meanwhile."""
        try:
            return compute(self)
        except SnapshotGoneError:
            # Nobody can sweep while the lock is held, so once more is enough.
            with self._locked():
                return compute(Snapshot(self.workspace, with_brands=self._rules is not None))

    def check_files(self) -> None:
        """After a query has failed: raises `SnapshotGoneError` if the files are to blame."""
        if _remove_unreadable(self.folder / name for name in self._manifest.file_names()):
            raise SnapshotGoneError(_("The data changed while these figures were being worked out. Try again."))

    def table(self, name: str, cuts: Sequence[int]) -> str:
        """SQL for the table's files, from the first of the cuts to the last. No row that is a sum lies across one."""
        first, last = (f"{clock.billing_day(min(max(at, 0), 2**44)):%Y-%m}" for at in (min(cuts), max(cuts)))
        paths = []
        for key in [key for key in sorted(self._manifest.months) if first <= key <= last] or [_EMPTY_MONTH]:
            start, end = sums.middle_of(_first_day(key))
            table = sums.SOURCES.get(name, name) if any(start < cut < end for cut in cuts) else name
            paths.append(f"{self.folder}/{self._manifest.months[key].files[table].name}")
        return duck.parquet(paths)

    def remove_old_files(self, *, grace: float = _GRACE_SECONDS) -> bool:
        """True if none is left but the current ones."""
        with self._locked():
            return self._sweep(self._read_manifest(), grace)

    def _locked(self) -> BaseFileLock:
        """Held to write or remove files. A thread that holds it can take it again."""
        return FileLock(self.folder / "lock", is_singleton=True)

    def _read_manifest(self) -> _Manifest:
        try:
            manifest = msgspec.json.decode((self.folder / "manifest.json").read_bytes(), type=_Manifest)
        except (OSError, ValueError):
            return _Manifest()
        return manifest if manifest.format == FORMAT else _Manifest()

    def _is_sound(self, month: _Month, tables: Sequence[str]) -> bool:
        files = [month.files.get(table) for table in tables]
        return all(file and file.stamp == _stamp(self.folder / file.name) for file in files)

    def _work(self) -> dict[str, tuple[dict[str, str], list[str]]]:
        """For each month that is not current: its revisions, and the days to read again.

        Revisions are read before the days are, so a commit in between only causes another refresh.
        """
        wanted: dict[str, dict[str, str]] = defaultdict(dict, {_EMPTY_MONTH: {}})
        for day, revision in self.workspace.db.rows(select(DAY_REVISION.c.day, DAY_REVISION.c.revision)):
            wanted[day[:7]][day] = revision
        months = self._manifest.months
        for key, month in list(months.items()):
            if key not in wanted or month.revisions.keys() - wanted[key].keys() or not self._is_sound(month, TABLES):
                del months[key]
        work = {}
        for key, revisions in wanted.items():
            month = months.get(key, _Month())
            days = sorted(day for day, revision in revisions.items() if month.revisions.get(day) != revision)
            has_brands = self._rules is None or (
                month.brand_rules == self._rules and self._is_sound(month, BRAND_TABLES)
            )
            if days or key not in months or not has_brands:
                work[key] = revisions, days
        return work

    def _refresh(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with self._locked():
                self._manifest = self._read_manifest()
                work = self._work()
                total, done = sum(len(days) + 1 for _revisions, days in work.values()), count(1)

                def step() -> None:
                    if self._progress:
                        self._progress(next(done), total)

                for key, (revisions, days) in sorted(work.items()):
                    try:
                        self._write_month(key, revisions, days, step)
                    except duckdb.Error:
                        old = self._manifest.months.pop(key, _Month())
                        if not _remove_unreadable(self.folder / file.name for file in old.files.values()):
                            raise
                        self._write_month(key, revisions, sorted(revisions), lambda: None)
                    step()
                self._sweep(self._manifest, _GRACE_SECONDS)
        except (OSError, duckdb.IOException) as error:
            raise StorageError(
                _("Cannot write the analytics snapshot in {path}; check the disk's free space.", path=self.folder)
            ) from error

    def _write_month(self, key: str, revisions: dict[str, str], days: list[str], step: Callable[[], None]) -> None:
        old = self._manifest.months.get(key)
        paths = {table: self.folder / file.name for table, file in old.files.items()} if old else {}
        before = set(paths.values())

        def fresh(tables: Sequence[str]) -> dict[str, Path]:
            return {table: self.folder / f"{key}-{table}-{secrets.token_hex(6)}.parquet" for table in tables}

        if days or not old:
            kept, paths = paths, fresh(TABLES)
            month_files.write_month(self.workspace.db, [date.fromisoformat(day) for day in days], kept, paths, step)
        if self._rules is not None:
            paths |= fresh(BRAND_TABLES)
            write_brand_facts(self.workspace.db, self.brands, paths)
        for table in sums.SOURCES:
            if table in paths and paths[table] not in before:
                sums.write_sums(table, _first_day(key), paths)
        files = {table: _File(path.name, _stamp(path)) for table, path in paths.items()}
        self._manifest.months[key] = _Month(revisions, files, self._rules or 0)
        draft = self.folder / "manifest.draft"
        draft.write_bytes(msgspec.json.encode(self._manifest))
        draft.replace(self.folder / "manifest.json")
        # Others may still be reading the old files; their grace starts now.
        for path in before - set(paths.values()):
            with suppress(OSError):
                os.utime(path)

    def _sweep(self, manifest: _Manifest, grace: float) -> bool:
        current = set(manifest.file_names())
        old = [path for path in self.folder.glob("*.parquet") if path.name not in current]
        for path in old:
            with suppress(OSError):
                # A file from the future was written before the clock was put back.
                if abs(time.time() - path.stat().st_mtime) >= grace:
                    path.unlink()
        return not any(path.exists() for path in old)

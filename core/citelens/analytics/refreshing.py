"""Brings a snapshot's files up to date, a day at a time, and removes the old ones."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import duckdb
import msgspec
from filelock import FileLock

from citelens.analytics import brand_facts, month_files, sums
from citelens.analytics.snapshot import (
    BRAND_TABLES,
    File,
    Manifest,
    Month,
    Snapshot,
    first_day,
    read_manifest,
    remove_unreadable,
    stamp,
)
from citelens.errors import StorageError
from citelens.i18n import _
from citelens.store import snapshot_rows

GRACE_SECONDS = 120


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Held to write or remove a snapshot's files, in any process. A thread that holds it can take it again."""
    try:
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(folder / "lock", is_singleton=True):
            yield
    except (OSError, duckdb.IOException) as error:
        raise StorageError(
            _("Cannot write the analytics snapshot in {path}; check the disk's free space.", path=folder.parent)
        ) from error


def refresh(old: Snapshot, before_day: Callable[[date], None], after_month: Callable[[], None]) -> None:
    """Call it within `writing`, with a snapshot that was opened there. `before_day` must see to the day's findings."""
    last_call_id = snapshot_rows.last_call_id(old.workspace.db)
    months = dict(old.sound_months)
    for key in sorted({*old.stale_days, *old.months_with_old_brands}):
        try:
            months[key] = _write_month(old, key, months.get(key), old.stale_days.get(key), before_day)
        except duckdb.Error:
            if not remove_unreadable(old.folder / file.name for file in months.get(key, Month()).files.values()):
                raise
            every_day = {date.fromisoformat(day): list(projects) for day, projects in old.revisions[key].items()}
            months[key] = _write_month(old, key, None, every_day, before_day)
        after_month()
    _publish(old, Manifest(old.manifest.format, months, old.opened_at, last_call_id, old.erasure_mark))
    remove_old_files(old.folder, GRACE_SECONDS)


def forget_stale_months(old: Snapshot) -> None:
    """Quicker than a refresh, which then has more to read. What is left cannot be shown."""
    months = {key: each for key, each in old.sound_months.items() if key not in old.stale_days}
    _publish(old, Manifest(months=months, erasure_mark="matches none"))


def _write_month(
    snapshot: Snapshot,
    key: str,
    old: Month | None,
    days: dict[date, list[int]] | None,
    before_day: Callable[[date], None],
) -> Month:
    """With None for `days`, only the brands' files are written again."""
    database, is_ledger = snapshot.workspace.db, snapshot.project_id is None
    paths = {table: snapshot.folder / file.name for table, file in old.files.items()} if old else {}
    before = set(paths.values())

    def fresh(tables: tuple[str, ...]) -> dict[str, Path]:
        return {table: snapshot.folder / f"{key}-{table}-{secrets.token_hex(6)}.parquet" for table in tables}

    if days is not None:
        kept, paths = paths, fresh(snapshot.tables)
        layout = month_files.ledger_layout(snapshot.closed_projects) if is_ledger else month_files.PROJECT
        month_files.write_month(database, days, layout, kept, paths, before_day)
    scans = []
    if not is_ledger:
        paths |= fresh(BRAND_TABLES)
        scans = brand_facts.write_brand_facts(database, snapshot.brands, paths)
    for table in sums.SOURCES:
        if table in paths and paths[table] not in before:
            sums.write_sums(table, first_day(key), paths, is_ledger=is_ledger)
    files = {table: File(path.name, stamp(path)) for table, path in paths.items()}
    return Month(snapshot.revisions[key], files, snapshot.brand_rules, scans)


def _publish(old: Snapshot, manifest: Manifest) -> None:
    draft = old.folder / "manifest.draft"
    draft.write_bytes(msgspec.json.encode(manifest))
    draft.replace(old.folder / "manifest.json")
    # Others may still be reading the old files; their grace starts now.
    for name in set(old.manifest.file_names()) - set(manifest.file_names()):
        with suppress(OSError):
            os.utime(old.folder / name)


def remove_old_files(folder: Path, grace: float) -> bool:
    """Call it within `writing`. True if none is left but those that the manifest names."""
    current = set(read_manifest(folder).file_names())
    old = [path for path in folder.glob("*.parquet") if path.name not in current]
    for path in old:
        with suppress(OSError):
            # A file from the future was written before the clock was put back.
            if abs(time.time() - path.stat().st_mtime) >= grace:
                path.unlink()
    return not any(path.exists() for path in old)

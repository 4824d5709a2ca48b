"""The job that makes findings and keeps this machine's snapshots current. No page does either.

Wherever a project's id may be None, None is the ledger; see `analytics.snapshot`. DuckDB is loaded only on first
need, so that a command that only stores something stays quick.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import TYPE_CHECKING, TypeVar

from citelens.errors import SnapshotGoneError
from citelens.jobs import local
from citelens.model.selection import Edition, Subject
from citelens.store import snapshot_rows
from citelens.store.projects import living_projects
from citelens.workspace import Workspace

if TYPE_CHECKING:
    from citelens.analytics.snapshot import Snapshot

T = TypeVar("T")
OnProgress = Callable[[int, int], None]  # is told how much is done, and of how much
_WHOLE = 1_000
_FINDINGS_PART = 0.8  # of the time that it takes to bring new answers into a snapshot
_MOST_TRIES = 10
_LEDGER = 0  # stands for None among a job's ids
_SWITCH_SECONDS = 0.0002

_at_work: list[float] = []  # for each job, the switch interval from before it
_at_work_lock = threading.Lock()


class _ClosingError(Exception):
    """The process is closing. The findings so far are stored, so little is lost."""


class _Meter:
    """Says how far a refresh is, also in a file: a page may be waiting for one that another process has begun."""

    def __init__(self, snapshot: "Snapshot", on_progress: OnProgress | None) -> None:
        self.path = snapshot.folder / "progress"
        self._on_progress = on_progress
        self._told = -1

    def tell(self, fraction: float) -> None:
        done = min(round(fraction * _WHOLE), _WHOLE)
        if self._on_progress:
            self._on_progress(done, _WHOLE)
        if (percent := done * 100 // _WHOLE) != self._told:
            self._told = percent
            # It is written over and never emptied, so that a reader always finds a number.
            with self.path.open("r+b" if self.path.exists() else "wb") as file:
                file.write(b"%03d" % percent)


def _refresh(old: "Snapshot", meter: _Meter) -> None:
    from citelens.analytics import refreshing
    from citelens.analytics.snapshot import Snapshot
    from citelens.jobs.findings import Analyst

    analyst, first, share = None, old, 0.0
    if old.project_id is not None:
        analyst = Analyst(old.workspace.db, old.project_id, old.brands)
        days = {day for stale in old.stale_days.values() for day in stale}
        for key in old.months_with_old_brands:
            if analyst.outdated(old.sound_months[key].scans):
                days.update(map(date.fromisoformat, old.revisions[key]))
        if waiting := [call_id for day in sorted(days) for call_id in analyst.waiting_on(day)]:
            share = _FINDINGS_PART
            analyst.analyse(waiting, lambda done: meter.tell(share * done / len(waiting)))
            # Findings that were replaced have made their days stale.
            old = Snapshot(old.workspace, old.project_id)
            if old.brand_rules != first.brand_rules:
                return

    steps = sum(map(len, old.stale_days.values())) + len({*old.stale_days, *old.months_with_old_brands})
    done = 0

    def step() -> None:
        nonlocal done
        done += 1
        meter.tell(share + (1 - share) * done / steps)

    def before_day(day: date) -> None:
        # The day was analysed above, unless it has changed since.
        analysed = first.revisions.get(f"{day:%Y-%m}", {}).get(day.isoformat())
        if analyst and analysed != snapshot_rows.revisions_of_day(old.workspace.db, day, old.project_id or 0):
            analyst.analyse(analyst.waiting_on(day))
        step()

    refreshing.refresh(old, before_day, step)


def _current(workspace: Workspace, project_id: int | None, on_progress: OnProgress | None) -> "Snapshot":
    from citelens.analytics import refreshing
    from citelens.analytics.snapshot import Snapshot, gone

    asked = snapshot = Snapshot(workspace, project_id)
    if snapshot.is_current:
        return snapshot
    with refreshing.writing(snapshot.folder):
        snapshot = Snapshot(workspace, project_id)
        if snapshot.is_complete_as_of(asked.opened_at):
            return snapshot  # whoever held the lock has done the work
        _remove_older_formats(workspace)
        # It takes another try only if a brand was edited, or a file lost, during the last.
        for _try in range(_MOST_TRIES):
            meter = _Meter(snapshot, on_progress)
            try:
                _refresh(snapshot, meter)
            finally:
                meter.path.unlink(missing_ok=True)
            if (snapshot := Snapshot(workspace, project_id)).is_whole:
                return snapshot
    raise gone()


def current_snapshot(workspace: Workspace, project_id: int, on_progress: OnProgress | None = None) -> "Snapshot":
    """Does the job's work here and now. The snapshot has everything that was stored before this was called."""
    return _current(workspace, project_id, on_progress)


def current_ledger(workspace: Workspace, on_progress: OnProgress | None = None) -> "Snapshot":
    return _current(workspace, None, on_progress)


def read_current(
    workspace: Workspace,
    project_id: int | None,
    compute: Callable[["Snapshot"], T],
    on_progress: OnProgress | None = None,
) -> T:
    """Works something out from one current snapshot, and starts over if its files go meanwhile."""
    from citelens.analytics import refreshing

    snapshot = _current(workspace, project_id, on_progress)
    try:
        return compute(snapshot)
    except SnapshotGoneError:
        # Nobody can remove files while the lock is held, so once more is enough.
        with refreshing.writing(snapshot.folder):
            return compute(_current(workspace, project_id, on_progress))


def whose(subject: Subject, project_id: int) -> int | None:
    """Which snapshot has a project's figures on this subject."""
    return None if subject is Subject.COST else project_id


def snapshot_of(workspace: Workspace, project_id: int, edition: Edition) -> "Snapshot":
    """For a use case that was given an edition. One of another project is simply not found."""
    from citelens.analytics import memory

    return memory.held(workspace, whose(edition.subject, project_id), edition.version)


# In the background


@contextmanager
def _giving_way() -> Iterator[None]:
    """After each row that it reads, a page waits for Python to interrupt a busy thread; by default, for 5 ms."""
    with _at_work_lock:
        _at_work.append(sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        with _at_work_lock:
            sys.setswitchinterval(_at_work.pop())


def _stop_if_closing(_done: int, _total: int) -> None:
    if local.stopping.is_set():
        raise _ClosingError


@local.local_job
def analyse(workspace: Workspace, project_or_ledger: int) -> None:
    with suppress(_ClosingError), _giving_way():
        _current(workspace, project_or_ledger or None, _stop_if_closing)


class Job:
    """The background refresh of one snapshot, as this process sees it."""

    def __init__(self, workspace: Workspace, project_id: int | None) -> None:
        self._workspace = workspace
        self._project_id = project_id
        self._id = project_id or _LEDGER

    def start(self) -> None:
        local.start(analyse, self._workspace, self._id)

    def wait(self, seconds: float) -> bool:
        """Whether it has ended by then."""
        return local.wait(analyse, self._workspace, self._id, seconds=seconds)

    def failure(self) -> str | None:
        """Why it failed, unless it is being tried again."""
        return local.last_error(analyse, self._workspace, self._id) if self.wait(0) else None

    def fraction_done(self) -> float:
        from citelens.analytics.snapshot import folder_of

        try:
            return int((folder_of(self._workspace, self._project_id) / "progress").read_bytes()) / 100
        except (OSError, ValueError):
            return 0


def analyse_soon(workspace: Workspace, project_id: int) -> None:
    """After an import, a run or an edit. A command leaves the work to whoever next asks for the figures."""
    if workspace.is_served:
        Job(workspace, None).start()
        Job(workspace, project_id).start()


# Upkeep


def _existing(workspace: Workspace) -> list[int | None]:
    from citelens.analytics.snapshot import root_folder

    names = [path.name for path in root_folder(workspace).glob("*")]
    numbers = (name.removeprefix("project-") for name in names if name.startswith("project-"))
    return [*([None] if "ledger" in names else []), *sorted(int(each) for each in numbers if each.isdecimal())]


def _living(workspace: Workspace) -> list[int]:
    with workspace.db.read() as connection:
        return [project.id for project in living_projects(connection)]


def keep_up(workspace: Workspace) -> None:
    """A daily chore: refreshes every snapshot, so that the first page of the day has little to wait for."""
    from citelens.analytics import refreshing

    with suppress(_ClosingError), _giving_way():
        for project_id in (None, *_living(workspace)):
            with refreshing.writing(folder := _current(workspace, project_id, _stop_if_closing).folder):
                refreshing.remove_old_files(folder, refreshing.GRACE_SECONDS)


def _remove_older_formats(workspace: Workspace) -> None:
    """Releases up to 0.2 had one snapshot, in the folder that now holds a folder for each."""
    from citelens.analytics.snapshot import root_folder

    for pattern in ("*.parquet", "manifest.*"):
        for path in root_folder(workspace).glob(pattern):
            path.unlink(missing_ok=True)


def scrub_snapshots(workspace: Workspace) -> bool:
    """Removes every file that may hold something erased, and says whether all are gone."""
    if not (workspace.home / "snapshot").exists():
        return True
    from citelens.analytics import refreshing
    from citelens.analytics.snapshot import Snapshot, folder_of

    _remove_older_formats(workspace)
    living, all_gone = _living(workspace), True
    for project_id in _existing(workspace):
        with refreshing.writing(folder := folder_of(workspace, project_id)):
            if project_id is None:
                _current(workspace, None, None)
            elif project_id not in living:
                (folder / "manifest.json").unlink(missing_ok=True)
            else:
                # Whoever erased is waiting, and must not wait for a large import to be analysed.
                old = Snapshot(workspace, project_id)
                if old.months_with_old_brands or not old.sound_months or old.lacks_many_calls_of(project_id):
                    refreshing.forget_stale_months(old)
                else:
                    _current(workspace, project_id, None)
            all_gone &= refreshing.remove_old_files(folder, grace=0)
    return all_gone

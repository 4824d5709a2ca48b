"""What this process keeps of the snapshots: those that pages are reading, and results worked out from them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from citelens.analytics.snapshot import Snapshot, folder_of, gone
from citelens.store import scrubs
from citelens.workspace import Workspace

T = TypeVar("T")


class _Recent:
    def __init__(self, size: int) -> None:
        self._size = size
        self._items: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def put(self, key: Hashable, value: object) -> None:
        with self._lock:
            self._items[key] = value
            self._items.move_to_end(key)
            if len(self._items) > self._size:
                self._items.popitem(last=False)


_snapshots, _results = _Recent(48), _Recent(192)


def hold(snapshot: Snapshot) -> int:
    """Gives the version by which `held` finds it again."""
    _snapshots.put((snapshot.folder, snapshot.version), snapshot)
    return snapshot.version


def held(workspace: Workspace, project_id: int | None, version: int) -> Snapshot:
    """Raises `SnapshotGoneError` if it has been forgotten, or may hold something that has since been erased."""
    snapshot: Snapshot | None = _snapshots.get((folder_of(workspace, project_id), version))
    if snapshot is None or snapshot.erasure_mark != scrubs.marks(workspace.db)[0]:
        snapshot = Snapshot(workspace, project_id)
        if snapshot.version != version or not snapshot.may_be_shown:
            raise gone()
        hold(snapshot)
    return snapshot


def remembered(snapshot: Snapshot, key: Hashable, compute: Callable[[], T]) -> T:
    """Shared by all sessions until the snapshot changes, so the key must name all else that it depends on."""
    key = snapshot.folder, snapshot.version, key
    if (found := _results.get(key)) is None:
        _results.put(key, found := [compute()])
    return found[0]  # type: ignore[no-any-return]

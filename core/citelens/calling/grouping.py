"""Lets threads that need the same kind of transaction at the same moment share one.

Nobody waits for a group to fill. Whoever comes while a transaction is under way joins the next, so a lone call pays
nothing for this, and fifty busy lanes commit a few times where they would commit fifty times.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from citelens.errors import StorageError

T = TypeVar("T")


@dataclass
class _Group(Generic[T]):
    items: list[T] = field(default_factory=list)
    ended: threading.Event = field(default_factory=threading.Event)
    error: BaseException | None = None


class Grouped(Generic[T]):
    """`commit` must do all of its items or none. Calling this with one item returns once that item is committed."""

    def __init__(self, commit: Callable[[Sequence[T]], None]) -> None:
        self._commit = commit
        self._next: _Group[T] = _Group()
        self._joining = threading.Lock()
        self._committing = threading.Lock()

    def __call__(self, item: T) -> None:
        with self._joining:
            group = self._next
            group.items.append(item)
            is_first = len(group.items) == 1
        if is_first:
            self._lead(group)
        group.ended.wait()
        if group.error is None:
            return
        # After a StorageError, the commit may have happened after all.
        if len(group.items) == 1 or isinstance(group.error, StorageError):
            raise group.error
        self._commit([item])  # so that a refusal, such as a cap's, falls only on those whom it concerns

    def _lead(self, group: _Group[T]) -> None:
        try:
            with self._committing:
                with self._joining:
                    self._next = _Group()
                self._commit(group.items)
        except BaseException as error:
            group.error = error
        finally:
            group.ended.set()

"""The sources of Playground answers that came before anyone decided whether to keep Gemini's.

They stay in this process's memory, never on disk. A yes stores them all, and a no forgets them.
"""

import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from citelens.errors import StorageError
from citelens.model.answer import Answer
from citelens.store import calls
from citelens.workspace import Workspace

_MOST_ANSWERS = 5_000

_held: defaultdict[Path, dict[str, str]] = defaultdict(dict)  # by workspace, then by call
_lock = threading.Lock()


def hold(workspace: Workspace, key: str, answer: Answer) -> None:
    with _lock:
        held = _held[workspace.home]
        held[key] = calls.pack(answer)
        if len(held) > _MOST_ANSWERS:
            del held[next(iter(held))]
    with suppress(StorageError):
        follow_decision(workspace)


def follow_decision(workspace: Workspace) -> None:
    """Does nothing while the question is open."""
    with _lock:
        held = _held[workspace.home]
        if not held or (keeps := workspace.keeps_sources()) is None:
            return
        if keeps:
            with workspace.db.write() as connection:
                for key, packed in held.items():
                    calls.add_sources(connection, key, packed)
        held.clear()


def forget(workspace: Workspace, key: str) -> None:
    with _lock:
        _held[workspace.home].pop(key, None)

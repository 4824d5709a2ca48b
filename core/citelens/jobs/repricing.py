"""Pricing every stored call again, which takes minutes on a long history."""

from weakref import WeakKeyDictionary

from citelens.jobs import local
from citelens.model.cost import Repriced
from citelens.store import ledger
from citelens.workspace import Workspace

# How far this process's latest repricing has come.
_latest: WeakKeyDictionary[Workspace, Repriced] = WeakKeyDictionary()


@local.local_job
def reprice_calls(workspace: Workspace) -> None:
    """It is safe to stop anywhere: each part is corrected together with its share of the budget."""
    _latest.pop(workspace, None)
    for so_far in ledger.reprice_in_parts(workspace.db, workspace.prices()):
        _latest[workspace] = so_far
        if local.stopping.is_set():
            return


def latest(workspace: Workspace) -> Repriced | None:
    return _latest.get(workspace)

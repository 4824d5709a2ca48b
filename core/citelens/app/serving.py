"""Background work, for the two processes that stay up: the dashboard and `citelens worker`.

It belongs to the process rather than to a visitor, so nothing here takes a context.
"""

from collections.abc import Callable

from citelens import engines
from citelens.calling import paid_call
from citelens.demo.opening import configured_workspace
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs.worker import Worker
from citelens.settings import Settings


class Service:
    """Make it before anything else in the process can start a job."""

    def __init__(self, settings: Settings, *, serves: bool, concurrency: int | None = None) -> None:
        self._settings = settings
        self._worker = Worker(lambda: configured_workspace(settings), serves=serves, concurrency=concurrency)

    def open(self) -> None:
        """Creates or upgrades the database, without loading DBOS."""
        configured_workspace(self._settings)

    def start(self) -> None:
        self._worker.start()

    def stop(self, hurried: Callable[[], bool] = lambda: False) -> None:
        """Waits for the calls in flight, and cancels them once it is `hurried`."""
        self._worker.stop(hurried)


def standalone_worker(settings: Settings, concurrency: int | None) -> Service:
    if not engines.connected_engines(configured_workspace(settings).settings):
        raise CitelensError(_("A worker needs a key; set GEMINI_API_KEY, or another engine's."))
    return Service(settings, serves=True, concurrency=concurrency)


def has_calls_on_their_way() -> bool:
    return any(outcome.at for outcome in paid_call.in_flight())


def cancel_calls() -> None:
    paid_call.cancel_all()

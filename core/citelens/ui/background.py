"""What the dashboard's process does besides drawing pages."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.projects import TODO_PROJECT
from citelens.signals import hang_up_signals

if TYPE_CHECKING:
    from citelens.jobs.worker import Worker
    from citelens.workspace import Workspace

# The first page is drawn before the worker and the heavier libraries take the processor.
_WORKER_DELAY_SECONDS = 4
_RETRY_SECONDS = 30
_TENDING_SECONDS = 5
_log = logging.getLogger(__name__)
_workers: list["Worker"] = []


def _tend_without_worker(workspace: "Workspace", stopping: threading.Event) -> None:
    """Calls that the last process left in flight must not look so for ever."""
    from citelens.store.ledger import give_up_on_lost_calls

    while not stopping.wait(_TENDING_SECONDS):
        with suppress(CitelensError):
            give_up_on_lost_calls(workspace.db)


def _work(stopping: threading.Event) -> None:
    from citelens.demo.opening import configured_workspace
    from citelens.ui.session import server_settings

    delay = _WORKER_DELAY_SECONDS
    while not _workers:
        try:
            workspace = configured_workspace(server_settings())
            import_module("citelens.ui.asked")
            import_module("citelens.ui.playground")
            if stopping.wait(delay):
                return
            for module in ("citelens.ui.citations.page", "citelens.ui.cost.spending", "scipy.special", "pyarrow"):
                import_module(module)
            if not workspace.settings.worker:
                _tend_without_worker(workspace, stopping)
                return
            from citelens.jobs.worker import Worker

            worker = Worker(workspace)
            worker.start()
            _workers.append(worker)
        except CitelensError as error:
            _log.warning("%s", error)
            if stopping.wait(_RETRY_SECONDS):
                return


def _let_calls_end(hurried: threading.Event) -> None:
    """Nothing more is sent. What is on its way is paid for, so it is waited for and recorded."""
    from citelens.calling import paid_call

    paid_call.wind_down()
    if any(outcome.at for outcome in paid_call.in_flight()):
        _log.warning("%s", _("Stopping, once the calls in flight have ended. Press Ctrl-C again to cancel them."))
    while paid_call.in_flight():
        (paid_call.cancel_all if hurried.is_set() else paid_call.wind_down)()
        time.sleep(0.1)


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """The worker starts on a thread of its own: DBOS cannot be launched from the event loop."""
    # While any thread computes, the server's loop waits this long for each turn; Python's default is 5 ms.
    sys.setswitchinterval(0.0005)
    stopping = threading.Event()
    starter = threading.Thread(target=_work, args=[stopping], daemon=True)
    starter.start()
    takes_signals = threading.current_thread() is threading.main_thread()
    for number in hang_up_signals() if takes_signals else ():
        signal.signal(
            number, lambda _number, _frame: None if stopping.is_set() else signal.raise_signal(signal.SIGTERM)
        )
    yield
    stopping.set()
    hurried = threading.Event()
    if takes_signals:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda _number, _frame: hurried.set())
    await asyncio.to_thread(starter.join)
    await asyncio.gather(
        asyncio.to_thread(_let_calls_end, hurried), *(asyncio.to_thread(worker.stop) for worker in _workers)
    )


def serve_demo(workspace: "Workspace") -> None:
    """A process has one worker, which belongs to the real workspace; a demo opened beside it borrows a process."""
    from citelens.jobs import runs
    from citelens.store.prompts import set_names
    from citelens.ui.session import server_settings

    if workspace.settings.demo and not server_settings().demo:
        environment = os.environ | {"CITELENS_DEMO": "true", "CITELENS_HOME": str(server_settings().home)}
        for run in (each.run for each in runs.runs_to_watch(workspace.db) if each.needs_a_worker):
            command = [
                sys.executable,
                "-m",
                "citelens",
                "run",
                "--resume",
                "--",
                set_names(workspace.db, TODO_PROJECT)[run.set_id],
            ]
            threading.Thread(
                target=subprocess.run, args=[command], kwargs={"env": environment, "capture_output": True}, daemon=True
            ).start()

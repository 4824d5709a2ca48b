"""Starts the process's background work with the server, and ends it with the server."""

import asyncio
import logging
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.signals import hang_up_signals

if TYPE_CHECKING:
    from citelens.app.serving import Service

# The first page is drawn before DBOS and the heavier libraries take the processor.
_WORKER_DELAY_SECONDS = 4
_RETRY_SECONDS = 30
_FIRST_PAGE = ("citelens.ui.playground",)
_OTHER_PAGES = ("citelens.ui.citations.page", "citelens.ui.cost.page", "scipy.special", "pyarrow")
_log = logging.getLogger(__name__)


def _make_service() -> "Service":
    from citelens.app.serving import Service
    from citelens.ui.session import server_settings

    return Service(server_settings(), serves=server_settings().worker)


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


async def _load(modules: tuple[str, ...], stopping: asyncio.Event) -> None:
    for module in modules:
        if not stopping.is_set():
            await asyncio.to_thread(import_module, module)


async def _start(stopping: asyncio.Event) -> "Service | None":
    """Each step blocks, and DBOS cannot be launched from the server's loop, so each is awaited on a thread."""
    service: Service | None = None
    while not stopping.is_set():
        try:
            if service is None:
                service = await asyncio.to_thread(_make_service)
            await asyncio.to_thread(service.open)
            await _load(_FIRST_PAGE, stopping)
            if not await _is_set_within(stopping, _WORKER_DELAY_SECONDS):
                await asyncio.to_thread(service.start)
                await _load(_OTHER_PAGES, stopping)
            break
        except CitelensError as error:
            _log.warning("%s", error)
            await _is_set_within(stopping, _RETRY_SECONDS)
        except Exception:
            _log.exception("Background work could not start")
            break
    return service


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    # While any thread computes, the server's loop waits this long for each turn; Python's default is 5 ms.
    sys.setswitchinterval(0.0005)
    stopping, hurried = asyncio.Event(), threading.Event()
    starting = asyncio.create_task(_start(stopping))
    takes_signals = threading.current_thread() is threading.main_thread()
    for number in hang_up_signals() if takes_signals else ():
        signal.signal(
            number, lambda _number, _frame: None if stopping.is_set() else signal.raise_signal(signal.SIGTERM)
        )
    yield
    stopping.set()
    if takes_signals:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda _number, _frame: hurried.set())
    if service := await starting:
        from citelens.app.serving import has_calls_on_their_way

        if has_calls_on_their_way():
            _log.warning("%s", _("Stopping, once the calls in flight have ended. Press Ctrl-C again to cancel them."))
        await asyncio.to_thread(service.stop, hurried.is_set)

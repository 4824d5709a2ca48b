"""How a command that makes paid calls takes Ctrl-C, and the other signals to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from citelens.cli.terminal import warn
from citelens.i18n import _
from citelens.signals import hang_up_signals


@contextmanager
def stop_signals(cancel: Callable[[], object]) -> Iterator[threading.Event]:
    """Gives an event that the first signal sets, so that calls in flight can end. A second Ctrl-C calls `cancel`."""
    interrupted = threading.Event()

    def interrupt(number: int, _frame: object) -> None:
        if not interrupted.is_set():
            interrupted.set()
            with suppress(OSError):  # the terminal may be what has gone
                warn(_("Stopping, once the calls in flight have ended. Press Ctrl-C again to cancel them."))
        elif number in (signal.SIGINT, signal.SIGTERM):  # a closing terminal can hang up twice
            signal.signal(number, signal.SIG_DFL)
            # The code that this handler interrupted may hold a lock that cancelling needs.
            threading.Thread(target=cancel).start()

    numbers = (signal.SIGINT, signal.SIGTERM, *hang_up_signals())
    handlers = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

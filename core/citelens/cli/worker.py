"""The command that serves schedules and queued runs."""

from citelens.cli.run import Concurrency
from citelens.cli.stopping import stop_signals
from citelens.cli.terminal import say, workspace
from citelens.errors import CitelensError
from citelens.i18n import _


def worker(concurrency: Concurrency = None) -> None:
    """Serve schedules and queued runs, until stopped."""
    from citelens import engines
    from citelens.calling import paid_call
    from citelens.jobs.worker import Worker

    space = workspace()
    if not engines.connected_engines(space.settings):
        raise CitelensError(_("A worker needs a key; set GEMINI_API_KEY, or another engine's."))
    serving = Worker(space, concurrency=concurrency)
    with stop_signals(paid_call.cancel_all) as interrupted:
        serving.start()
        try:
            say(_("Serving schedules and runs. Ctrl-C stops."))
            while not interrupted.wait(0.5):
                continue
        finally:
            serving.stop()

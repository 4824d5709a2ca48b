"""The command that serves schedules and queued runs."""

from citelens.cli.run import Concurrency
from citelens.cli.stopping import stop_signals
from citelens.cli.terminal import say
from citelens.i18n import _


def worker(concurrency: Concurrency = None) -> None:
    """Serve every project's schedules and queued runs, until stopped."""
    from citelens.app import serving
    from citelens.settings import load_settings

    service = serving.standalone_worker(load_settings(), concurrency)
    with stop_signals(serving.cancel_calls) as interrupted:
        try:
            service.start()
            say(_("Serving schedules and runs. Ctrl-C stops."))
            while not interrupted.wait(0.5):
                continue
        finally:
            service.stop()

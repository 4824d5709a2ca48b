"""The one module that knows DBOS. It is slow to import, so others import it only when there is work for it.

A process launches DBOS once. Its rows only say who should look at what: our own tables say what is claimed and paid
for. So a workflow that was cut off is deleted rather than replayed, and its work is found again from those tables.
"""

import atexit
import secrets
import shutil
import tempfile
import threading

from dbos import DBOS

from citelens.jobs import local

APPLICATION_VERSION = "2"

_launching = threading.Lock()
_is_launched = False


@DBOS.workflow(name="local_job")
def _local_job(ticket: int, _name: str, _ids: tuple[object, ...]) -> None:
    local.do(ticket)


def _launch_alone() -> None:
    global _is_launched
    folder = tempfile.mkdtemp(prefix="citelens-jobs-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    DBOS(
        config={
            "name": "citelens",
            "system_database_url": f"sqlite:///{folder}/queue",
            "application_version": APPLICATION_VERSION,
            "executor_id": secrets.token_hex(8),
            "log_level": "CRITICAL",
        }
    )
    DBOS.launch()
    _is_launched = True


def start_here(ticket: int, name: str, ids: tuple[object, ...]) -> None:
    with _launching:
        if not _is_launched:
            _launch_alone()
    DBOS.start_workflow(_local_job, ticket, name, ids)

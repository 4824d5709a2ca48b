"""Takes an import back, in transactions that are short enough not to hold anyone up."""

from citelens.store import imports
from citelens.store.database import Database
from citelens.store.scrubs import owe_scrub
from citelens.transfer import configuration

_CALLS_A_TRANSACTION = 2_000


def undo(database: Database, project_id: int, import_id: int) -> int:
    """Returns how many calls went. A scrub is owed afterwards."""
    with database.write() as transaction:
        imports.hand_over(transaction, project_id, import_id)
    removed = 0
    while True:
        with database.write() as transaction:
            owe_scrub(transaction)
            if not (more := imports.remove_calls(transaction, project_id, import_id, _CALLS_A_TRANSACTION)):
                configuration.remove_added(transaction, project_id, import_id)
                imports.forget_file_name(transaction, import_id)
                return removed
        removed += more

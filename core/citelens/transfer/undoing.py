"""Lists imports, and takes one back."""

from msgspec import Struct
from sqlalchemy import bindparam, exists, func, select

from citelens.errors import CitelensError
from citelens.i18n import _, ngettext
from citelens.model.access import Role
from citelens.store import calls
from citelens.store.database import Database
from citelens.store.prompts import drop_if_unused
from citelens.store.scrubs import owe_scrub
from citelens.store.tables import CALL, EXCHANGED, FINDING, HELD, IMPORT
from citelens.transfer import configuration

_BATCH = 2_000
_ITS_CALLS = CALL.c.import_id == IMPORT.c.id
_CONFIGURED = exists().where(EXCHANGED.c.import_id == IMPORT.c.id)
_HELD_BY_ANOTHER = (HELD.c.import_id != CALL.c.import_id) & CALL.c.id.between(HELD.c.first_call, HELD.c.last_call)
_SHARED = select(func.count(CALL.c.id.distinct())).select_from(HELD.join(CALL, _HELD_BY_ANOTHER)).where(_ITS_CALLS)
_IMPORTS = (
    select(IMPORT, select(func.count()).where(_ITS_CALLS).scalar_subquery(), _SHARED.scalar_subquery(), _CONFIGURED)
    .where(exists().where(_ITS_CALLS) | _CONFIGURED)
    .order_by(IMPORT.c.id.desc())
)


class PastImport(Struct):
    id: int
    at: int
    author: str
    first_file: str
    files: int
    calls: int
    shared: int  # those of its calls that another import had too
    configured: bool  # it was an export, and added brands, sets or the like

    @property
    def name(self) -> str:
        if not self.files:
            return _("Everything imported or recorded before the upgrade")
        more = self.files - 1
        return _("{places} and {n:,} more", places=self.first_file, n=more) if more else self.first_file

    def warning(self) -> str:
        removed = ngettext(
            "Undoing “{name}” removes the {n:,} call that it added from every figure.",
            "Undoing “{name}” removes the {n:,} calls that it added from every figure.",
            self.calls - self.shared,
            name=self.name,
        )
        if self.shared:
            removed += " " + _("Calls that stay, as another import has them too: {n:,}.", n=self.shared)
        also = _("The brands, categories, prompts, schedules and prices that it added go too.")
        return f"{removed} {also}" if self.configured else removed


def past_imports(database: Database, limit: int | None = None) -> list[PastImport]:
    """Those that have something to undo, newest first."""
    return [PastImport(*row) for row in database.rows(_IMPORTS.limit(limit))]


def find_import(database: Database, import_id: int) -> PastImport:
    for row in database.rows(_IMPORTS.where(IMPORT.c.id == import_id)):
        return PastImport(*row)
    raise CitelensError(_("There is no import {number}, or it has been undone.", number=import_id))


def _hand_over(database: Database, import_id: int) -> None:
    with database.write() as connection:
        connection.execute(HELD.delete().where(HELD.c.import_id == import_id))
        if runs := connection.execute(select(HELD).order_by(HELD.c.import_id)).all():
            # The sum keeps the planner from reading all of the import's calls for each run.
            its_own = (CALL.c.import_id + 0 == import_id) & CALL.c.id.between(bindparam("first"), bindparam("last"))
            values = [{"heir": run.import_id, "first": run.first_call, "last": run.last_call} for run in runs]
            connection.execute(CALL.update().where(its_own).values(import_id=bindparam("heir")), values)


def undo_import(database: Database, import_id: int, role: Role) -> int:
    """Returns how many calls went. If it is interrupted, the rest is still listed. A scrub is owed afterwards."""
    if role is not Role.ADMIN:
        raise CitelensError(_("Only an admin can undo an import."))
    find_import(database, import_id)
    _hand_over(database, import_id)
    some = select(*CALL.c["id", "project_id", "at", "prompt_id"]).where(CALL.c.import_id == import_id).limit(_BATCH)
    removed = 0
    while True:
        with database.write() as connection:
            owe_scrub(connection)
            if not (rows := connection.execute(some).all()):
                configuration.remove_added(connection, import_id)
                connection.execute(IMPORT.update().where(IMPORT.c.id == import_id).values(first_file=""))
                return removed
            ids = [row.id for row in rows]
            connection.execute(FINDING.delete().where(FINDING.c.call_id.in_(ids)))
            connection.execute(CALL.delete().where(CALL.c.id.in_(ids)))
            drop_if_unused(connection, *{row.prompt_id for row in rows if row.prompt_id})
            calls.touch(connection, ((row.project_id, row.at) for row in rows))
        removed += len(rows)

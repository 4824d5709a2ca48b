"""The list of a project's imports, and the calls that each added or had too."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, bindparam, exists, func, select

from citelens.errors import ProjectClosedError
from citelens.i18n import _
from citelens.model.imports import Import, PastImport
from citelens.model.projects import ProjectState
from citelens.store import calls, imported_runs
from citelens.store.database import Database, insert_many, save
from citelens.store.prompts import drop_if_unused
from citelens.store.tables import CALL, EXCHANGED, HELD, IMPORT, PROJECT

_STATE = select(PROJECT.c.state).where(PROJECT.c.id == bindparam("project"))
_ITS_CALLS = CALL.c.import_id == IMPORT.c.id
_CONFIGURED = exists().where(EXCHANGED.c.import_id == IMPORT.c.id)
_HELD_BY_ANOTHER = (HELD.c.import_id != CALL.c.import_id) & CALL.c.id.between(HELD.c.first_call, HELD.c.last_call)
_SHARED = select(func.count(CALL.c.id.distinct())).select_from(HELD.join(CALL, _HELD_BY_ANOTHER)).where(_ITS_CALLS)
_UNDOABLE = (
    select(
        *IMPORT.c["number", "at", "author", "first_file", "files"],
        select(func.count()).where(_ITS_CALLS).scalar_subquery(),
        _SHARED.scalar_subquery(),
        _CONFIGURED,
    )
    .where(exists().where(_ITS_CALLS) | _CONFIGURED)
    .order_by(IMPORT.c.id.desc())
)


def require_active(connection: Connection, project_id: int) -> None:
    """A long import must not refill a project that has been deleted meanwhile."""
    if connection.scalar(_STATE, {"project": project_id}) is not ProjectState.ACTIVE:
        raise ProjectClosedError(_("The import has stopped, as its project has been archived or deleted."))


def save_import(connection: Connection, listed: Import) -> None:
    """The first time, this gives it its id and number."""
    if not listed.id:
        last = connection.scalar(select(func.max(IMPORT.c.number)).where(IMPORT.c.project_id == listed.project_id))
        listed.number = (last or 0) + 1
    listed.id = save(connection, listed).id


def hold(connection: Connection, import_id: int, ranges: Iterable[tuple[int, int]]) -> None:
    """Notes the first and last id of each range of calls that the import had, and did not add."""
    insert_many(connection, HELD, ("import_id", "first_call", "last_call"), [(import_id, *each) for each in ranges])


def past_imports(database: Database, project_id: int, limit: int | None = None) -> list[PastImport]:
    """Those that have something to undo, newest first."""
    return [PastImport(*row) for row in database.rows(_UNDOABLE.where(IMPORT.c.project_id == project_id).limit(limit))]


def find_import(database: Database, project_id: int, number: int) -> tuple[int, PastImport] | None:
    """With its id, if it has something to undo."""
    query = _UNDOABLE.add_columns(IMPORT.c.id).where(IMPORT.c.project_id == project_id, IMPORT.c.number == number)
    return next(((row.id, PastImport(*row[:-1])) for row in database.rows(query)), None)


def hand_over(connection: Connection, project_id: int, import_id: int) -> None:
    """Each of its calls that other imports had too passes to the earliest of them."""
    connection.execute(HELD.delete().where(HELD.c.import_id == import_id))
    held = select(HELD).join(IMPORT).where(IMPORT.c.project_id == project_id).order_by(HELD.c.import_id)
    if ranges := connection.execute(held).all():
        # The sum keeps the planner from reading all of the import's calls for each range.
        its_own = (CALL.c.import_id + 0 == import_id) & CALL.c.id.between(bindparam("first"), bindparam("last"))
        values = [{"heir": each.import_id, "first": each.first_call, "last": each.last_call} for each in ranges]
        connection.execute(CALL.update().where(its_own).values(import_id=bindparam("heir")), values)


def remove_calls(connection: Connection, project_id: int, import_id: int, limit: int) -> int:
    """With their findings, and the runs and prompts that only they had. Returns how many went."""
    some = select(*CALL.c["id", "at", "prompt_id", "run_id"]).where(CALL.c.import_id == import_id).limit(limit)
    rows = connection.execute(some).all()
    imported_runs.take_out(connection, [row.id for row in rows if row.run_id])
    connection.execute(CALL.delete().where(CALL.c.id.in_([row.id for row in rows])))
    imported_runs.drop_emptied(connection, project_id)
    drop_if_unused(connection, *{row.prompt_id for row in rows if row.prompt_id})
    calls.touch(connection, ((project_id, row.at) for row in rows))
    return len(rows)


def forget_file_name(connection: Connection, import_id: int) -> None:
    connection.execute(IMPORT.update().where(IMPORT.c.id == import_id).values(first_file=""))


def calls_also_in(database: Database, import_id: int, project_ids: Collection[int]) -> dict[int, int]:
    """How many of the calls that an import added each of these projects has too."""
    other = CALL.alias()
    # The addition keeps the planner on the index of keys.
    same = (other.c.key == CALL.c.key) & (other.c.project_id + 0).in_(project_ids)
    query = select(other.c.project_id, func.count()).join_from(CALL, other, same).where(CALL.c.import_id == import_id)
    return dict(sorted((project_id, calls) for project_id, calls in database.rows(query.group_by(other.c.project_id))))

"""What snapshots are made from: each day's revision, and its calls."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from sqlalchemy import ColumnElement, Integer, func, literal, select

from citelens import clock
from citelens.model.projects import ProjectState
from citelens.store.database import Database
from citelens.store.tables import CALL, DAY_REVISION, FINDING, PROJECT

_FETCH_SIZE = 10_000


def day_revisions(database: Database, project_id: int | None) -> Sequence[tuple[int, str, str]]:
    """(project, day, revision), of one project or, for None, of the whole workspace."""
    query = select(*DAY_REVISION.c["project_id", "day", "revision"])
    return database.rows(query if project_id is None else query.where(DAY_REVISION.c.project_id == project_id))


def closed_projects(database: Database) -> dict[int, ProjectState]:
    found = database.rows(select(*PROJECT.c["id", "state"]).where(PROJECT.c.state != ProjectState.ACTIVE))
    return {project_id: ProjectState(state) for project_id, state in found}


def revisions_of_day(database: Database, day: date, project_id: int) -> dict[int, str]:
    found = DAY_REVISION.c.project_id == project_id, DAY_REVISION.c.day == day.isoformat()
    return {project_id: database.value(select(DAY_REVISION.c.revision).where(*found))}


def _between(first: date, last: date) -> tuple[ColumnElement[bool], ...]:
    return CALL.c.at >= clock.day_start(first, clock.PACIFIC), CALL.c.at < clock.day_end(last, clock.PACIFIC)


def on_day(day: date, project_ids: Collection[int]) -> tuple[ColumnElement[bool], ...]:
    return *_between(day, day), CALL.c.project_id.in_(project_ids)


def calls_of_day(
    database: Database, day: date, project_ids: Collection[int], columns: Collection[str]
) -> Iterator[Sequence[object]]:
    """The columns are named from those of a call and its finding, and `day`: the day of the month."""
    known = {column.name: column for column in (*CALL.c, *FINDING.c, literal(day.day, Integer).label("day"))}
    query = select(*(known[name] for name in columns)).where(*on_day(day, project_ids))
    if any(name in FINDING.c for name in columns):
        query = query.outerjoin_from(CALL, FINDING, FINDING.c.call_id == CALL.c.id)
    with database.read() as connection:
        yield from connection.execute(query, execution_options={"yield_per": _FETCH_SIZE})


def last_call_id(database: Database) -> int:
    return database.value(select(func.max(CALL.c.id))) or 0


def count_calls_after(database: Database, project_id: int, call_id: int, days: Collection[date], *, most: int) -> int:
    """A project's calls from the first of these days to the last that were stored after that one, up to `most`."""
    newer = select(CALL.c.id).where(*_between(min(days), max(days)), CALL.c.project_id == project_id)
    # The addition keeps the planner on the index of times, which has all that is needed.
    newer = newer.where(CALL.c.id + 0 > call_id).limit(most)
    return int(database.value(select(func.count()).select_from(newer.subquery())))

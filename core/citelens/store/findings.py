"""Findings, and the scans that say which brand names they looked for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import ColumnElement, or_, select

from citelens.model.calls import CallStatus
from citelens.store import calls
from citelens.store.database import Database, insert_many, save
from citelens.store.snapshot_rows import on_day
from citelens.store.tables import CALL, FINDING, SCAN, Scan

_HAS_TEXT = (CALL.c.status == CallStatus.COMPLETE, CALL.c.removed.is_(None))
_WITH_FINDING = CALL.outerjoin(FINDING, FINDING.c.call_id == CALL.c.id)


class StoredAnswer(NamedTuple):
    id: int
    project_id: int
    at: int
    answer: str  # packed
    text: str
    sources_kept: bool
    scan_id: int | None  # of the finding that it has, if any


def scans(database: Database, ids: Iterable[int]) -> dict[int, set[str]]:
    """The terms of each."""
    return {row.id: set(row.terms) for row in database.rows(select(SCAN).where(SCAN.c.id.in_(list(ids))))}


def _scan_ids(database: Database, *where: ColumnElement[bool]) -> Sequence[tuple[int, int, int | None]]:
    query = select(CALL.c.id, CALL.c.project_id, FINDING.c.scan_id).select_from(_WITH_FINDING)
    return database.rows(query.where(*_HAS_TEXT, *where).order_by(CALL.c.id))


def scans_of_calls(database: Database, call_ids: Sequence[int]) -> Sequence[tuple[int, int, int | None]]:
    """(call, project, scan) for those that still have their text. The scan is None where there is no finding."""
    return _scan_ids(database, CALL.c.id.in_(call_ids))


def scans_of_day(
    database: Database, project_id: int, day: date, *, other_than: Collection[int]
) -> Sequence[tuple[int, int, int | None]]:
    """As `scans_of_calls`, for a Pacific day, less the answers whose scan is known to be good."""
    in_doubt = or_(FINDING.c.scan_id.is_(None), FINDING.c.scan_id.not_in(other_than))
    return _scan_ids(database, *on_day(day, [project_id]), in_doubt)


def stored_answers(database: Database, call_ids: Sequence[int]) -> list[StoredAnswer]:
    columns = CALL.c["id", "project_id", "at", "answer", "text", "sources_kept"]
    query = select(*columns, FINDING.c.scan_id).select_from(_WITH_FINDING).where(CALL.c.id.in_(call_ids), *_HAS_TEXT)
    return list(map(StoredAnswer._make, database.rows(query)))


def save_findings(
    database: Database, scan_id: int, terms: list[str], answers: Sequence[StoredAnswer], bodies: Mapping[int, str]
) -> None:
    """`bodies` has the JSON of each answer's findings, by its id."""
    with database.write() as connection:
        # An answer that was deleted or changed meanwhile must not get its old findings back.
        query = select(CALL.c.id, CALL.c.answer).where(CALL.c.id.in_(bodies), *_HAS_TEXT)
        current = {row.id: row.answer for row in connection.execute(query)}
        unchanged = [each for each in answers if current.get(each.id) == each.answer]
        if not unchanged:
            return  # nor may a deleted project get its brands' names back, in a scan
        save(connection, Scan(id=scan_id, terms=terms))
        connection.execute(FINDING.delete().where(FINDING.c.call_id.in_([each.id for each in unchanged])))
        rows = [(each.id, scan_id, bodies[each.id]) for each in unchanged]
        insert_many(connection, FINDING, ("call_id", "scan_id", "body"), rows)
        # No snapshot has an answer without its finding, so only a replaced one makes a day stale.
        calls.touch(connection, ((each.project_id, each.at) for each in unchanged if each.scan_id is not None))

"""Works out each stored answer's citations and mentions once, and again when the names to look for change."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, func, select

from citelens.analytics.measures import Cited, citations, support
from citelens.model.answer import Answer
from citelens.model.projects import TODO_PROJECT
from citelens.store import calls
from citelens.store.brands import tracked_brands
from citelens.store.database import Database, insert_many, save
from citelens.store.tables import CALL, FINDING, SCAN, Scan
from citelens.text.layout import lay_out, visible_text
from citelens.text.mentions import Scanner

Progress = Callable[[int, int], None]
_BATCH = 2_000
_HAS_TEXT = (CALL.c.status == "complete", CALL.c.removed.is_(None))


class Findings(Struct, omit_defaults=True):
    cited: list[Cited] = []
    mentions: list[str] = []
    queries: list[str] = []


def find(answer: Answer, scanner: Scanner, *, sources_kept: bool = True) -> Findings:
    layout = lay_out(answer.text)
    cited = citations(answer, support(answer, layout)) if sources_kept else []
    return Findings(cited, scanner.find(visible_text(layout)) if scanner.terms else [], answer.queries)


def scans(database: Database) -> dict[int, set[str]]:
    return {row.id: set(row.terms) for row in database.rows(select(SCAN))}


def outdated_scans(database: Database, scanner: Scanner) -> list[int]:
    return [scan_id for scan_id, terms in scans(database).items() if not terms.issuperset(scanner.terms)]


def store_findings(connection: Connection, scanner: Scanner, bodies: dict[int, str]) -> None:
    save(connection, Scan(id=scanner.id, terms=scanner.terms))
    connection.execute(FINDING.delete().where(FINDING.c.call_id.in_(bodies)))
    rows = [(call_id, scanner.id, body) for call_id, body in bodies.items()]
    insert_many(connection, FINDING, ("call_id", "scan_id", "body"), rows)


def _analyse(database: Database, ids: list[int], scanner: Scanner, *, changes_snapshot: bool) -> None:
    query = select(*CALL.c["id", "at", "answer", "text", "sources_kept"]).where(CALL.c.id.in_(ids), *_HAS_TEXT)
    rows = database.rows(query)
    bodies = {
        call_id: calls.to_json(find(calls.unpack(packed, text), scanner, sources_kept=kept))
        for call_id, _at, packed, text, kept in rows
    }
    with database.write() as connection:
        # An answer deleted or changed meanwhile must not get its old findings back.
        current = {row.id: row.answer for row in connection.execute(query.with_only_columns(*CALL.c["id", "answer"]))}
        store_findings(
            connection, scanner, {row.id: bodies[row.id] for row in rows if current.get(row.id) == row.answer}
        )
        if changes_snapshot:
            calls.touch(connection, ((TODO_PROJECT, row.at) for row in rows))


def analyse_new(database: Database, *where: Any) -> None:
    """Give findings to the answers that have none."""
    lacking = select(CALL.c.id).outerjoin(FINDING, FINDING.c.call_id == CALL.c.id).where(FINDING.c.call_id.is_(None))
    if ids := [row.id for row in database.rows(lacking.where(*_HAS_TEXT, *where))]:
        scanner = Scanner(tracked_brands(database, TODO_PROJECT))
        for start in range(0, len(ids), _BATCH):
            _analyse(database, ids[start : start + _BATCH], scanner, changes_snapshot=False)


def rescan(database: Database, progress: Progress | None = None, *, where: Sequence[Any] = ()) -> int:
    """Search stored text again where names, exclusions or the rules have changed since. Returns how many answers."""
    scanner = Scanner(tracked_brands(database, TODO_PROJECT))
    outdated = outdated_scans(database, scanner)
    if not outdated:
        return 0
    stale = (
        select(CALL.c.id)
        .join(FINDING, FINDING.c.call_id == CALL.c.id)
        .where(FINDING.c.scan_id.in_(outdated), *_HAS_TEXT, *where)
    )
    total, done = database.value(stale.with_only_columns(func.count())), 0
    before = None
    while done < total:
        query = stale if before is None else stale.where(FINDING.c.call_id < before)
        ids = [row.id for row in database.rows(query.order_by(FINDING.c.call_id.desc()).limit(_BATCH))]
        if not ids:
            break
        _analyse(database, ids, scanner, changes_snapshot=True)
        before, done = ids[-1], done + len(ids)
        if progress:
            progress(min(done, total), total)
    return done

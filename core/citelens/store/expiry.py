"""Finds the answers that retention, or an admin, erases, and erases parts of them. Counts and costs stay."""

from collections.abc import Callable, Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, and_, exists, or_, select

from citelens import clock
from citelens.model.calls import CallStatus, Origin, Removal
from citelens.store import calls
from citelens.store.database import Database
from citelens.store.preferences import Preferences
from citelens.store.scrubs import owe_scrub
from citelens.store.tables import ALERT, CALL, FINDING

_ROWS_A_TRANSACTION = 1_000
_GEMINI_SOURCES = and_(CALL.c.sources_kept, CALL.c.answer.is_not(None), calls.FROM_GEMINI)
# Following an answer's links drops its finding. If that happens just before its erasure, it waits for the next pass.
_ANALYSED = or_(CALL.c.status != CallStatus.COMPLETE, exists().where(FINDING.c.call_id == CALL.c.id).correlate(CALL))
_TO_ERASE = select(*CALL.c["id", "project_id", "at", "answer"], FINDING.c.body).outerjoin(
    FINDING, FINDING.c.call_id == CALL.c.id
)


def _expired(preferences: Preferences, now: int) -> ColumnElement[bool]:
    is_history = CALL.c.origin == Origin.PLAYGROUND
    history_end, monitoring_end = (
        now - days * clock.DAY for days in (preferences.history_days, preferences.monitoring_days)
    )
    return and_(
        CALL.c.at < max(history_end, monitoring_end),  # lets the index on time narrow the search
        or_(is_history & (CALL.c.at < history_end), ~is_history & (CALL.c.at < monitoring_end)),
        CALL.c.removed.is_(None),
        CALL.c.text.is_not(None),
    )


def expired_ids(connection: Connection, preferences: Preferences, now: int) -> Sequence[int]:
    """In every project."""
    return connection.scalars(select(CALL.c.id).where(_expired(preferences, now))).all()


def _chunks(ids: Sequence[int]) -> Iterator[ColumnElement[bool]]:
    for start in range(0, len(ids), _ROWS_A_TRANSACTION):
        yield CALL.c.id.in_(ids[start : start + _ROWS_A_TRANSACTION])


def erase_texts(database: Database, ids: Sequence[int], reduce: Callable[[int, str], str], *, routine: bool) -> int:
    """`reduce` is given a project's id and a finding, and returns what may stay of it."""
    erased = 0
    for chunk in _chunks(ids):
        with database.write() as transaction:
            rows = transaction.execute(_TO_ERASE.where(chunk, CALL.c.removed.is_(None), _ANALYSED)).all()
            for row in rows:
                skeleton = calls.pack_for_pricing(calls.unpack(row.answer, None))
                values = {"removed": Removal.ERASED, "text": None, "detail": None, "answer": skeleton}
                transaction.execute(CALL.update().where(CALL.c.id == row.id), values)
                if row.body:
                    finding = FINDING.update().where(FINDING.c.call_id == row.id)
                    transaction.execute(finding, {"body": reduce(row.project_id, row.body)})
            calls.touch(transaction, ((row.project_id, row.at) for row in rows))
            owe_scrub(transaction, routine=routine)
        erased += len(rows)
    return erased


def erase_gemini_sources(database: Database) -> int:
    """Of every answer that Google Search grounded, by whatever route it came, in every project."""
    erased = 0
    for chunk in _chunks([row.id for row in database.rows(select(CALL.c.id).where(_GEMINI_SOURCES))]):
        with database.write() as transaction:
            rows = transaction.execute(_TO_ERASE.where(chunk, _GEMINI_SOURCES)).all()
            for row in rows:
                answer = calls.pack(calls.without_sources(calls.unpack(row.answer, None)))
                transaction.execute(CALL.update().where(CALL.c.id == row.id), {"answer": answer, "sources_kept": False})
                transaction.execute(FINDING.delete().where(FINDING.c.call_id == row.id))
            calls.touch(transaction, ((row.project_id, row.at) for row in rows))
            owe_scrub(transaction)
        erased += len(rows)
    with database.write() as transaction:
        transaction.execute(ALERT.delete().where(ALERT.c.kind == "new_domain"))
        owe_scrub(transaction)
    return erased

"""Erases old text and links, and Gemini's sources on request. Counts and costs stay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, and_, exists, func, or_, select

from citelens import clock
from citelens.analytics import sites
from citelens.analytics.findings import Findings, analyse_new, rescan
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs.scrubbing import scrub
from citelens.model.monitoring import Brand
from citelens.store import calls
from citelens.store.believed_time import believed_time
from citelens.store.database import Database, load
from citelens.store.preferences import Preferences, read_preferences, write_preferences
from citelens.store.scrubs import owe_scrub
from citelens.store.tables import ALERT, CALL, FINDING
from citelens.workspace import Workspace

_BATCH = 1_000
_GEMINI_SOURCES = and_(CALL.c.sources_kept, CALL.c.answer.is_not(None), calls.FROM_GEMINI)
# Following an answer's links drops its finding. If that happens just before its erasure, it waits for the next pass.
_ANALYSED = or_(CALL.c.status != "complete", exists().where(FINDING.c.call_id == CALL.c.id).correlate(CALL))


@dataclass(frozen=True)
class Proposal:
    """New retention times, and what saving them would erase. It is what an admin confirms."""

    changes: dict[str, int]  # by preference: `history_days`, `monitoring_days`, or both
    at: int
    answers: int


def _expired(preferences: Preferences, now: int) -> ColumnElement[bool]:
    is_history = CALL.c.origin == "playground"
    history_end, monitoring_end = (
        now - days * clock.DAY for days in (preferences.history_days, preferences.monitoring_days)
    )
    return and_(
        CALL.c.at < max(history_end, monitoring_end),  # lets the index on time narrow the search
        or_(is_history & (CALL.c.at < history_end), ~is_history & (CALL.c.at < monitoring_end)),
        CALL.c.removed.is_(None),
        CALL.c.text.is_not(None),
    )


def _erase_in_batches(
    database: Database,
    which: ColumnElement[bool],
    erase: Callable[[Connection, Sequence[Any]], None],
    *,
    routine: bool = False,
) -> int:
    ids = [row.id for row in database.rows(select(CALL.c.id).where(which))]
    query = select(*CALL.c["id", "project_id", "at", "answer"], FINDING.c.body).outerjoin(
        FINDING, FINDING.c.call_id == CALL.c.id
    )
    erased = 0
    for start in range(0, len(ids), _BATCH):
        with database.write() as connection:
            rows = connection.execute(query.where(CALL.c.id.in_(ids[start : start + _BATCH]), which)).all()
            erase(connection, rows)
            calls.touch(connection, ((row.project_id, row.at) for row in rows))
            owe_scrub(connection, routine=routine)
        erased += len(rows)
    return erased


def _erase_text(connection: Connection, rows: Sequence[Any]) -> None:
    parts = sites.tracked_parts(load(connection, Brand))
    for row in rows:
        skeleton = calls.pack_for_pricing(calls.unpack(row.answer, None))
        values = {"removed": "erased", "text": None, "detail": None, "answer": skeleton}
        connection.execute(CALL.update().where(CALL.c.id == row.id), values)
        if row.body:
            found = msgspec.json.decode(row.body, type=Findings)
            found.queries = []
            sites.forget_pages(found.cited, parts)
            connection.execute(FINDING.update().where(FINDING.c.call_id == row.id), {"body": calls.to_json(found)})


def _erase_sources(connection: Connection, rows: Sequence[Any]) -> None:
    for row in rows:
        answer = calls.pack(calls.without_sources(calls.unpack(row.answer, None)))
        connection.execute(CALL.update().where(CALL.c.id == row.id), {"answer": answer, "sources_kept": False})
        connection.execute(FINDING.delete().where(FINDING.c.call_id == row.id))


def _erase_expired(workspace: Workspace, expired: ColumnElement[bool], *, routine: bool) -> int:
    # What the figures need of the text must be worked out while it is there.
    analyse_new(workspace.db, expired)
    rescan(workspace.db, where=[expired])
    erased = _erase_in_batches(workspace.db, expired & _ANALYSED, _erase_text, routine=routine)
    scrub(workspace)
    return erased


def apply_retention(workspace: Workspace, now: int) -> int:
    """The routine pass, which also scrubs. Returns how many answers it erased."""
    expired = _expired(workspace.preferences(), believed_time(workspace.db, now))
    return _erase_expired(workspace, expired, routine=True)


def _expired_after(connection: Connection, changes: dict[str, int], at: int) -> tuple[ColumnElement[bool], int]:
    expired = _expired(msgspec.structs.replace(read_preferences(connection), **changes), at)
    return expired, connection.scalar(select(func.count()).where(expired)) or 0


def propose(database: Database, **changes: int) -> Proposal:
    now = clock.now()
    with database.read() as connection:
        return Proposal(changes, now, _expired_after(connection, changes, now)[1])


def carry_out(workspace: Workspace, proposal: Proposal) -> int:
    """Saves the times, erases and scrubs; unless that would now take more than was confirmed."""
    with workspace.db.write() as connection:
        expired, answers = _expired_after(connection, proposal.changes, proposal.at)
        if answers > proposal.answers:
            raise CitelensError(_("Nothing was saved: this would now erase more answers than it said. Save again."))
        write_preferences(connection, **proposal.changes)
    return _erase_expired(workspace, expired, routine=False)


def erase_gemini_sources(workspace: Workspace) -> int:
    """Of every answer that Google Search grounded, by whatever route it came. It also scrubs."""
    erased = _erase_in_batches(workspace.db, _GEMINI_SOURCES, _erase_sources)
    with workspace.db.write() as connection:
        connection.execute(ALERT.delete().where(ALERT.c.kind == "new_domain"))
        owe_scrub(connection)
    scrub(workspace)
    return erased

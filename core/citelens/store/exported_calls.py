"""Reads a project's calls for an export, and stores the findings that one brings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from citelens.model.access import Viewpoint
from citelens.model.calls import CallRecord, Removal
from citelens.model.runs import Run
from citelens.model.setup import Setup
from citelens.model.units import text_id
from citelens.store.database import Database, insert_many, load, save
from citelens.store.history import visible
from citelens.store.setups import setups_of
from citelens.store.tables import CALL, FINDING, PROMPT, PROMPT_SET, RUN, SCAN, Scan

_ROWS_A_QUERY = 2_000


class CallToExport(NamedTuple):
    call: CallRecord
    prompt: str | None
    is_private: bool  # to someone other than the reader
    findings: str | None  # as JSON; only if they cannot be worked out from what is exported
    scanned_for: list[str] | None
    set_name: str | None
    run: Run | None
    setups: dict[int, Setup]  # the run's, by variant


def ids_to_export(connection: Connection, viewpoint: Viewpoint, *, with_private: bool) -> list[int]:
    """In the order of storing."""
    included = CALL.c.project_id == viewpoint.project_id if with_private else visible(viewpoint)
    return sorted(connection.scalars(select(CALL.c.id).where(included)))


def calls_to_export(connection: Connection, viewpoint: Viewpoint, ids: Sequence[int]) -> Iterator[CallToExport]:
    is_private = ~visible(viewpoint)
    has_findings = (FINDING.c.call_id == CALL.c.id) & ((CALL.c.removed == Removal.ERASED) | is_private)
    query = (
        select(CALL, PROMPT.c.text, is_private.label("is_private"), FINDING.c.body, FINDING.c.scan_id)
        .outerjoin(PROMPT, PROMPT.c.id == CALL.c.prompt_id)
        .outerjoin(FINDING, has_findings)
        .order_by(CALL.c.id)
    )
    sets = select(PROMPT_SET).where(PROMPT_SET.c.project_id == viewpoint.project_id)
    set_names = {row.id: row.name for row in connection.execute(sets)}
    scans = {row.id: sorted(row.terms) for row in connection.execute(select(SCAN))}
    for start in range(0, len(ids), _ROWS_A_QUERY):
        rows = connection.execute(query.where(CALL.c.id.in_(ids[start : start + _ROWS_A_QUERY]))).all()
        records = [CallRecord(**dict(zip(CallRecord.__struct_fields__, row, strict=False))) for row in rows]
        run_ids = {call.run_id for call in records if call.run_id}
        runs = {run.id: run for run in load(connection, Run, RUN.c.id.in_(run_ids))}
        setups = setups_of(connection, run_ids)
        for call, row in zip(records, rows, strict=True):
            prompt, is_withheld, findings, scan_id = row[-4:]
            in_run = runs.get(call.run_id or 0), setups.get(call.run_id or 0, {})
            yield CallToExport(
                call, prompt, bool(is_withheld), findings, scans.get(scan_id), set_names.get(call.set_id), *in_run
            )


def _private(viewpoint: Viewpoint) -> ColumnElement[bool]:
    return (CALL.c.project_id == viewpoint.project_id) & ~visible(viewpoint)


def private_call_ids(database: Database, viewpoint: Viewpoint) -> list[int]:
    """Of the project's calls that are private to others."""
    return [row.id for row in database.rows(select(CALL.c.id).where(_private(viewpoint)))]


def private_prompts(database: Database, viewpoint: Viewpoint) -> dict[int, str]:
    """For each prompt of those calls, the key of one of them."""
    query = select(CALL.c.prompt_id, func.min(CALL.c.key)).where(_private(viewpoint)).group_by(CALL.c.prompt_id)
    return {prompt_id: key for prompt_id, key in database.rows(query) if prompt_id}


def add_findings(connection: Connection, findings: Sequence[tuple[int, list[str], str]]) -> None:
    """Each is a call's id, the terms that its answer was searched for, and what was found, as JSON."""
    scan_ids = {terms: text_id("\n".join(terms)) for terms in {tuple(terms) for _id, terms, _body in findings}}
    for terms, scan_id in scan_ids.items():
        save(connection, Scan(id=scan_id, terms=list(terms)))
    rows = [(call_id, scan_ids[tuple(terms)], body) for call_id, terms, body in findings]
    insert_many(connection, FINDING, ("call_id", "scan_id", "body"), rows)

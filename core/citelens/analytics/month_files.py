"""Writes one Pacific month of the snapshot: its calls, citations and queries."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path

from sqlalchemy import Integer, bindparam, select

from citelens import clock
from citelens.analytics import duck, findings
from citelens.analytics.duck import Cursor, literals, parquet
from citelens.model.answer import MODEL_PATH
from citelens.store.calls import QUARTER
from citelens.store.database import Database
from citelens.store.tables import CALL, FINDING

# Every row repeats its call's filter columns, so that no query joins the large tables.
# A cell is one prompt on one engine; a model cell is the part of it that was asked of one model.
FILTERED_BY = "id, quarter, cell, model_cell, origin, set_id, engine, model"
_FETCH_SIZE = 10_000

_TEXTS = ("key", "origin", "author", "engine", "connection", "model", "status", "problem", "pool", "removed")
# SQLite holds any count in 64 bits, whatever its column's type says.
_COUNTS = ("latency_ms", "source_count", "searches", "searches_made", "input_tokens", "output_tokens", "allowance")
_NUMBERS = ("id", "at", "prompt_id", "tokens_nano", "search_nano", "assumed_nano")
_FETCHED = {
    **dict.fromkeys(_TEXTS, "string"),
    **dict.fromkeys((*_COUNTS, *_NUMBERS), "int64"),
    "requested_model": "string",
    "set_id": "int32",
    "sources_kept": "bool",
    "scan_id": "int64",
    "body": "string",
    "day": "int32",
}
_DAY = bindparam("day", type_=Integer).label("day")
_COLUMNS = {column.name: column for column in (*CALL.c, *FINDING.c, _DAY)}
_QUERY = select(*(_COLUMNS[name] for name in _FETCHED)).outerjoin_from(CALL, FINDING, FINDING.c.call_id == CALL.c.id)
_BODY = """{"mentions": ["VARCHAR"], "queries": ["VARCHAR"], "cited": [{
    "domain": "VARCHAR", "rank": "INTEGER", "page": "VARCHAR", "chars": "DOUBLE", "weighted": "DOUBLE",
    "segments": ["INTEGER"], "leads": "INTEGER", "score_sum": "DOUBLE", "scores": "INTEGER",
    "further": "BOOLEAN", "domain_segments": "INTEGER", "verdicts": "VARCHAR"}]}"""

_PARSE = f"""
    CREATE OR REPLACE TEMP TABLE parsed AS
    SELECT * EXCLUDE (body, prompt_id, set_id, model, requested_model),
        coalesce(prompt_id, 0) AS prompt, coalesce(set_id, 0) AS set_id,
        coalesce(model, '') AS model, ("at" // {QUARTER})::INTEGER AS quarter,
        regexp_replace(coalesce(nullif(requested_model, ''), fetched.model, ''), '{MODEL_PATH.pattern}', '')
            AS asked_model,
        hash(prompt, engine) AS cell, hash(prompt, engine, asked_model) AS model_cell,
        coalesce(status = 'complete' AND sources_kept AND body IS NOT NULL, false) AS counted,
        from_json(body, '{_BODY}') AS found
    FROM fetched"""
_FROM_PARSED = {
    "calls": """
        SELECT * EXCLUDE (found, key), md5_number_lower(key) AS tiebreak, coalesce(found.mentions, []) AS mentions,
            len(list_distinct([c.domain FOR c IN coalesce(found.cited, [])]))::INTEGER AS pairs,
            coalesce(list_sum([c.chars FOR c IN found.cited]), 0) AS chars,
            coalesce(list_sum([c.weighted FOR c IN found.cited]), 0) AS weighted,
            1 AS calls, quarter AS last_quarter
        FROM parsed""",
    "citations": f"""
        SELECT {FILTERED_BY}, c.domain AS name, c.page AS page, (c.further IS NULL)::INTEGER AS cited, c.rank AS place,
            (CASE WHEN c.further THEN 0 ELSE c.rank END)::INTEGER AS rank, coalesce(c.chars, 0) AS chars,
            coalesce(c.weighted, 0) AS weighted, coalesce(c.segments, []) AS segment_list,
            coalesce(c.domain_segments, 0) AS segments, coalesce(c.leads, 0) AS leads,
            coalesce(c.score_sum, 0) AS score_sum, coalesce(c.scores, 0) AS scores, c.verdicts AS verdicts, day
        FROM (SELECT {FILTERED_BY}, day, unnest(found.cited) AS c FROM parsed WHERE counted)""",
    "queries": f"SELECT {FILTERED_BY}, prompt, author, unnest(found.queries) AS query, day FROM parsed",
}
# Free searches go to the earliest calls of each pool, whatever order they were stored in.
_WITH_ALLOWANCE = """
    SELECT *, search_nano - CASE WHEN free > 0 THEN search_nano::HUGEINT * free // searches ELSE 0 END::BIGINT
        AS paid_search_nano
    FROM (SELECT *, CASE WHEN pool IS NULL OR searches IS NULL THEN 0 ELSE greatest(0, least(searches,
        allowance - (sum(searches) OVER pooled - searches))) END::BIGINT AS free
        FROM month_calls
        WINDOW pooled AS (PARTITION BY connection, pool, CASE WHEN pool LIKE 'day:%' THEN day END
            ORDER BY "at", tiebreak ROWS UNBOUNDED PRECEDING))
    ORDER BY "at"
"""
_FINAL = {
    "calls": _WITH_ALLOWANCE,
    "citations": "FROM month_citations ORDER BY name, cell",
    "queries": "FROM month_queries ORDER BY query",
}


def _stage(cursor: Cursor, rows: Sequence[Sequence[object]], verb: str) -> None:
    import pyarrow

    columns = zip(*rows, strict=True) if rows else [()] * len(_FETCHED)
    arrays = {name: pyarrow.array(values, kind) for (name, kind), values in zip(_FETCHED.items(), columns, strict=True)}
    cursor.register("fetched", pyarrow.table(arrays))
    cursor.execute(_PARSE)
    for table, query in _FROM_PARSED.items():
        cursor.execute(f"{verb.format(f'month_{table}')} {query}")


def _day_rows(database: Database, days: Sequence[date], on_day: Callable[[], None]) -> Iterator[Sequence[object]]:
    for day in days:
        in_day = (CALL.c.at >= clock.day_start(day, clock.PACIFIC), CALL.c.at < clock.day_end(day, clock.PACIFIC))
        findings.analyse_new(database, *in_day)
        with database.read() as connection:
            options = {"yield_per": _FETCH_SIZE}
            yield from connection.execute(_QUERY.where(*in_day), {"day": day.day}, execution_options=options)
        on_day()


def write_month(
    database: Database,
    changed_days: Sequence[date],
    old: dict[str, Path],
    new: dict[str, Path],
    on_day: Callable[[], None],
) -> None:
    """The old files, with the changed days read again from the database."""
    with duck.cursor() as cursor:
        _stage(cursor, [], "CREATE TEMP TABLE {} AS")
        for table in _FINAL if old else ():
            columns = "* EXCLUDE (free, paid_search_nano)" if table == "calls" else "*"
            kept = f"day NOT IN ({literals(day.day for day in changed_days)})"
            cursor.execute(f"INSERT INTO month_{table} SELECT {columns} FROM {parquet([old[table]])} WHERE {kept}")
        rows = _day_rows(database, changed_days, on_day)
        while batch := list(islice(rows, _FETCH_SIZE)):
            _stage(cursor, batch, "INSERT INTO {}")
        for table, query in _FINAL.items():
            duck.write(cursor, query, new[table])

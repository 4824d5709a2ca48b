"""Writes one Pacific month of a snapshot: a project's calls, citations and queries, or the ledger's calls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from pathlib import Path

from msgspec import Struct

from citelens.analytics import duck
from citelens.analytics.duck import Cursor, literals, parquet
from citelens.model.answer import MODEL_PATH
from citelens.model.projects import ProjectState
from citelens.store import snapshot_rows
from citelens.store.calls import QUARTER
from citelens.store.database import Database

# Every row repeats its call's filter columns, so that no query joins the large tables. `quarter` is its time, in
# quarters of an hour. A cell is one prompt on one engine; a model cell is the part of it that was asked of one model.
FILTERED_BY = "id, quarter, cell, model_cell, origin, set_id, engine, model"
_STAGED_AT_ONCE = 10_000


class FileLayout(Struct):
    """How the database's rows become a snapshot's tables."""

    fetched: dict[str, str]  # the Arrow type of each column that is read
    parse: str  # makes `parsed` from `fetched`
    staged: dict[str, str]  # for each table, its rows from `parsed`
    final: dict[str, str]  # for each table, its file from `month_TABLE`
    columns: str = "*"  # those of a file that were staged


# SQLite holds any count in 64 bits, whatever its column's type says.
_COMMON = {
    **dict.fromkeys(("origin", "author", "engine", "model", "status", "removed"), "string"),
    **dict.fromkeys(("id", "at", "prompt_id", "searches_made"), "int64"),
    **dict.fromkeys(("project_id", "set_id", "day"), "int32"),
    "sources_kept": "bool",
}
_COMMON_PARSED = f"""coalesce(prompt_id, 0) AS prompt, coalesce(set_id, 0) AS set_id, coalesce(model, '') AS model,
    ("at" // {QUARTER})::INTEGER AS quarter"""
_BODY = """{"mentions": ["VARCHAR"], "queries": ["VARCHAR"], "cited": [{
    "domain": "VARCHAR", "rank": "INTEGER", "page": "VARCHAR", "chars": "DOUBLE", "weighted": "DOUBLE",
    "segments": ["INTEGER"], "leads": "INTEGER", "score_sum": "DOUBLE", "scores": "INTEGER",
    "further": "BOOLEAN", "domain_segments": "INTEGER", "verdicts": "VARCHAR"}]}"""

PROJECT = FileLayout(
    fetched=_COMMON | {"requested_model": "string", "scan_id": "int64", "body": "string"},
    parse=f"""
        SELECT * EXCLUDE (body, prompt_id, set_id, model, requested_model), {_COMMON_PARSED},
            regexp_replace(coalesce(nullif(requested_model, ''), fetched.model, ''), '{MODEL_PATH.pattern}', '')
                AS asked_model,
            hash(prompt, engine) AS cell, hash(prompt, engine, asked_model) AS model_cell,
            coalesce(status = 'complete' AND sources_kept AND body IS NOT NULL, false) AS counted,
            from_json(body, '{_BODY}') AS found
        FROM fetched""",
    staged={
        "calls": """
            SELECT * EXCLUDE (found), coalesce(found.mentions, []) AS mentions,
                len(list_distinct([c.domain FOR c IN coalesce(found.cited, [])]))::INTEGER AS pairs,
                coalesce(list_sum([c.chars FOR c IN found.cited]), 0) AS chars,
                coalesce(list_sum([c.weighted FOR c IN found.cited]), 0) AS weighted,
                1 AS calls, quarter AS last_quarter
            FROM parsed""",
        "citations": f"""
            SELECT {FILTERED_BY}, c.domain AS name, c.page AS page, (c.further IS NULL)::INTEGER AS cited,
                c.rank AS place, (CASE WHEN c.further THEN 0 ELSE c.rank END)::INTEGER AS rank,
                coalesce(c.chars, 0) AS chars, coalesce(c.weighted, 0) AS weighted,
                coalesce(c.segments, []) AS segment_list, coalesce(c.domain_segments, 0) AS segments,
                coalesce(c.leads, 0) AS leads, coalesce(c.score_sum, 0) AS score_sum, coalesce(c.scores, 0) AS scores,
                c.verdicts AS verdicts, day, project_id
            FROM (SELECT {FILTERED_BY}, day, project_id, unnest(found.cited) AS c FROM parsed WHERE counted)""",
        "queries": f"SELECT {FILTERED_BY}, prompt, author, unnest(found.queries) AS query, day, project_id FROM parsed",
    },
    final={
        "calls": 'FROM month_calls ORDER BY "at"',
        "citations": "FROM month_citations ORDER BY name, cell",
        "queries": "FROM month_queries ORDER BY query",
    },
)

# Free searches go to the earliest calls of each allowance (`pool`), whatever order they were stored in. A call that
# is in several projects was billed once: one row is the original, and each copy is as free as that one is.
# The original is in an active project if any is, since only those are forecast; and failing that, in an archived one.
_WITH_ALLOWANCE = """
    WITH repeated AS (
        SELECT tiebreak, arg_min(id, (
            project_id IN ({deleted}), project_id IN ({closed}), origin = 'import', id)) AS original
        FROM month_calls GROUP BY tiebreak HAVING count(*) > 1),
    drawn AS MATERIALIZED (
        SELECT *, coalesce(id <> original, false) AS is_copy, CASE WHEN is_copy THEN 0 ELSE searches END AS drawing,
            greatest(0, least(drawing, allowance - (sum(drawing) OVER pooled - drawing))) AS own_free
        FROM month_calls LEFT JOIN repeated USING (tiebreak)
        WINDOW pooled AS (PARTITION BY connection, pool, CASE WHEN pool LIKE 'day:%' THEN day END
            ORDER BY "at", tiebreak ROWS UNBOUNDED PRECEDING))
    SELECT * EXCLUDE (original, drawing, own_free, original_free),
        CASE WHEN pool ISNULL OR searches ISNULL THEN 0
            ELSE least(searches, coalesce(original_free, own_free)) END::BIGINT AS free,
        search_nano - CASE WHEN free > 0 THEN search_nano::HUGEINT * free // searches ELSE 0 END::BIGINT
            AS paid_search_nano
    FROM drawn LEFT JOIN (SELECT original, own_free AS original_free FROM drawn WHERE id = original) USING (original)
    ORDER BY project_id, "at"
"""
_COUNTS = ("latency_ms", "source_count", "searches", "input_tokens", "output_tokens", "allowance")


def ledger_layout(closed_projects: Mapping[int, ProjectState]) -> FileLayout:
    closed = literals(closed_projects)
    deleted = literals(each for each, state in closed_projects.items() if state is ProjectState.DELETED)
    return FileLayout(
        fetched={
            **_COMMON,
            **dict.fromkeys(("key", "connection", "problem", "pool"), "string"),
            **dict.fromkeys((*_COUNTS, "tokens_nano", "search_nano", "assumed_nano"), "int64"),
        },
        parse=f"""
            SELECT * EXCLUDE (key, prompt_id, set_id, model), {_COMMON_PARSED}, md5_number_lower(key) AS tiebreak,
                status = 'complete' AND sources_kept AND removed IS DISTINCT FROM 'deleted' AS counted
            FROM fetched""",
        staged={"calls": "SELECT *, 1 AS calls, quarter AS last_quarter FROM parsed"},
        final={"calls": _WITH_ALLOWANCE.format(deleted=deleted, closed=closed)},
        columns="* EXCLUDE (is_copy, free, paid_search_nano)",
    )


def _stage(cursor: Cursor, layout: FileLayout, rows: Sequence[Sequence[object]], verb: str) -> None:
    import pyarrow

    columns = zip(*rows, strict=True) if rows else [()] * len(layout.fetched)
    typed = zip(layout.fetched.items(), columns, strict=True)
    cursor.register("fetched", pyarrow.table({name: pyarrow.array(values, kind) for (name, kind), values in typed}))
    cursor.execute(f"CREATE OR REPLACE TEMP TABLE parsed AS {layout.parse}")
    for table, query in layout.staged.items():
        cursor.execute(f"{verb.format(f'month_{table}')} {query}")


def write_month(
    database: Database,
    changed: Mapping[date, Sequence[int]],
    layout: FileLayout,
    old: dict[str, Path],
    new: dict[str, Path],
    before_day: Callable[[date], None],
) -> None:
    """The old files, with the changed days of these projects read again from the database."""

    def changed_rows() -> Iterator[Sequence[object]]:
        for day, project_ids in changed.items():
            before_day(day)
            yield from snapshot_rows.calls_of_day(database, day, project_ids, layout.fetched)

    replaced = literals(
        project_id * 100 + day.day for day, project_ids in changed.items() for project_id in project_ids
    )
    with duck.cursor() as cursor:
        _stage(cursor, layout, [], "CREATE TEMP TABLE {} AS")
        for table in layout.final if old else ():
            cursor.execute(f"""
                INSERT INTO month_{table} SELECT {layout.columns} FROM {parquet([old[table]])}
                WHERE project_id * 100 + day NOT IN ({replaced})""")
        rows = changed_rows()
        while some := list(islice(rows, _STAGED_AT_ONCE)):
            _stage(cursor, layout, some, "INSERT INTO {}")
        for table, query in layout.final.items():
            duck.write(cursor, query, new[table])

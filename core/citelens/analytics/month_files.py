"""Writes one Pacific month of the snapshot: its calls, citations and queries, and its facts about brands."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from sqlalchemy import select

from citelens import clock
from citelens.analytics import duck, findings
from citelens.analytics.duck import Cursor, json_rows, literal, literals, parquet
from citelens.analytics.mentions import Scanner, terms_of
from citelens.domains import parse_site, site_holds
from citelens.store.calls import QUARTER
from citelens.store.database import Database
from citelens.store.prompts import prompt_texts
from citelens.store.tables import CALL, FINDING, Brand

TABLES = ("calls", "citations", "queries")
BRAND_TABLES = ("brands", "branded")
# Every row repeats its call's filter columns, so that no query joins the large tables.
_FILTERED_BY = "id, quarter, cell, origin, set_id, engine, model"
_FETCH_SIZE = 20_000

_TEXTS = ("key", "origin", "author", "engine", "connection", "model", "status", "problem", "pool", "removed")
_COUNTS = (
    "set_id",
    "latency_ms",
    "source_count",
    "searches",
    "searches_made",
    "input_tokens",
    "output_tokens",
    "allowance",
)
_NUMBERS = ("id", "at", "prompt_id", "tokens_nano", "search_nano", "assumed_nano")
_FETCHED = {
    **dict.fromkeys(_TEXTS, "string"),
    **dict.fromkeys(_COUNTS, "int32"),
    **dict.fromkeys(_NUMBERS, "int64"),
    "sources_kept": "bool",
    "scan_id": "int64",
    "body": "string",
}
_QUERY = select(*(FINDING.c.get(name, CALL.c.get(name)) for name in _FETCHED)).select_from(  # type: ignore[arg-type]
    CALL.outerjoin(FINDING, FINDING.c.call_id == CALL.c.id)
)
_BODY = """{"mentions": ["VARCHAR"], "queries": ["VARCHAR"], "cited": [{
    "domain": "VARCHAR", "rank": "SMALLINT", "page": "VARCHAR", "chars": "FLOAT", "weighted": "FLOAT",
    "segments": ["SMALLINT"], "leads": "SMALLINT", "score_sum": "FLOAT", "scores": "SMALLINT",
    "further": "BOOLEAN", "domain_segments": "SMALLINT"}]}"""

_PARSE = f"""
    CREATE OR REPLACE TEMP TABLE parsed AS
    SELECT * EXCLUDE (body, prompt_id, set_id, model), coalesce(prompt_id, 0) AS prompt, coalesce(set_id, 0) AS set_id,
        coalesce(model, '') AS model, ("at" // {QUARTER})::INTEGER AS quarter, hash(coalesce(prompt_id, 0),
            engine) AS cell,
        coalesce(status = 'complete' AND sources_kept AND body IS NOT NULL, false) AS counted,
        from_json(body, '{_BODY}') AS found
    FROM fetched"""
_FROM_PARSED = {
    "calls": """
        SELECT * EXCLUDE (found, key), md5_number_lower(key) AS tiebreak, coalesce(found.mentions, []) AS mentions,
            len(list_distinct([c.domain FOR c IN coalesce(found.cited, [])]))::SMALLINT AS pairs,
            coalesce(list_sum([c.chars FOR c IN found.cited]), 0) AS chars,
            coalesce(list_sum([c.weighted FOR c IN found.cited]), 0) AS weighted, {day} AS day
        FROM parsed""",
    "citations": f"""
        SELECT {_FILTERED_BY}, c.domain AS name, c.page AS page, (c.further IS NULL)::TINYINT AS cited, c.rank AS place,
            (CASE WHEN c.further THEN 0 ELSE c.rank END)::SMALLINT AS rank, coalesce(c.chars, 0) AS chars,
            coalesce(c.weighted, 0) AS weighted, coalesce(c.segments, []) AS segment_list,
            coalesce(c.domain_segments, 0) AS segments, coalesce(c.leads, 0) AS leads,
            coalesce(c.score_sum, 0) AS score_sum, coalesce(c.scores, 0) AS scores, {{day}} AS day
        FROM (SELECT {_FILTERED_BY}, unnest(found.cited) AS c FROM parsed WHERE counted)""",
    "queries": f"SELECT {_FILTERED_BY}, prompt, author, unnest(found.queries) AS query, {{day}} AS day FROM parsed",
}
# Free searches go to the earliest calls of each pool, whatever order they were stored in.
_WITH_ALLOWANCE = """
    SELECT *, search_nano - CASE WHEN free > 0 THEN search_nano * free // searches ELSE 0 END AS paid_search_nano
    FROM (SELECT *, CASE WHEN pool IS NULL OR searches IS NULL THEN 0 ELSE greatest(0, least(searches,
        allowance - (sum(searches) OVER pooled - searches))) END::INTEGER AS free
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


def _stage(cursor: Cursor, rows: Sequence[Sequence[object]], day: int, verb: str) -> None:
    import pyarrow

    columns = zip(*rows, strict=True) if rows else [()] * len(_FETCHED)
    arrays = {name: pyarrow.array(values, kind) for (name, kind), values in zip(_FETCHED.items(), columns, strict=True)}
    cursor.register("fetched", pyarrow.table(arrays))
    cursor.execute(_PARSE)
    for table, query in _FROM_PARSED.items():
        cursor.execute(f"{verb.format(f'month_{table}')} {query.format(day=day)}")


def _write(cursor: Cursor, query: str, path: Path) -> None:
    cursor.execute(f"COPY ({query}) TO {literal(path)} (FORMAT parquet, COMPRESSION lz4_raw)")


def write_month(
    database: Database,
    changed_days: Sequence[date],
    old: dict[str, Path] | None,
    new: dict[str, Path],
    on_day: Callable[[], None],
) -> None:
    """The old files, with the changed days read again from the database."""
    with duck.cursor() as cursor:
        _stage(cursor, [], 0, "CREATE TEMP TABLE {} AS")
        for table, path in (old or {}).items():
            columns = "* EXCLUDE (free, paid_search_nano)" if table == "calls" else "*"
            kept = f"day NOT IN ({literals(day.day for day in changed_days)})"
            cursor.execute(f"INSERT INTO month_{table} SELECT {columns} FROM {parquet([path])} WHERE {kept}")
        for day in changed_days:
            in_day = (CALL.c.at >= clock.day_start(day, clock.PACIFIC), CALL.c.at < clock.day_end(day, clock.PACIFIC))
            findings.analyse_new(database, *in_day)
            with database.read() as connection:
                result = connection.execution_options(yield_per=_FETCH_SIZE).execute(_QUERY.where(*in_day))
                for rows in result.partitions():
                    _stage(cursor, rows, day.day, "INSERT INTO {}")
            on_day()
        for table, query in _FINAL.items():
            _write(cursor, query, new[table])


def write_brand_facts(database: Database, brands: Sequence[Brand], files: dict[str, Path]) -> None:
    """One row for each answer and brand that has anything to say, and the prompts that name a brand."""
    calls, citations = parquet([files["calls"]]), parquet([files["citations"]])
    sites = [(brand.name, parse_site(site)) for brand in brands for site in brand.sites]
    scans = findings.scans(database)
    with duck.cursor() as cursor:
        parts = literals({site.domain for _name, site in sites if not site.is_whole_domain})
        pages = cursor.execute(f"SELECT DISTINCT name, page FROM {citations} WHERE name IN ({parts}) AND page NOTNULL")
        held = [
            {"brand": name, "page": page}
            for domain, page in pages.fetchall()
            for name in {name for name, site in sites if site.domain == domain and site_holds(site, page)}
        ]
        rules = [{"brand": name, "name": site.domain, "whole": site.is_whole_domain} for name, site in sites]
        terms = [{"brand": brand.name, "term": term} for brand in brands for term in terms_of(brand)]
        unscanned = [
            {"brand": brand.name, "scan_id": scan_id}
            for brand in brands
            for scan_id, scanned in scans.items()
            if not terms_of(brand) <= scanned
        ]
        facts = f"""
            WITH rules AS (SELECT brand, name, bool_or(whole) AS whole
                FROM {json_rows(rules, brand="VARCHAR", name="VARCHAR", whole="BOOLEAN")} GROUP BY ALL),
            matched AS (SELECT c.*, rules.brand, whole OR held.page NOTNULL AS sure, NOT whole
                AND c.page ISNULL AS doubt
                FROM {citations} c JOIN rules USING (name)
                LEFT JOIN {json_rows(held, brand="VARCHAR", page="VARCHAR")} held
                    ON held.brand = rules.brand AND held.page = c.page),
            sure AS (SELECT id, brand, len(list_distinct(list(name))) AS pairs, min(place) AS rank, sum(chars) AS chars,
                    sum(weighted) AS weighted, len(list_distinct(flatten(list(segment_list)))) AS segments,
                    sum(leads) AS leads, sum(score_sum) AS score_sum, sum(scores) AS scores
                FROM matched WHERE sure GROUP BY ALL),
            doubtful AS (SELECT id, brand, count(*) AS unjudged FROM matched WHERE doubt GROUP BY ALL),
            mentioned AS (SELECT DISTINCT id, brand, true AS mentioned
                FROM (SELECT id, unnest(mentions) AS term FROM {calls})
                JOIN {json_rows(terms, brand="VARCHAR", term="VARCHAR")} USING (term)),
            unscanned AS (SELECT id, brand, true AS unscanned
                FROM {calls} JOIN {json_rows(unscanned, brand="VARCHAR", scan_id="BIGINT")} USING (scan_id))
            SELECT {_FILTERED_BY}, brand AS name, (pairs NOTNULL)::TINYINT AS cited,
                (pairs ISNULL AND unjudged NOTNULL)::TINYINT AS unsure,
                (mentioned NOTNULL AND unscanned ISNULL)::TINYINT AS mentioned,
                    (unscanned NOTNULL)::TINYINT AS unscanned,
                coalesce(COLUMNS(['pairs', 'rank', 'segments', 'leads', 'scores', 'unjudged']), 0)::SMALLINT,
                coalesce(COLUMNS(['chars', 'weighted', 'score_sum']), 0)::FLOAT
            FROM sure FULL JOIN doubtful USING (id, brand) FULL JOIN mentioned USING (id, brand)
                FULL JOIN unscanned USING (id, brand) JOIN (SELECT {_FILTERED_BY} FROM {calls} WHERE counted) USING (id)
            ORDER BY name, cell"""
        _write(cursor, facts, files["brands"])

        used = (
            [prompt for (prompt,) in cursor.execute(f"SELECT DISTINCT prompt FROM {calls}").fetchall()]
            if brands
            else []
        )
        scanner = Scanner(brands)
        branded = [{"prompt": prompt} for prompt, text in prompt_texts(database, used).items() if scanner.find(text)]
        _write(cursor, f"FROM {json_rows(branded, prompt='BIGINT')}", files["branded"])

"""A month's rows added up by everything that can be filtered on, except time.

A sums file stands in for the file it was made from, in any query that only adds up, as long as no period or bucket
begins in the month's middle. The hours at its ends keep their times, so that this holds for any time zone's months.
"""

from datetime import date
from functools import cache
from pathlib import Path

from citelens import clock
from citelens.analytics import duck
from citelens.store.calls import QUARTER

SOURCES = {"call_sums": "calls", "citation_sums": "citations", "brand_sums": "brands"}
CITATION_COLUMNS = ("cited", "rank", "chars", "weighted", "segments", "leads", "score_sum", "scores")
BRAND_ONLY_COLUMNS = ("pairs", "unsure", "unjudged", "mentioned", "unscanned")
_FILTERS = "cell, model_cell, origin, set_id, engine, model"
_KEYS_AND_COLUMNS = {
    "call_sums": (
        f"prompt, asked_model, status, counted, sources_kept, removed, scan_id, {_FILTERS}",
        ("calls", "pairs", "chars", "weighted"),
    ),
    "citation_sums": (f"name, {_FILTERS}", CITATION_COLUMNS),
    "brand_sums": (f"name, {_FILTERS}", (*CITATION_COLUMNS, *BRAND_ONLY_COLUMNS)),
}
_LEDGER_KEYS_AND_COLUMNS = "project_id, is_copy, status, counted, origin, set_id, engine, model", ("calls",)
_FRACTIONAL = ("chars", "weighted", "score_sum")


@cache
def middle_of(month: date) -> tuple[int, int]:
    """All of the Pacific month but the hours in which a month begins somewhere, from UTC+14 to UTC-12."""
    start, end = (clock.day_start(first, clock.PACIFIC) for first in (month, clock.next_month(month)))
    return start + 5 * clock.HOUR, end - 22 * clock.HOUR


def write_sums(table: str, month: date, files: dict[str, Path], *, is_ledger: bool) -> None:
    keys, columns = _LEDGER_KEYS_AND_COLUMNS if is_ledger else _KEYS_AND_COLUMNS[table]
    start, end = (at // QUARTER for at in middle_of(month))
    added = ", ".join(f"sum({name})::{'DOUBLE' if name in _FRACTIONAL else 'INTEGER'} AS {name}" for name in columns)
    last = ", max(quarter) AS last_quarter" if table == "call_sums" else ""
    query = f"""
        SELECT {keys}, {added}, min(quarter) AS quarter {last} FROM {duck.parquet([files[SOURCES[table]]])}
        GROUP BY {keys}, CASE WHEN quarter < {start} OR quarter >= {end} THEN quarter END ORDER BY 1, 2"""
    with duck.cursor() as cursor:
        duck.write(cursor, query, files[table])

"""A filter, and the snapshot as seen through it."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Literal

import duckdb
from msgspec import Struct
from msgspec.structs import replace

from citelens import clock
from citelens.analytics import duck
from citelens.analytics.duck import json_rows, limit_to, literal, literals
from citelens.analytics.snapshot import Snapshot
from citelens.model.projects import TODO_PROJECT
from citelens.store.calls import QUARTER
from citelens.store.prompts import prompts_by_tag

Grain = Literal["day", "week", "month"]
ORIGINS = ("playground", "monitor", "import")
NO_PROMPT = 0
_TABLE = re.compile(r"'(?:[^']|'')*'|\$(\w+)")
_FIRST_DAY = date(1970, 1, 1)
_LAST_TIME = 2**44
_FIRST_AND_LAST = f"min(quarter) * {QUARTER}::BIGINT, max(last_quarter) * {QUARTER}::BIGINT"


class Selection(Struct, frozen=True):
    first: date | None = None
    last: date | None = None
    origins: tuple[str, ...] = ()
    set_id: int | None = None
    tag: str | None = None
    engine: str | None = None
    model: str | None = None
    branded: Literal["auto", "include", "exclude"] = "auto"  # auto: left out of brand figures only
    prompt: int | None = None

    def between(self, first: date | None, last: date | None) -> "Selection":
        return replace(self, first=first, last=last)

    def within(self, first: date, last: date) -> "Selection":
        """The part of these days that is in the period."""
        return self.between(max(first, self.first or first), min(last, self.last or last))

    def previous(self) -> "Selection | None":
        """The period of the same length just before."""
        if self.first is None or self.last is None or self.first <= _FIRST_DAY:
            return None
        length = min(self.last - self.first + timedelta(1), self.first - _FIRST_DAY)
        return self.between(self.first - length, self.first - timedelta(1))


class Facets(Struct):
    """What there is to filter by."""

    origins: list[str]
    answered_origins: list[str]  # those with answers that citation figures can count
    engines: list[str]
    models: list[str]
    first_at: int | None
    last_at: int | None
    last_past_at: int | None  # leaves out calls dated after today, as a wrong clock makes them

    @property
    def citation_origins(self) -> tuple[str, ...]:
        """Playground trials count only until there is anything better."""
        return tuple(origin for origin in ORIGINS[1:] if origin in self.answered_origins)


def bucket_start(day: date, grain: Grain) -> date:
    return day if grain == "day" else day - timedelta(day.weekday()) if grain == "week" else day.replace(day=1)


def bucket_last(start: date, grain: Grain) -> date:
    return (
        start if grain == "day" else start + timedelta(6) if grain == "week" else clock.next_month(start) - timedelta(1)
    )


class Period(Struct, frozen=True):
    """The days of a day, week or month that are counted."""

    first: date
    last: date
    is_partial: bool

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} – {self.last}"


class Scope:
    """Runs SQL in which `$calls` and the like stand for the snapshot's tables. For one thread."""

    def __init__(self, snapshot: Snapshot, selection: Selection, authors: tuple[str, ...] | None = None) -> None:
        self.snapshot = snapshot
        self.selection = selection
        self.authors = authors
        self.database = snapshot.workspace.db
        self.zone = snapshot.workspace.preferences().zone
        self.start, self.end = self.span(selection)
        self._cursor = duck.cursor()

    def span(self, selection: Selection) -> tuple[int, int]:
        start = clock.day_start(selection.first, self.zone) if selection.first else 0
        return start, clock.day_end(selection.last, self.zone) if selection.last else _LAST_TIME

    def rows(self, sql: str, cuts: Sequence[int] = ()) -> list[Any]:
        """`cuts` are the times at which the query tells rows apart; by default, the period's start and end."""

        def table(found: re.Match[str]) -> str:
            # Text literals are matched too, so that a `$calls` inside one stays as it is.
            return self.snapshot.table(found[1], cuts or (self.start, self.end)) if found[1] else found[0]

        try:
            return self._cursor.execute(_TABLE.sub(table, sql)).fetchall()
        except duckdb.Error:
            self.snapshot.check_files()
            raise

    def where(self, span: tuple[int, int] | None = None) -> str:
        """The conditions on columns that every table has."""
        start, end = span or (self.start, self.end)
        chosen = self.selection
        conditions = [f"quarter >= {start // QUARTER} AND quarter < {end // QUARTER}"]
        if chosen.origins:
            # Put this way, a file's own statistics often settle it without reading the column.
            conditions += (f"origin <> {literal(origin)}" for origin in ORIGINS if origin not in chosen.origins)
        for column in ("set_id", "engine", "model"):
            if (value := getattr(chosen, column)) is not None:
                conditions.append(f"{column} = {literal(value)}")
        return " AND ".join(conditions)

    @cached_property
    def prompt_condition(self) -> str:
        conditions = ["true"]
        if self.selection.prompt is not None:
            conditions.append(f"prompt = {literal(self.selection.prompt)}")
        if self.selection.tag is not None:
            tagged = [
                {"id": prompt} for prompt in prompts_by_tag(self.database, TODO_PROJECT).get(self.selection.tag, ())
            ]
            conditions.append(f"prompt IN (FROM {json_rows(tagged, id='BIGINT')})")
        return " AND ".join(conditions)

    @property
    def visible(self) -> str:
        """For the calls and queries tables: what the viewer may read the content of."""
        return "true" if self.authors is None else f"(origin <> 'playground' OR author IN ({literals(self.authors)}))"

    def buckets(self, grain: Grain, first_at: int, last_at: int) -> list[date]:
        """The start of each day, week or month from one time to another, with none left out."""
        day, last = bucket_start(clock.day_of(first_at, self.zone), grain), clock.day_of(last_at, self.zone)
        starts = []
        while day <= last:
            starts.append(day)
            day = bucket_last(day, grain) + timedelta(1)
        return starts

    def calendar(self, starts: Sequence[date], grain: Grain) -> str:
        """A subquery from `quarter` to `bucket`, an index into `starts`."""
        edges = [
            {
                "bucket": bucket,
                "first": clock.day_start(start, self.zone) // QUARTER,
                "stop": clock.day_end(bucket_last(start, grain), self.zone) // QUARTER,
            }
            for bucket, start in enumerate(starts)
        ]
        rows = json_rows(edges, bucket="INTEGER", first="INTEGER", stop="INTEGER")
        return f"(SELECT bucket, unnest(range(first, stop))::INTEGER AS quarter FROM {rows})"

    def period_buckets(self, grain: Grain) -> list[date]:
        """Over the chosen period; where it is open, as far as there are calls."""
        first, last = self.start, self.end - 1
        if self.selection.first is None or self.selection.last is None:
            first, last = self.rows(f"SELECT {_FIRST_AND_LAST} FROM $call_sums WHERE {self.where()}")[0]
        return [] if first is None else self.buckets(grain, first, last)

    def periods(self, starts: Sequence[date], grain: Grain) -> list[Period]:
        """A week or month is partial if the filter cuts it, or if it has days still to come."""
        today, periods = clock.day_of(clock.now(), self.zone), []
        for start in starts:
            end = bucket_last(start, grain)
            first, last = max(start, self.selection.first or start), min(end, self.selection.last or end)
            if first <= today < last:
                last = today
            periods.append(Period(first, last, (first, last) != (start, end)))
        return periods

    def call_ids(self, condition: str, limit: int | None, order: str = '"at" DESC') -> tuple[int, list[int]]:
        """How many visible calls meet the condition, and the first of them."""
        total, ids = self.rows(f"""
            WITH found AS (SELECT id, "at", tokens_nano, search_nano FROM $calls
                WHERE {self.where()} AND {self.prompt_condition} AND {self.visible} AND {condition})
            SELECT (SELECT count(*) FROM found),
                (SELECT list(id ORDER BY {order}, id DESC) FROM (FROM found ORDER BY {order}, id DESC
                    {limit_to(limit)}))""")[0]
        return total, ids or []

    def all_call_ids(self, condition: str) -> list[int]:
        """For a download, which is made later and on another thread."""
        return self.snapshot.read(lambda now: Scope(now, self.selection, self.authors).call_ids(condition, None)[1])


def facets(snapshot: Snapshot) -> Facets:
    scope = Scope(snapshot, Selection())
    found = scope.rows(
        f"SELECT origin, engine, model, bool_or(counted), {_FIRST_AND_LAST} FROM $call_sums GROUP BY ALL"
    )
    last_at = last_past_at = max((row[5] for row in found), default=None)
    so_far = 0, clock.day_end(clock.day_of(clock.now(), scope.zone), scope.zone)
    if last_at is not None and last_at >= so_far[1]:
        last_past_at = scope.rows(f"SELECT {_FIRST_AND_LAST} FROM $call_sums WHERE {scope.where(so_far)}", so_far)[0][1]
    return Facets(
        [origin for origin in ORIGINS if any(row[0] == origin for row in found)],
        sorted({row[0] for row in found if row[3]}),
        sorted({row[1] for row in found}),
        sorted({row[2] for row in found if row[2]}),
        min((row[4] for row in found), default=None),
        last_at,
        last_past_at,
    )

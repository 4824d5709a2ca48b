"""A snapshot as seen through a filter."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Self

import duckdb

from citelens import clock
from citelens.analytics import duck
from citelens.analytics.duck import json_rows, limit_to, literal, literals
from citelens.analytics.snapshot import Snapshot
from citelens.model.access import Viewpoint
from citelens.model.calls import Origin
from citelens.model.selection import Facets, Grain, Period, Selection, bucket_last, bucket_start
from citelens.store.calls import QUARTER
from citelens.store.prompts import prompts_by_tag

ORIGINS = tuple(origin.value for origin in Origin)
_TABLE = re.compile(r"'(?:[^']|'')*'|\$(\w+)")
_LAST_TIME = 2**44
_FIRST_AND_LAST = f"min(quarter) * {QUARTER}::BIGINT, max(last_quarter) * {QUARTER}::BIGINT"


class Scope:
    """Runs SQL in which `$calls` and the like stand for the snapshot's tables. For one thread."""

    def __init__(
        self, snapshot: Snapshot, selection: Selection, viewpoint: Viewpoint, *, whole_workspace: bool = False
    ) -> None:
        """The figures are of the viewpoint's project, or on the ledger, if asked, of the whole workspace."""
        if snapshot.project_id is not None and (whole_workspace or snapshot.project_id != viewpoint.project_id):
            raise ValueError("A project's snapshot has only that project's calls.")
        self.snapshot = snapshot
        self.selection = selection
        self.viewpoint = viewpoint
        self.whole_workspace = whole_workspace
        self.database = snapshot.workspace.db
        self.zone = snapshot.workspace.preferences().zone
        self.start, self.end = self.span(selection)
        self._cursor = duck.cursor()

    def reselect(self, selection: Selection) -> Self:
        """The same calls, through another filter."""
        return type(self)(self.snapshot, selection, self.viewpoint, whole_workspace=self.whole_workspace)

    def span(self, selection: Selection) -> tuple[int, int]:
        start = clock.day_start(selection.first, self.zone) if selection.first else 0
        return start, clock.day_end(selection.last, self.zone) if selection.last else _LAST_TIME

    def rows(self, sql: str, boundaries: Sequence[int] = ()) -> list[Any]:
        """`boundaries` are the times at which the query tells rows apart; by default, the period's start and end."""

        def table(found: re.Match[str]) -> str:
            # Text literals are matched too, so that a `$calls` inside one stays as it is.
            return self.snapshot.table(found[1], boundaries or (self.start, self.end)) if found[1] else found[0]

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
        if self.snapshot.project_id is None:
            conditions.append("NOT is_copy" if self.whole_workspace else f"project_id = {self.viewpoint.project_id}")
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
            by_tag = prompts_by_tag(self.database, self.viewpoint.project_id)
            tagged = [{"id": prompt} for prompt in by_tag.get(self.selection.tag, ())]
            conditions.append(f"prompt IN (FROM {json_rows(tagged, id='BIGINT')})")
        return " AND ".join(conditions)

    @property
    def visible(self) -> str:
        """For the calls and queries tables: what the viewer may read the content of."""
        in_project = f"project_id = {self.viewpoint.project_id}"
        if self.viewpoint.sees_every_author:
            return in_project
        return f"({in_project} AND (origin <> 'playground' OR author IN ({literals(self.viewpoint.authors)})))"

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
        prices = ", tokens_nano, search_nano" if self.snapshot.project_id is None else ""
        total, ids = self.rows(f"""
            WITH found AS (SELECT id, "at" {prices} FROM $calls
                WHERE {self.where()} AND {self.prompt_condition} AND {self.visible} AND {condition})
            SELECT (SELECT count(*) FROM found),
                (SELECT list(id ORDER BY {order}, id DESC) FROM (FROM found ORDER BY {order}, id DESC
                    {limit_to(limit)}))""")[0]
        return total, ids or []


def with_fact(table: str, column: str, value: str) -> str:
    """A condition on `$calls`: those with such a citation or query."""
    return f"id IN (SELECT id FROM ${table} WHERE {column} = {literal(value)})"


def facets(snapshot: Snapshot, viewpoint: Viewpoint, *, whole_workspace: bool = False) -> Facets:
    scope = Scope(snapshot, Selection(), viewpoint, whole_workspace=whole_workspace)
    found = scope.rows(f"""
        SELECT origin, engine, model, bool_or(counted), {_FIRST_AND_LAST} FROM $call_sums
        WHERE {scope.where()} GROUP BY ALL""")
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

"""What was spent, on what, and what is left of the free allowances."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from statistics import quantiles
from typing import Self

from citelens import clock
from citelens.analytics.duck import limit_to, literal, literals
from citelens.analytics.selection import Scope
from citelens.model.access import Viewpoint
from citelens.model.cost import DELETED_PROJECTS, Allowance, CallKind, CallsBehind, Dimension, Health, Spent
from citelens.model.projects import ProjectState
from citelens.model.selection import Grain, Selection
from citelens.store.ledger import every_project

# Conditions on `$calls`, shared by the sums and by the lists of the calls behind them.
UNKNOWN = "status IN ('unknown', 'pending')"
UNPRICED = f"NOT {UNKNOWN} AND (tokens_nano ISNULL OR search_nano ISNULL)"
FRUITLESS = "searches > 0 AND source_count = 0"
LIVE = "origin <> 'import' AND status <> 'pending'"
FAILED = "status IN ('failed', 'unknown')"
LIST_COST = "coalesce(tokens_nano, 0) + coalesce(search_nano, 0) + assumed_nano"
_KINDS = {
    CallKind.ANY: "true",
    CallKind.LIVE: LIVE,
    CallKind.FAILED: f"{LIVE} AND {FAILED}",
    CallKind.UNPRICED: UNPRICED,
    CallKind.UNKNOWN: UNKNOWN,
    CallKind.FRUITLESS: FRUITLESS,
}

_SUMS = """count(*), sum(searches), sum(tokens_nano), sum({paid}), sum(search_nano), sum(assumed_nano),
    count(*) - count(tokens_nano), count(*) - count(search_nano), count_if(searches ISNULL AND status <> 'failed')"""
_ALWAYS = 0, 2**44
_USUAL_DAYS, _FEWEST_DAYS, _UNUSUAL_FACTOR = 28, 7, 1.5


def _spent(values: Sequence[int | None]) -> Spent:
    return Spent(*(value or 0 for value in values))


def condition_of(group: CallsBehind) -> str:
    """On `$calls`. A search query is in another table, and is left to the caller."""
    conditions = [_KINDS[group.kind]]
    if group.having:
        dimension, value = group.having
        conditions.append(f"{_column(dimension)} = {literal(value)}")
    if group.searches is not None:
        conditions.append(f"status = 'complete' AND searches_made = {literal(group.searches)}")
    if group.problem is not None:
        conditions.append(f"problem = {literal(group.problem)}")
    return " AND ".join(conditions)


def _column(dimension: Dimension) -> str:
    return "project_id" if dimension == Dimension.PROJECT else Dimension(dimension).value


def _pooled(span: tuple[int, int]) -> str:
    return f'pool NOTNULL AND NOT is_copy AND "at" >= {span[0]} AND "at" < {span[1]}'


def allowance_reset(pool: str, now: int) -> int:
    today = clock.billing_day(now)
    if pool.startswith("day:"):
        return clock.day_end(today, clock.PACIFIC)
    return clock.day_start(clock.next_month(today), clock.PACIFIC)


class Spending(Scope):
    """Sums over the ledger's snapshot."""

    # What a project pays after the allowances tells how much of them the other projects have used.
    at_list_only = False
    _share: int | None = None

    def share_of(self, project_id: int) -> Self:
        """One project's share of the whole workspace's spend. It opens none of that project's content."""
        part = self.reselect(self.selection)
        part.whole_workspace, part._share = True, project_id
        return part

    def reselect(self, selection: Selection) -> Self:
        other = super().reselect(selection)
        other.at_list_only, other._share = self.at_list_only, self._share
        return other

    @property
    def project_id(self) -> int:
        return self._share or self.viewpoint.project_id

    def where(self, span: tuple[int, int] | None = None) -> str:
        return super().where(span) + (f" AND project_id = {self._share}" if self._share else "")

    @property
    def _sums(self) -> str:
        return _SUMS.format(paid="search_nano" if self.at_list_only else "paid_search_nano")

    @property
    def chosen(self) -> str:
        return f"$calls WHERE {self.where()} AND {self.prompt_condition}"

    def total(self, condition: str = "true") -> Spent:
        return _spent(self.rows(f"SELECT {self._sums} FROM {self.chosen} AND {condition}")[0])

    def breakdown(self, dimension: Dimension, limit: int | None) -> list[tuple[str | int | None, Spent]]:
        """The dearest first. Whatever is past the limit is summed under None, so the rows add up to the total."""
        column = self._project_or_deleted() if dimension == Dimension.PROJECT else _column(dimension)
        found = self.rows(f"""
            SELECT {column}, {self._sums} FROM {self.chosen} GROUP BY 1
            ORDER BY coalesce(sum(tokens_nano), 0) + coalesce(sum(search_nano), 0) + sum(assumed_nano) DESC, 1
            {limit_to(limit and limit + 1)}""")
        rows: list[tuple[str | int | None, Spent]] = [(row[0], _spent(row[1:])) for row in found[:limit]]
        if len(found) > len(rows):
            shown, total = sum((spent for _name, spent in rows), Spent()), self.total()
            rows.append(
                (None, Spent(*(getattr(total, name) - getattr(shown, name) for name in Spent.__struct_fields__)))
            )
        return rows

    def over_time(self, grain: Grain, condition: str = "true") -> dict[date, Spent]:
        starts = self.period_buckets(grain)
        found = self.rows(f"""
            SELECT bucket, sum(COLUMNS(* EXCLUDE (bucket, quarter)))
            FROM (SELECT quarter, {self._sums} FROM {self.chosen} AND {condition} GROUP BY quarter)
            JOIN {self.calendar(starts, grain)} USING (quarter) GROUP BY bucket""")
        return {start: Spent() for start in starts} | {starts[row[0]]: _spent(row[1:]) for row in found}

    def over_time_by_project(self, grain: Grain) -> dict[int, dict[date, Spent]]:
        starts = self.period_buckets(grain)
        found = self.rows(f"""
            SELECT project, bucket, sum(COLUMNS(* EXCLUDE (project, bucket, quarter)))
            FROM (SELECT {self._project_or_deleted()} AS project, quarter, {self._sums}
                FROM {self.chosen} GROUP BY 1, 2)
            JOIN {self.calendar(starts, grain)} USING (quarter) GROUP BY project, bucket""")
        series = {project: {start: Spent() for start in starts} for project in {row[0] for row in found}}
        for project, bucket, *sums in found:
            series[project][starts[bucket]] = _spent(sums)
        return series

    def _project_or_deleted(self) -> str:
        deleted = (each.id for each in every_project(self.database) if each.state is ProjectState.DELETED)
        return f"CASE WHEN project_id IN ({literals(deleted)}) THEN {DELETED_PROJECTS} ELSE project_id END"

    def unknown_outcomes(self) -> list[int]:
        """The ids of every author's, for correcting them and not for showing them."""
        return [call_id for (call_id,) in self.rows(f"SELECT id FROM {self.chosen} AND status = 'unknown'")]

    def searches_per_call(self) -> list[tuple[int, int]]:
        return self.rows(f"""
            SELECT searches_made, count(*) FROM {self.chosen} AND status = 'complete' AND searches_made NOTNULL
            GROUP BY 1 ORDER BY 1""")

    def widest_prompts(self, limit: int | None = 10) -> list[tuple[int, float, int, int]]:
        """(prompt, mean searches, most searches, answers)"""
        return self.rows(f"""
            SELECT prompt, avg(searches_made), max(searches_made), count(*)
            FROM {self.chosen} AND status = 'complete' AND searches_made NOTNULL AND {self.visible}
            GROUP BY 1 ORDER BY 2 DESC, 1 {limit_to(limit)}""")

    def frequent_queries(self, limit: int | None = 15) -> list[tuple[str, int]]:
        return self.rows(f"""
            SELECT query, count(*) FROM $queries WHERE {self.where()} AND {self.prompt_condition} AND {self.visible}
            GROUP BY 1 ORDER BY 2 DESC, 1 {limit_to(limit)}""")

    def health(self) -> list[Health]:
        found = self.rows(f"""
            SELECT model, count(*), count_if({FAILED}),
                quantile_cont(CASE WHEN status = 'complete' THEN latency_ms END, [0.5, 0.95])
            FROM {self.chosen} AND {LIVE} GROUP BY 1 ORDER BY 2 DESC, 1""")
        return [Health(model, calls, failed, *(latencies or (None, None))) for model, calls, failed, latencies in found]

    def problems(self) -> list[tuple[str, int]]:
        return self.rows(
            f"SELECT problem, count(*) FROM {self.chosen} AND problem NOTNULL GROUP BY 1 ORDER BY 2 DESC, 1"
        )

    def calls_by_project(self) -> dict[int, tuple[int, int]]:
        """(calls of its own, copies of another's), in the whole workspace and at any time."""
        sums = "sum(CASE WHEN is_copy THEN 0 ELSE calls END), sum(CASE WHEN is_copy THEN calls ELSE 0 END)"
        found = self.rows(f"SELECT project_id, {sums} FROM $call_sums GROUP BY 1", _ALWAYS)
        return {project_id: (own, copies) for project_id, own, copies in found}

    def _holders_of_copies(self) -> list[int]:
        return [each for (each,) in self.rows("SELECT DISTINCT project_id FROM $call_sums WHERE is_copy", _ALWAYS)]

    def copies(self) -> dict[int, int]:
        """By project, its calls that the whole workspace counts in another. Deleted projects are left out."""
        if not self.whole_workspace:
            found = {self.project_id: self.total("is_copy").calls}
        else:
            closed = self.snapshot.closed_projects
            holders = (each for each in self._holders_of_copies() if closed.get(each) is not ProjectState.DELETED)
            scopes = (Spending(self.snapshot, self.selection, Viewpoint(each)) for each in holders)
            found = {scope.project_id: scope.total("is_copy").calls for scope in scopes}
        return {project_id: calls for project_id, calls in found.items() if calls}

    def calls_shared_with(self, project_ids: Collection[int]) -> dict[int, int]:
        """How many of this project's chosen calls each of the others has too."""
        if not project_ids or not self._holders_of_copies():
            return {}
        return dict(
            self.rows(f"""
                SELECT project_id, count(*) FROM $calls
                WHERE project_id IN ({literals(project_ids)}) AND tiebreak IN (SELECT tiebreak FROM {self.chosen})
                GROUP BY 1 ORDER BY 1""")
        )

    def pool_use(self, span: tuple[int, int]) -> list[tuple[str, str, int, int]]:
        """(connection, pool, a time, searches) for each part of a Pacific day, over the whole workspace."""
        return self.rows(
            f"""SELECT connection, pool, min("at"), sum(searches) FROM $calls WHERE {_pooled(span)} AND searches > 0
            GROUP BY connection, pool, day, "at" // {clock.DAY}""",
            span,
        )

    def allowances(self, now: int) -> list[Allowance]:
        """The pools in use in the current Pacific day or month, by the whole workspace and whatever the filter."""
        today = clock.billing_day(now)
        span = clock.day_start(today.replace(day=1), clock.PACIFIC), clock.day_end(today, clock.PACIFIC)
        found = self.rows(
            f"""SELECT connection, pool, coalesce(sum(searches) FILTER (pool LIKE 'month:%' OR day = {today.day}), 0),
                arg_max(allowance, "at") AS most
            FROM $calls WHERE {_pooled(span)} GROUP BY 1, 2 HAVING most > 0
            ORDER BY connection = 'import', 3 DESC, 1, 2""",
            span,
        )
        return [
            Allowance(connection, pool, used, limit, allowance_reset(pool, now))
            for connection, pool, used, limit in found
        ]


def unusual_days(scope: Spending) -> list[date]:
    """Days of the period that cost half as much again as nine in ten of the days with spend before them."""
    chosen = scope.selection
    with_lead_in = chosen.between(chosen.first and chosen.first - timedelta(_USUAL_DAYS), chosen.last)
    earlier: list[int] = []
    flagged = []
    for day, spent in scope.reselect(with_lead_in).over_time("day").items():
        if spent.total_list:
            usual = earlier[-_USUAL_DAYS:]
            if (
                len(usual) >= _FEWEST_DAYS
                and spent.total_list > _UNUSUAL_FACTOR * quantiles(usual, n=10, method="inclusive")[-1]
            ):
                flagged.append(day)
            earlier.append(spent.total_list)
    return [day for day in flagged if day >= (chosen.first or day)]

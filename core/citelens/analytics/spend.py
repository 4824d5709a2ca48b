"""What was spent, on what, and what is left of the free allowances."""

from datetime import date, timedelta
from statistics import quantiles

from citelens import clock
from citelens.analytics.duck import limit_to, literal
from citelens.analytics.selection import Scope
from citelens.model.cost import Allowance, Health, Spent
from citelens.model.selection import Grain

DIMENSIONS = ("model", "engine", "prompt", "set_id", "origin", "author")
# Conditions on `$calls`, shared by the sums and by the lists of the calls behind them.
UNKNOWN = "status IN ('unknown', 'pending')"
UNPRICED = f"NOT {UNKNOWN} AND (tokens_nano ISNULL OR search_nano ISNULL)"
FRUITLESS = "searches > 0 AND source_count = 0"
LIVE = "origin <> 'import' AND status <> 'pending'"
FAILED = "status IN ('failed', 'unknown')"
LIST_COST = "coalesce(tokens_nano, 0) + coalesce(search_nano, 0) + assumed_nano"

_SUMS = """count(*), sum(searches), sum(tokens_nano), sum(paid_search_nano), sum(search_nano), sum(assumed_nano),
    count(*) - count(tokens_nano), count(*) - count(search_nano), count_if(searches ISNULL AND status <> 'failed')"""
_USUAL_DAYS, _FEWEST_DAYS, _UNUSUAL_FACTOR = 28, 7, 1.5


def _spent(values: tuple[int | None, ...]) -> Spent:
    return Spent(*(value or 0 for value in values))


def equals(column: str, value: str | int) -> str:
    return f"{column} = {literal(value)}"


def allowance_reset(pool: str, now: int) -> int:
    today = clock.billing_day(now)
    if pool.startswith("day:"):
        return clock.day_end(today, clock.PACIFIC)
    return clock.day_start(clock.next_month(today), clock.PACIFIC)


class Spending(Scope):
    @property
    def chosen(self) -> str:
        return f"$calls WHERE {self.where()} AND {self.prompt_condition}"

    def total(self, condition: str = "true") -> Spent:
        return _spent(self.rows(f"SELECT {_SUMS} FROM {self.chosen} AND {condition}")[0])

    def breakdown(self, dimension: str, limit: int = 50) -> list[tuple[str | int | None, Spent]]:
        """The dearest first. Whatever is past the limit is summed under None, so the rows add up to the total."""
        assert dimension in DIMENSIONS
        found = self.rows(f"""
            SELECT {dimension}, {_SUMS} FROM {self.chosen} GROUP BY 1
            ORDER BY coalesce(sum(tokens_nano), 0) + coalesce(sum(search_nano), 0) + sum(assumed_nano) DESC, 1
            LIMIT {limit + 1}""")
        rows: list[tuple[str | int | None, Spent]] = [(row[0], _spent(row[1:])) for row in found[:limit]]
        if len(found) > limit:
            shown, total = sum((spent for _name, spent in rows), Spent()), self.total()
            rows.append(
                (None, Spent(*(getattr(total, name) - getattr(shown, name) for name in Spent.__struct_fields__)))
            )
        return rows

    def over_time(self, grain: Grain, condition: str = "true") -> dict[date, Spent]:
        starts = self.period_buckets(grain)
        found = self.rows(f"""
            SELECT bucket, sum(COLUMNS(* EXCLUDE (bucket, quarter)))
            FROM (SELECT quarter, {_SUMS} FROM {self.chosen} AND {condition} GROUP BY quarter)
            JOIN {self.calendar(starts, grain)} USING (quarter) GROUP BY bucket""")
        return {start: Spent() for start in starts} | {starts[row[0]]: _spent(row[1:]) for row in found}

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

    def allowances(self, now: int) -> list[Allowance]:
        """The pools in use in the current Pacific day or month, whatever the filter."""
        today = clock.billing_day(now)
        span = clock.day_start(today.replace(day=1), clock.PACIFIC), clock.day_end(today, clock.PACIFIC)
        found = self.rows(
            f"""SELECT connection, pool, coalesce(sum(searches) FILTER (pool LIKE 'month:%' OR day = {today.day}), 0),
                arg_max(allowance, "at") AS most
            FROM $calls WHERE pool NOTNULL AND "at" >= {span[0]} AND "at" < {span[1]} GROUP BY 1, 2 HAVING most > 0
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
    for day, spent in Spending(scope.snapshot, with_lead_in).over_time("day").items():
        if spent.total_list:
            usual = earlier[-_USUAL_DAYS:]
            if (
                len(usual) >= _FEWEST_DAYS
                and spent.total_list > _UNUSUAL_FACTOR * quantiles(usual, n=10, method="inclusive")[-1]
            ):
                flagged.append(day)
            earlier.append(spent.total_list)
    return [day for day in flagged if day >= (chosen.first or day)]

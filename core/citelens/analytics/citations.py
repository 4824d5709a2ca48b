"""Citation metrics of brands and domains.

A cell is one prompt on one engine. An answer's weight makes its prompt's answers add up to 1, engine by engine,
so a sum of weights over a prompt is that prompt's rate.
"""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise
from statistics import median_low
from typing import Self
from unicodedata import normalize

from citelens import clock
from citelens.analytics.duck import limit_to, literal, literals
from citelens.analytics.intervals import level_interval
from citelens.analytics.selection import Scope
from citelens.analytics.sites import tracked_parts
from citelens.analytics.snapshot import Snapshot
from citelens.analytics.sums import BRAND_ONLY_COLUMNS, CITATION_COLUMNS
from citelens.model.access import Viewpoint
from citelens.model.calls import NO_PROMPT
from citelens.model.citations import By, Point, PromptRates, Standing, Totals, Trend
from citelens.model.selection import Grain, Selection, bucket_start
from citelens.store.calls import QUARTER

_MODEL_MEMORY = 35 * clock.DAY
_SUMS = (*CITATION_COLUMNS, *BRAND_ONLY_COLUMNS)
# Sums are added up in parallel, so their last digits vary. Rates are rounded, so that equal ones stay equal.
DIGITS = 12


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _named_like(containing: str) -> str:
    return f"contains(name, {literal(normalize('NFKC', containing).lower())})" if containing else "true"


def _weighted_table(name: str, cells: str, prompt_columns: str) -> str:
    """SQL that stores the cells with the number of their prompt's engines, and the weight of each of their answers."""
    return f"""
        CREATE OR REPLACE TEMP TABLE {name} AS WITH found AS MATERIALIZED ({cells})
        SELECT *, 1 / (answers * engines) AS weight FROM found
        JOIN (SELECT {prompt_columns}, count(*) AS engines FROM found GROUP BY ALL) USING ({prompt_columns})"""


class Citations(Scope):
    def __init__(self, snapshot: Snapshot, selection: Selection, by: By, viewpoint: Viewpoint) -> None:
        super().__init__(snapshot, selection, viewpoint)
        self.by = by
        self.facts = "$brand_sums" if by == "brand" else "$citation_sums"
        self.hides_branded = selection.branded == "exclude" or (selection.branded == "auto" and by == "brand")

    def reselect(self, selection: Selection) -> Self:
        return type(self)(self.snapshot, selection, self.by, self.viewpoint)

    def answers(self, span: tuple[int, int] | None = None) -> str:
        """A condition on `$calls`: the answers that count."""
        unbranded = "prompt NOT IN (FROM $branded)" if self.hides_branded else "true"
        return f"counted AND {self.where(span)} AND {self.prompt_condition} AND {unbranded}"

    @cached_property
    def totals(self) -> Totals:
        """Also makes the table `cells`, which applies the filters on prompts to whatever joins it."""
        cells = f"""
            SELECT cell, any_value(prompt) AS prompt, sum(calls)::BIGINT AS answers, sum(pairs) AS all_pairs,
                sum(chars) AS all_chars, sum(weighted) AS all_weighted
            FROM $call_sums WHERE {self.answers()} GROUP BY cell"""
        found = self.rows(f"""
            {_weighted_table("cells", cells, "prompt")};
            SELECT sum(answers), count(DISTINCT prompt), sum(all_pairs), sum(all_chars), sum(all_weighted),
                sum(answers) FILTER (prompt = {NO_PROMPT}) FROM cells""")[0]
        return Totals(*(value or 0 for value in found))

    def ranking(self, limit: int | None = None, *, containing: str = "") -> list[tuple[str, float]]:
        """Names and citation rates, best first."""
        prompts = self.totals.prompts
        return self.rows(f"""
            SELECT name, round(sum(cited * weight) / {prompts}, {DIGITS}) AS rate
            FROM {self.facts} JOIN cells USING (cell)
            WHERE {self.where()} AND {_named_like(containing)} GROUP BY name
            ORDER BY rate DESC, name {limit_to(limit)}""")

    def standings(self, names: Sequence[str] | None = None, *, containing: str = "") -> list[Standing]:
        """Every metric, best first: for these names, or for every tracked brand or cited domain."""
        totals = self.totals
        if not totals.answers:
            return []
        brand = self.by == "brand"
        # A domain is one pair an answer, and is never in doubt.
        stand_ins = {} if brand else dict.fromkeys(BRAND_ONLY_COLUMNS, "0") | {"pairs": "sum(cited)"}
        per_cell = ", ".join(f"{stand_ins.get(name, f'sum({name})')}::DOUBLE AS n_{name}" for name in _SUMS)
        found = self.rows(f"""
            WITH per_cell AS (
                SELECT name, cell, {per_cell} FROM {self.facts}
                WHERE {self.where()} AND {self._among(names)} AND {_named_like(containing)}
                GROUP BY name, cell),
            per_prompt AS (
                SELECT name, sum(n_cited * weight) AS least, sum((n_cited + n_unsure) * weight) AS most,
                    any_value(engines) - count_if(n_unscanned = answers) AS scanned_engines,
                    sum(n_mentioned / nullif(answers - n_unscanned, 0)) / nullif(scanned_engines, 0) AS mentions,
                    sum(COLUMNS('^n_'))
                FROM per_cell JOIN cells USING (cell) GROUP BY name, prompt)
            SELECT name, sum(least), sum(least ** 2), sum(most), sum(most ** 2), coalesce(sum(mentions), 0),
                count_if(scanned_engines = 0), sum(COLUMNS('^n_'))
            FROM per_prompt GROUP BY name""")
        by_name = {row[0]: row[1:] for row in found}
        wanted = (
            names if names is not None else [each.name for each in self.snapshot.brands] if brand else list(by_name)
        )
        rows = [self._standing(name, by_name.get(name, (0,) * (6 + len(_SUMS)))) for name in wanted]
        return sorted(rows, key=lambda row: (-row.rate_min, -row.rate_max, row.name))

    def _standing(self, name: str, values: Sequence[float]) -> Standing:
        least, least_squares, most, most_squares, mentions, unscanned_prompts, *rest = values
        sums = dict(zip(_SUMS, rest, strict=True))
        totals = self.totals
        # With nothing but citations that cannot be judged, a share of zero would be a claim.
        judged = bool(sums["cited"] or not sums["unjudged"])
        return Standing(
            name=name,
            cited=int(sums["cited"]),
            rate_min=round(least / totals.prompts, DIGITS),
            rate_max=round((most if sums["unsure"] else least) / totals.prompts, DIGITS),
            low=level_interval(totals.prompts, least, least_squares)[0],
            high=level_interval(totals.prompts, most, most_squares)[1],
            share=_ratio(sums["pairs"], totals.pairs * judged),
            text_share=_ratio(sums["chars"], totals.chars * judged),
            prominence=_ratio(sums["weighted"], totals.weighted * judged),
            rank=_ratio(sums["rank"], sums["cited"]),
            lead_rate=_ratio(sums["leads"], sums["segments"]),
            confidence=_ratio(sums["score_sum"], sums["scores"]),
            mention_rate=_ratio(mentions, totals.prompts - unscanned_prompts) if self.by == "brand" else None,
            unjudged=int(sums["unjudged"]),
            may_cite=int(sums["unsure"]),
        )

    def _among(self, names: Sequence[str] | None) -> str:
        return "true" if names is None else f"name IN ({literals(names)})"

    def trend(self, names: Sequence[str], grain: Grain) -> Trend:
        starts = self.period_buckets(grain)
        self.rows(f"CREATE OR REPLACE TEMP TABLE calendar AS FROM {self.calendar(starts, grain)}")
        boundaries = [self.start, self.end, *(clock.day_start(start, self.zone) for start in starts[1:])]
        cells = f"""
            SELECT bucket, cell, any_value(prompt) AS prompt, sum(calls)::BIGINT AS answers
            FROM $call_sums JOIN calendar USING (quarter) WHERE {self.answers()} GROUP BY bucket, cell"""
        dated_cells = f"""
            {_weighted_table("dated_cells", cells, "bucket, prompt")};
            SELECT bucket, count(DISTINCT prompt), sum(answers) FROM dated_cells GROUP BY bucket"""
        possibly = "(cited + unsure)" if self.by == "brand" else "cited"
        rates = f"""
            SELECT name, bucket, sum(rate), sum(rate ** 2), sum(most), sum(most ** 2)
            FROM (SELECT name, bucket, sum(cited * weight) AS rate, sum({possibly} * weight) AS most
                FROM {self.facts} JOIN calendar USING (quarter) JOIN dated_cells USING (bucket, cell)
                WHERE {self.where()} AND {self._among(names)} AND {possibly} > 0 GROUP BY name, bucket, prompt)
            GROUP BY name, bucket"""
        sizes, found = self.rows(dated_cells, boundaries), self.rows(rates, boundaries)
        sums = {row[:2]: row[2:] for row in found}
        periods = self.periods(starts, grain)
        trend = Trend(starts, {name: [None] * len(starts) for name in names}, [[] for _start in starts], periods)
        for bucket, prompts, answers in sizes:
            for name in names:
                total, squares, most, most_squares = sums.get((name, bucket), (0, 0, 0, 0))
                low, high = level_interval(prompts, total, squares)[0], level_interval(prompts, most, most_squares)[1]
                rate, rate_max = round(total / prompts, DIGITS), round(most / prompts, DIGITS)
                trend.series[name][bucket] = Point(rate, low, high, answers, rate_max)
        for day, model in self._new_models():
            trend.new_models[starts.index(bucket_start(day, grain))].append(model)
        return trend

    def usual_gap(self) -> int:
        """The usual number of days from one day with answers to the next."""
        calendar = self.calendar(self.period_buckets("day"), "day")
        days = self.rows(
            f"SELECT DISTINCT bucket FROM $calls JOIN {calendar} USING (quarter) WHERE {self.answers()} ORDER BY 1"
        )
        return int(median_low([later - day for (day,), (later,) in pairwise(days)] or [1]))

    def _new_models(self) -> list[tuple[date, str]]:
        """Each day in the period on which a model answered that had not for some weeks, while others had."""
        span = self.start - _MODEL_MEMORY, self.end
        spells = f"""
            SELECT min(quarter) * {QUARTER}::BIGINT AS first, max(last_quarter) * {QUARTER}::BIGINT, model
            FROM $call_sums WHERE {self.answers(span)}
            GROUP BY model, quarter // {clock.DAY // QUARTER}, quarter >= {self.start // QUARTER}
            ORDER BY first, model"""
        found = self.rows(spells, (*span, self.start))
        last_seen: dict[str, int] = {}
        onsets = []
        for at, until, model in found:
            is_new = model not in last_seen or at - last_seen[model] > _MODEL_MEMORY
            if is_new and at >= max(self.start, found[0][0] + clock.DAY // 2):
                onsets.append((clock.day_of(at, self.zone), model))
            last_seen[model] = max(until, last_seen.get(model, 0))
        return onsets

    def by_prompt(self, names: Sequence[str] | None = None) -> PromptRates:
        """For each prompt, the least and the most that each cited name's rate can be."""
        if not self.totals.answers:
            return {}
        rates: PromptRates = {
            prompt: {} for (prompt,) in self.rows("SELECT prompt FROM cells GROUP BY 1 ORDER BY sum(answers) DESC, 1")
        }
        possibly = "cited + unsure" if self.by == "brand" else "cited"
        for prompt, name, least, most in self.rows(f"""
            SELECT prompt, name, round(sum(least * weight), {DIGITS}), round(sum(most * weight), {DIGITS})
            FROM (SELECT name, cell, sum(cited) AS least, sum({possibly}) AS most FROM {self.facts}
                WHERE {self.where()} AND {self._among(names)} GROUP BY ALL)
            JOIN cells USING (cell) WHERE most > 0 GROUP BY ALL"""):
            rates[prompt][name] = least, most
        return rates

    def facts_of(self, name: str) -> str:
        """SQL for the rows that say that an answer cites the name, or may."""
        table, possibly = ("$brands", "cited + unsure > 0") if self.by == "brand" else ("$citations", "true")
        return f"FROM {table} WHERE {self.where()} AND name = {literal(name)} AND {possibly}"

    def is_in_doubt(self, name: str) -> bool:
        """Whether any counted answer only may cite the name."""
        has_parts = self.by == "brand" and tracked_parts(brand for brand in self.snapshot.brands if brand.name == name)
        if not has_parts or not self.totals.answers:
            return False
        doubtful = (
            f"FROM $brand_sums JOIN cells USING (cell) WHERE {self.where()} AND {self._among([name])} AND unsure > 0"
        )
        return bool(self.rows(f"SELECT exists({doubtful})")[0][0])

    def citing(self, name: str | None) -> str:
        """A condition on `$calls`: the counted answers that cite the name, or may; all of them for None."""
        return self.answers() if name is None else f"{self.answers()} AND id IN (SELECT id {self.facts_of(name)})"

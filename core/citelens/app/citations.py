"""Who gets cited in a project: a use case for each view of Citations, for the report, and for `report share`.

Each takes an edition from `app.analysis`. Where a `limit` or `most` is None, the list is whole, as for a CSV.
"""

from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any, TypeVar

from msgspec.structs import replace

from citelens import clock
from citelens.analytics import profiles
from citelens.analytics.citations import Citations
from citelens.analytics.comparison import Comparison
from citelens.analytics.leaders import gaps as find_gaps
from citelens.analytics.leaders import leading_rows, left_out
from citelens.analytics.memory import remembered
from citelens.analytics.reports import share_report
from citelens.analytics.selection import with_fact
from citelens.app import analysis, projects
from citelens.app.context import Context, reads
from citelens.jobs.analysis import snapshot_of
from citelens.model.calls import Origin
from citelens.model.citations import (
    By,
    Change,
    CitationReport,
    CitingAnswers,
    Flip,
    Gap,
    Having,
    Leaders,
    Lines,
    Moves,
    Profile,
    PromptRates,
    Tracked,
)
from citelens.model.monitoring import MAX_SET_SIZE
from citelens.model.selection import Edition, Facets, Grain, Selection
from citelens.store import brands, history, prompts
from citelens.text.domains import parse_site

T = TypeVar("T")
SHOWN_DOMAINS = 25
_MOST_LINES = {"brand": 8, "domain": 5}
_LONGEST_DAILY_GAP = 2
# Past these, a report would be too large to send or open.
_REPORTED_PROMPTS, _REPORTED_DOMAINS = MAX_SET_SIZE, 1_000
_TABLE_AND_COLUMN = {"page": ("citations", "page"), "domain": ("citations", "name"), "query": ("queries", "query")}


class _Reading:
    """One person's view of one edition, through one filter."""

    def __init__(self, context: Context, edition: Edition, selection: Selection) -> None:
        self._context, self._edition, self._selection = context, edition, selection
        self.snapshot = snapshot_of(context.workspace, context.project.id, edition)
        zone, tag = context.workspace.preferences().zone, selection.tag
        tagged = frozenset(prompts.prompts_by_tag(context.db, context.project.id).get(tag, ())) if tag else None
        self._key = selection, tagged, context.viewpoint, str(zone), clock.day_of(clock.now(), zone)

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        return remembered(self.snapshot, (self._key, key), compute)

    def scope(self, by: By) -> Citations:
        return Citations(self.snapshot, self._selection, by, self._context.viewpoint)

    def facets(self) -> Facets:
        return analysis.facets(self._context, self._edition)

    def comparison(self, by: By) -> Comparison | None:
        """With the period before, if there is one that has calls."""
        earlier, scope = self._selection.previous(), self.scope(by)
        return None if earlier is None or (self.facets().first_at or 0) >= scope.start else Comparison(scope, earlier)

    def leaders(self, by: By, containing: str = "", most: int | None = SHOWN_DOMAINS) -> Leaders:
        def compute() -> Leaders:
            scope, facets = self.scope(by), self.facets()
            is_usual = self._selection.origins == facets.citation_origins != ()
            rows = leading_rows(scope, containing, most)
            return Leaders(scope.totals, rows, left_out(scope), is_usual and Origin.PLAYGROUND in facets.origins)

        return self.remembered(("leaders", by, containing), compute) if most == SHOWN_DOMAINS else compute()

    def prompt_rates(self) -> PromptRates:
        return self.remembered("prompts", lambda: self.scope("brand").by_prompt())

    def ranking(self, limit: int | None) -> list[tuple[str, float]]:
        if limit is None:
            return self.scope("domain").ranking()
        return self.remembered(("ranking", limit), lambda: self.scope("domain").ranking(limit))


@reads()
def tracked(context: Context, edition: Edition) -> Tracked:
    """The brands are those that the edition was made for."""
    snapshot = snapshot_of(context.workspace, context.project.id, edition)
    return Tracked(list(snapshot.brands), brands.categories(context.db, context.project.id))


@reads()
def leaders(
    context: Context,
    edition: Edition,
    selection: Selection,
    by: By,
    *,
    containing: str = "",
    most: int | None = SHOWN_DOMAINS,
) -> Leaders:
    """Every brand; or the `most` cited domains whose names contain the text, and one more if there is one."""
    return _Reading(context, edition, selection).leaders(by, containing, most)


@reads()
def brand_moves(context: Context, edition: Edition, selection: Selection) -> Moves:
    reading = _Reading(context, edition, selection)

    def compute() -> Moves:
        if (comparison := reading.comparison("brand")) is None:
            return Moves()
        return Moves(comparison.brand_changes(), comparison.prompts, comparison.model_mix())

    return reading.remembered("moves", compute)


@reads()
def usual_grain(context: Context, edition: Edition, selection: Selection) -> Grain:
    """For a trend. Weekly runs, drawn by the day, would be loose dots."""
    reading = _Reading(context, edition, selection)
    if (grain := selection.usual_grain(reading.facets(), daily_up_to=31)) != "day":
        return grain
    gap = reading.remembered("gap", lambda: reading.scope("brand" if reading.snapshot.brands else "domain").usual_gap())
    return "week" if gap > _LONGEST_DAILY_GAP else grain


@reads()
def trend(
    context: Context, edition: Edition, selection: Selection, by: By, grain: Grain, *, every_brand: bool = False
) -> Lines:
    """Ours, then the best of the rest, as many as a chart can show."""
    reading = _Reading(context, edition, selection)
    rows = reading.leaders(by).rows
    own = {brand.name for brand in reading.snapshot.brands if brand.own and by == "brand"}
    with_a_rate = sorted((row.name for row in rows if row.cited or not row.may_cite), key=lambda name: name not in own)
    names = tuple(with_a_rate[: None if every_brand and by == "brand" else _MOST_LINES[by]])
    key = "trend", by, names, grain
    return Lines(
        by,
        grain,
        reading.remembered(key, lambda: reading.scope(by).trend(names, grain)) if names else None,
        has_more=len(with_a_rate) > len(names),
        only_ranges=[row.name for row in rows if row.may_cite and not row.cited],
        partly_ranges=[row.name for row in rows if row.may_cite and row.cited],
    )


@reads()
def prompt_rates(context: Context, edition: Edition, selection: Selection) -> PromptRates:
    """Of the brands; the prompt with the most answers first."""
    return _Reading(context, edition, selection).prompt_rates()


@reads()
def gaps(context: Context, edition: Edition, selection: Selection) -> list[Gap]:
    """The worst first. With no brand of our own, there are none."""
    reading = _Reading(context, edition, selection)
    own = {brand.name for brand in reading.snapshot.brands if brand.own}
    return find_gaps(reading.prompt_rates(), own) if own else []


@reads()
def won_and_lost(context: Context, edition: Edition, selection: Selection, brand: str) -> list[Flip]:
    reading = _Reading(context, edition, selection)

    def compute() -> list[Flip]:
        comparison = reading.comparison("brand")
        rates = comparison.by_prompt(brand) if comparison else {}
        return [Flip(prompt, before, now) for prompt, (before, now) in rates.items() if bool(before) != bool(now)]

    return reading.remembered(("flips", brand), compute)


@reads()
def movers(context: Context, edition: Edition, selection: Selection, limit: int | None) -> dict[str, Change]:
    """The domains that rose most, and then those that fell most; up to `limit` of each."""
    reading = _Reading(context, edition, selection)

    def compute() -> dict[str, Change]:
        comparison = reading.comparison("domain")
        return comparison.movers(limit) if comparison else {}

    return reading.remembered(("movers", limit), compute) if limit else compute()


@reads()
def cited_domains(context: Context, edition: Edition, selection: Selection, limit: int) -> list[str]:
    """The most cited first."""
    return [name for name, _rate in _Reading(context, edition, selection).ranking(limit)]


@reads()
def untracked_domains(
    context: Context, edition: Edition, selection: Selection, limit: int | None
) -> list[tuple[str, float]]:
    """The most cited domains that no brand has, with their rates."""
    reading = _Reading(context, edition, selection)
    taken = {parse_site(site).domain for brand in reading.snapshot.brands for site in brand.sites}
    ranking = reading.ranking(limit and limit + len(taken) + 1)
    return [(name, rate) for name, rate in ranking if name and name not in taken][:limit]


@reads()
def profile(context: Context, edition: Edition, selection: Selection, by: By, name: str, limit: int | None) -> Profile:
    reading = _Reading(context, edition, selection)

    def compute() -> Profile:
        return profiles.profile(reading.scope(by), name, limit)

    return reading.remembered(("profile", by, name, limit), compute) if limit else compute()


@reads()
def citing_answers(
    context: Context,
    edition: Edition,
    selection: Selection,
    by: By,
    name: str | None,
    *,
    having: Having | None = None,
    limit: int | None,
) -> CitingAnswers:
    """The counted answers that cite the name, or may; with no name, all of them."""
    scope = _Reading(context, edition, selection).scope(by)
    condition = scope.citing(name)
    if having:
        condition += f" AND {with_fact(*_TABLE_AND_COLUMN[having.kind], having.value)}"
    return CitingAnswers(*scope.call_ids(condition, limit), in_doubt=name is not None and scope.is_in_doubt(name))


@reads()
def report(
    context: Context, edition: Edition, selection: Selection, *, chart_by: By, grain: Grain, domain_search: str = ""
) -> CitationReport:
    """For `render.report`."""
    reading, followed = _Reading(context, edition, selection), tracked(context, edition)
    rates = reading.prompt_rates() if followed.brands else {}
    all_gaps = gaps(context, edition, selection)
    first_rates, first_gaps = dict(islice(rates.items(), _REPORTED_PROMPTS)), all_gaps[:_REPORTED_PROMPTS]
    prompt_ids = {*first_rates, *(gap.prompt for gap in first_gaps)}
    domains = reading.leaders("domain", domain_search, _REPORTED_DOMAINS)
    if (domain_count := len(domains.rows)) > _REPORTED_DOMAINS:
        domain_count = len(reading.scope("domain").ranking(containing=domain_search))
    return CitationReport(
        project_name=projects.name_to_show(context),
        is_demo=context.is_demo,
        made_at=clock.now(),
        time_zone=str(context.workspace.preferences().zone),
        selection=selection,
        set_name=reading.facets().sets.get(selection.set_id or 0),
        tracked=followed,
        brands=reading.leaders("brand") if followed.brands else None,
        moves=brand_moves(context, edition, selection) if followed.brands else Moves(),
        lines=trend(context, edition, selection, chart_by, grain),
        gaps=first_gaps,
        gap_count=len(all_gaps),
        prompt_rates=first_rates,
        prompt_count=len(rates),
        prompt_texts=history.visible_prompts(context.db, prompt_ids, context.viewpoint),
        domain_search=domain_search,
        domains=replace(domains, rows=domains.rows[:_REPORTED_DOMAINS]),
        domain_count=domain_count,
    )


@reads()
def share(context: Context, edition: Edition, selection: Selection, by: By) -> dict[str, Any]:
    """The JSON document of `report share`."""
    return share_report(_Reading(context, edition, selection).scope(by))

"""What surrounds the citation figures: the calls left out of them, and one brand's or domain's company."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from statistics import median
from typing import Any

from msgspec import Struct

from citelens.analytics.citations import Citations, Standing
from citelens.analytics.duck import limit_to, literal, literals
from citelens.analytics.measures import cited_domain
from citelens.model.answer import Source
from citelens.store import calls, findings, history
from citelens.text.domains import Site, parse_site, site_holds
from citelens.text.layout import Form, lay_out, quote_segments
from citelens.text.mentions import Scanner

SENTENCE_SAMPLE = 200
_FIGURE = re.compile(r"\d")


class LeftOut(Struct):
    failed: int
    blocked: int
    cut_off: int
    without_sources: int
    branded: int
    awaiting_rescan: int


class Sentence(Struct):
    text: str
    form: Form
    call_id: int

    @property
    def has_figure(self) -> bool:
        return _FIGURE.search(self.text) is not None


class Profile(Struct):
    sentences: list[Sentence]  # from the latest answers
    sampled: int
    pages: list[tuple[str, int]]
    neighbours: list[tuple[str, int]]
    queries: list[tuple[str, int]]
    in_doubt: bool = False  # some of the answers only may cite it

    @property
    def forms(self) -> dict[Form, float]:
        counts = Counter(sentence.form for sentence in self.sentences)
        return {form: count / len(self.sentences) for form, count in counts.most_common()}

    @property
    def median_length(self) -> float:
        return median(len(sentence.text) for sentence in self.sentences)

    @property
    def with_figures(self) -> float:
        return sum(sentence.has_figure for sentence in self.sentences) / len(self.sentences)


def left_out(scope: Citations) -> LeftOut:
    terms = Scanner(scope.snapshot.brands).terms
    in_use = {scan_id for month in scope.snapshot.manifest.months.values() for scan_id in month.scans}
    outdated = [each for each, had in findings.scans(scope.database, in_use).items() if not had.issuperset(terms)]
    conditions = (
        "status IN ('failed', 'unknown')",
        "status = 'blocked'",
        "status = 'cut_off'",
        "status = 'complete' AND NOT sources_kept AND removed IS DISTINCT FROM 'deleted'",
        "counted",
        f"counted AND removed ISNULL AND scan_id IN ({literals(outdated)})",
    )
    counts = ", ".join(f"sum(calls) FILTER ({condition})" for condition in conditions)
    found = scope.rows(f"SELECT {counts} FROM $call_sums WHERE {scope.where()} AND {scope.prompt_condition}")[0]
    failed, blocked, cut_off, without_sources, counted, awaiting = (value or 0 for value in found)
    return LeftOut(failed, blocked, cut_off, without_sources, counted - scope.totals.answers, awaiting)


def _sites(scope: Citations, name: str) -> list[Site]:
    if scope.by == "domain":
        return [Site(name, name, "")]
    return [parse_site(site) for brand in scope.snapshot.brands if brand.name == name for site in brand.sites]


def _holds(sites: list[Site], domain: str | None, page: str | None) -> bool:
    return any(site.domain == domain and (site.is_whole_domain or (page and site_holds(site, page))) for site in sites)


def _sentences(sample: list[Any], is_ours: Callable[[Source], bool]) -> list[Sentence]:
    sentences: list[Sentence] = []
    for call in sample:
        answer = calls.unpack(call.answer, call.text)
        backed = [each for each in answer.segments if any(is_ours(answer.sources[index]) for index in each.sources)]
        quotes = quote_segments(lay_out(answer.text), backed, limit=2000).values()
        sentences += (Sentence(text, form, call.id) for text, form in quotes)
    return sentences


def profile(scope: Citations, name: str, limit: int | None = 15) -> Profile:
    sites = _sites(scope, name)
    domains = literals(site.domain for site in sites)
    if not scope.totals.answers:
        return Profile([], 0, [], [], [])
    latest = scope.rows(f"""
        CREATE OR REPLACE TEMP TABLE citing AS SELECT DISTINCT id, quarter FROM ({scope.facts_of(name)})
            WHERE cell IN (SELECT cell FROM cells);
        SELECT id FROM citing ORDER BY quarter DESC, id DESC LIMIT {SENTENCE_SAMPLE}""")
    sample = history.calls_by_id(
        scope.database,
        [call_id for (call_id,) in latest],
        scope.viewpoint,
    )
    sample = [call for call in sample if call.text is not None]
    within = f"{scope.where()} AND id IN (SELECT id FROM citing)"
    ranked = "GROUP BY 1 ORDER BY 2 DESC, 1"
    top = f"{ranked} {limit_to(limit)}"
    # Domains count for everyone, but a full address tells what a private answer was about.
    own_trials = f"SELECT id FROM $calls WHERE origin = 'playground' AND {scope.visible}"
    readable = "true" if scope.viewpoint.sees_every_author else f"(origin <> 'playground' OR id IN ({own_trials}))"
    pages = scope.rows(f"""
        SELECT page, count(*), any_value(name) FROM $citations JOIN cells USING (cell)
        WHERE {scope.where()} AND name IN ({domains}) AND page NOTNULL AND {readable}
        {top if all(site.is_whole_domain for site in sites) else ranked}""")
    return Profile(
        _sentences(sample, lambda source: _holds(sites, cited_domain(source), source.page)),
        len(sample),
        list(islice(((page, count) for page, count, domain in pages if _holds(sites, domain, page)), limit)),
        scope.rows(f"SELECT name, sum(cited) FROM $citations WHERE {within} AND name NOT IN ({domains}) {top}"),
        scope.rows(f"SELECT query, count(*) FROM $queries WHERE {within} AND {scope.visible} {top}"),
        scope.is_in_doubt(name),
    )


def with_fact(table: str, column: str, value: str) -> str:
    """A condition on `$calls`: those with such a citation or query."""
    return f"id IN (SELECT id FROM ${table} WHERE {column} = {literal(value)})"


class Gap(Struct):
    prompt: int
    rivals: dict[str, float]


def gaps(rates: dict[int, dict[str, tuple[float, float]]], own: set[str]) -> list[Gap]:
    """Prompts where a competitor is cited and we certainly are not, worst first."""
    found = [
        Gap(prompt, dict(sorted(rivals.items(), key=lambda item: (-item[1], item[0]))))
        for prompt, cited in rates.items()
        if own.isdisjoint(cited) and (rivals := {name: least for name, (least, _most) in cited.items() if least})
    ]
    return sorted(found, key=lambda gap: -round(sum(gap.rivals.values()), 9))


def place(row: Standing, rows: Sequence[Standing]) -> tuple[int, int] | None:
    """The best and the worst place that it may have, given ties and ranges. None where there is no order."""
    others = [other for other in rows if other.name != row.name]
    if not others or not any(each.rate_min for each in rows):
        return None
    ahead = sum(other.rate_min > row.rate_max for other in others)
    behind = sum(other.rate_max < row.rate_min for other in others)
    return 1 + ahead, len(rows) - behind


def best_rival(rows: Sequence[Standing], own: Collection[str]) -> Standing | None:
    """Of rows that are in order. None if no competitor is cited, or may be."""
    return next((row for row in rows if row.name not in own and row.rate_max), None)

"""What has shifted between a recent period and its baseline, by enough to be worth an alert."""

from collections.abc import Iterator
from math import inf

from msgspec import Struct

from citelens.analytics.citations import Citations
from citelens.analytics.comparison import Comparison
from citelens.analytics.intervals import ALPHA, paired_change
from citelens.analytics.snapshot import Snapshot
from citelens.model.access import Viewpoint
from citelens.model.monitoring import AlertKind
from citelens.model.selection import Selection
from citelens.store.calls import QUARTER
from citelens.text.domains import parse_site

# A month of daily looks shares one error rate.
DAILY_ALPHA = ALPHA / 30
NEW_DOMAIN_RATE = 0.1
SEARCH_JUMP = 0.25


class Shift(Struct, frozen=True):
    kind: AlertKind
    subject: str  # the same for as long as this shift lasts
    values: dict[str, object]  # for the alert's sentence


def _of_brands(recent: Citations, baseline: Selection) -> Iterator[Shift]:
    comparison = Comparison(recent, baseline)
    for name, change in comparison.brand_changes(DAILY_ALPHA).items():
        if change.is_real:
            values = {"brand": name, "points": change.difference * 100, "model_changed": comparison.model_mix().changed}
            yield Shift(AlertKind.CHANGE, f"{name}:{change.difference > 0}", values)


def _new_domains(recent: Citations, baseline: Selection) -> Iterator[Shift]:
    tracked = {parse_site(site).domain for brand in recent.snapshot.brands for site in brand.sites}
    rates = {
        name: rate for name, rate in recent.ranking(50) if name and name not in tracked and rate >= NEW_DOMAIN_RATE
    }
    if not rates:
        return
    comparison = Comparison(recent, baseline)
    known = comparison.cited_before(list(rates))
    for domain, rate in rates.items():
        # Over pairs only: a new prompt or model brings new domains by itself.
        if domain not in known and len(comparison.by_prompt(domain)) >= 2:
            yield Shift(AlertKind.NEW_DOMAIN, domain, {"domain": domain, "rate": rate})


def _of_searches(recent: Citations, baseline: Selection) -> Iterator[Shift]:
    span = recent.span(baseline)[0], recent.end
    is_recent = f"quarter >= {recent.start // QUARTER}"
    # Paired and weighted as rates are, because models differ in how much they search.
    prompts, before, after, squares = recent.rows(
        f"""WITH pairs AS (
            SELECT prompt, avg(searches_made) FILTER (NOT {is_recent}) AS mean_before,
                avg(searches_made) FILTER ({is_recent}) AS mean_now,
                count_if({is_recent}) * count_if(NOT {is_recent}) / count(*) AS evidence
            FROM $calls WHERE status = 'complete' AND searches_made NOTNULL AND {recent.where(span)}
            GROUP BY prompt, model_cell HAVING evidence > 0)
        SELECT count(*), sum(before), sum(now), sum((now - before) ** 2)
        FROM (SELECT weighted_avg(mean_before, evidence) AS before, weighted_avg(mean_now, evidence) AS now
            FROM pairs GROUP BY prompt)""",
        span,
    )[0]
    if (
        prompts
        and after > before * (1 + SEARCH_JUMP)
        and paired_change(prompts, after - before, squares, step=1, alpha=DAILY_ALPHA, limit=inf).is_real
    ):
        yield Shift(AlertKind.SEARCHES, "all", {"before": before / prompts, "now": after / prompts})


def find_shifts(snapshot: Snapshot, project_id: int, recent: Selection, baseline: Selection) -> list[Shift]:
    shared = Viewpoint(project_id)
    brands, domains = Citations(snapshot, recent, "brand", shared), Citations(snapshot, recent, "domain", shared)
    return [*_of_brands(brands, baseline), *_new_domains(domains, baseline), *_of_searches(domains, baseline)]

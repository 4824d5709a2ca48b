"""One brand or domain: the sentences that it backs, its pages, and the domains and queries that come with it."""

from collections.abc import Callable
from itertools import islice

from citelens.analytics.citations import Citations
from citelens.analytics.duck import limit_to, literals
from citelens.analytics.measures import cited_domain
from citelens.model.answer import Source
from citelens.model.calls import CallDetails
from citelens.model.citations import Profile, Sentence
from citelens.store import calls, history
from citelens.text.domains import Site, parse_site, site_holds
from citelens.text.layout import lay_out, quote_segments

SENTENCE_SAMPLE = 200


def _sites(scope: Citations, name: str) -> list[Site]:
    if scope.by == "domain":
        return [Site(name, name, "")]
    return [parse_site(site) for brand in scope.snapshot.brands if brand.name == name for site in brand.sites]


def _holds(sites: list[Site], domain: str | None, page: str | None) -> bool:
    return any(site.domain == domain and (site.is_whole_domain or (page and site_holds(site, page))) for site in sites)


def _sentences(sample: list[CallDetails], is_ours: Callable[[Source], bool]) -> list[Sentence]:
    sentences: list[Sentence] = []
    for call in sample:
        answer = calls.unpack(call.answer or "", call.text)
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

"""Whether a citation lies in a brand's site, which may be a whole domain or only a subdomain or path of one.

A part of a domain is judged by the page's address. Retention erases addresses, so just before it does, each is
replaced by its verdicts: for every tracked part of its domain, whether the page lay in it.
"""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from citelens.analytics.duck import Cursor, json_rows, literals
from citelens.analytics.measures import Cited
from citelens.model.monitoring import Brand
from citelens.text.domains import Site, parse_site, site_holds


def tracked_parts(brands: Iterable[Brand]) -> list[Site]:
    """The brands' sites that are less than a whole domain."""
    sites = (parse_site(site) for brand in brands for site in brand.sites)
    return [site for site in sites if not site.is_whole_domain]


def forget_pages(citations: Iterable[Cited], parts: Sequence[Site]) -> None:
    """Erases the addresses, and keeps of each only which of the tracked parts it lay in."""
    for cited in citations:
        if page := cited.page:
            cited.verdicts = {str(site): site_holds(site, page) for site in parts if site.domain == cited.domain}
        cited.page = None


def _covers(outer: Site, inner: Site) -> bool:
    return site_holds(outer, str(inner))


def _overlap(one: Site, other: Site) -> bool:
    """Whether any page could lie in both."""
    deepest = Site(one.domain, max(one.host, other.host, key=len), max(one.path, other.path, key=len))
    return _covers(one, deepest) and _covers(other, deepest)


def _erased_page_lay_in(site: Site, verdicts: Mapping[str, bool]) -> bool | None:
    """None if the verdicts do not settle it, as for some sites that were first tracked after the erasure."""
    if str(site) in verdicts:
        return verdicts[str(site)]
    for typed, was_inside in verdicts.items():
        judged = parse_site(typed)
        if was_inside and _covers(site, judged):
            return True
        if not _overlap(site, judged) if was_inside else _covers(judged, site):
            return False
    return None


def _lies_in_any(sites: Sequence[Site], page: str | None, verdicts: str | None) -> bool | None:
    if page:
        return any(site_holds(site, page) for site in sites)
    kept = msgspec.json.decode(verdicts or "{}", type=dict[str, bool])
    found = {_erased_page_lay_in(site, kept) for site in sites}
    return True if True in found else None if None in found else False


def brand_citations(cursor: Cursor, brands: Sequence[Brand], citations: str) -> str:
    """A subquery: the citations of each brand's domains, with `brand`, `sure` (it is the brand's) and `doubt`."""
    sites: dict[tuple[str, str], list[Site]] = {}
    for brand in brands:
        for site in map(parse_site, brand.sites):
            sites.setdefault((brand.name, site.domain), []).append(site)
    parts = {key: owned for key, owned in sites.items() if not any(site.is_whole_domain for site in owned)}
    places = cursor.execute(f"""
        SELECT DISTINCT name, page, verdicts FROM {citations}
        WHERE name IN ({literals(domain for _brand, domain in parts)}) AND coalesce(page, verdicts) NOTNULL""")
    judged = [
        {"brand": brand, "name": name, "spot": page or verdicts, "inside": _lies_in_any(owned, page, verdicts)}
        for name, page, verdicts in places.fetchall()
        for (brand, domain), owned in parts.items()
        if domain == name
    ]
    rules = [{"brand": brand, "name": domain, "whole": (brand, domain) not in parts} for brand, domain in sites]
    return f"""(
        SELECT c.*, rules.brand, whole OR inside IS true AS sure, NOT whole AND inside ISNULL AS doubt
        FROM {citations} c JOIN {json_rows(rules, brand="VARCHAR", name="VARCHAR", whole="BOOLEAN")} rules USING (name)
        LEFT JOIN {json_rows(judged, brand="VARCHAR", name="VARCHAR", spot="VARCHAR", inside="BOOLEAN")} judged
            ON judged.brand = rules.brand AND judged.name = c.name AND spot = coalesce(c.page, c.verdicts))"""

"""Applies the brand rules to one month of the snapshot. An edit to a brand only has to redo this."""

from collections.abc import Sequence
from pathlib import Path

from citelens.analytics import duck, findings
from citelens.analytics.duck import Cursor, json_rows, literals, parquet
from citelens.analytics.mentions import Scanner, terms_of
from citelens.analytics.month_files import FILTERED_BY
from citelens.domains import parse_site, site_holds
from citelens.store.database import Database
from citelens.store.prompts import prompt_texts
from citelens.store.tables import Brand

# One row for each answer and brand that has anything to say.
_FACTS = """
    WITH rules AS (SELECT brand, name, bool_or(whole) AS whole FROM {rules} GROUP BY ALL),
    matched AS (
        SELECT c.*, rules.brand, whole OR held.page NOTNULL AS sure, NOT whole AND c.page ISNULL AS doubt
        FROM {citations} c JOIN rules USING (name)
        LEFT JOIN {held} held ON held.brand = rules.brand AND held.page = c.page),
    sure AS (
        SELECT id, brand, len(list_distinct(list(name))) AS pairs, min(place) AS rank, sum(chars) AS chars,
            sum(weighted) AS weighted, len(list_distinct(flatten(list(segment_list)))) AS segments,
            sum(leads) AS leads, sum(score_sum) AS score_sum, sum(scores) AS scores
        FROM matched WHERE sure GROUP BY ALL),
    doubtful AS (SELECT id, brand, count(*) AS unjudged FROM matched WHERE doubt GROUP BY ALL),
    mentioned AS (
        SELECT DISTINCT id, brand, true AS mentioned
        FROM (SELECT id, unnest(mentions) AS term FROM {calls}) JOIN {terms} USING (term)),
    unscanned AS (SELECT id, brand, true AS unscanned FROM {calls} JOIN {unscanned} USING (scan_id))
    SELECT {filtered_by}, brand AS name,
        (pairs NOTNULL)::INTEGER AS cited,
        (pairs ISNULL AND unjudged NOTNULL)::INTEGER AS unsure,
        (mentioned NOTNULL AND unscanned ISNULL)::INTEGER AS mentioned,
        (unscanned NOTNULL)::INTEGER AS unscanned,
        coalesce(COLUMNS(['pairs', 'rank', 'segments', 'leads', 'scores', 'unjudged']), 0)::INTEGER,
        coalesce(COLUMNS(['chars', 'weighted', 'score_sum']), 0)::DOUBLE
    FROM sure FULL JOIN doubtful USING (id, brand) FULL JOIN mentioned USING (id, brand)
        FULL JOIN unscanned USING (id, brand) JOIN (SELECT {filtered_by} FROM {calls} WHERE counted) USING (id)
    ORDER BY name, cell"""


def _site_rules(cursor: Cursor, brands: Sequence[Brand], citations: str) -> dict[str, str]:
    """Each brand's domains; and, for its subdomains and paths, the cited pages that lie in them."""
    sites = [(brand.name, parse_site(site)) for brand in brands for site in brand.sites]
    parts = literals({site.domain for _brand, site in sites if not site.is_whole_domain})
    pages = cursor.execute(f"SELECT DISTINCT name, page FROM {citations} WHERE name IN ({parts}) AND page NOTNULL")
    held = [
        {"brand": brand, "page": page}
        for domain, page in pages.fetchall()
        for brand in {brand for brand, site in sites if site.domain == domain and site_holds(site, page)}
    ]
    rules = [{"brand": brand, "name": site.domain, "whole": site.is_whole_domain} for brand, site in sites]
    return {
        "rules": json_rows(rules, brand="VARCHAR", name="VARCHAR", whole="BOOLEAN"),
        "held": json_rows(held, brand="VARCHAR", page="VARCHAR"),
    }


def _mention_rules(database: Database, brands: Sequence[Brand]) -> dict[str, str]:
    """Each brand's names; and the scans that did not look for all of them."""
    terms = [{"brand": brand.name, "term": term} for brand in brands for term in terms_of(brand)]
    unscanned = [
        {"brand": brand.name, "scan_id": scan_id}
        for scan_id, scanned in findings.scans(database).items()
        for brand in brands
        if not terms_of(brand) <= scanned
    ]
    return {
        "terms": json_rows(terms, brand="VARCHAR", term="VARCHAR"),
        "unscanned": json_rows(unscanned, brand="VARCHAR", scan_id="BIGINT"),
    }


def write_brand_facts(database: Database, brands: Sequence[Brand], files: dict[str, Path]) -> None:
    calls, citations = parquet([files["calls"]]), parquet([files["citations"]])
    with duck.cursor() as cursor:
        rules = _site_rules(cursor, brands, citations) | _mention_rules(database, brands)
        facts = _FACTS.format(calls=calls, citations=citations, filtered_by=FILTERED_BY, **rules)
        duck.write(cursor, facts, files["brands"])

        used = cursor.execute(f"SELECT DISTINCT prompt FROM {calls}").fetchall() if brands else []
        texts, scanner = prompt_texts(database, [prompt for (prompt,) in used]), Scanner(brands)
        branded = [{"prompt": prompt} for prompt, text in texts.items() if scanner.find(text)]
        duck.write(cursor, f"FROM {json_rows(branded, prompt='BIGINT')}", files["branded"])

"""Applies the brand rules to one month of the snapshot. An edit to a brand only has to redo this."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from citelens.analytics import duck, sites
from citelens.analytics.duck import json_rows, parquet
from citelens.analytics.month_files import FILTERED_BY
from citelens.model.monitoring import Brand
from citelens.store import findings
from citelens.store.database import Database
from citelens.store.prompts import prompt_texts
from citelens.text.mentions import Scanner, names_behind, names_of

# One row for each answer and brand that has anything to say.
_FACTS = """
    WITH matched AS (FROM {matched}),
    sure AS (
        SELECT id, brand, len(list_distinct(list(name))) AS pairs, min(place) AS rank, sum(chars) AS chars,
            sum(weighted) AS weighted, len(list_distinct(flatten(list(segment_list)))) AS segments,
            sum(leads) AS leads, sum(score_sum) AS score_sum, sum(scores) AS scores
        FROM matched WHERE sure GROUP BY ALL),
    doubtful AS (SELECT id, brand, count(*) AS unjudged FROM matched WHERE doubt GROUP BY ALL),
    found AS (SELECT id, scan_id, removed, unnest(mentions) AS term FROM {calls}),
    mentioned AS (
        SELECT id, brand, true AS mentioned FROM found JOIN {terms} USING (term)
        UNION SELECT id, brand, true FROM found JOIN {older_terms} USING (scan_id, term) WHERE removed NOTNULL),
    unscanned AS (
        SELECT id, brand, true AS unscanned FROM {calls} JOIN {outdated} USING (scan_id)
        WHERE removed ISNULL OR lacks_a_name),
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


def _mention_rules(scans: dict[int, set[str]], brands: Sequence[Brand]) -> dict[str, str]:
    """Each brand's terms, and what to make of the answers whose scan lacked some of them.

    One that still has its text waits to be searched again. An erased one keeps what older terms for the same names
    found, and leaves the brand's mention rate only if some name was never looked for.
    """
    terms = {brand.name: names_of(brand).keys() for brand in brands}
    outdated, older_terms = [], []
    for scan_id, scanned in scans.items():
        by_name = defaultdict(list)
        for term in scanned:
            for name in names_behind(term):
                by_name[name].append(term)
        for brand, wanted in terms.items():
            if lacking := wanted - scanned:
                older = [{old for name in names_behind(term) for old in by_name[name]} for term in lacking]
                outdated.append({"brand": brand, "scan_id": scan_id, "lacks_a_name": not all(older)})
                older_terms += [{"brand": brand, "scan_id": scan_id, "term": term} for each in older for term in each]
    current = [{"brand": brand, "term": term} for brand, wanted in terms.items() for term in wanted]
    return {
        "terms": json_rows(current, brand="VARCHAR", term="VARCHAR"),
        "older_terms": json_rows(older_terms, brand="VARCHAR", scan_id="BIGINT", term="VARCHAR"),
        "outdated": json_rows(outdated, brand="VARCHAR", scan_id="BIGINT", lacks_a_name="BOOLEAN"),
    }


def write_brand_facts(database: Database, brands: Sequence[Brand], files: dict[str, Path]) -> list[int]:
    """Gives the scans of the answers that still have their text, by which a new name is known to need a search."""
    calls, citations = parquet([files["calls"]]), parquet([files["citations"]])
    with duck.cursor() as cursor:
        has_text = f"SELECT scan_id, bool_or(removed ISNULL) FROM {calls} WHERE scan_id NOTNULL GROUP BY 1"
        scans = dict(cursor.execute(has_text).fetchall())
        matched = sites.brand_citations(cursor, brands, citations)
        rules = _mention_rules(findings.scans(database, scans), brands)
        facts = _FACTS.format(calls=calls, matched=matched, filtered_by=FILTERED_BY, **rules)
        duck.write(cursor, facts, files["brands"])

        used = cursor.execute(f"SELECT DISTINCT prompt FROM {calls}").fetchall() if brands else []
        texts, scanner = prompt_texts(database, [prompt for (prompt,) in used]), Scanner(brands)
        branded = [{"prompt": prompt} for prompt, text in texts.items() if scanner.is_branded(text)]
        duck.write(cursor, f"FROM {json_rows(branded, prompt='BIGINT')}", files["branded"])
    return [scan_id for scan_id, is_searchable in scans.items() if is_searchable]

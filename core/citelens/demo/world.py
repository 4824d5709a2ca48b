"""Seeded answers about the fictional markets, in English and Japanese."""

import re
from collections.abc import Mapping
from functools import lru_cache
from random import Random

from citelens.demo.markets import FictionalSite, market_of
from citelens.model.answer import Answer, Segment, Source, Usage

REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/simulated-"
_GAP_BELOW = 0.02
_FILLER = re.compile(
    r"(?i)^(what|which|how)( is| do| can| should)?( i| the| a)? |(は|はどれ|はありますか|には|を教えて|して)?[?？]?$"
)


@lru_cache(maxsize=4096)
def _tendencies(prompt: str) -> list[float]:
    """Each prompt has favourite sites of its own, which is what makes its repeats alike."""
    random, sites = Random(prompt), market_of(prompt).sites
    means = (site.english if prompt.isascii() else site.japanese for site in sites)
    named = (any(name and name in prompt for name in (site.name, site.japanese_name)) for site in sites)
    return [
        0.95 if asked else mean and random.betavariate(mean * 2, (1 - mean) * 2)
        for mean, asked in zip(means, named, strict=True)
    ]


class _Writer:
    def __init__(self, answer: Answer, random: Random, scored: bool) -> None:
        self.answer, self.random, self.scored = answer, random, scored
        self.numbers: dict[str, int] = {}

    def write(self, text: str, *sites: FictionalSite, then: str = "") -> None:
        answer = self.answer
        if sites:
            sources = [self.numbers.setdefault(site.domain, len(self.numbers)) for site in dict.fromkeys(sites)]
            scores = [round(self.random.uniform(0.55, 0.99), 3) if self.scored else None for _source in sources]
            answer.segments.append(Segment(len(answer.text), len(answer.text) + len(text), sources, scores))
        answer.text += text + then


def compose(prompt: str, engine: str, model: str, random: Random, lift: Mapping[str, float] | None = None) -> Answer:
    """`lift` moves a domain's chance of being cited that part of the way to 1, or, if negative, to 0."""
    market = market_of(prompt)
    phrases, cited = market.phrases, []
    for site, chance in zip(market.sites, _tendencies(prompt), strict=True):
        moved = lift.get(site.domain, 0) if lift else 0
        # A brand that a prompt all but never cites is never cited there: that is a gap.
        if site.name and chance < _GAP_BELOW:
            continue
        if random.random() < chance + moved * (1 - chance if moved > 0 else chance):
            cited.append(site)
    random.shuffle(cited)
    fan_out = max(1, min(len(prompt) % 4 + random.randint(0, 2), 6))
    stem = _FILLER.sub("", prompt[:200])[:60].lower()
    queries = [f"{stem} {ending}" for ending in random.sample(phrases.query_endings, fan_out)]
    luck = random.random()
    if luck < 0.07:
        cited, queries = [], queries if luck > 0.02 else []
    brands = [site for site in cited if site.name]
    others = [site for site in cited if not site.name]

    answer = Answer(engine, model=model, queries=queries, searches=len(queries), id=f"{random.getrandbits(64):016x}")
    answer.name_model(model)
    writer = _Writer(answer, random, scored="gemini-1." in model or "gemini-2.0" in model)
    writer.write(phrases.opening, *others[:2], then=f"\n\n### {phrases.heading}\n\n")
    listed = brands or random.sample(market.brands, 2)
    names = [site.name if prompt.isascii() else site.japanese_name for site in listed]
    for site, name, strength in zip(listed, names, random.sample(phrases.strengths, len(listed)), strict=True):
        backing = [site] * bool(brands) + random.sample(others, min(len(others), random.randint(0, 2)))
        random.shuffle(backing)
        writer.write(
            f"*   {phrases.lead_in.format(name=name)}{strength.format(n=random.randint(70, 95))}", *backing, then="\n"
        )
    if len(brands) > 1 and random.random() < 0.5:
        writer.write(f"\n{phrases.table_head}\n|:--|--:|--:|\n")
        for site, name in zip(brands, names, strict=True):
            writer.write(
                phrases.table_row.format(name=name, n=12 + len(site.domain), days=random.choice((14, 30))),
                site,
                then="\n",
            )
    writer.write(f"\n### {phrases.advice_heading}\n\n")
    for turn, advice in enumerate(random.sample(phrases.advice, 2)):
        writer.write(
            advice.format(days=random.randint(3, 9)),
            *(others[2 + turn :: 2] or others[turn : turn + 1]),
            then=phrases.space,
        )
    writer.write(phrases.closing)

    for domain in writer.numbers:
        if answer.from_gemini:
            answer.sources.append(Source(domain, domain, f"{REDIRECT}{random.getrandbits(48):012x}"))
        else:
            topic = random.choice(("pricing", "features", "guide"))
            page = f"https://{domain}/{topic}"
            answer.sources.append(Source(domain, f"{topic.title()} | {domain}", page, page=page))
    thoughts, read = random.randint(150, 600), 1500 * len(queries)
    answer.usage = Usage(
        input=12 + len(prompt) // 2, output=len(answer.text.encode()) // 3 + thoughts, thoughts=thoughts
    )
    if answer.from_gemini:
        answer.usage.search = read
    else:
        answer.usage.input += read
    return answer

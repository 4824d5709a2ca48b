"""A fictional market for accounting software, and seeded answers about it in English and Japanese."""

import re
from collections.abc import Mapping
from functools import lru_cache
from random import Random
from typing import NamedTuple

from citelens.model.answer import Answer, Segment, Source, Usage

REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/simulated-"
_GAP_BELOW = 0.02
_FILLER = re.compile(
    r"(?i)^(what|which|how)( is| do| can| should)?( i| the| a)? |(は|はどれ|はありますか|には|を教えて|して)?[?？]?$"
)


class Site(NamedTuple):
    domain: str
    english: float  # how often answers in that language cite it
    japanese: float
    name: str = ""  # brands only
    japanese_name: str = ""


OWN = Site("kumobooks.example", 0.30, 0.36, "Kumo Books", "クモ会計")
BRANDS = (
    OWN,
    Site("tallyfox.example", 0.62, 0.22, "Tallyfox", "タリーフォックス"),
    Site("quillsum.example", 0.40, 0.05, "Quillsum", "クイルサム"),
    Site("midori-kaikei.example", 0.03, 0.62, "みどり会計", "みどり会計"),
    Site("soroban-cloud.example", 0.08, 0.36, "そろばんクラウド", "そろばんクラウド"),
)
SITES = (
    *BRANDS,
    Site("softreview.example", 0.55, 0.06),
    Site("smallbiz-weekly.example", 0.34, 0.01),
    Site("founders-forum.example", 0.26, 0.02),
    Site("tax-office.example", 0.16, 0.30),
    Site("openwiki.example", 0.14, 0.12),
    Site("keiri-navi.example", 0.01, 0.52),
    Site("hikaku-lab.example", 0.01, 0.36),
    Site("zeirishi-note.example", 0.01, 0.22),
    Site("coupon-farm.example", 0.07, 0.05),
    Site("ledger-digest.example", 0.0, 0.0),
    *(
        Site(f"{topic}-{kind}.example", 0.02, 0.02)
        for topic in ("payroll", "invoice", "startup", "cpa")
        for kind in ("blog", "news", "guide")
    ),
)

ENGLISH_PROMPTS = {
    "buying": [
        "What is the best accounting software for a small business?",
        "Which bookkeeping app is easiest for freelancers?",
        "Cheapest cloud accounting with payroll included",
        "Accounting software for a ten-person design agency",
        "Best invoicing tool with multi-currency support",
        "What accounting software do online shops use?",
        "Which accounting tools have a good free plan?",
        "Accounting software for a non-profit",
    ],
    "how-to": [
        "How do I automate bank reconciliation?",
        "How can I scan receipts into my books?",
        "How do I move my books from spreadsheets to the cloud?",
        "How should a startup track expenses?",
        "How do I close the books faster each month?",
        "How can I share my books with an accountant?",
    ],
    "brand": ["Is Kumo Books good for freelancers?", "Tallyfox or Quillsum: which is better?"],
}
JAPANESE_PROMPTS = {
    "比較": [
        "中小企業におすすめの会計ソフトは？",
        "個人事業主向けで一番簡単な確定申告ソフトは？",
        "給与計算もできる安いクラウド会計を教えて",
        "インボイス制度に対応した請求書ソフトを比較して",
        "飲食店に向いている会計ソフトは？",
        "無料で使える会計ソフトはありますか？",
        "税理士がすすめる会計ソフトはどれ？",
        "スマホだけで使える経理アプリは？",
    ],
    "使い方": [
        "銀行明細の仕訳を自動化する方法は？",
        "レシートを電子保存するにはどうすればいい？",
        "エクセルからクラウド会計に移行する手順は？",
        "月次決算を早く終わらせるコツは？",
        "経費精算を効率化するには？",
        "青色申告の帳簿のつけ方を教えて",
    ],
    "ブランド": ["クモ会計の評判は？", "みどり会計の料金はいくら？"],
}


class Phrases(NamedTuple):
    opening: str
    heading: str
    lead_in: str
    strengths: tuple[str, ...]
    table_head: str
    table_row: str
    advice_heading: str
    advice: tuple[str, ...]
    closing: str
    query_endings: tuple[str, ...]
    space: str


_ENGLISH = Phrases(
    "Most small teams now keep their books in the cloud, and the leading tools "
    "differ mainly in **automation** and **price**.",
    "Leading options",
    "**{name}** ",
    (
        "matches about {n}% of bank transactions without any manual work.",
        "is often praised for a setup that takes less than an afternoon.",
        "includes payroll and invoicing in one plan.",
        "reads receipts from a phone photo and files them by itself.",
        "connects to more than {n} banks and card issuers.",
    ),
    "| Product | Monthly price | Free trial |",
    "| {name} | ${n} | {days} days |",
    "What to check",
    (
        "Reviewers rank reliable bank feeds above every other feature.",
        "Moving a year of records typically takes {days} days or less.",
        "Digital records must be kept searchable for at least seven years.",
        "Entry plans often limit the number of users and invoices.",
    ),
    "The right choice depends on your workflow, so try two of them with last month's figures.",
    ("2027", "reviews", "pricing", "comparison", "alternatives", "pros and cons"),
    " ",
)
_JAPANESE = Phrases(
    "現在はクラウド型が主流で、主な違いは**「自動化の範囲」**と**料金**にあります。",
    "主な選択肢",
    "**{name}：**",
    (
        "銀行明細の約{n}%を自動で仕訳できます。",
        "簿記の知識がなくても半日で使い始められると評価されています。",
        "給与計算と請求書の発行が一つのプランに含まれます。",
        "スマホで撮影したレシートを自動で読み取ります。",
        "{n}以上の金融機関と連携できます。",
    ),
    "| 製品 | 月額 | 無料期間 |",
    "| {name} | {n}00円 | {days}日間 |",
    "選ぶときのポイント",
    (
        "利用者が最も重視するのは、銀行連携の安定性です。",
        "1年分のデータ移行には、通常{days}日ほどかかります。",
        "電子帳簿は、検索できる状態で7年間保存する必要があります。",
        "低価格のプランでは、利用人数に上限があることが多いです。",
    ),
    "最適なものは業務の流れによって異なるため、先月のデータで2つほど試してみてください。",
    ("2027", "評判", "料金", "比較", "口コミ", "メリット デメリット"),
    "",
)


@lru_cache(maxsize=4096)
def _tendencies(prompt: str) -> list[float]:
    """Each prompt has favourite sites of its own, which is what makes its repeats alike."""
    random = Random(prompt)
    means = (site.english if prompt.isascii() else site.japanese for site in SITES)
    named = (bool(site.name) and (site.name in prompt or site.japanese_name in prompt) for site in SITES)
    return [
        0.95 if asked else mean and random.betavariate(mean * 2, (1 - mean) * 2)
        for mean, asked in zip(means, named, strict=True)
    ]


class _Writer:
    def __init__(self, answer: Answer, random: Random, scored: bool) -> None:
        self.answer, self.random, self.scored = answer, random, scored
        self.numbers: dict[str, int] = {}

    def write(self, text: str, *sites: Site, then: str = "") -> None:
        answer = self.answer
        if sites:
            sources = [self.numbers.setdefault(site.domain, len(self.numbers)) for site in dict.fromkeys(sites)]
            scores = [round(self.random.uniform(0.55, 0.99), 3) if self.scored else None for _source in sources]
            answer.segments.append(Segment(len(answer.text), len(answer.text) + len(text), sources, scores))
        answer.text += text + then


def compose(prompt: str, engine: str, model: str, random: Random, lift: Mapping[str, float] | None = None) -> Answer:
    """`lift` moves a domain's chance of being cited that part of the way to 1, or, if negative, to 0."""
    phrases = _ENGLISH if prompt.isascii() else _JAPANESE
    cited = []
    for site, chance in zip(SITES, _tendencies(prompt), strict=True):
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
    listed = brands or random.sample(BRANDS, 2)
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

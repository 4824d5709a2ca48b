"""The demo's fictional markets: their brands and sites, what buyers ask, and the words of the answers."""

import re
from typing import NamedTuple


class FictionalSite(NamedTuple):
    domain: str
    english: float  # how often answers in that language cite it
    japanese: float
    name: str = ""  # brands only
    japanese_name: str = ""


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


class Market(NamedTuple):
    sites: tuple[FictionalSite, ...]
    phrases: Phrases

    @property
    def brands(self) -> list[FictionalSite]:
        return [site for site in self.sites if site.name]


# Accounting software, in English and Japanese

OWN = FictionalSite("kumobooks.example", 0.30, 0.36, "Kumo Books", "クモ会計")
BRANDS = (
    OWN,
    FictionalSite("tallyfox.example", 0.62, 0.22, "Tallyfox", "タリーフォックス"),
    FictionalSite("quillsum.example", 0.40, 0.05, "Quillsum", "クイルサム"),
    FictionalSite("midori-kaikei.example", 0.03, 0.62, "みどり会計", "みどり会計"),
    FictionalSite("soroban-cloud.example", 0.08, 0.36, "そろばんクラウド", "そろばんクラウド"),
)
SITES = (
    *BRANDS,
    FictionalSite("softreview.example", 0.55, 0.06),
    FictionalSite("smallbiz-weekly.example", 0.34, 0.01),
    FictionalSite("founders-forum.example", 0.26, 0.02),
    FictionalSite("tax-office.example", 0.16, 0.30),
    FictionalSite("openwiki.example", 0.14, 0.12),
    FictionalSite("keiri-navi.example", 0.01, 0.52),
    FictionalSite("hikaku-lab.example", 0.01, 0.36),
    FictionalSite("zeirishi-note.example", 0.01, 0.22),
    FictionalSite("coupon-farm.example", 0.07, 0.05),
    FictionalSite("ledger-digest.example", 0.0, 0.0),
    *(
        FictionalSite(f"{topic}-{kind}.example", 0.02, 0.02)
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


# Coffee by post, in English

COFFEE_BRANDS = (
    FictionalSite("hoshi-coffee.example", 0.34, 0, "Hoshi Coffee"),
    FictionalSite("emberpot.example", 0.56, 0, "Emberpot"),
    FictionalSite("larkbean.example", 0.30, 0, "Larkbean"),
)
_COFFEE_SITES = (
    *COFFEE_BRANDS,
    FictionalSite("brew-journal.example", 0.52, 0),
    FictionalSite("kitchen-tested.example", 0.38, 0),
    FictionalSite("barista-forum.example", 0.27, 0),
    FictionalSite("openwiki.example", 0.15, 0),
    FictionalSite("gift-picks.example", 0.10, 0),
    FictionalSite("fair-harvest.example", 0.08, 0),
)
COFFEE_PROMPTS = {
    "buying": [
        "What is the best coffee subscription?",
        "Which coffee subscription makes a good gift?",
        "Cheapest freshly roasted coffee by post",
        "Best decaf coffee beans online",
        "Which roaster sells the best beans for espresso?",
        "Coffee delivery for a small office",
        "Where can I buy fairly traded coffee?",
        "Best light roast coffee for beginners",
    ],
    "how-to": [
        "How do I keep coffee beans fresh?",
        "How do I choose beans for cold brew coffee?",
        "How often should I order coffee for two people?",
        "How can I tell when coffee was roasted?",
    ],
}
_COFFEE = Phrases(
    "Most roasters now deliver by subscription, and they differ mainly in **freshness** and **choice**.",
    "Well-liked roasters",
    "**{name}** ",
    (
        "posts about {n}% of its orders on the day of roasting.",
        "lets you skip or move a delivery at any time.",
        "offers more than {n} single origins a year.",
        "publishes what it pays each farm.",
    ),
    "| Roaster | Price of a bag | Delivered every |",
    "| {name} | ${n} | {days} days |",
    "What to check",
    (
        "Look for a roasting date, rather than a best-before date.",
        "Beans taste best from about {days} days after roasting.",
        "Whole beans keep their flavour far longer than ground coffee.",
    ),
    "Taste is personal, so start with a sample box.",
    ("2027", "reviews", "prices", "comparison", "taste test", "free delivery"),
    " ",
)
_ABOUT_COFFEE = re.compile("(?i)coffee|espresso|roast")


def market_of(prompt: str) -> Market:
    """Whatever is not plainly about coffee is answered as if it were about accounting."""
    if not prompt.isascii():
        return Market(SITES, _JAPANESE)
    return Market(_COFFEE_SITES, _COFFEE) if _ABOUT_COFFEE.search(prompt) else Market(SITES, _ENGLISH)

"""Tells a sheet's headings and titles from its prompts. A heading taken for a prompt would be paid for on every run."""

import re
from collections.abc import Sequence
from statistics import median
from unicodedata import normalize

_NOUN = r"prompts?|questions?|query|queries|key ?(?:words?|phrases?)|search (?:terms?|phrases?)"
_JAPANESE_NOUN = "プロンプト|質問|クエリー?|キーワード|検索語句?|検索ワード"
# Only these words may come before the noun: "interview questions" could be a keyword to monitor.
_PROMPT_HEADING = re.compile(
    rf"(?:(?:organic google|search|user|customer|buyer|top|target|test|seed|tracked) )*(?:{_NOUN})(?: text)?|text"
    rf"|(?:google の?オーガニック|検索|想定|上位の|対象|対策|(?:顧客|お客様|ユーザー)の?)*"
    rf"(?:{_JAPANESE_NOUN})(?:文|内容|本文)?"
    r"|テキスト|設問|本文"
)
_TAG_HEADING = re.compile(r"(tags?|labels?|category|categories|topics?|タグ|ラベル|カテゴリー?|分類|トピック) ?\d*")
_TITLE_SIGN = re.compile(rf"\b(?:{_NOUN}|faqs?|(?:list|terms?|phrases?|sheet)$)\b|{_JAPANESE_NOUN}|(?:リスト|一覧)$")
_SENTENCE = re.compile(
    r"^(?:what|which|who|where|when|why|how|is|are|can|does|do|should|tell|compare|recommend|explain|give) \w+ "
    r"|[?.!。][\"'”」)]?$|(?:て|ください|たい|ますか?|ですか?|は)$"
)
_FIGURE = re.compile(r"[-+<>$€¥£]? ?\d[\d.,:/ -]*[%円]?|-")
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|合計|総計|小計)(?: ?:.*)?")
# Words about a list, and not about anything that could be on it. A cell with no other word is likely a heading.
_LIST_WORD = (
    rf"{_NOUN}|(?:user|customer|client|buyer|visitor|shopper|audience|persona|segment|owner|input|need|intent|idea|note"
    r"|memo|theme|topic|subject|utterance|request|message|string|term|phrase|text|item|example|sample|title|name|type"
    r"|group|stage|funnel|status|language|thing|target|ask|want|track|monitor|check|test|use|list)(?:s|ed|ing)?"
    r"|search(?:es)?|inquir(?:y|ies)|people|priority|wording|research|common|frequently|main|top|new|ai|llm"
)
_SMALL_WORD = r"what|here|these|are|is|the|our|my|we|they|us|to|for|of|and|below|following|as|follows|please"
_JAPANESE_LIST_WORD = (
    rf"{_JAPANESE_NOUN}|調査|テーマ|検索|意図|メモ|ニーズ|ユーザー|顧客|お客様|入力|内容|項目|対象|候補|担当者?|備考|ペルソナ"
    r"|悩み|お?問い?合わ?せ|一覧|リスト|想定|対策|監視|よくある|例|案|文|語句|ワード|優先度|種別|kw"
)
_ONLY_LIST_WORDS = re.compile(
    rf"(?:(?:{_SMALL_WORD}) )*(?:{_LIST_WORD})(?:[ /&-]+(?:{_LIST_WORD}|{_SMALL_WORD}))*\.?"
    rf"|(?:{_JAPANESE_LIST_WORD})(?:[ の・/]?(?:{_JAPANESE_LIST_WORD}))*"
)
_LEAD_IN = re.compile(
    r"(?:以下|下記|次)の?(?:とおり|通り|です|になります|となります)|(?:as follows|(?:are|see|listed) below)\.?$"
    rf"|(?:following|these|here are (?:\w+ )*?)\s*(?:{_NOUN})\b|(?:以下|下記)の(?:{_JAPANESE_NOUN})"
    r"|^what (?:\w+ )?(?:\w+s|people) (?:\w+ )?(?:ask|asking|search|searching)\b[^?]*$"
)
_REPORT_TITLE = re.compile(
    r"20\d\d ?(?:年 ?\d\d?月|年度|[-/]\d\d?\b|q[1-4])|(?:調査|レポート|分析|計画|案)(?:結果|用)?$"
    r"|\b(?:q[1-4]|jan(?:uary)?|feb(?:ruary)?|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber) 20\d\d"
    r"|\b(?:research|report|survey|audit)(?: 20\d\d)?$"
)
_OTHER_REPORT = re.compile(
    r"(?:top |landing )?(?:pages?|urls?)|country|device|date|day|week|month|region|search appearance"
    r"|(?:上位の)?ページ|国|デバイス|日付|日|週|月|地域|検索での見え方"
)
_LONGEST_HEADING = 80
_MOST = 0.8


def folded(cell: str) -> str:
    return " ".join(normalize("NFKC", cell).casefold().replace("_", " ").strip(' :*"#').split())


def names_prompts(cell: str) -> bool:
    return bool(_PROMPT_HEADING.fullmatch(folded(cell)))


def names_tags(cell: str) -> bool:
    return bool(_TAG_HEADING.fullmatch(folded(cell)))


def names_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(folded(cell)))


def names_something_else(cell: str) -> bool:
    """As the other tables of Search Console and Google Trends do."""
    return bool(_OTHER_REPORT.fullmatch(folded(cell)))


def describes_a_list(cell: str) -> bool:
    """Such as “user input”, “Questions to track.” or “質問は以下のとおりです。”."""
    text = folded(cell)
    return len(text) <= _LONGEST_HEADING and bool(_ONLY_LIST_WORDS.fullmatch(text) or _LEAD_IN.search(text))


def is_sentence(cell: str) -> bool:
    return bool(_SENTENCE.search(folded(cell)))


def is_figure(cell: str) -> bool:
    """A count, rate, amount or date."""
    return bool(_FIGURE.fullmatch(folded(cell)))


def may_be_heading(first: str, below: Sequence[str]) -> bool:
    """Whether a column's first cell is unlike those below it, as a title or an unfamiliar heading is."""
    if not below:
        return False
    if first.startswith(("#", "■", "【")) and not is_sentence(first):
        return True
    if first.endswith((":", "：")) or (describes_a_list(first) and not first.endswith(("?", "？"))):
        return True
    if is_sentence(first):
        return False
    if _REPORT_TITLE.search(folded(first)) and not any(_REPORT_TITLE.search(folded(cell)) for cell in below):
        return True
    if _TITLE_SIGN.search(folded(first)) and not all(_TITLE_SIGN.search(folded(cell)) for cell in below):
        return True
    if len(below) < 2:
        return False

    def share(found: list[bool]) -> float:
        return sum(found) / len(found)

    sentences, usual_length = share([is_sentence(cell) for cell in below]), median(map(len, below))
    return (
        sentences >= _MOST
        or (sentences >= 0.5 and len(first) < usual_length)
        or len(first) * 2.5 <= usual_length
        or (first[:1].isupper() and share([not cell[0].isupper() for cell in below]) >= _MOST)
        or (len(first.split()) == 1 and share([len(cell.split()) > 1 for cell in below]) >= _MOST)
    )

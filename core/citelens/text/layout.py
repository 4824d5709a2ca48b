"""Markdown → safe markup, with the source position of every visible character.

The text is parsed once, untouched by any highlight, so a highlight cannot change its structure.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any, Literal

import pyromark
from msgspec import Struct

from citelens.model.answer import Segment
from citelens.text.domains import is_web_url, registrable
from citelens.text.offsets import ByteOffsets

Form = Literal["prose", "list", "table", "heading", "code"]
LINK_ATTRIBUTES = 'target="_blank" rel="noopener noreferrer"'

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_TAGS = {
    "Paragraph": "p",
    "HtmlBlock": "p",
    "BlockQuote": "blockquote",
    "Item": "li",
    "Emphasis": "em",
    "Strong": "strong",
    "Strikethrough": "s",
    "TableRow": "tr",
    "Image": "span",  # only its description is shown
}
_FORMS: dict[str, Form] = {"Item": "list", "Table": "table", "Heading": "heading", "CodeBlock": "code"}
_INLINE = frozenset(["Emphasis", "Strong", "Strikethrough", "Link", "Image"])
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_STARS = re.compile(r"(?<=[^\s*\\])\*+(?=[^\s*])")
_WIDE = re.compile("[\u2e80-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef]")


class TextRun(Struct):
    """Visible text whose character `i` stands at `start + i` in the Markdown."""

    start: int
    text: str
    form: Form
    block: int  # runs of one paragraph, cell or line share it
    in_link: bool

    @property
    def is_citation(self) -> bool:
        """A link named after its domain, which some engines write after each claim."""
        return self.in_link and registrable(self.text) is not None


Layout = list[str | TextRun]


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def _with_cjk_emphasis(text: str) -> str:
    """CommonMark leaves `**「東京」**です` unbolded, as it expects spaces around words.

    Stars between two letters, or two punctuation marks, work; so the parser is shown a stand-in of the same
    length for the CJK neighbour.
    """
    if text.isascii():
        return text
    characters: list[str] = []
    for stars in _STARS.finditer(text):
        before, after = stars.start() - 1, stars.end()
        if _is_punctuation(text[before]) == _is_punctuation(text[after]):
            continue
        mark, letter = (before, after) if _is_punctuation(text[before]) else (after, before)
        characters = characters or list(text)
        if _WIDE.match(text[mark]):
            characters[mark] = "あ"
        elif _WIDE.match(text[letter]):
            characters[letter] = "。"
    return "".join(characters) or text


class _Builder:
    def __init__(self, text: str) -> None:
        self.text = text
        self.parsed = _with_cjk_emphasis(text)
        self.items: Layout = []
        self.open: list[tuple[str, Form, bool]] = []  # closing markup, and the state to go back to
        self.form: Form = "prose"
        self.in_link = False
        self.block = 0
        self.alignments: Sequence[str] = ()
        self.column = 0
        self.cell = "td"

    def build(self) -> Layout:
        offsets = ByteOffsets(self.parsed)
        event: Any
        for event, span in pyromark.events_with_range(self.parsed, options=_OPTIONS):
            if isinstance(event, str):
                self.line_break("<hr>" if event == "Rule" else "<br>")
                continue
            ((kind, value),) = event.items()
            if kind == "Start":
                self.start(value, offsets.point(span["start"]) if self.parsed is not self.text else 0)
            elif kind == "End":
                closing, self.form, self.in_link = self.open.pop()
                self.items.append(closing)
            elif kind == "Code":
                self.code(value, offsets.point(span["start"]), offsets.point(span["end"]))
            elif kind == "InlineHtml" and _LINE_BREAK.fullmatch(value):
                self.line_break("<br>")
            else:
                self.run(offsets.point(span["start"]), value)
        return self.items

    def line_break(self, markup: str) -> None:
        self.block += 1
        self.items.append(markup)

    def run(self, start: int, shown: str) -> None:
        if self.parsed is not self.text and self.parsed.startswith(shown, start):
            shown = self.text[start : start + len(shown)]
        self.items.append(TextRun(start, shown, self.form, self.block, self.in_link))

    def code(self, shown: str, position: int, end: int) -> None:
        """A code span drops its backticks, padding, line prefixes and the backslash of a table's `\\|`."""
        source = self.parsed[position:end].replace("\n", " ").replace("\r", " ")
        at = len(source) - len(source.lstrip("`"))
        self.items.append("<code>")
        for piece in [shown] if shown in source[at:] else shown:
            at = max(source.find(piece, at), at)
            self.run(position + at, piece)
            at += len(piece)
        self.items.append("</code>")

    def start(self, tag: Any, position: int) -> None:
        name, detail = (tag, None) if isinstance(tag, str) else next(iter(tag.items()))
        opening, closing = self.markup(name, detail, position)
        self.items.append(opening)
        self.open.append((closing, self.form, self.in_link))
        self.form = _FORMS.get(name, self.form)
        self.in_link = self.in_link or closing == "</a>"
        self.block += name not in _INLINE

    def markup(self, name: str, detail: Any, position: int) -> tuple[str, str]:
        if name == "TableRow":
            self.column, self.cell = 0, "td"
        if name in _TAGS:
            return f"<{_TAGS[name]}>", f"</{_TAGS[name]}>"
        match name:
            case "Heading":
                return f"<{detail['level'].lower()}>", f"</{detail['level'].lower()}>"
            case "CodeBlock":
                return "<pre><code>", "</code></pre>"
            case "List" if detail is None:
                return "<ul>", "</ul>"
            case "List":
                return "<ol>" if detail == 1 else f'<ol start="{detail}">', "</ol>"
            case "Table":
                self.alignments = detail
                return "<table>", "</tbody></table>"
            case "TableHead":
                self.column, self.cell = 0, "th"
                return "<thead><tr>", "</tr></thead><tbody>"
            case "TableCell":
                alignment = self.alignments[self.column].lower()
                self.column += 1
                style = "" if alignment == "none" else f' style="text-align:{alignment}"'
                return f"<{self.cell}{style}>", f"</{self.cell}>"
            case "Link" if is_web_url(url := detail["dest_url"]) and not self.in_link:
                if self.parsed is not self.text and (at := self.parsed.find(url, position)) >= 0:
                    url = self.text[at : at + len(url)]
                return f'<a href="{escape(url)}" {LINK_ATTRIBUTES}>', "</a>"
        return "<span>", "</span>"


def lay_out(text: str) -> Layout:
    return _Builder(text).build()


def cut(layout: Layout, segments: Sequence[Segment]) -> Iterator[str | tuple[TextRun, str, tuple[int, ...]]]:
    """Markup as it is, and each run in flat pieces: (run, text, the indices of the segments that cover it)."""
    edges = sorted(
        (position, opens, index)
        for index, segment in enumerate(segments)
        if segment.sources
        for position, opens in ((segment.start, True), (segment.end, False))
    )
    covering: tuple[int, ...] = ()
    passed = 0
    for item in layout:
        if isinstance(item, str):
            yield item
            continue
        position, end = item.start, item.start + len(item.text)
        while position < end:
            while passed < len(edges) and edges[passed][0] <= position:
                _position, opens, index = edges[passed]
                covering = (*covering, index) if opens else tuple(each for each in covering if each != index)
                passed += 1
            stop = min(edges[passed][0], end) if passed < len(edges) else end
            yield item, item.text[position - item.start : stop - item.start], covering
            position = stop


def quote_segments(layout: Layout, segments: Sequence[Segment], limit: int) -> dict[int, tuple[str, Form]]:
    """For each sourced segment, its visible text and the form that it starts in."""
    quotes: dict[int, tuple[str, Form]] = {}
    block = None
    for piece in cut(layout, segments):
        if not isinstance(piece, str):
            run, text, covering = piece
            for index in covering:
                quoted, form = quotes.get(index, ("", run.form))
                if len(quoted) <= limit:
                    quoted += text if run.block == block or not quoted else " " + text
                    quotes[index] = quoted if len(quoted) <= limit else quoted[:limit] + "…", form
            block = run.block
    return quotes


def visible_text(layout: Layout) -> str:
    """The answer as a reader sees it, with a blank line between paragraphs, items and cells."""
    pieces, block, line_breaks = [], 0, 0
    for item in layout:
        if isinstance(item, str):
            line_breaks += item == "<br>"
        elif not item.is_citation:
            if item.block != block:
                pieces.append("\n" if item.block - block == line_breaks else "\n\n")
            pieces.append(item.text)
            block, line_breaks = item.block, 0
    return "".join(pieces).strip()

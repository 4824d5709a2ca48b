"""Gathers citations into an answer's sources and segments, for the formats that give them one by one.

A citation either covers its claim (a span) or stands after it (a mark, such as `[1]` or an inline link).
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

from citelens.model.answer import Answer, Segment, Source, SourceKind
from citelens.readers.parts import Event, count, is_redirect, optional_text, web_source
from citelens.text.domains import domain_of_url, registrable
from citelens.text.offsets import ByteOffsets

_LINK = r"\[(\[\d{1,3}\]|[^\[\]\n]{1,300})\]\((https?://[^\s()]*+(?:\([^\s()]*+\)[^\s()]*+)*+)\)"
_NUMBERS = r"\[(?:[a-z]{1,10}:)?\d{1,3}(?:, ?\d{1,3})*\](?!\()"
_LINKS_IN_BRACKETS = rf"[(（]{_LINK}(?:[,;] ?{_LINK})*[)）]"
# What providers write into the text as a citation, and nothing that a reader would miss without it.
WRITTEN_MARK = re.compile(rf"{_NUMBERS}|{_LINKS_IN_BRACKETS}|\[(?:\d{{1,3}}|\[\d{{1,3}}\])\]\(https?://[^\s()]*\)")
# Code comes first, so that `items[1]` is passed over.
_POSSIBLE_MARK = re.compile(rf"```.*?```|`[^`\n]*`|{_NUMBERS}|{_LINKS_IN_BRACKETS}|{_LINK}", re.DOTALL)
_ONE_LINK = re.compile(_LINK)
_ANNOTATED_MARK = re.compile(rf"\s*(?:\(?\[[^\n]*\]\(\S+\)\)?|{_NUMBERS})\s*")
_WORD = re.compile(r"\w")

_Cited = tuple[int, int, object, object]  # start, end, URL, title
_START = itemgetter(0)
_NUMBER = re.compile(r"\d+")


class CitationPlacer:
    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self._numbers: dict[tuple[object, object], int] = {}
        self._segments: dict[tuple[int, int], Segment] = {}
        self._last_mark_end = 0

    def source(self, uri: object, title: object, kind: SourceKind = "web") -> int:
        key = (uri, None if uri else title)
        number = self._numbers.get(key)
        if number is None:
            if uri and isinstance(title, str) and title.strip("[]").isdigit():
                title = None  # xAI gives the mark's number as the title
            number = self._numbers[key] = len(self._answer.sources)
            self._answer.sources.append(
                web_source(uri, title)
                if kind == "web"
                else Source(None, optional_text(title), optional_text(uri), kind)
            )
        return number

    def span(self, start: int, end: int, source: int) -> None:
        if end > len(self._answer.text):
            end = len(self._answer.text)
        if start >= end:
            return
        segment = self._segments.get((start, end))
        if segment is None:
            segment = self._segments[start, end] = Segment(start, end, [source], [None])
            self._answer.segments.append(segment)
        elif source not in segment.sources:
            segment.sources.append(source)
            segment.confidence.append(None)

    def mark(self, start: int, end: int, source: int) -> None:
        """Its claim is the text back to the previous mark or the line's start."""
        text, segments = self._answer.text, self._answer.segments
        self._answer.spans_inferred = True
        before = text[self._last_mark_end : start].rstrip()
        if before and _WORD.search(before):
            claim = before.rpartition("\n")[2].lstrip(" \t.,;:。、")
            claim_end = self._last_mark_end + len(before)
            self.span(claim_end - len(claim), claim_end, source)
        elif segments:
            self.span(segments[-1].start, segments[-1].end, source)
        if end > self._last_mark_end:
            self._last_mark_end = end

    def read(
        self,
        annotations: Sequence[Event],
        base: int = 0,
        *,
        numbered: Mapping[int, Event] | None = None,
        likely_bytes: bool = False,
        written_links: bool = True,
    ) -> None:
        """The citations of the text from `base` on: its `url_citation`s, and the marks that have none.

        `numbered` is a list of sources that `[1]` refers to. Annotations with no range are such a list too.
        """
        text = self._answer.text
        listed = {number: self._page(each) for number, each in numbered.items()} if numbered else {}
        ranged: list[_Cited] = []
        unranged: list[int] = []
        for each in annotations:
            if end := count(each.get("end_index")):
                ranged.append((count(each.get("start_index")), end, each.get("url"), each.get("title")))
            else:
                unranged.append(self._page(each))
        if unranged and not listed:
            listed = dict(enumerate(unranged, 1))
        spans: list[_Cited] = []
        marks: list[_Cited] = []
        for start, end, url, title in ranged if text.isascii() else _in_code_points(text[base:], ranged, likely_bytes):
            is_mark = start == end or _ANNOTATED_MARK.fullmatch(text, base + start, base + end)
            (marks if is_mark else spans).append((base + start, base + end, url, title))
        spans.sort(key=_START)
        for start, end, url, title in spans:
            self.span(start, end, self.source(url, title))
        if not spans and (listed or (written_links and text.count("](", base) > len({each[0] for each in marks}))):
            urls = {number: self._answer.sources[index].uri for number, index in listed.items()}
            marks = _with_others(marks, _written_marks(text, base, urls))
        marks.sort(key=_START)
        for start, end, url, title in marks:
            self.mark(start, end, self.source(url, title))

    def _page(self, citation: Event) -> int:
        return self.source(citation.get("url"), citation.get("title"))


def _in_code_points(text: str, cited: list[_Cited], likely_bytes: bool) -> list[_Cited]:
    """Google counts bytes, and some gateways pass its numbers on while others convert them."""
    if not (likely_bytes or any(is_redirect(str(each[2])) for each in cited)):
        return cited
    offsets = ByteOffsets(text)
    could_be_bytes = all(offsets.is_boundary(at) for each in cited for at in each[:2])
    if any(each[1] > len(text) for each in cited) or (likely_bytes and could_be_bytes):
        return [(offsets.point(start), offsets.point(end), url, title) for start, end, url, title in cited]
    return cited


def _written_marks(text: str, base: int, listed: Mapping[int, str | None]) -> Iterator[_Cited]:
    """An ordinary link, as in "buy it at [Acme](…)", is no citation unless the response lists it as one."""
    if text.find("[", base) < 0:
        return
    urls = set(listed.values())
    for found in _POSSIBLE_MARK.finditer(text, base):
        written = found[0]
        if written[-1] == "]":
            for number in _NUMBER.findall(written):
                if url := listed.get(int(number)):
                    yield found.start(), found.end(), url, None
        elif written[-1] in ")）":
            for label, url in _ONE_LINK.findall(written):
                names_its_site = "utm_source=openai" in url or registrable(label) == domain_of_url(url)
                is_number = label.strip("[]").isdigit() and len(label.strip("[]")) <= 3
                if url in urls or is_redirect(url) or is_number or (written[0] in "(（" and names_its_site):
                    yield *found.span(), url, label


def _with_others(annotated: list[_Cited], written: Iterator[_Cited]) -> list[_Cited]:
    """Adds the written marks that no annotation already stands for."""
    if not annotated:
        return list(written)
    annotated = sorted(annotated, key=_START)
    starts = [each[0] for each in annotated]
    others = []
    for mark in written:
        before = bisect_left(starts, mark[1])
        if not (before and annotated[before - 1][1] > mark[0]):
            others.append(mark)
    return annotated + others

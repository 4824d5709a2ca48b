"""What one answer's text and citations amount to."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from math import exp

from msgspec import Struct

from citelens.model.answer import Answer, Segment, Source
from citelens.text.layout import Layout, cut

UNKNOWN_DOMAIN = ""
_TRACKING = re.compile(r"#.*|(?<=[?&])utm_[^&#]*&?")


class Support(Struct):
    """Visible characters, not counting white space."""

    visible: int
    by_covering: dict[tuple[int, ...], int]  # for each set of overlapping segments

    @property
    def coverage(self) -> float | None:
        return sum(self.by_covering.values()) / self.visible if self.visible else None


class Cited(Struct, omit_defaults=True):
    """One page of one domain in one answer; or the whole domain, where its pages are not known."""

    domain: str
    rank: int  # the domain's, from 1
    page: str | None = None
    chars: float = 0
    weighted: float = 0  # chars, weighted for prominence
    segments: list[int] = []
    leads: int = 0
    score_sum: float = 0
    scores: int = 0
    further: bool = False  # not the domain's first row
    domain_segments: int = 0  # on the domain's first row
    verdicts: dict[str, bool] = {}  # once the page is erased: for each tracked subdomain or path, whether it lay there


def support(answer: Answer, layout: Layout) -> Support:
    counts: Counter[tuple[int, ...]] = Counter()
    for piece in cut(layout, answer.segments):
        if not isinstance(piece, str) and not piece[0].is_citation:
            counts[piece[2]] += len("".join(piece[1].split()))
    visible = counts.total()
    return Support(visible, {covering: chars for covering, chars in counts.items() if covering and chars})


def origin_of(source: Source, index: int) -> Hashable:
    """What makes two sources the same witness: the domain, or failing that the source itself."""
    return source.domain or index


def corroboration(answer: Answer, segment: Segment) -> int:
    return len({origin_of(answer.sources[index], index) for index in segment.sources})


def _split(answer: Answer, covering: tuple[int, ...], origins: Sequence[Hashable | None]) -> list[tuple[int, float]]:
    """One character, split evenly among its domains, and each domain's part among its sources."""
    groups: dict[Hashable, set[int]] = {}
    for segment in covering:
        for index in answer.segments[segment].sources:
            if origins[index] is not None:
                groups.setdefault(origins[index], set()).add(index)
    return [(index, 1 / len(groups) / len(group)) for group in groups.values() for index in group]


def text_shares(answer: Answer, found: Support) -> list[float | None]:
    """For each source, its part of the supported text."""
    origins = [origin_of(source, index) for index, source in enumerate(answer.sources)]
    chars = [0.0] * len(origins)
    for covering, count in found.by_covering.items():
        for index, part in _split(answer, covering, origins):
            chars[index] += count * part
    total = sum(chars)
    return [each / total if total else None for each in chars]


def cited_domain(source: Source) -> str | None:
    """None for what is nobody's citation: Google's own boxes, maps, files and images."""
    return (source.domain or UNKNOWN_DOMAIN) if source.kind == "web" else None


def citations(answer: Answer, found: Support) -> list[Cited]:
    domains = [cited_domain(source) for source in answer.sources]
    ordered = sorted(
        (segment.start, segment.end, number)
        for number, segment in enumerate(answer.segments)
        if any(domains[index] is not None for index in segment.sources)
    )
    places = {number: place for place, (_start, _end, number) in enumerate(ordered)}

    rows: dict[tuple[str, str | None], Cited] = {}
    firsts: dict[str, Cited] = {}
    row_of: dict[int, Cited] = {}
    by_first_citation = [index for number in places for index in answer.segments[number].sources]
    for index in dict.fromkeys([*by_first_citation, *range(len(domains))]):
        if (domain := domains[index]) is not None:
            page = answer.sources[index].page
            page = page and _TRACKING.sub("", page).rstrip("?&")
            if (domain, page) not in rows:
                first = firsts.get(domain)
                rows[domain, page] = Cited(domain, first.rank if first else len(firsts) + 1, page, further=bool(first))
                firsts.setdefault(domain, rows[domain, page])
            row_of[index] = rows[domain, page]

    for number, place in places.items():
        segment = answer.segments[number]
        listed = [
            (row_of[i], score) for i, score in zip(segment.sources, segment.confidence, strict=True) if i in row_of
        ]
        listed[0][0].leads += 1
        for domain in {row.domain for row, _score in listed}:
            firsts[domain].domain_segments += 1
        for row, score in listed:
            if place not in row.segments[-1:]:
                row.segments.append(place)
            if score is not None:
                row.score_sum += score
                row.scores += 1

    for covering, count in found.by_covering.items():
        if parts := _split(answer, covering, domains):
            weight = exp(-min(places[number] for number in covering if number in places) / max(len(places) - 1, 1))
            for index, part in parts:
                row_of[index].chars += count * part
                row_of[index].weighted += count * part * weight
    for row in rows.values():
        row.chars, row.weighted = round(row.chars, 4), round(row.weighted, 4)
    return list(rows.values())

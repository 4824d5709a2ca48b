"""The answer as Markdown, with `[1](uri)` after each sourced segment, and a list of its sources."""

import re
from collections import defaultdict
from itertools import pairwise
from urllib.parse import quote

from citelens.i18n import _
from citelens.model.answer import Answer, Source
from citelens.readers.citations import WRITTEN_MARK
from citelens.text.domains import is_web_url
from citelens.text.layout import cut, lay_out

_CLOSING_MARKS = re.compile(r"[*_~]*")
_CODE_END = re.compile(r"[^`]*`+")
_LINK_END = re.compile(r"[^\]>]*(?:\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])?|>)")
_FENCE_END = re.compile(r"\n[ \t>]*(?:`{3,}|~{3,})[ \t]*(?=\n|\Z)")
_NEXT_WRITTEN_MARK = re.compile(rf"\W{{0,200}}?(?P<mark>[ \t]{{0,9}}(?:{WRITTEN_MARK.pattern}))")
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#!]")


def _address(source: Source) -> str | None:
    return quote(source.uri, safe=":/?#@!$&+,;=%~") if source.uri and is_web_url(source.uri) else None


def _link(number: int, source: Source) -> str:
    """A source with no address, such as a file, leads to the list."""
    return f"[{number}]({_address(source) or '#' + _('Sources').lower()})"


def _written_marks(answer: Answer) -> set[tuple[int, int]]:
    """Where the provider wrote its own marks after a claim. Ours take their place."""
    marks = set()
    for segment in answer.segments if answer.spans_inferred else ():
        position = segment.end
        while found := _NEXT_WRITTEN_MARK.match(answer.text, position):
            marks.add(found.span("mark"))
            position = found.end()
    return marks


def _citation_points(answer: Answer) -> dict[int, tuple[int, bool]]:
    """For each segment, the first place after its last visible character where a link can stand.

    With it, whether that place is the end of a code block.
    """
    text = answer.text
    points: dict[int, tuple[int, bool]] = {}
    in_code, position, current = False, 0, None
    for piece, following in pairwise([*cut(lay_out(text), answer.segments), ""]):
        if isinstance(piece, str):
            in_code = piece == "<code>"
            continue
        run, shown, covering = piece
        start = position if run is current else run.start
        current, position = run, start + len(shown)
        if not covering or not shown.strip():
            continue
        end = start + len(shown.rstrip())
        if run.form == "code":
            fence = _FENCE_END.search(text, end)
            end = fence.end() if fence else run.start + len(run.text.rstrip())
        else:
            if text[run.start] == "&" and not in_code and (entity := re.match(r"&#?\w+;", text[run.start : end + 32])):
                end = max(end, run.start + entity.end())
            closes = in_code or run.in_link or following in ("</strong>", "</em>", "</s>")
            for pattern, applies in ((_CODE_END, in_code), (_LINK_END, run.in_link), (_CLOSING_MARKS, closes)):
                if applies and (found := pattern.match(text, end)):
                    end = found.end()
        points |= dict.fromkeys(covering, (end, run.form == "code"))
    return points


def with_citations(answer: Answer, *, links: bool = True) -> str:
    cited: dict[tuple[int, bool], dict[int, None]] = defaultdict(dict)
    for segment, point in _citation_points(answer).items():
        cited[point] |= dict.fromkeys(answer.segments[segment].sources)
    edits = [(start, end, "") for start, end in _written_marks(answer)]
    for (end, after_block), sources in cited.items():
        marks = " ".join(_link(index + 1, answer.sources[index]) if links else f"[{index + 1}]" for index in sources)
        # The space keeps `!` and `]` in the text from joining the link.
        if marks:
            edits.append((end, end, f"\n\n{marks}\n" if after_block else f" {marks}"))
    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(edits):
        pieces += answer.text[position:start], replacement
        position = max(position, end)
    return "".join(pieces) + answer.text[position:]


def _listed(number: int, source: Source) -> str:
    names = " – ".join(dict.fromkeys(name for name in (source.title, source.domain) if name))
    name = _MARKUP.sub(r"\\\g<0>", " ".join(names.split())) or _("Source {number}", number=number)
    address = _address(source)
    # Escaped, a leading "-" or "2." does not start a list inside the list.
    plain = re.sub(r"^(\d*)([-+.)])", r"\1\\\2", name)
    return f"{number}. [{name}]({address})" if address else f"{number}. {plain}"


def as_markdown(answer: Answer) -> str:
    text = with_citations(answer).rstrip()
    if not answer.sources:
        return text + "\n"
    sources = "\n".join(_listed(number, source) for number, source in enumerate(answer.sources, 1))
    return f"{text}\n\n## {_('Sources')}\n\n{sources}\n"

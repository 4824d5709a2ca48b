"""The answer as Markdown, with `[1](uri)` after each sourced segment."""

import re
from collections import defaultdict
from itertools import pairwise
from urllib.parse import quote

from citelens.answer import Answer, Source
from citelens.domains import is_web_url
from citelens.layout import cut, lay_out

_CLOSING_MARKS = re.compile(r"[*_~]*")
_CODE_END = re.compile(r"[^`]*`+")
_LINK_END = re.compile(r"[^\]>]*(?:\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])?|>)")
_FENCE_END = re.compile(r"\n[ \t>]*(?:`{3,}|~{3,})[ \t]*(?=\n|\Z)")


def _link(number: int, source: Source) -> str:
    if source.uri and is_web_url(source.uri):
        return f"[{number}]({quote(source.uri, safe=':/?#@!$&+,;=%~')})"
    return f"\\[{number}\\]"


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
    pieces: list[str] = []
    position = 0
    for (end, after_block), sources in sorted(cited.items()):
        marks = " ".join(_link(index + 1, answer.sources[index]) if links else f"[{index + 1}]" for index in sources)
        # The space keeps `!` and `]` in the text from joining the link.
        pieces += answer.text[position:end], f"\n\n{marks}\n" if after_block else f" {marks}"
        position = end
    return "".join(pieces) + answer.text[position:]

"""The answer's text as HTML, with sourced segments marked and numbered."""

from html import escape

from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.text.domains import is_web_url
from citelens.text.layout import LINK_ATTRIBUTES, Layout, cut


def _citation_links(answer: Answer, segments: list[int]) -> str:
    links = []
    for index in dict.fromkeys(index for segment in segments for index in answer.segments[segment].sources):
        source = answer.sources[index]
        label = escape(f"{_('Source {number}', number=index + 1)} {source.domain or source.title or ''}".strip())
        if source.uri and is_web_url(source.uri):
            target = f'href="{escape(source.uri)}" {LINK_ATTRIBUTES}'
            links.append(f'<a data-source="{index}" aria-label="{label}" {target}>{index + 1}</a>')
        else:
            links.append(f'<span data-source="{index}">{index + 1}</span>')
    return f'<sup class="cite">{"".join(links)}</sup>'


def highlight(answer: Answer, layout: Layout) -> str:
    pieces = list(cut(layout, answer.segments))
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for position, piece in enumerate(pieces):
        if not isinstance(piece, str) and piece[1].strip():
            for segment in piece[2]:
                first.setdefault(segment, position)
                last[segment] = position

    html: list[str] = []
    ended: list[int] = []
    for position, piece in enumerate(pieces):
        if isinstance(piece, str):
            html.append(piece)
            # A link cannot hold another, so numbers that fall inside one follow it.
            can_cite = piece == "</a>"
        else:
            run, text, covering = piece
            has_words, text = any(map(str.isalnum, text)), escape(text, quote=False)
            can_cite = not run.in_link
            if covering:
                focus = ' tabindex="0"' if any(first.get(each) == position for each in covering) else ""
                html.append(f'<mark data-segments="{" ".join(map(str, covering))}"{focus}>{text}</mark>')
                ended += (each for each in covering if last.get(each) == position)
            else:
                html.append(f'<span class="bare">{text}</span>' if has_words and not run.is_citation else text)
        if ended and can_cite:
            html.append(_citation_links(answer, ended))
            ended = []
    return "".join(html)

"""The highlighted view: the answer beside its sources, with every bar labelled."""

from collections.abc import Collection, Mapping
from html import escape
from urllib.parse import quote, unquote

from msgspec import Struct

from citelens.analytics.measures import corroboration, support, text_shares
from citelens.analytics.repeats import is_known_unsourced
from citelens.i18n import N_, _, ngettext
from citelens.model.answer import Answer, Segment
from citelens.pricing.money import Currency
from citelens.pricing.prices import Price
from citelens.render.highlight import highlight
from citelens.render.numbers import DASH, number, percent, seconds
from citelens.render.pieces import NEUTRAL, asset, badge, bar, document, link, steps, track, unwanted_badge
from citelens.text.layout import lay_out, quote_segments

_CORROBORATION_STEPS = 4
_KINDS = {
    "web": N_("Unknown site"),
    "google": N_("Google's own box"),
    "maps": N_("Google Maps"),
    "file": N_("File"),
    "image": N_("Image"),
    "unknown": N_("Unknown source"),
}
# Google's HTML goes in untouched; this comes first, so that it can load nothing and its links open outside.
_SUGGESTIONS_HEAD = (
    '<!doctype html><meta http-equiv="Content-Security-Policy" '
    """content="default-src 'none'; style-src 'unsafe-inline'">"""
    '<meta name="color-scheme" content="light dark"><base target="_blank"><style>body{margin:3px}</style>'
)


class DisplayedAnswer(Struct):
    """An answer, with all that is shown around it."""

    answer: Answer
    price: Price
    latency_ms: int | None = None
    currency: Currency = Currency()
    sources_kept: bool = True
    reopened: bool = False
    repeats: int = 1
    cited_in: Mapping[str, int] = {}  # of the repeats, by domain
    unwanted: Collection[str] = ()
    favicons: bool = False
    colours: Mapping[str, str] = {}  # of tracked brands, by domain


class _View:
    def __init__(self, shown: DisplayedAnswer) -> None:
        self.shown = shown
        self.answer = answer = shown.answer
        self.layout = lay_out(answer.text)
        self.support = support(answer, self.layout)
        self.broke_off = answer.finish != "complete" and answer.finish_reason is None
        self.has_scores = any(score is not None for segment in answer.segments for score in segment.confidence)
        self.sourced = [(index, segment) for index, segment in enumerate(answer.segments) if segment.sources]

    def name(self, index: int) -> str:
        source = self.answer.sources[index]
        if not self.shown.sources_kept:
            return _("Source {number}", number=index + 1)
        return source.domain if source.kind == "web" and source.domain else _(_KINDS[source.kind])

    def cost(self) -> tuple[str, str, str]:
        answer, price, money = self.answer, self.shown.price, self.shown.currency.show
        stated = answer.stated_cost if price.is_whole else None
        if stated and stated.search is None:
            return _("Cost as stated"), money(price.known), _("by the response itself")
        # A part is missing either for want of a price, or because the response does not say what was used.
        no_tokens = _("unknown") if answer.usage is None or self.broke_off else _("unpriced")
        no_search = _("unknown") if price.searches is None else _("unpriced")
        tokens = no_tokens if price.tokens is None else money(price.tokens)
        search = no_search if price.search is None else money(price.search)
        return (
            _("Cost as stated") if stated else _("Cost at list price"),
            money(price.known) if price.is_whole else no_tokens if price.tokens is None else no_search,
            _("search {search} · tokens {tokens}", search=search, tokens=tokens),
        )

    def strip(self) -> str:
        answer, price, usage = self.answer, self.shown.price, self.answer.usage
        coverage = self.support.coverage if answer.segments or is_known_unsourced(answer) else None
        # Searches are reported last, so a stream that broke off with none may have made some.
        searches = None if self.broke_off and not answer.searches else answer.searches
        figures = [
            (_("Coverage"), percent(coverage, 0), _("of the text has a source")),
            (
                _("Searches"),
                number(searches),
                ""
                if price.searches is None or (searches is None and not price.searches)
                else _("{n} billable", n=price.searches),
            ),
            (
                _("Tokens"),
                number(usage.input + usage.output if usage else None),
                _("{input:,} in · {output:,} out", input=usage.input, output=usage.output) if usage else "",
            ),
            (_("Latency"), seconds(self.shown.latency_ms), answer.model or ""),
            self.cost(),
        ]
        cells = "".join(
            f"<div><dt>{escape(label)}</dt><dd><b>{escape(value)}</b><small>{escape(note)}</small></dd></div>"
            for label, value, note in figures
        )
        return f'<dl class="strip">{cells}</dl>'

    def notes(self) -> list[str]:
        answer, notes = self.answer, []
        if is_known_unsourced(answer):
            notes.append(
                _("It searched, but gave no sources.") if answer.searched else _("It answered without searching.")
            )
        elif not answer.sources and answer.finish == "complete":
            notes.append(_("This response gives no sources, and does not say whether it searched."))
        if answer.sources and answer.text and not answer.segments:
            notes.append(_("This response lists its sources, but not which text they back."))
        if answer.spans_inferred:
            notes.append(_("This engine marks only where a citation stands; the text before it is taken as its claim."))
        if answer.sources and not self.shown.sources_kept:
            notes.append(_("This answer was stored without its links, domains and queries."))
        if answer.retrieval_score is not None:
            notes.append(
                _(
                    "Dynamic retrieval score: {score:.2f} (the model's own need to search).",
                    score=answer.retrieval_score,
                )
            )
        return notes

    def thresholds(self) -> str:
        """Each in the unit of the bar that it filters."""
        controls = []
        most = max((corroboration(self.answer, segment) for _index, segment in self.sourced), default=0)
        if self.has_scores:
            controls.append(("confidence", _("Gemini confidence"), 0, 100, 5, "≥ #%"))
        if self.shown.sources_kept and most > 1:
            controls.append(("domains", _("Corroboration"), 1, most, 1, _("domains ≥ #")))
        if self.shown.sources_kept and self.shown.repeats > 1 and self.sourced:
            controls.append(
                ("repeats", _("Repeat agreement"), 1, self.shown.repeats, 1, _("≥ # of {n}", n=self.shown.repeats))
            )
        sliders = "".join(
            f'<label>{escape(label)}<input type="range" name="{name}" min="{low}" '
            f'max="{high}" step="{step}" value="{low}">'
            f'<output data-format="{escape(unit)}">{escape(unit.replace("#", str(low)))}</output></label>'
            for name, label, low, high, step, unit in controls
        )
        return f'<div class="thresholds"><span>{escape(_("Dim weak support"))}</span>{sliders}</div>' if sliders else ""

    def legend(self) -> str:
        if not self.sourced:
            return ""
        return (
            f'<p class="legend"><span class="sourced">{escape(_("Sourced"))}</span>'
            f'<span class="bare">{escape(_("No source given"))}</span>'
            f"<span>{escape(_('Point at a highlight or a source to link the two.'))}</span></p>"
        )

    def search(self) -> str:
        answer, parts = self.answer, []
        if answer.suggestions:
            source = escape(_SUGGESTIONS_HEAD + answer.suggestions)
            sandbox = 'sandbox="allow-popups allow-popups-to-escape-sandbox"'
            parts.append(
                f'<iframe title="{escape(_("Google Search Suggestions"))}" {sandbox} srcdoc="{source}"></iframe>'
            )
        if answer.queries:
            chips = "".join(f"<li>{escape(query)}</li>" for query in answer.queries)
            parts.append(f'<div class="queries"><span>{escape(_("Searched for"))}</span><ul>{chips}</ul></div>')
        if answer.searched and not answer.search_unsure and answer.text and not answer.suggestions:
            stored = self.shown.reopened and answer.from_gemini
            note = (
                _("Search Suggestions are never stored.") if stored else _("This response has no Search Suggestions.")
            )
            parts.append(f'<p class="aside">{escape(note)}</p>')
        return "".join(parts)

    def agreement(self, index: int) -> int:
        source = self.answer.sources[index]
        return self.shown.cited_in.get(source.domain or "", 0) if source.kind == "web" else 0

    def agreement_bar(self, index: int) -> str:
        cited, repeats = self.agreement(index), self.shown.repeats
        if repeats < 2 or not cited:
            return ""
        return bar(_("Repeat agreement"), steps(cited, repeats), _("{k} of {n}", k=cited, n=repeats))

    def card(self, index: int, share: float | None) -> str:
        source, name = self.answer.sources[index], self.name(index)
        icon = ""
        # Asking for an icon tells Google the domain, which it already knows only if its own search found it.
        if self.shown.favicons and self.answer.from_gemini and source.kind == "web" and source.domain:
            address = f"https://www.google.com/s2/favicons?sz=32&amp;domain={quote(source.domain)}"
            icon = f'<img alt="" referrerpolicy="no-referrer" src="{address}">'
        title = source.title if source.title and source.title != source.domain else unquote(source.page or "")
        tint = self.shown.colours.get(source.domain or "", NEUTRAL)
        return (
            f'<li class="card" tabindex="0" data-source="{index}"><div class="head"><span '
            f'class="number">{index + 1}</span>'
            f'<span class="icon" aria-hidden="true" style="--tint:{tint}">{escape(name[:1].upper())}{icon}</span>'
            f'<span class="name">{link(source.uri, name)}</span>'
            f"{unwanted_badge() if source.domain in self.shown.unwanted else ''}</div>"
            f"{f'<p class=title>{escape(title)}</p>' if title else ''}"
            f"{self.agreement_bar(index)}{bar(_('Text share'), track(share), percent(share, 0))}</li>"
        )

    def cards(self) -> str:
        if not self.answer.sources:
            return ""
        cards = "".join(self.card(index, share) for index, share in enumerate(text_shares(self.answer, self.support)))
        heading = f"{escape(_('Sources'))} {badge(str(len(self.answer.sources)))}"
        return f'<section class="sources"><p class="heading">{heading}</p><ol>{cards}</ol></section>'

    def backing(self, segment: Segment) -> str:
        items = []
        for index, score in zip(segment.sources, segment.confidence, strict=True):
            confidence = "" if score is None else bar(_("Gemini confidence"), track(score), percent(score, 0))
            items.append(
                f'<li data-source="{index}"><span class="who"><span class="number">'
                f"{index + 1}</span>{escape(self.name(index))}</span>"
                f"{confidence}{self.agreement_bar(index)}</li>"
            )
        return f'<ul class="backing">{"".join(items)}</ul>'

    def row(self, index: int, segment: Segment, quoted: str) -> str:
        domains = corroboration(self.answer, segment) if self.shown.sources_kept else 0
        value = ngettext("{n} domain", "{n} domains", domains) if domains else DASH
        score = max((score for score in segment.confidence if score is not None), default=None)
        # What cannot be measured is never dimmed.
        measures = {
            "domains": domains or None,
            "confidence": score and score * 100,
            "repeats": max(map(self.agreement, segment.sources)) or None,
        }
        data = "".join(f' data-{name}="{measure}"' for name, measure in measures.items() if measure is not None)
        sources = " ".join(map(str, segment.sources))
        return (
            f'<tr data-segments="{index}" data-sources="{sources}"{data}><td>{escape(quoted)}</td>'
            f"<td>{bar(_('Corroboration'), steps(domains, _CORROBORATION_STEPS), value)}</td>"
            f"<td>{self.backing(segment)}</td></tr>"
        )

    def table(self) -> str:
        if not self.sourced:
            return ""
        quotes = quote_segments(self.layout, self.answer.segments, limit=240)
        rows = "".join(
            self.row(index, segment, quotes[index][0] if index in quotes else "") for index, segment in self.sourced
        )
        heads = "".join(f"<th>{escape(text)}</th>" for text in (_("Segment"), _("Corroboration"), _("Sources")))
        meaning = _(
            "Corroboration counts the distinct domains behind a segment; it is not a probability of being true."
        )
        if not self.has_scores:
            meaning += " " + _(
                "This response has no confidence scores, and none is invented; repeats measure "
                "how steady its sources are."
            )
        return (
            f"<details><summary>{escape(_('Segments by source'))} {badge(str(len(self.sourced)))}</summary>"
            f'<p class="aside">{escape(meaning)}</p><table class="segments"><thead><tr>'
            f"{heads}</tr></thead><tbody>{rows}</tbody></table></details>"
        )

    def unplaced(self) -> str:
        items = "".join(
            f"<li>{escape(each.text)} {''.join(badge(str(index + 1)) for index in each.sources)}</li>"
            for each in self.answer.unplaced
        )
        heading = escape(_("Not placed: these cited passages are nowhere in the text."))
        return f'<div class="note">{heading}<ul>{items}</ul></div>' if items else ""

    def html(self) -> str:
        notes = "".join(f'<p class="note">{escape(note)}</p>' for note in self.notes())
        text = highlight(self.answer, self.layout)
        answer = f'<div class="answer{" marked" * bool(self.sourced)}" dir="auto">{text}</div>' if text else ""
        return (
            f'<div class="view">{self.strip()}<div class="columns"><div class="main">{notes}{answer}'
            f"{self.search()}{self.unplaced()}{self.legend()}{self.thresholds()}</div>{self.cards()}</div>"
            f'{self.table()}<div class="tip" role="status" hidden></div></div>'
        )


def answer_view(shown: DisplayedAnswer) -> str:
    return _View(shown).html()


def partial_view(answer: Answer) -> str:
    """The text so far, while it streams."""
    text = highlight(answer, lay_out(answer.text))
    return f'<div class="view"><div class="answer streaming" dir="auto">{text}</div></div>'


def answer_document(shown: DisplayedAnswer, title: str) -> str:
    script = f'<script type="module">{asset("view.js")}\nlinkView(document.querySelector(".view"));</script>'
    body = f"<h1>{escape(title)}</h1>{answer_view(shown)}"
    return document(title[:100], body, styles=asset("view.css"), script=script)

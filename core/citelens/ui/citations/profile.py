"""One brand or domain: the sentences it backs, its pages, its company and the queries behind it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

import streamlit as st
from msgspec import Struct

from citelens.app import citations
from citelens.i18n import N_, _
from citelens.model.citations import By, Having, Profile
from citelens.render import citations as tables
from citelens.render import numbers
from citelens.render import table as cells
from citelens.ui import say, url
from citelens.ui.calls import show_calls
from citelens.ui.citations.board import Board
from citelens.ui.long_tables import first_rows

_FORMS = {
    "prose": N_("prose"),
    "list": N_("list item"),
    "table": N_("table"),
    "heading": N_("heading"),
    "code": N_("code"),
}
_SHOWN, _SHOWN_SENTENCES, _OFFERED_DOMAINS = 15, 30, 500


def _sentence_table(found: Profile) -> cells.Table:
    counts = Counter((each.text, each.form) for each in found.sentences).most_common()
    return cells.Table(
        [cells.words(_("Sentence")), cells.words(_("Form")), cells.Column(_("Times"))],
        [
            [cells.text(text, pick=True), cells.text(_(_FORMS[form])), cells.number(count)]
            for (text, form), count in counts
        ],
    )


def _sentences(board: Board, by: By, name: str, found: Profile) -> None:
    say.heading(_("The sentences it backs"))
    if not found.sentences:
        say.caption(
            _("No sentence is known to rest on this subdomain or path.")
            if found.in_doubt
            else _("None can be shown: these answers have no segments, or their text is erased or private.")
        )
        return
    with st.grid(3, min_column_width=200):
        (form, part), *others = found.forms.items()
        say.figure(
            _("Usual form"),
            f"{_(_FORMS[form])} {numbers.percent(part, 0)}",
            " · ".join(f"{_(_FORMS[other])} {numbers.percent(each, 0)}" for other, each in others),
        )
        say.figure(_("Median length"), _("{n:.0f} characters", n=found.median_length))
        say.figure(_("With figures"), numbers.percent(found.with_figures, 0))
    say.caption(
        _("From the latest {n:,} answers that may cite it.", n=found.sampled)
        if found.in_doubt
        else _("From the latest {n:,} answers that cite it.", n=found.sampled)
    )
    table = _sentence_table(found)
    everything = board.download(lambda now: _sentence_table(now.get(citations.profile, by, name, _SHOWN + 1)).csv())
    if picked := first_rows(table, _SHOWN_SENTENCES, "sentences", _("The sentences it backs"), everything):
        text = str(table.rows[picked[0]][0].value)
        ids = list(dict.fromkeys(each.call_id for each in found.sentences if each.text == text))
        show_calls(board.visit, text, len(ids), ids)


class _Listing(Struct):
    """One of the lists beside each other, of things and how many answers have them."""

    key: str
    label: str
    rows_of: Callable[[Profile], Sequence[tuple[str, int]]]
    cell: Callable[[str], cells.Cell]
    kind: Literal["page", "domain", "query"]
    when_empty: str

    def table(self, found: Profile) -> cells.Table:
        rows = self.rows_of(found)
        return cells.Table(
            [cells.words(_("Name")), cells.Column(_("Answers"))],
            [[self.cell(value), cells.number(count, pick=True)] for value, count in rows],
            ids=[value for value, _count in rows],
        )


def _listings(board: Board) -> list[_Listing]:
    return [
        _Listing(
            "pages",
            _("Its pages"),
            lambda found: found.pages,
            cells.web_link,
            "page",
            _("Gemini gives only domains. Following links, in Settings, finds the pages."),
        ),
        _Listing(
            "cited-with",
            _("Cited with it"),
            lambda found: found.neighbours,
            lambda domain: tables.name_cell(board.legend, "domain", domain),
            "domain",
            _("None."),
        ),
        _Listing(
            "queries",
            _("Queries behind it"),
            lambda found: found.queries,
            lambda query: cells.text(query, pick=True),
            "query",
            _("None."),
        ),
    ]


def _show_listing(board: Board, by: By, name: str, found: Profile, listing: _Listing) -> None:
    say.heading(listing.label)
    if not (rows := listing.rows_of(found)):
        say.caption(listing.when_empty)
        return
    everything = board.download(lambda now: listing.table(now.get(citations.profile, by, name, None)).csv())
    if picked := first_rows(listing.table(found), _SHOWN, listing.key, listing.label, everything):
        value = rows[picked[0]][0]
        board.show_citing(by, name, value, Having(listing.kind, value))


def one_name(board: Board) -> None:
    domains = board.get(citations.cited_domains, _OFFERED_DOMAINS)
    cut = _("The list has the {n} most cited domains.", n=len(domains)) if len(domains) == _OFFERED_DOMAINS else None
    options = {f"brand:{name}": name for name in board.legend.brands} | {
        f"domain:{name}": board.legend.label("domain", name) for name in domains
    }
    if not options:
        say.info(_("No cited domain matches."))
        return
    if (wanted := st.query_params.get("name", "")).startswith("domain:"):
        options.setdefault(wanted, wanted.partition(":")[2])
    kind, _colon, name = url.choice(
        st.selectbox, _("Brand or domain"), options, "name", next(iter(options)), width=340, help=cut
    ).partition(":")
    by: By = "brand" if kind == "brand" else "domain"
    found = board.get(citations.profile, by, name, _SHOWN + 1)
    if found.in_doubt:
        say.info(f"{tables.doubt_note()} {_('The domains and queries below include those answers.')}")
    _sentences(board, by, name, found)
    for column, listing in zip(st.columns(3, gap="medium"), _listings(board), strict=True):
        with column:
            _show_listing(board, by, name, found, listing)

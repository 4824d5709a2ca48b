"""One brand or domain: the sentences it backs, its pages, its company and the queries behind it."""

from collections import Counter
from collections.abc import Callable, Sequence

import streamlit as st

from citelens.analytics.citations import By
from citelens.analytics.context import Profile, profile, with_fact
from citelens.i18n import N_, _
from citelens.render import numbers
from citelens.render import table as cells
from citelens.ui import components, say, url
from citelens.ui.calls import show_calls
from citelens.ui.citations import tables
from citelens.ui.citations.board import Board
from citelens.ui.citations.overview import show_citing

_FORMS = {
    "prose": N_("prose"),
    "list": N_("list item"),
    "table": N_("table"),
    "heading": N_("heading"),
    "code": N_("code"),
}
_SHOWN_SENTENCES = 30


def _sentences(board: Board, found: Profile) -> None:
    say.heading(_("The sentences it backs"))
    if not found.sentences:
        say.caption(_("None can be shown: these answers have no segments, or their text is erased or private."))
        return
    with st.grid(3, min_column_width=200):
        (form, part), *others = found.forms.items()
        say.figure(
            _("Usual form"),
            f"{_(_FORMS[form])} {numbers.percent(part, 0)}",
            " · ".join(f"{_(_FORMS[name])} {numbers.percent(each, 0)}" for name, each in others),
        )
        say.figure(_("Median length"), _("{n:.0f} characters", n=found.median_length))
        say.figure(_("With figures"), numbers.percent(found.with_figures, 0))
    say.caption(_("From the latest {n:,} answers that cite it.", n=found.sampled))
    counts = Counter((each.text, each.form) for each in found.sentences).most_common()
    columns = [cells.words(_("Sentence")), cells.words(_("Form")), cells.Column(_("Times"))]
    rows = [
        [cells.text(text, pick=True), cells.text(_(_FORMS[form])), cells.number(count)]
        for (text, form), count in counts
    ]
    if picked := components.table(
        cells.Table(columns, rows[:_SHOWN_SENTENCES]),
        "sentences",
        _("The sentences it backs"),
        csv=cells.Table(columns, rows).csv,
    ):
        text = counts[picked[0]][0][0]
        ids = list(dict.fromkeys(each.call_id for each in found.sentences if each.text == text))
        show_calls(board.visit, text, len(ids), ids)


def _counts(
    label: str, name: str, found: Sequence[tuple[str, int]], first: Callable[[str], cells.Cell], empty: str
) -> str | None:
    say.heading(label)
    if not found:
        say.caption(empty)
        return None
    table = cells.Table(
        [cells.words(_("Name")), cells.Column(_("Answers"))],
        [[first(value), cells.number(count, pick=True)] for value, count in found],
    )
    picked = components.table(table, name, label)
    return found[picked[0]][0] if picked else None


def one_name(board: Board) -> None:
    domains = [name for name, _rate in board.remembered("choices", lambda: board.scope("domain").ranking(500))]
    options = {f"brand:{name}": name for name in board.brands} | {
        f"domain:{name}": board.label("domain", name) for name in domains
    }
    if not options:
        say.info(_("No cited domain matches."))
        return
    if (wanted := st.query_params.get("name", "")).startswith("domain:"):
        options.setdefault(wanted, wanted.partition(":")[2])
    kind, _colon, name = url.choice(
        st.selectbox, _("Brand or domain"), options, "name", next(iter(options)), width=340
    ).partition(":")
    by: By = "brand" if kind == "brand" else "domain"
    found = board.remembered(("profile", by, name), lambda: profile(board.scope(by), name))
    _sentences(board, found)
    pages, neighbours, queries = st.columns(3, gap="medium")
    with pages:
        page = _counts(
            _("Its pages"),
            "pages",
            found.pages,
            cells.web_link,
            _("Gemini gives only domains. Following links, in Settings, finds the pages."),
        )
    with neighbours:
        domain = _counts(
            _("Cited with it"),
            "cited-with",
            found.neighbours,
            lambda each: tables.name_cell(board, "domain", each),
            _("None."),
        )
    with queries:
        query = _counts(
            _("Queries behind it"), "queries", found.queries, lambda each: cells.text(each, pick=True), _("None.")
        )
    for table, column, value in (
        ("citations", "page", page),
        ("citations", "name", domain),
        ("queries", "query", query),
    ):
        if value is not None:
            show_citing(board, by, name, subject=value, condition=with_fact(table, column, value))

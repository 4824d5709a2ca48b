"""How often a project's calls search, and for what."""

from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from citelens.app import cost
from citelens.i18n import _
from citelens.model.cost import CallKind, CallsBehind, CostQuery, Dimension, FanOut
from citelens.model.selection import Subject
from citelens.render import numbers
from citelens.render import table as cells
from citelens.ui import components, filters, say
from citelens.ui.cost import charts
from citelens.ui.cost.page import filtered, show_behind, whole_csv
from citelens.ui.long_tables import first_rows
from citelens.ui.session import Visit

_SHOWN = 10


def _widest_prompts(visit: Visit, query: CostQuery) -> None:
    def table_of(widest: Sequence[FanOut]) -> cells.Table:
        columns = [cells.words(_("Prompt")), *map(cells.Column, (_("Mean"), _("Most"), _("Answers")))]
        rows = [
            [
                cells.text(each.prompt, pick=True),
                cells.number(each.mean, 1),
                *map(cells.number, (each.most, each.answers)),
            ]
            for each in widest
        ]
        return cells.Table(columns, rows, ids=[each.prompt_id for each in widest])

    say.heading(title := _("Prompts that fan out most"))
    found = cost.widest_prompts(visit.context, query, _SHOWN + 1)
    everything = whole_csv(visit, query, lambda now: table_of(cost.widest_prompts(visit.context, now, None)))
    if picked := first_rows(table_of(found), _SHOWN, "fan-out-prompts", title, everything):
        chosen = found[picked[0]]
        show_behind(visit, chosen.prompt, query, CallsBehind(having=(Dimension.PROMPT, chosen.prompt_id)))


def _frequent_queries(visit: Visit, of_ledger: CostQuery) -> None:
    def table_of(queries: Sequence[tuple[str, int]]) -> cells.Table:
        rows = [[cells.text(text, pick=True), cells.number(n)] for text, n in queries]
        return cells.Table([cells.words(_("Query")), cells.Column(_("Answers"))], rows)

    say.heading(title := _("Most frequent queries"))
    if (edition := filters.ready(visit, Subject.CITATIONS)) is None:
        return
    context, query = visit.context, replace(of_ledger, edition=edition)
    everything = whole_csv(
        visit, query, lambda now: table_of(cost.frequent_queries(context, now, None)), Subject.CITATIONS
    )
    if not (found := cost.frequent_queries(context, query, _SHOWN + 1)):
        say.caption(_("No queries are kept for these calls."))
    elif picked := first_rows(table_of(found), _SHOWN, "frequent-queries", title, everything):
        text = found[picked[0]][0]
        show_behind(visit, text, query, CallsBehind(search_query=text))


def searches(visit: Visit, unfiltered: CostQuery) -> None:
    if (chosen := filtered(visit, unfiltered)) is None:
        return
    query = chosen[0]
    found = cost.searches(visit.context, query)
    if not found.counts:
        say.info(
            _("None of these calls says how many searches it made.")
            if cost.total(visit.context, query).calls
            else _("No calls match this filter. Try a longer period, or fewer filters.")
        )
        return
    chart, figures = st.columns([2, 1], gap="medium")
    with chart:
        if point := components.chart(charts.distribution(found.counts), "fan-out", _("Searches per prompt")):
            show_behind(visit, f"{_('Searches')}: {point['x']}", query, CallsBehind(searches=int(point["x"])))
    with figures:
        say.figure(
            _("Searches per prompt"), numbers.number(found.mean, 2), _("The mean of {n:,} answers", n=found.answers)
        )
        say.figure(
            title := _("Spent on searches that gave no source"),
            visit.money(found.fruitless.known_search(at_list=True)),
            _("At list price. Calls: {n:,}.", n=found.fruitless.calls),
        )
        if found.fruitless.calls and st.button(_("See the calls"), type="tertiary"):
            show_behind(visit, title, query, CallsBehind(CallKind.FRUITLESS))
    left, right = st.columns(2, gap="medium")
    with left:
        _widest_prompts(visit, query)
    with right:
        _frequent_queries(visit, query)

"""Where the money went, over the chosen period."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date

import streamlit as st
from msgspec.structs import replace

from citelens.app import cost
from citelens.app.cost import SpendOverTime
from citelens.i18n import N_, _
from citelens.model.cost import (
    DELETED_PROJECTS,
    CallKind,
    CallsBehind,
    CostQuery,
    Dimension,
    Spent,
    SpentOn,
    dimensions,
)
from citelens.model.selection import Grain, Period
from citelens.render import table as cells
from citelens.render.pieces import NEUTRAL, PALETTE
from citelens.render.selections import partial_note
from citelens.ui import components, say, url
from citelens.ui.cost import charts
from citelens.ui.cost.page import filtered, short, show_behind, tell_of_copies, whole_csv
from citelens.ui.filters import grain_picker
from citelens.ui.session import Visit

_SHOWN = 30
_COLOURS = PALETTE[:-1]  # red would read as a warning
_DIMENSION_LABELS = {
    Dimension.PROJECT: N_("Project"),
    Dimension.MODEL: N_("Model"),
    Dimension.ENGINE: N_("Engine"),
    Dimension.PROMPT: N_("Prompt"),
    Dimension.SET: N_("Prompt set"),
    Dimension.ORIGIN: N_("Origin"),
    Dimension.AUTHOR: N_("User"),
}
_Row = tuple[Sequence[cells.Cell], Spent]  # the cells that name it, and its amounts


def _spent_table(
    visit: Visit, labels: Sequence[str], rows: Sequence[_Row], *, at_list: bool, totals_first: bool = False
) -> cells.Table:
    """On the page the totals come first, where a narrow screen shows them."""
    currency = visit.preferences.currency
    amounts: dict[str, Callable[[Spent], int | None]] = {
        _("Tokens"): lambda spent: spent.known_tokens,
        _("Search, at list price"): lambda spent: spent.known_search(at_list=True),
    }
    if not visit.context.is_limited:
        amounts[_("Search, after allowance")] = lambda spent: spent.known_search()
    if any(spent.assumed for _names, spent in rows):
        amounts[_("Assumed for unknown costs")] = lambda spent: spent.assumed
    totals: list[tuple[str, Callable[[Spent], int | None]]] = [
        (_("Total, at list price"), lambda spent: spent.total_list)
    ]
    if not visit.context.is_limited:
        totals.insert(1 if at_list else 0, (_("Total, after allowance"), lambda spent: spent.total))
    before, after = (dict(totals), amounts) if totals_first else ({}, amounts | dict(totals))
    return cells.Table(
        [
            *map(cells.words, labels),
            *(cells.money_column(name, currency) for name in before),
            cells.Column(_("Calls")),
            cells.Column(_("Billable searches")),
            *(cells.money_column(name, currency) for name in after),
        ],
        [
            [
                *names,
                *(cells.money(amount(spent), currency) for amount in before.values()),
                cells.number(spent.calls),
                cells.number(spent.known_searches),
                *(cells.money(amount(spent), currency) for amount in after.values()),
            ]
            for names, spent in rows
        ],
    )


def _days(period: Period) -> list[cells.Cell]:
    return [cells.text(str(period.first)), cells.text(str(period.last))]


def _under_chart(sentences: Sequence[str], table: Callable[[], cells.Table]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        say.caption(" ".join(sentences))
        components.csv_button("cost-over-time", lambda: table().csv())


def _project_chart(visit: Visit, query: CostQuery, found: SpendOverTime, *, at_list: bool) -> None:
    currency, periods = visit.preferences.currency, found.periods
    figure = charts.spend(found.by_start, periods, currency, at_list=at_list, unusual=found.unusual_days)
    if point := components.chart(figure, "spend", _("Search and token cost over time")):
        clicked = dict(zip(found.by_start, periods, strict=True)).get(date.fromisoformat(point["x"][:10]))
        if clicked:
            days = replace(query, selection=query.selection.between(clicked.first, clicked.last))
            show_behind(visit, f"{clicked.first} – {clicked.last}", days, CallsBehind())
    notes = [_("Days are in {zone}. Click a bar for its calls.", zone=visit.preferences.zone), *partial_note(periods)]
    if found.unusual_days:
        notes.append(_("An unusual day cost half as much again as nine in ten of the 28 days before it."))
    rows = list(zip(map(_days, periods), found.by_start.values(), strict=True))
    _under_chart(notes, lambda: _spent_table(visit, [_("From"), _("To")], rows, at_list=at_list))


def _workspace_chart(
    visit: Visit, query: CostQuery, found: SpendOverTime, grain: Grain, *, at_list: bool
) -> dict[str | int | None, str]:
    """Returns the colour of each project that has one of its own."""
    projects = cost.projects_over_time(visit.context, query, grain)
    dearest = [each.value for each, _series in projects if each.value != DELETED_PROJECTS][: len(_COLOURS)]
    # By age, so that a project keeps its colour when the filter changes their order.
    colours = dict(zip(sorted(dearest, key=lambda value: int(value or 0)), _COLOURS, strict=False))

    def amounts(series: Sequence[Mapping[date, Spent]]) -> list[int]:
        sums = (sum((each[start] for each in series), Spent()) for start in found.by_start)
        return [spent.total_list if at_list else spent.total for spent in sums]

    layers = [(short(one.name), colours[one.value], amounts([each])) for one, each in projects if one.value in colours]
    if rest := [(one, each) for one, each in projects if one.value not in colours]:
        name = short(rest[0][0].name) if len(rest) == 1 else _("All others")
        layers.append((name, NEUTRAL, amounts([each for _one, each in rest])))
    figure = charts.spend_by_project(layers, list(found.by_start), found.periods, visit.preferences.currency)
    st.plotly_chart(figure, config={"displayModeBar": False}, alt=_("Each project's cost over time"))

    def table() -> cells.Table:
        rows = [
            ([*_days(period), cells.text(one.name)], series[start])
            for start, period in zip(found.by_start, found.periods, strict=True)
            for one, series in projects
        ]
        return _spent_table(visit, [_("From"), _("To"), _("Project")], rows, at_list=at_list)

    zone = _("Days are in {zone}. Open a project for its prompts and calls.", zone=visit.preferences.zone)
    _under_chart([zone, *partial_note(found.periods)], table)
    return colours


def _breakdown(visit: Visit, query: CostQuery, colours: Mapping[str | int | None, str], *, at_list: bool) -> None:
    labels = {each.value: _(_DIMENSION_LABELS[each]) for each in dimensions(whole_workspace=query.whole_workspace)}
    by = Dimension(url.segments(_("By"), labels, "by", next(iter(labels))))

    def name_of(row: SpentOn) -> cells.Cell:
        if by is Dimension.PROJECT:
            return cells.text(row.name, before=cells.swatch(colours.get(row.value, NEUTRAL)))
        return cells.text(row.name, pick=row.value is not None and not query.whole_workspace)

    def table_of(found: Sequence[SpentOn], *, totals_first: bool = False) -> cells.Table:
        rows: list[_Row] = [([name_of(row)], row.spent) for row in found]
        rows.append(([cells.text(_("Total"))], sum((row.spent for row in found), Spent())))
        table = _spent_table(visit, [labels[by]], rows, at_list=at_list, totals_first=totals_first)
        if any(copies := [row.copies for row in found]):
            table.columns = [*table.columns, cells.Column(_("Copies left out"))]
            table.rows = [[*row, cells.number(n)] for row, n in zip(table.rows, [*copies, sum(copies)], strict=True)]
        table.ids = [*((by.value, row.value) for row in found), "total"]
        return table

    everything = whole_csv(visit, query, lambda now: table_of(cost.breakdown(visit.context, now, by, None)))
    found = cost.breakdown(visit.context, query, by, _SHOWN)
    picked = components.table(table_of(found, totals_first=True), "cost", labels[by], csv=everything)
    if picked and (value := found[picked[0]].value) is not None:
        show_behind(visit, found[picked[0]].name, query, CallsBehind(having=(by, value)))


def _uncertain(visit: Visit, query: CostQuery) -> None:
    messages = {
        CallKind.UNPRICED: _(
            "Unpriced calls: {n:,}, counted at a cautious {amount}. Add their prices under Budget and prices."
        ),
        CallKind.UNKNOWN: _(
            "Calls in flight or with an unknown outcome: {n:,}. They may be billed, and "
            "count at their estimate, {amount}."
        ),
    }
    for kind, message in messages.items():
        if not (spent := cost.total(visit.context, query, kind)).calls:
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            say.caption(text := message.format(n=spent.calls, amount=visit.money(spent.assumed)))
            if not query.whole_workspace and st.button(_("See the calls"), key=kind.name, type="tertiary"):
                show_behind(visit, text, query, CallsBehind(kind))
            if kind is CallKind.UNKNOWN and visit.context.is_admin:
                consequence = _("Do this only if the invoice shows that they were not billed. They will count as free.")
                shown = query.selection, query.whole_workspace, spent.calls
                if components.confirmed(_("Write off"), consequence, "write_off", about=shown):
                    say.done(_("Calls written off: {n:,}.", n=cost.write_off_unknown(visit.context, query)))


def over_time(visit: Visit, unfiltered: CostQuery) -> None:
    if (chosen := filtered(visit, unfiltered)) is None:
        return
    query, facets = chosen
    with st.container(horizontal=True):
        prices = {"list": _("At list price"), "paid": _("After allowance")}
        at_list = visit.context.is_limited or url.segments(_("Price"), prices, "price", "list") == "list"
        grain = grain_picker(query.selection.usual_grain(facets, daily_up_to=92))
    found = cost.over_time(visit.context, query, grain)
    if not found.total.calls:
        say.info(_("No calls match this filter. Try a longer period, or fewer filters."))
        return
    tell_of_copies(visit, query)
    colours = {}
    if query.whole_workspace:
        colours = _workspace_chart(visit, query, found, grain, at_list=at_list)
    else:
        _project_chart(visit, query, found, at_list=at_list)
    _breakdown(visit, query, colours, at_list=at_list)
    if found.total.assumed:
        _uncertain(visit, query)

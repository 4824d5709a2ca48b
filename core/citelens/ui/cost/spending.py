"""Where the money went, over the chosen period."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import streamlit as st

from citelens.analytics import spend
from citelens.analytics.selection import with_fact
from citelens.analytics.snapshot import Snapshot
from citelens.analytics.spend import Spending, equals
from citelens.i18n import _
from citelens.model.cost import Spent
from citelens.model.engines import engine_label
from citelens.model.problems import LABELS
from citelens.model.projects import TODO_PROJECT
from citelens.model.selection import Facets, Period, bucket_last
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.selections import partial_note
from citelens.store.ledger import write_off_unknown
from citelens.store.prompts import set_names
from citelens.ui import components, say, url
from citelens.ui.calls import ORIGIN_LABELS, prompt_labels, show_behind
from citelens.ui.cost import charts
from citelens.ui.filters import filter_bar, grain_picker, usual_grain
from citelens.ui.long_tables import first_rows
from citelens.ui.session import Visit

_SHOWN, _SHOWN_SEARCHES = 30, 10


def _filtered(visit: Visit, snapshot: Snapshot, facets: Facets) -> Spending | None:
    if facets.first_at is None:
        say.info(_("Nothing has been spent yet. Every call, failed ones too, will be costed here."))
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        return Spending(snapshot, filter_bar(visit, facets, for_citations=False), visit.authors)


def _whole_csv(scope: Spending, table_of: Callable[[Spending], cells.Table]) -> Callable[[], bytes]:
    """For a download, which is made on another thread, perhaps after this snapshot has gone."""
    return lambda: scope.snapshot.read(lambda now: table_of(Spending(now, scope.selection, scope.authors)).csv())


def _labels(visit: Visit, dimension: str, values: list[Any]) -> dict[Any, str]:
    if dimension == "prompt":
        return dict(prompt_labels(visit, values))
    if dimension == "set_id":
        return {0: _("(no set)")} | set_names(visit.db, TODO_PROJECT)
    if dimension == "origin":
        return {value: _(ORIGIN_LABELS[value]) for value in values}
    return {value: engine_label(value) if dimension == "engine" else value or _("(unknown)") for value in values}


def _spent_table(visit: Visit, label: str, found: list[tuple[str, bool, Spent]], *, at_list: bool) -> cells.Table:
    currency = visit.preferences.currency
    amounts: dict[str, Callable[[Spent], int | None]] = {
        _("Tokens"): lambda spent: spent.known_tokens,
        _("Search, at list price"): lambda spent: spent.known_search(at_list=True),
        _("Search, after allowance"): lambda spent: spent.known_search(),
    }
    if any(spent.assumed for _name, _pick, spent in found):
        amounts[_("Assumed for unknown costs")] = lambda spent: spent.assumed
    if at_list:
        amounts[_("Total, at list price")] = lambda spent: spent.total_list
    else:
        amounts[_("Total, after allowance")] = lambda spent: spent.total
    return cells.Table(
        [
            cells.words(label),
            cells.Column(_("Calls")),
            cells.Column(_("Billable searches")),
            *(cells.money_column(name, currency) for name in amounts),
        ],
        [
            [
                cells.text(name, pick=pick),
                cells.number(spent.calls),
                cells.number(spent.known_searches),
                *(cells.money(amount(spent), currency) for amount in amounts.values()),
            ]
            for name, pick, spent in found
        ],
    )


def _periods_csv(visit: Visit, by_period: Mapping[Period, Spent], *, at_list: bool) -> bytes:
    rows = [(str(period.first), False, spent) for period, spent in by_period.items()]
    table = _spent_table(visit, _("From"), rows, at_list=at_list)
    return cells.Table(
        [table.columns[0], cells.words(_("To")), *table.columns[1:]],
        [[row[0], cells.text(str(period.last)), *row[1:]] for period, row in zip(by_period, table.rows, strict=True)],
    ).csv()


def _breakdown(visit: Visit, scope: Spending, total: Spent, *, at_list: bool) -> None:
    names = (_("Model"), _("Engine"), _("Prompt"), _("Prompt set"), _("Origin"), _("User"))
    dimensions = dict(zip(spend.DIMENSIONS, names, strict=True))
    dimension = url.segments(_("By"), dimensions, "by", "model")

    def table_of(found: list[tuple[str | int | None, Spent]], total: Spent) -> cells.Table:
        labels = _labels(visit, dimension, [value for value, _spent in found if value is not None])
        rows = [
            (_("All others") if value is None else labels[value], value is not None, spent) for value, spent in found
        ]
        table = _spent_table(visit, dimensions[dimension], [*rows, (_("Total"), False, total)], at_list=at_list)
        table.ids = [*((dimension, value) for value, _spent in found), "total"]
        return table

    everything = _whole_csv(scope, lambda now: table_of(now.breakdown(dimension, limit=10**7), now.total()))
    found = scope.breakdown(dimension, _SHOWN)
    table = table_of(found, total)
    if (picked := components.table(table, "cost", dimensions[dimension], csv=everything)) and (
        value := found[picked[0]][0]
    ) is not None:
        show_behind(visit, str(table.rows[picked[0]][0].value)[:200], scope, equals(dimension, value))


def _uncertain(visit: Visit, scope: Spending) -> None:
    messages = {
        spend.UNPRICED: _(
            "Unpriced calls: {n:,}, counted at a cautious {amount}. Add their prices under Budget and prices."
        ),
        spend.UNKNOWN: _(
            "Calls in flight or with an unknown outcome: {n:,}. They may be billed, and "
            "count at their estimate, {amount}."
        ),
    }
    for condition, message in messages.items():
        if (spent := scope.total(condition)).calls:
            with st.container(horizontal=True, vertical_alignment="center"):
                text = message.format(n=spent.calls, amount=visit.money(spent.assumed))
                say.caption(text)
                if st.button(_("See the calls"), key=condition, type="tertiary"):
                    show_behind(visit, text, scope, condition)
                consequence = _("Do this only if the invoice shows that they were not billed. They will count as free.")
                if (
                    condition == spend.UNKNOWN
                    and visit.is_admin
                    and components.confirmed(_("Write off"), consequence, "write_off")
                ):
                    write_off_unknown(visit.db, Spending(scope.snapshot, scope.selection).all_call_ids(condition))
                    say.done(_("Saved."))


def over_time(visit: Visit, snapshot: Snapshot, facets: Facets) -> None:
    if (scope := _filtered(visit, snapshot, facets)) is None:
        return
    with st.container(horizontal=True):
        at_list = (
            url.segments(_("Price"), {"list": _("At list price"), "paid": _("After allowance")}, "price", "list")
            == "list"
        )
        grain = grain_picker(usual_grain(scope.selection, facets, daily_up_to=92))
    by_time = scope.over_time(grain)
    total = sum(by_time.values(), Spent())
    if not total.calls:
        say.info(_("No calls match this filter. Try a longer period, or fewer filters."))
        return
    unusual = spend.unusual_days(scope) if grain == "day" else []
    periods = scope.periods(list(by_time), grain)
    figure = charts.spend(by_time, periods, visit.preferences.currency, at_list=at_list, unusual=unusual)
    if point := components.chart(figure, "spend", _("Search and token cost over time")):
        start, chosen = date.fromisoformat(point["x"][:10]), scope.selection
        period = chosen.within(start, bucket_last(start, grain))
        show_behind(visit, f"{period.first} – {period.last}", Spending(snapshot, period, visit.authors))
    with st.container(horizontal=True, vertical_alignment="center"):
        note = _("An unusual day cost half as much again as nine in ten of the 28 days before it.") * bool(unusual)
        how_to_read = _("Days are in {zone}. Click a bar for its calls.", zone=visit.preferences.zone)
        say.caption(" ".join([how_to_read, *partial_note(periods), note]))
        by_period = dict(zip(periods, by_time.values(), strict=True))
        components.csv_button("cost-over-time", lambda: _periods_csv(visit, by_period, at_list=at_list))
    _breakdown(visit, scope, total, at_list=at_list)
    if total.assumed:
        _uncertain(visit, scope)


def _widest_prompts(visit: Visit, scope: Spending) -> None:
    def table_of(widest: list[tuple[int, float, int, int]]) -> cells.Table:
        labels = prompt_labels(visit, [row[0] for row in widest])
        columns = [cells.words(_("Prompt")), *map(cells.Column, (_("Mean"), _("Most"), _("Answers")))]
        rows = [
            [cells.text(labels[prompt], pick=True), cells.number(mean, 1), cells.number(most), cells.number(n)]
            for prompt, mean, most, n in widest
        ]
        return cells.Table(columns, rows, ids=[row[0] for row in widest])

    say.heading(title := _("Prompts that fan out most"))
    table = table_of(found := scope.widest_prompts(_SHOWN_SEARCHES + 1))
    everything = _whole_csv(scope, lambda now: table_of(now.widest_prompts(None)))
    if picked := first_rows(table, _SHOWN_SEARCHES, "fan-out-prompts", title, everything):
        show_behind(visit, str(table.rows[picked[0]][0].value)[:200], scope, equals("prompt", found[picked[0]][0]))


def _frequent_queries(visit: Visit, scope: Spending) -> None:
    def table_of(queries: list[tuple[str, int]]) -> cells.Table:
        rows = [[cells.text(query, pick=True), cells.number(n)] for query, n in queries]
        return cells.Table([cells.words(_("Query")), cells.Column(_("Answers"))], rows)

    say.heading(title := _("Most frequent queries"))
    everything = _whole_csv(scope, lambda now: table_of(now.frequent_queries(None)))
    if not (found := scope.frequent_queries(_SHOWN_SEARCHES + 1)):
        say.caption(_("No queries are kept for these calls."))
    elif picked := first_rows(table_of(found), _SHOWN_SEARCHES, "frequent-queries", title, everything):
        query = found[picked[0]][0]
        show_behind(visit, query, scope, with_fact("queries", "query", query))


def searches(visit: Visit, snapshot: Snapshot, facets: Facets) -> None:
    if (scope := _filtered(visit, snapshot, facets)) is None:
        return
    if not (counts := scope.searches_per_call()):
        say.info(
            _("None of these calls says how many searches it made.")
            if scope.total().calls
            else _("No calls match this filter. Try a longer period, or fewer filters.")
        )
        return
    chart, figures_column = st.columns([2, 1], gap="medium")
    with chart:
        if point := components.chart(charts.distribution(counts), "fan-out", _("Searches per prompt")):
            show_behind(
                visit,
                f"{_('Searches')}: {point['x']}",
                scope,
                f"status = 'complete' AND {equals('searches_made', int(point['x']))}",
            )
    with figures_column:
        answers, fruitless = sum(count for _n, count in counts), scope.total(spend.FRUITLESS)
        say.figure(
            _("Searches per prompt"),
            numbers.number(sum(n * count for n, count in counts) / answers, 2),
            _("The mean of {n:,} answers", n=answers),
        )
        say.figure(
            _("Spent on searches that gave no source"),
            visit.money(fruitless.known_search(at_list=True)),
            _("At list price. Calls: {n:,}.", n=fruitless.calls),
        )
        if fruitless.calls and st.button(_("See the calls"), type="tertiary"):
            show_behind(visit, _("Spent on searches that gave no source"), scope, spend.FRUITLESS)
    left, right = st.columns(2, gap="medium")
    with left:
        _widest_prompts(visit, scope)
    with right:
        _frequent_queries(visit, scope)


def reliability(visit: Visit, snapshot: Snapshot, facets: Facets) -> None:
    if (scope := _filtered(visit, snapshot, facets)) is None:
        return
    if not (health := scope.health()):
        say.info(_("No live calls match this filter. Imports have no latency or failures."))
        return
    columns = [
        cells.words(_("Model")),
        *map(cells.Column, (_("Calls"), _("Failed"), _("Failure rate"), _("Median latency"), _("95th percentile"))),
    ]
    rows = [
        [
            cells.text(each.model, pick=True),
            cells.number(each.calls),
            cells.number(each.failed, pick=True),
            cells.percent(each.failed / each.calls),
            cells.seconds(each.median_ms),
            cells.seconds(each.slow_ms),
        ]
        for each in health
    ]
    if picked := components.table(cells.Table(columns, rows), "reliability", _("Reliability")):
        model = health[picked[0]].model
        show_behind(
            visit,
            model,
            scope,
            f"{spend.LIVE} AND {equals('model', model)} AND {spend.FAILED if picked[1] else 'true'}",
        )
    if problems := scope.problems():
        say.heading(_("Calls with no whole answer, by cause"))
        table = cells.Table(
            [cells.words(_("Cause")), cells.Column(_("Calls"))],
            [[cells.text(_(LABELS[kind]), pick=True), cells.number(n)] for kind, n in problems],
            ids=[kind for kind, _n in problems],
        )
        if picked := components.table(table, "causes", _("Cause")):
            show_behind(visit, _(LABELS[problems[picked[0]][0]]), scope, equals("problem", problems[picked[0]][0]))

"""The charts of the Cost page."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from citelens import clock
from citelens.i18n import _
from citelens.model.cost import Course, Spent
from citelens.model.selection import Period
from citelens.pricing.money import Currency
from citelens.render.pieces import NEUTRAL, PALETTE
from citelens.ui.plotting import DATE_AXIS, as_label, faint, figure_of, iso_days, period_axis, period_names

_SEARCH, _TOKENS, _GREY, _RED = PALETTE[0], PALETTE[2], NEUTRAL, PALETTE[8]


def _money_axis(currency: Currency) -> dict[str, Any]:
    return {"tickprefix": as_label(currency.symbol), "tickformat": ",~r", "hoverformat": ",.2f"}


def _bars(
    layers: Sequence[tuple[str, str, Sequence[int]]],
    starts: Sequence[date],
    periods: Sequence[Period],
    currency: Currency,
) -> list[dict[str, Any]]:
    hatching = {"shape": ["/" if each.is_partial else "" for each in periods], "fillmode": "overlay", "solidity": 0.1}
    return [
        {
            "type": "bar",
            "x": iso_days(starts),
            "y": [currency.amount(nano) for nano in values],
            "name": as_label(name),
            "marker": {"color": colour, "pattern": hatching},
            "hovertext": period_names(periods),
            "hovertemplate": "%{hovertext}<br>%{y}",
        }
        for name, colour, values in layers
        if any(values)
    ]


def _stacked(
    traces: list[dict[str, Any]], starts: Sequence[date], periods: Sequence[Period], currency: Currency
) -> go.Figure:
    axes = {"xaxis": period_axis(starts, periods), "yaxis": _money_axis(currency)}
    return figure_of(traces, **axes, barmode="stack", showlegend=True, hoverlabel={"namelength": -1})


def spend(
    by_time: Mapping[date, Spent],
    periods: Sequence[Period],
    currency: Currency,
    *,
    at_list: bool,
    unusual: Sequence[date] = (),
) -> go.Figure:
    spent = by_time.values()
    layers = [
        (_("Tokens"), _TOKENS, [each.tokens for each in spent]),
        (_("Search"), _SEARCH, [each.search_list if at_list else each.search for each in spent]),
        (_("Assumed for unknown costs"), _GREY, [each.assumed for each in spent]),
    ]
    traces = _bars(layers, list(by_time), periods, currency)
    if unusual:
        tops = [currency.amount(by_time[day].total_list if at_list else by_time[day].total) * 1.05 for day in unusual]
        marker = {"symbol": "triangle-down", "size": 11, "color": _RED}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": iso_days(unusual),
                "y": tops,
                "name": _("Unusual day"),
                "marker": marker,
                "hoverinfo": "name",
            }
        )
    return _stacked(traces, list(by_time), periods, currency)


def spend_by_project(
    layers: Sequence[tuple[str, str, Sequence[int]]],
    starts: Sequence[date],
    periods: Sequence[Period],
    currency: Currency,
) -> go.Figure:
    """A layer is a name, a colour, and an amount for each period."""
    return _stacked(_bars(layers, starts, periods, currency), starts, periods, currency)


def month_outlook(month: date, course: Course, cap: int | None, currency: Currency) -> go.Figure:
    # With no day of the month known, the forecast rises from nothing on its eve.
    known = course.daily or {month - timedelta(1): 0}
    days, end = iso_days(list(known)), (clock.next_month(month) - timedelta(1)).isoformat()
    totals = [currency.amount(nano) for nano in accumulate(known.values())]
    line = {"type": "scatter", "mode": "lines", "hoverinfo": "x+y"}
    traces: list[dict[str, Any]] = []
    if course.daily:
        style = {"mode": "lines+markers", "line": {"color": _SEARCH, "width": 3}}
        traces.append(line | style | {"x": days, "y": totals, "name": _("So far")})
    if course.at_list is not None:
        ahead = {"x": [days[-1], end], "y": [totals[-1], currency.amount(course.at_list)]}
        traces.append(line | ahead | {"name": _("Forecast"), "line": {"color": _SEARCH, "dash": "dot"}})
    if course.low is not None and course.high is not None:
        fan = {"x": [days[-1], end, end], "y": [totals[-1], currency.amount(course.high), currency.amount(course.low)]}
        shading = {"mode": "none", "fill": "toself", "fillcolor": faint(_SEARCH, 0.15)}
        traces.append(line | fan | shading | {"hoverinfo": "skip", "showlegend": False})
    if cap is not None:
        traces.append(
            line
            | {
                "x": [days[0], end],
                "y": [currency.amount(cap)] * 2,
                "name": _("Monthly cap"),
                "line": {"color": _RED, "width": 1.5},
            }
        )
    axis = DATE_AXIS | {"autorangeoptions": {"include": end}}
    return figure_of(traces, xaxis=axis, yaxis=_money_axis(currency), showlegend=True)


def distribution(counts: Sequence[tuple[int, int]]) -> go.Figure:
    bars = {
        "type": "bar",
        "x": [value for value, _n in counts],
        "y": [n for _value, n in counts],
        "marker": {"color": _SEARCH},
        "hoverinfo": "x+y",
    }
    return figure_of(
        [bars],
        xaxis={"type": "category", "title": {"text": _("Searches per prompt")}},
        yaxis={"title": {"text": _("Answers")}},
    )

"""Plotly figures. Plotly reads labels as HTML, so every name is escaped."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from html import escape
from itertools import accumulate, groupby
from typing import Any

import plotly.graph_objects as go

from citelens import clock
from citelens.analytics.citations import Point, Trend
from citelens.analytics.forecast import Course
from citelens.analytics.selection import Period
from citelens.analytics.spend import Spent
from citelens.i18n import _
from citelens.pricing.money import Currency
from citelens.render.numbers import percent_range
from citelens.render.pieces import NEUTRAL, PALETTE

_SEARCH, _TOKENS, _GREY, _RED = PALETTE[0], PALETTE[2], NEUTRAL, PALETTE[8]
_BANDED_LINES = 2
_LINE = "line:"
_DATE_AXIS = {"type": "date", "tickformat": "%m/%d", "hoverformat": "%Y-%m-%d"}


def _label(text: str) -> str:
    return escape(text, quote=False)


def _faint(colour: str, opacity: float) -> str:
    return f"rgba({', '.join(str(int(colour[at : at + 2], 16)) for at in (1, 3, 5))}, {opacity})"


def _figure(traces: list[dict[str, Any]], *, xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any) -> go.Figure:
    common = {
        "height": 320,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        "xaxis": {"fixedrange": True, "automargin": True} | xaxis,
        "yaxis": {"fixedrange": True, "automargin": True, "rangemode": "tozero"} | yaxis,
        "template": {},
    }
    # These dicts are ours and tested; checking them on every rerun would cost more than the queries do.
    return go.Figure({"data": traces, "layout": common | layout}, _validate=False)


def _days(starts: Sequence[date]) -> list[str]:
    return [day.isoformat() for day in starts]


def _period_axis(starts: Sequence[date], periods: Sequence[Period]) -> dict[str, Any]:
    """Periods stand at their calendar starts, evenly spaced. Where there is room, each is named by its own days."""
    axis: dict[str, Any] = dict(_DATE_AXIS)
    if starts and (starts[-1] - starts[0]).days > 200:
        axis["tickformat"] = "%Y-%m"
    elif len(starts) <= 8:
        axis["tickvals"] = _days(starts)
        axis["ticktext"] = [
            f"{each.first:%m/%d}" + f"–{each.last:%m/%d}" * (each.last > each.first) for each in periods
        ]
    return axis


def _period_names(periods: Sequence[Period]) -> list[str]:
    return [_("{days} (partial)", days=each) if each.is_partial else str(each) for each in periods]


def partial_note(periods: Sequence[Period]) -> list[str]:
    """A sentence to go under a chart, if any of its weeks or months is not whole."""
    partial = [str(each) for each in periods if each.is_partial]
    return [_("Only part of a week or month: {periods}.", periods=_(", ").join(partial))] if partial else []


def _money_axis(currency: Currency) -> dict[str, Any]:
    return {"tickprefix": _label(currency.symbol), "tickformat": ",~r", "hoverformat": ",.2f"}


def _described(point: Point) -> str:
    rate = percent_range(point.rate, point.rate_max)
    return _label(f"{rate} ({percent_range(point.low, point.high, 0)}), n = {point.answers:,}")


def _band(days: Sequence[str], points: Sequence[Point | None], colour: str) -> dict[str, Any]:
    """One closed shape for each unbroken stretch, so that a gap stays a gap."""
    edge_x: list[str | None] = []
    edge_y: list[float | None] = []
    for known, pairs in groupby(zip(days, points, strict=True), lambda pair: bool(pair[1] and pair[1].high)):
        if stretch := [(day, point) for day, point in pairs if point and known]:
            edge_x += [*(day for day, _point in (*stretch, *reversed(stretch))), None]
            edge_y += [*(point.high for _day, point in stretch), *(point.low for _day, point in stretch[::-1]), None]
    return {"x": edge_x, "y": edge_y, "fill": "toself", "fillcolor": colour, "mode": "none", "hoverinfo": "skip"}


def trend(found: Trend, colours: Mapping[str, str], labels: Mapping[str, str]) -> go.Figure:
    """The lines come first, in the order of the series. The first stands out; more bands would only be mud."""
    days, axis = _days(found.starts), _period_axis(found.starts, found.periods)
    names = _period_names(found.periods)
    symbols = ["circle-open" if each.is_partial else "circle" for each in found.periods]
    traces: list[dict[str, Any]] = []
    bands = []
    for number, (name, points) in enumerate(found.series.items()):
        group = {"type": "scatter", "legendgroup": f"{_LINE}{name}"}
        line = {
            "x": days,
            "y": [point and point.rate for point in points],
            "name": _label(labels[name]),
            "mode": "lines+markers",
            "line": {"color": colours[name], "width": 1.6 if number else 3},
            "marker": {"size": 6 if len(days) < 60 else 3, "symbol": symbols},
            "text": [point and _described(point) for point in points],
            "hovertext": names,
            "hovertemplate": "%{hovertext}<br>%{text}",
            "hoverlabel": {"namelength": -1},
        }
        traces.append(group | line)
        if number < _BANDED_LINES or any(point and point.rate_max > point.rate for point in points):
            band = _band(days, points, _faint(colours[name], 0.08 if number else 0.16))
            bands.append(group | band | {"showlegend": False})
    traces += bands
    shapes: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    for day, new in zip(days, found.new_models, strict=True):
        if new:
            line = {"color": _GREY, "width": 1, "dash": "dot"}
            shapes.append({"type": "line", "x0": day, "x1": day, "yref": "paper", "y0": 0, "y1": 1, "line": line})
            place = {"x": day, "yref": "paper", "y": 1 - len(notes) % 3 * 0.05, "xanchor": "left", "showarrow": False}
            notes.append(place | {"text": _label(", ".join(sorted(new))), "font": {"size": 11}})
    return _figure(
        traces, xaxis=axis, yaxis={"tickformat": ".0%"}, height=400, shapes=shapes, annotations=notes, showlegend=True
    )


def clicked_name(point: Mapping[str, Any]) -> str:
    """Whose line of a trend a point is on. Its position would not do: the order may have changed since the click."""
    return str(point["legendgroup"]).removeprefix(_LINE)


def spend(
    by_time: Mapping[date, Spent],
    periods: Sequence[Period],
    currency: Currency,
    *,
    at_list: bool,
    unusual: Sequence[date] = (),
) -> go.Figure:
    days, axis = _days(list(by_time)), _period_axis(list(by_time), periods)
    names = _period_names(periods)
    hatching = {"shape": ["/" if each.is_partial else "" for each in periods], "fillmode": "overlay", "solidity": 0.1}
    spent = by_time.values()
    layers = [
        (_("Tokens"), _TOKENS, [each.tokens for each in spent]),
        (_("Search"), _SEARCH, [each.search_list if at_list else each.search for each in spent]),
        (_("Assumed for unknown costs"), _GREY, [each.assumed for each in spent]),
    ]
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "x": days,
            "y": [currency.amount(nano) for nano in values],
            "name": name,
            "marker": {"color": colour, "pattern": hatching},
            "hovertext": names,
            "hovertemplate": "%{hovertext}<br>%{y}",
        }
        for name, colour, values in layers
        if any(values)
    ]
    if unusual:
        tops = [currency.amount(by_time[day].total_list if at_list else by_time[day].total) * 1.05 for day in unusual]
        marker = {"symbol": "triangle-down", "size": 11, "color": _RED}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": _days(unusual),
                "y": tops,
                "name": _("Unusual day"),
                "marker": marker,
                "hoverinfo": "name",
            }
        )
    return _figure(
        traces, xaxis=axis, yaxis=_money_axis(currency), barmode="stack", showlegend=True, hoverlabel={"namelength": -1}
    )


def month_outlook(month: date, course: Course, cap: int | None, currency: Currency) -> go.Figure:
    # With no day of the month known, the forecast rises from nothing on its eve.
    known = course.daily or {month - timedelta(1): 0}
    days, end = _days(list(known)), (clock.next_month(month) - timedelta(1)).isoformat()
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
        shading = {"mode": "none", "fill": "toself", "fillcolor": _faint(_SEARCH, 0.15)}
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
    axis = _DATE_AXIS | {"autorangeoptions": {"include": end}}
    return _figure(traces, xaxis=axis, yaxis=_money_axis(currency), showlegend=True)


def distribution(counts: Sequence[tuple[int, int]]) -> go.Figure:
    bars = {
        "type": "bar",
        "x": [value for value, _n in counts],
        "y": [n for _value, n in counts],
        "marker": {"color": _SEARCH},
        "hoverinfo": "x+y",
    }
    return _figure(
        [bars],
        xaxis={"type": "category", "title": {"text": _("Searches per prompt")}},
        yaxis={"title": {"text": _("Answers")}},
    )

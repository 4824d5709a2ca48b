"""The trend chart of citation rates."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import plotly.graph_objects as go

from citelens.model.citations import Point, Trend
from citelens.render.numbers import percent_range
from citelens.render.pieces import NEUTRAL
from citelens.ui.plotting import as_label, faint, figure_of, iso_days, period_axis, period_names

_BANDED_LINES = 2
_LINE = "line:"


def _described(point: Point) -> str:
    rate = percent_range(point.rate, point.rate_max)
    return as_label(f"{rate} ({percent_range(point.low, point.high, 0)}), n = {point.answers:,}")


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
    days, axis = iso_days(found.starts), period_axis(found.starts, found.periods)
    names = period_names(found.periods)
    symbols = ["circle-open" if each.is_partial else "circle" for each in found.periods]
    traces: list[dict[str, Any]] = []
    bands = []
    for number, (name, points) in enumerate(found.series.items()):
        group = {"type": "scatter", "legendgroup": f"{_LINE}{name}"}
        line = {
            "x": days,
            "y": [point and point.rate for point in points],
            "name": as_label(labels[name]),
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
            band = _band(days, points, faint(colours[name], 0.08 if number else 0.16))
            bands.append(group | band | {"showlegend": False})
    traces += bands
    shapes: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    for day, new in zip(days, found.new_models, strict=True):
        if new:
            line = {"color": NEUTRAL, "width": 1, "dash": "dot"}
            shapes.append({"type": "line", "x0": day, "x1": day, "yref": "paper", "y0": 0, "y1": 1, "line": line})
            place = {"x": day, "yref": "paper", "y": 1 - len(notes) % 3 * 0.05, "xanchor": "left", "showarrow": False}
            notes.append(place | {"text": as_label(", ".join(sorted(new))), "font": {"size": 11}})
    return figure_of(
        traces, xaxis=axis, yaxis={"tickformat": ".0%"}, height=400, shapes=shapes, annotations=notes, showlegend=True
    )


def clicked_name(point: Mapping[str, Any]) -> str:
    """Whose line of a trend a point is on. Its position would not do: the order may have changed since the click."""
    return str(point["legendgroup"]).removeprefix(_LINE)

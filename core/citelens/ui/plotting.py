"""What all Plotly figures share. Plotly reads labels as HTML, so every name goes through `as_label`."""

from collections.abc import Sequence
from datetime import date
from html import escape
from typing import Any

import plotly.graph_objects as go

from citelens.i18n import _
from citelens.model.selection import Period

DATE_AXIS = {"type": "date", "tickformat": "%m/%d", "hoverformat": "%Y-%m-%d"}


def as_label(text: str) -> str:
    return escape(text, quote=False)


def faint(colour: str, opacity: float) -> str:
    return f"rgba({', '.join(str(int(colour[at : at + 2], 16)) for at in (1, 3, 5))}, {opacity})"


def figure_of(
    traces: list[dict[str, Any]], *, xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any
) -> go.Figure:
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


def iso_days(starts: Sequence[date]) -> list[str]:
    return [day.isoformat() for day in starts]


def period_axis(starts: Sequence[date], periods: Sequence[Period]) -> dict[str, Any]:
    """Periods stand at their calendar starts, evenly spaced. Where there is room, each is named by its own days."""
    axis: dict[str, Any] = dict(DATE_AXIS)
    if starts and (starts[-1] - starts[0]).days > 200:
        axis["tickformat"] = "%Y-%m"
    elif len(starts) <= 8:
        axis["tickvals"] = iso_days(starts)
        axis["ticktext"] = [
            f"{each.first:%m/%d}" + f"–{each.last:%m/%d}" * (each.last > each.first) for each in periods
        ]
    return axis


def period_names(periods: Sequence[Period]) -> list[str]:
    return [_("{days} (partial)", days=each) if each.is_partial else str(each) for each in periods]

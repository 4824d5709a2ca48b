"""Citation rates over time: the same chart on the page and in the report."""

from datetime import date
from typing import Any, get_args

import streamlit as st
from msgspec import Struct

from citelens.analytics.citations import By
from citelens.i18n import _
from citelens.model.selection import Grain, bucket_last
from citelens.ui import components, figures, plotting, say, url
from citelens.ui.citations import tables
from citelens.ui.citations.board import Board
from citelens.ui.citations.overview import show_citing
from citelens.ui.filters import grain_picker, usual_grain

_MOST_LINES = {"brand": 8, "domain": 5}
_LONGEST_DAILY_GAP = 2


class Chart(Struct):
    by: By
    grain: Grain


def _usual_grain(board: Board) -> Grain:
    """Weekly runs, drawn by the day, would be loose dots."""
    grain = usual_grain(board.selection, board.facets, daily_up_to=31)
    is_sparse = grain == "day" and board.remembered("gap", board.scope(board.main).usual_gap) > _LONGEST_DAILY_GAP
    return "week" if is_sparse else grain


def chosen_chart(board: Board) -> Chart:
    """What was last chosen on the Trend tab."""
    grain = next((each for each in get_args(Grain) if each == st.query_params.get("grain")), _usual_grain(board))
    return Chart("domain" if st.query_params.get("by") == "domain" else board.main, grain)


def _with_a_rate(board: Board, by: By) -> list[str]:
    """Ours, then the best of the rest. A name that answers only may cite has no line."""
    names = [row.name for row in board.leaders(by).rows if row.cited or not row.may_cite]
    return sorted(names, key=lambda name: by != "brand" or name not in board.own)


def figure(board: Board, chart: Chart) -> Any | None:
    if not (names := _with_a_rate(board, chart.by)[: _MOST_LINES[chart.by]]):
        return None
    labels = {name: board.label(chart.by, name) for name in names}
    return figures.trend(board.trend(chart.by, names, chart.grain), board.line_colours(chart.by, names), labels)


def left_off(board: Board, by: By) -> list[str]:
    """Sentences that say what the lines leave out."""
    notes = []
    if len(_with_a_rate(board, by)) > (most := _MOST_LINES[by]):
        notes.append(
            _("Only {n} brands are drawn: ours, then the most cited.", n=most)
            if by == "brand"
            else _("Only the {n} most cited domains are drawn.", n=most)
        )
    if ranges := [row.name for row in board.leaders(by).rows if row.may_cite and not row.cited]:
        notes.append(_("A rate that is only a range has no line: {names}.", names=_(", ").join(ranges)))
    if doubtful := [row.name for row in board.leaders(by).rows if row.may_cite and row.cited]:
        text = _(
            "The line counts sure citations, and the band also those that may be: {names}.",
            names=_(", ").join(doubtful),
        )
        notes.append(text)
    return notes


def partial_note(board: Board, chart: Chart) -> list[str]:
    names = _with_a_rate(board, chart.by)[: _MOST_LINES[chart.by]]
    return plotting.partial_note(board.trend(chart.by, names, chart.grain).periods) if names else []


def _csv(board: Board, chart: Chart) -> bytes:
    """Every brand, or the domains that are drawn."""
    names = _with_a_rate(board, chart.by)[: None if chart.by == "brand" else _MOST_LINES[chart.by]]
    return tables.trend_table(board, chart.by, board.trend(chart.by, names, chart.grain)).csv()


def over_time(board: Board) -> None:
    with st.container(horizontal=True):
        if board.brands:
            url.segments(_("Show"), {"brand": _("Brands"), "domain": _("Domains")}, "by", "brand")
        grain_picker(_usual_grain(board))
    chart = chosen_chart(board)
    notes = left_off(board, chart.by)
    if (drawn := figure(board, chart)) is None:
        say.info(" ".join(notes) or _("No cited domain matches."))
        return
    if point := components.chart(drawn, "trend", _("Citation rate over time")):
        start = date.fromisoformat(point["x"][:10])
        period = board.selection.within(start, bucket_last(start, chart.grain))
        show_citing(board, chart.by, figures.clicked_name(point), period, f"{period.first} – {period.last}")
    with st.container(horizontal=True, vertical_alignment="center"):
        how_to_read = _(
            "Bands are 95% intervals; dotted lines mark a new model. Days are in {zone}. "
            "Click a point for its answers.",
            zone=board.visit.preferences.zone,
        )
        say.caption(" ".join([how_to_read, *partial_note(board, chart), *notes]))
        components.csv_button("trend", board.later(lambda now: _csv(now, chart)))

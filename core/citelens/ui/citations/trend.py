"""Citation rates over time: the same chart on the page and in the report."""

from datetime import date
from typing import Any, get_args

import streamlit as st

from citelens.app import citations
from citelens.i18n import _
from citelens.model.citations import By, Lines
from citelens.model.selection import Grain, bucket_last
from citelens.render import citations as tables
from citelens.ui import components, figures, say, url
from citelens.ui.citations.board import Board
from citelens.ui.filters import grain_picker


def chosen_chart(board: Board) -> tuple[By, Grain]:
    """What was last chosen on the Trend tab."""
    grain = next((each for each in get_args(Grain) if each == st.query_params.get("grain")), None)
    by: By = "domain" if st.query_params.get("by") == "domain" else board.legend.main
    return by, grain or board.get(citations.usual_grain)


def figure(board: Board, lines: Lines) -> Any | None:
    if lines.trend is None:
        return None
    names = list(lines.trend.series)
    labels = {name: board.legend.label(lines.by, name) for name in names}
    return figures.trend(lines.trend, board.legend.line_colours(lines.by, names), labels)


def over_time(board: Board) -> None:
    with st.container(horizontal=True):
        if board.legend.brands:
            url.segments(_("Show"), {"brand": _("Brands"), "domain": _("Domains")}, "by", "brand")
        grain_picker(board.get(citations.usual_grain))
    by, grain = chosen_chart(board)
    lines = board.get(citations.trend, by, grain)
    notes = tables.trend_notes(lines)

    def csv(now: Board) -> bytes:
        return tables.trend_table(now.legend, now.get(citations.trend, by, grain, every_brand=True)).csv()

    if (drawn := figure(board, lines)) is None:
        say.info(" ".join(notes) or _("No cited domain matches."))
        return
    if point := components.chart(drawn, "trend", _("Citation rate over time")):
        start = date.fromisoformat(point["x"][:10])
        period = board.selection.within(start, bucket_last(start, grain))
        board.through(period).show_citing(by, figures.clicked_name(point), f"{period.first} – {period.last}")
    with st.container(horizontal=True, vertical_alignment="center"):
        how_to_read = _(
            "Bands are 95% intervals; dotted lines mark a new model. Days are in {zone}. "
            "Click a point for its answers.",
            zone=board.visit.preferences.zone,
        )
        say.caption(" ".join([how_to_read, *notes]))
        components.csv_button("trend", board.download(csv))

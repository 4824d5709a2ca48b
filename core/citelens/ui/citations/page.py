"""Puts the Citations page's tabs and report button together."""

from collections.abc import Callable

import streamlit as st

from citelens.i18n import _
from citelens.ui import components, url
from citelens.ui.citations import movers, overview, profile, prompts
from citelens.ui.citations.board import Board
from citelens.ui.citations.report import citation_report


def report_button(board: Board) -> None:
    def report() -> str:
        # A board of its own: this runs on another thread.
        return citation_report(Board(board.visit, board.snapshot, board.facets, board.selection))

    st.download_button(
        _("Report"),
        components.deferred(report),
        "citelens-report.html",
        "text/html",
        on_click="ignore",
        icon=":material/summarize:",
    )


def tabs(board: Board) -> None:
    def leaders() -> None:
        overview.leaderboard(board, board.main)
        overview.by_engine(board)

    views: dict[str, tuple[str, Callable[[], None]]] = {
        "brands": (_("Brands"), leaders),
        "domains": (_("Domains"), (lambda: overview.leaderboard(board, "domain")) if board.brands else leaders),
        "trend": (_("Trend"), lambda: overview.trend(board)),
        "prompts": (_("Prompts and gaps"), lambda: prompts.by_prompt(board)),
        "movers": (_("Rising and falling"), lambda: movers.movers(board)),
        "profile": (_("Profile"), lambda: profile.one_name(board)),
    }
    url.show_tabs({code: view for code, view in views.items() if board.brands or code not in ("brands", "prompts")})

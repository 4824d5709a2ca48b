"""Puts the Citations page's tabs and report button together."""

from collections.abc import Callable

from citelens.app import citations
from citelens.i18n import _
from citelens.model.selection import Facets
from citelens.render.report import citation_report
from citelens.ui import downloads, url
from citelens.ui.citations import movers, overview, profile, prompts, trend
from citelens.ui.citations.board import Board


def report_button(board: Board) -> None:
    """Call it after the tabs, whose choices the report follows."""
    (by, grain), search = trend.chosen_chart(board), overview.domain_search()

    def make(now: Board) -> str:
        report = now.get(citations.report, chart_by=by, grain=grain, domain_search=search)
        if (figure := trend.figure(now, report.lines)) is None:
            return citation_report(report, None)
        chart = figure.to_html(include_plotlyjs=True, full_html=False, config={"displayModeBar": False})
        return citation_report(report, chart)

    downloads.button(_("Report"), board.download(make), "report.html", "text/html", icon=":material/summarize:")


def tabs(board: Board, facets: Facets) -> None:
    def leaders() -> None:
        overview.leaderboard(board, board.legend.main)
        overview.by_engine(board, facets.engines)

    views: dict[str, tuple[str, Callable[[], None]]] = {
        "brands": (_("Brands"), leaders),
        "domains": (_("Domains"), (lambda: overview.leaderboard(board, "domain")) if board.legend.brands else leaders),
        "trend": (_("Trend"), lambda: trend.over_time(board)),
        "prompts": (_("Prompts and gaps"), lambda: prompts.by_prompt(board)),
        "movers": (_("Rising and falling"), lambda: movers.movers(board)),
        "profile": (_("Profile"), lambda: profile.one_name(board)),
    }
    url.show_tabs(
        {code: view for code, view in views.items() if board.legend.brands or code not in ("brands", "prompts")}
    )

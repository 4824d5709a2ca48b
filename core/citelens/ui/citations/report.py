"""The current filter as one HTML file, with charts and definitions, to send to a client."""

from html import escape

from citelens import clock, engines
from citelens.analytics.context import gaps
from citelens.i18n import _
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.pieces import asset, document
from citelens.store.prompts import set_names
from citelens.ui import figures
from citelens.ui.calls import ORIGIN_LABELS
from citelens.ui.citations import tables
from citelens.ui.citations.board import Board
from citelens.ui.citations.overview import trend_names
from citelens.ui.filters import usual_grain

_MOST_ROWS = 100


def _paragraph(text: str, kind: str = "aside") -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def _section(title: str, table: cells.Table) -> str:
    return f"<h2>{escape(title)}</h2>{table.html(title, interactive=False)}" if table.rows else ""


def _scope(board: Board) -> str:
    chosen, visit = board.selection, board.visit
    period = f"{chosen.first} – {chosen.last}" if chosen.first else _("All time")
    filters = (
        *(_(ORIGIN_LABELS[origin]) for origin in chosen.origins),
        set_names(visit.db).get(chosen.set_id or 0),
        chosen.tag,
        chosen.engine and engines.engine_label(chosen.engine),
        chosen.model,
    )
    return " · ".join(
        [f"{period} ({visit.preferences.zone})", *filter(None, filters), _("made {time}", time=visit.time(clock.now()))]
    )


def citation_report(board: Board) -> str:
    title, leaders = _("Citation report"), board.leaders(board.main)
    parts = [f"<h1>{escape(title)}</h1>", _paragraph(_scope(board))]
    if board.visit.is_demo:
        parts.append(_paragraph(_("Simulated: every answer, brand and cost here is fictional."), "lead"))
    changes = board.brand_moves().changes if board.brands else {}
    for row in (row for row in leaders.rows if row.name in board.own):
        lead = _(
            "{name} is cited in {rate} of answers, and is in place {place}.",
            name=row.name,
            rate=numbers.percent_range(row.rate_min, row.rate_max),
            place=tables.place_of(row, leaders.rows),
        )
        if change := changes.get(row.name):
            lead += " " + _(
                "Change on the period before: {points} points ({verdict}).",
                points=numbers.points(change.difference),
                verdict=cells.verdict(change),
            )
        parts += _paragraph(lead, "lead"), _paragraph(tables.interval_note(row))
    parts.append(_paragraph(tables.denominator(board, leaders)))
    if board.brands:
        parts += (
            tables.model_warning(board) and _paragraph(tables.model_warning(board)),
            _section(_("Brands"), tables.leaderboard(board, "brand", leaders.rows, changes)),
        )
    if names := trend_names(board, board.main):
        trend = board.trend(board.main, names, usual_grain(board.selection, board.facets, daily_up_to=31))
        figure = figures.trend(
            trend, board.line_colours(board.main, names), {name: board.label(board.main, name) for name in names}
        )
        chart = figure.to_html(include_plotlyjs=True, full_html=False, config={"displayModeBar": False})
        parts.append(f"<h2>{escape(_('Citation rate over time'))}</h2>{chart}")
    if board.own:
        parts.append(
            _section(_("Gaps"), tables.gap_table(board, gaps(board.prompt_rates(), set(board.own))[:_MOST_ROWS]))
        )
    if board.brands:
        parts.append(
            _section(
                _("Prompts by brand"), tables.heat_map(board, dict(list(board.prompt_rates().items())[:_MOST_ROWS]))
            )
        )
    domains = board.leaders("domain")
    parts += (
        _section(_("Domains"), tables.leaderboard(board, "domain", domains.rows)),
        _paragraph(tables.denominator(board, domains)),
    )
    parts.append(
        _paragraph(
            _("These are answers from the providers' APIs, which can differ from what their consumer apps show.")
        )
    )
    return document(title, "".join(parts), styles=asset("table.css") + ".table .scroll{max-height:none!important}")

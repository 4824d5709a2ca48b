"""The current filter as one HTML file, with charts and definitions, to send to a client."""

from collections.abc import Iterator
from html import escape
from itertools import islice

from citelens import clock
from citelens.analytics.citations import Standing
from citelens.analytics.context import gaps
from citelens.i18n import N_, _
from citelens.model.monitoring import MAX_SET_SIZE
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.pieces import asset, document
from citelens.ui.citations import tables, trend
from citelens.ui.citations.board import Board, leading_rows
from citelens.ui.filters import filters_in_force

# Past these, the file would be too large to send or open. It says what it leaves out.
_MOST_PROMPTS, _MOST_DOMAINS = MAX_SET_SIZE, 1_000
# On paper nothing scrolls, so every row and column must fit.
_WHOLE_TABLES = """.table .scroll{max-height:none!important} .table table{font-size:.78rem!important}
.table :is(th,td){padding-inline:.4rem!important}
@media print{@page{size:landscape} .table{zoom:.85} .table .scroll{overflow:visible!important}}"""
_GRAINS = {"day": N_("Daily"), "week": N_("Weekly"), "month": N_("Monthly")}


def _paragraph(text: str, kind: str = "aside") -> str:
    return f'<p class="{kind}">{escape(text)}</p>' if text else ""


def _section(title: str, table: cells.Table, total: int = 0) -> str:
    """`total` is how many rows there are, where the table may have only the first."""
    if not table.rows:
        return ""
    cut = _("The first {shown:,} of {total:,}.", shown=len(table.rows), total=total) if total > len(table.rows) else ""
    return f"<h2>{escape(title)}</h2>{_paragraph(cut)}{table.html(title, interactive=False)}"


def _scope(board: Board) -> str:
    chosen, visit = board.selection, board.visit
    period = f"{chosen.first} – {chosen.last}" if chosen.first else _("All time")
    filters = (f"{label}: {value}" for label, value in filters_in_force(visit, chosen).items())
    made = _("made {time}", time=visit.time(clock.now()))
    return " · ".join([f"{period} ({visit.preferences.zone})", *filters, made])


def _lead(board: Board, row: Standing, rows: list[Standing]) -> str:
    said = {"name": row.name, "rate": numbers.percent_range(row.rate_min, row.rate_max)}
    sentences = [
        _("{name} may be cited in {rate} of answers, averaged over prompts.", **said)
        if row.may_cite
        else _("{name} is cited in {rate} of answers, averaged over prompts.", **said)
    ]
    if place := tables.place_of(row, rows):
        sentences.append(_("Its place is {place}.", place=place))
    if change := board.brand_moves().changes.get(row.name):
        sentences.append(
            _(
                "Change on the period before: {points} points ({verdict}).",
                points=numbers.points(change.difference),
                verdict=cells.verdict(change),
            )
        )
    return _paragraph(" ".join(sentences), "lead") + _paragraph(tables.interval_note(row))


def _brands(board: Board) -> Iterator[str]:
    leaders = board.leaders("brand")
    yield from (_lead(board, row, leaders.rows) for row in leaders.rows if row.name in board.own)
    yield _paragraph(tables.denominator(board, leaders))
    yield _paragraph(tables.model_warning(board))
    yield _section(_("Brands"), tables.leaderboard(board, "brand", leaders.rows, board.brand_moves().changes))


def _trend(board: Board, chart: trend.Chart) -> Iterator[str]:
    if (figure := trend.figure(board, chart)) is not None:
        about = f"{_('Brands') if chart.by == 'brand' else _('Domains')} · {_(_GRAINS[chart.grain])}"
        yield f"<h2>{escape(_('Citation rate over time'))}</h2>{_paragraph(about)}"
        yield figure.to_html(include_plotlyjs=True, full_html=False, config={"displayModeBar": False})
        yield _paragraph(" ".join([*trend.partial_note(board, chart), *trend.left_off(board, chart.by)]))


def _prompts(board: Board) -> Iterator[str]:
    rates = board.prompt_rates()
    if board.own:
        found = gaps(rates, set(board.own))
        yield _section(_("Gaps"), tables.gap_table(board, found[:_MOST_PROMPTS]), len(found))
    yield _section(
        _("Prompts by brand"), tables.heat_map(board, dict(islice(rates.items(), _MOST_PROMPTS))), len(rates)
    )


def _domains(board: Board, search: str) -> Iterator[str]:
    scope = board.scope("domain")
    rows = leading_rows(scope, search, _MOST_DOMAINS)
    total = len(scope.ranking(containing=search)) if len(rows) > _MOST_DOMAINS else len(rows)
    title = _("Domains that contain “{text}”", text=search) if search else _("Domains")
    table = tables.leaderboard(board, "domain", rows[:_MOST_DOMAINS])
    yield _section(title, table, total) or f"<h2>{escape(title)}</h2>{_paragraph(_('No cited domain matches.'))}"
    yield _paragraph(tables.denominator(board, board.leaders("domain")))


def citation_report(board: Board, chart: trend.Chart, domain_search: str) -> str:
    title = _("Citation report")
    parts = [f"<h1>{escape(title)}</h1>", _paragraph(_scope(board))]
    if board.visit.is_demo:
        parts.append(_paragraph(_("Simulated: every answer, brand and cost here is fictional."), "lead"))
    if board.brands:
        parts += (*_brands(board), *_trend(board, chart), *_prompts(board))
    else:
        parts += _trend(board, chart)
    parts += _domains(board, domain_search)
    parts.append(
        _paragraph(
            _("These are answers from the providers' APIs, which can differ from what their consumer apps show.")
        )
    )
    return document(title, "".join(parts), styles=asset("table.css") + _WHOLE_TABLES)

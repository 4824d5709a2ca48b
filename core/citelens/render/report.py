"""A project's citations as one HTML file, with charts and definitions, to send to a client."""

from collections.abc import Iterator
from html import escape
from zoneinfo import ZoneInfo

from citelens import clock
from citelens.i18n import _
from citelens.model.calls import NO_PROMPT, Origin
from citelens.model.citations import CitationReport, Leaders, Moves, Standing
from citelens.model.engines import engine_label
from citelens.render import citations as tables
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.calls import ORIGIN_LABELS
from citelens.render.citations import Legend
from citelens.render.pieces import asset, document
from citelens.render.selections import BRANDED_LABELS, GRAIN_LABELS

# On paper nothing scrolls, so every row and column must fit.
_WHOLE_TABLES = """.table .scroll{max-height:none!important} .table table{font-size:.78rem!important}
.table :is(th,td){padding-inline:.4rem!important}
@media print{@page{size:landscape} .table{zoom:.85} .table .scroll{overflow:visible!important}}"""


def _paragraph(text: str, kind: str = "aside") -> str:
    return f'<p class="{kind}">{escape(text)}</p>' if text else ""


def _section(title: str, table: cells.Table, total: int = 0) -> str:
    """`total` is how many rows there are, where the table may have only the first."""
    if not table.rows:
        return ""
    cut = _("The first {shown:,} of {total:,}.", shown=len(table.rows), total=total) if total > len(table.rows) else ""
    return f"<h2>{escape(title)}</h2>{_paragraph(cut)}{table.html(title, interactive=False)}"


def _filter(report: CitationReport) -> str:
    """In the filter bar's words."""
    chosen = report.selection
    named = {
        _("Origin"): _(", ").join(_(ORIGIN_LABELS[Origin(origin)]) for origin in chosen.origins) or _("All"),
        _("Prompt set"): report.set_name,
        _("Tag"): chosen.tag,
        _("Engine"): chosen.engine and engine_label(chosen.engine),
        _("Model"): chosen.model,
        _("Prompts that name a brand"): _(BRANDED_LABELS[chosen.branded]),
    }
    period = f"{chosen.first} – {chosen.last}" if chosen.first else _("All time")
    filters = (f"{label}: {value}" for label, value in named.items() if value)
    made = _("made {time}", time=f"{clock.to_datetime(report.made_at, ZoneInfo(report.time_zone)):%Y-%m-%d %H:%M}")
    return " · ".join([f"{period} ({report.time_zone})", *filters, made])


def _lead(row: Standing, rows: list[Standing], moves: Moves) -> str:
    said = {"name": row.name, "rate": numbers.percent_range(row.rate_min, row.rate_max)}
    sentences = [
        _("{name} may be cited in {rate} of answers, averaged over prompts.", **said)
        if row.may_cite
        else _("{name} is cited in {rate} of answers, averaged over prompts.", **said)
    ]
    if place := tables.place_of(row, rows):
        sentences.append(_("Its place is {place}.", place=place))
    if change := moves.changes.get(row.name):
        sentences.append(
            _(
                "Change on the period before: {points} points ({verdict}).",
                points=numbers.points(change.difference),
                verdict=cells.verdict(change),
            )
        )
    return _paragraph(" ".join(sentences), "lead") + _paragraph(tables.interval_note(row))


def _brands(legend: Legend, leaders: Leaders, moves: Moves) -> Iterator[str]:
    yield from (_lead(row, leaders.rows, moves) for row in leaders.rows if row.name in legend.own)
    yield _paragraph(tables.denominator(leaders))
    yield _paragraph(tables.model_warning(moves))
    yield _section(_("Brands"), tables.leaderboard(legend, "brand", leaders.rows, moves.changes))


def _trend(report: CitationReport, chart: str) -> Iterator[str]:
    lines = report.lines
    about = f"{_('Brands') if lines.by == 'brand' else _('Domains')} · {_(GRAIN_LABELS[lines.grain])}"
    yield f"<h2>{escape(_('Citation rate over time'))}</h2>{_paragraph(about)}"
    yield chart
    yield _paragraph(" ".join(tables.trend_notes(lines)))


def _prompts(legend: Legend, report: CitationReport) -> Iterator[str]:
    texts = {NO_PROMPT: _("(no prompt)")} | report.prompt_texts
    prompts = (*report.prompt_rates, *(gap.prompt for gap in report.gaps))
    labels = {prompt: texts.get(prompt, _("(a private prompt)")) for prompt in prompts}
    yield _section(_("Gaps"), tables.gap_table(legend, report.gaps, labels), report.gap_count)
    yield _section(_("Prompts by brand"), tables.heat_map(legend, report.prompt_rates, labels), report.prompt_count)


def _domains(legend: Legend, report: CitationReport) -> Iterator[str]:
    search = report.domain_search
    title = _("Domains that contain “{text}”", text=search) if search else _("Domains")
    section = _section(title, tables.leaderboard(legend, "domain", report.domains.rows), report.domain_count)
    yield section or f"<h2>{escape(title)}</h2>{_paragraph(_('No cited domain matches.'))}"
    yield _paragraph(tables.denominator(report.domains))


def citation_report(report: CitationReport, chart: str | None) -> str:
    """`chart` is the markup of the report's lines, which an interface draws."""
    title, legend = " · ".join(filter(None, (_("Citation report"), report.project_name))), Legend(report.tracked)
    parts = [f"<h1>{escape(title)}</h1>", _paragraph(_filter(report))]
    if report.is_demo:
        parts.append(_paragraph(_("Simulated: every answer, brand and cost here is fictional."), "lead"))
    if report.brands:
        parts += _brands(legend, report.brands, report.moves)
    if chart:
        parts += _trend(report, chart)
    parts += (*_prompts(legend, report), *_domains(legend, report))
    parts.append(
        _paragraph(
            _("These are answers from the providers' APIs, which can differ from what their consumer apps show.")
        )
    )
    return document(title, "".join(parts), styles=asset("table.css") + _WHOLE_TABLES)

"""The tables and sentences of Citations, for the page and the report alike."""

from collections.abc import Callable, Mapping, Sequence
from html import escape

from citelens.analytics.citations import By, Point, Standing, Totals, Trend
from citelens.analytics.context import Gap, best_rival, place
from citelens.analytics.intervals import Change
from citelens.i18n import _, ngettext
from citelens.model.monitoring import UNWANTED
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.pieces import badge, unwanted_badge
from citelens.render.table import Cell, Column, Table
from citelens.ui.calls import prompt_labels
from citelens.ui.citations.board import Board, Leaders, Moves


def rate_meaning() -> str:
    return _(
        "The fraction of answers that cite it, taken for each prompt and engine and then averaged, so that each prompt "
        "weighs the same. The 95% interval speaks of prompts like these."
    )


def change_meaning() -> str:
    return _(
        "Points gained on the period before, comparing each model with itself on the prompts that both periods have. "
        "It is called real only when its interval excludes zero, allowing for the number of names tested."
    )


def _interval_columns() -> tuple[str, str]:
    return _("95% low"), _("95% high")


def change_column() -> Column:
    return Column(
        _("Change"), change_meaning(), extras=(*(f"{_('Change')} {end}" for end in _interval_columns()), _("Verdict"))
    )


def name_cell(board: Board, by: By, name: str, *, pick: bool = True) -> Cell:
    if by == "brand":
        after = badge(_("ours"), "strong") * (name in board.own)
    else:
        category = board.categories.get(name)
        after = unwanted_badge() if category == UNWANTED else badge(category) if category else ""
    return cells.text(board.label(by, name), pick=pick, before=cells.swatch(board.colour(by, name)), after=after)


def _cited_in(row: Standing) -> Cell:
    if not row.may_cite:
        return cells.number(row.cited, pick=True)
    span = f"{row.cited:,}–{row.cited + row.may_cite:,}"
    return Cell(row.cited, f"{span} {badge(_('may cite'))}", pick=True, written=span)


def leaderboard(board: Board, by: By, rows: Sequence[Standing], changes: Mapping[str, Change] | None = None) -> Table:
    scale = max((row.high or row.rate_max for row in rows), default=0) or 1
    parts: list[tuple[Column, Callable[[Standing], Cell]]] = [
        (cells.words(_("Brand") if by == "brand" else _("Domain")), lambda row: name_cell(board, by, row.name)),
        (
            Column(_("Citation rate"), rate_meaning(), extras=_interval_columns()),
            lambda row: cells.rate(row.rate_min, row.rate_max, row.low, row.high, board.colour(by, row.name), scale),
        ),
    ]
    if changes:
        parts.append((change_column(), lambda row: cells.change(changes.get(row.name))))
    parts += [
        (Column(_("Cited in"), _("The number of answers that cite it.")), _cited_in),
        (
            Column(_("Citation share"), _("Its part of all pairs of an answer and a domain cited in it.")),
            lambda row: cells.percent(row.share),
        ),
        (
            Column(
                _("Text share"),
                _("Its part of all the text that has a source. A character counts once, split among its domains."),
            ),
            lambda row: cells.percent(row.text_share),
        ),
        (
            Column(_("Prominence"), _("Text share, with the earlier segments of an answer weighing more.")),
            lambda row: cells.percent(row.prominence),
        ),
        (
            Column(_("Rank"), _("Its mean place among an answer's domains, in the order first cited. 1 is best.")),
            lambda row: cells.number(row.rank, 1),
        ),
        (
            Column(_("Lead rate"), _("The fraction of its segments in which it is listed first.")),
            lambda row: cells.percent(row.lead_rate, 0),
        ),
    ]
    if by == "brand":
        meaning = _("As the citation rate, for its name or an alias in the answer's text.")
        parts.append((Column(_("Mention rate"), meaning), lambda row: cells.percent(row.mention_rate)))
    if any(row.confidence is not None for row in rows):
        meaning = _("The mean of the API's own scores. Only Gemini 2.0 and earlier gave them.")
        parts.append((Column(_("Gemini confidence"), meaning), lambda row: cells.percent(row.confidence, 0)))
    return Table(
        [column for column, _cell in parts],
        [[cell(row) for _column, cell in parts] for row in rows],
        ids=[row.name for row in rows],
    )


def size(totals: Totals) -> str:
    return _("Answers: {answers:,}. Prompts: {prompts:,}.", answers=totals.answers, prompts=totals.written_prompts)


def denominator(board: Board, leaders: Leaders) -> str:
    """What the figures rest on, and what they hide."""
    totals, left = leaders.totals, leaders.left_out
    sentences = [size(totals), _("Rates are averages over prompts, so they may differ from a share of the answers.")]
    if totals.promptless:
        sentences.append(
            _("Answers with no prompt ({n:,}) count as one prompt, and alone get no interval.", n=totals.promptless)
        )
    hidden = {
        _("answers to prompts that name a brand"): left.branded,
        _("failed calls"): left.failed,
        _("blocked"): left.blocked,
        _("cut off"): left.cut_off,
        _("stored without sources"): left.without_sources,
    }
    names = [f"{label} ({count:,})" for label, count in hidden.items() if count]
    if board.selection.origins == board.facets.citation_origins != () and "playground" in board.facets.origins:
        names.insert(0, _("Playground trials"))
    if names:
        sentences.append(_("Left out: {what}.", what=_(", ").join(names)))
    if unjudged := sum(row.unjudged for row in leaders.rows if row.may_cite):
        sentences.append(
            _(
                "Citations that give only a domain could not be judged against a subdomain or "
                "path: {n:,}. Those brands show a range.",
                n=unjudged,
            )
        )
    return " ".join(sentences)


def place_of(row: Standing, rows: Sequence[Standing]) -> str | None:
    if (places := place(row, rows)) is None:
        return None
    best, worst = places
    return _("{place} of {n}", place=best if best == worst else f"{best}–{worst}", n=len(rows))


def rival_note(board: Board, rows: Sequence[Standing]) -> str:
    if rival := best_rival(rows, board.own):
        rate = numbers.percent_range(rival.rate_min, rival.rate_max)
        return _("Best competitor: {name}, {rate}", name=rival.name, rate=rate)
    return _("No competitor is cited.") if len(board.brands) > len(board.own) else _("Add competitors in Brands.")


def doubt_note() -> str:
    return _("Some answers give only the domain, so it is not known whether they cite this subdomain or path.")


def interval_note(row: Standing) -> str:
    if row.may_cite:
        return doubt_note()
    if row.low is None:
        return _("An interval needs at least two prompts.")
    return _("95% interval: {range}", range=numbers.percent_range(row.low, row.high))


def change_note(moves: Moves, name: str) -> str:
    if not moves.paired_prompts:
        return _("It takes prompts that were also asked of the same model in the period before.")
    if (change := moves.changes.get(name)) is None:
        return _("Unknown, because some answers give only the domain.")
    if change.low is None or change.high is None or (change.low, change.high) == (-1, 1):
        return _("Too few prompts for an interval.")
    span = {"low": numbers.points(change.low), "high": numbers.points(change.high)}
    return ngettext(
        "{low} to {high} points, over {n} prompt", "{low} to {high} points, over {n} prompts", change.units, **span
    )


def model_warning(board: Board) -> str:
    def listed(parts: Mapping[str, float]) -> str:
        return ", ".join(model if part == 1 else f"{model} {numbers.percent(part, 0)}" for model, part in parts.items())

    if not (mix := board.brand_moves().models).changed:
        return ""
    models = {"before": listed(mix.before), "now": listed(mix.now)}
    changed = _(
        "The served models changed between the periods, which can move rates by itself: {before} → {now}.", **models
    )
    return f"{changed} {_('A change compares only answers that were asked of the same model.')}"


def _trend_rate(point: Point) -> Cell:
    if point.rate == point.rate_max:
        return cells.percent(point.rate)
    span = numbers.percent_range(point.rate, point.rate_max)
    return Cell(point.rate, span, written=span)


def trend_table(board: Board, by: By, trend: Trend) -> Table:
    columns = [
        cells.words(_("From")),
        cells.words(_("To")),
        cells.words(_("Name")),
        *(Column(label) for label in (_("Citation rate"), *_interval_columns(), _("Answers"))),
    ]
    rows = [
        [
            cells.text(period.first.isoformat()),
            cells.text(period.last.isoformat()),
            cells.text(board.label(by, name)),
            _trend_rate(point),
            *map(cells.percent, (point.low, point.high)),
            cells.number(point.answers),
        ]
        for name, points in trend.series.items()
        for period, point in zip(trend.periods, points, strict=True)
        if point
    ]
    return Table(columns, rows)


def heat_map(board: Board, rates: Mapping[int, Mapping[str, tuple[float, float]]]) -> Table:
    labels = prompt_labels(board.visit, rates)
    return Table(
        [cells.words(_("Prompt")), *(Column(name) for name in board.brands)],
        [
            [
                cells.text(labels[prompt], pick=True),
                *(cells.heat(*cited.get(name, (0, 0)), board.colour("brand", name)) for name in board.brands),
            ]
            for prompt, cited in rates.items()
        ],
        ids=list(rates),
    )


def gap_table(board: Board, gaps: Sequence[Gap]) -> Table:
    labels = prompt_labels(board.visit, [gap.prompt for gap in gaps])

    def rivals(gap: Gap) -> Cell:
        named = {name: f"{name} {numbers.percent(rate, 0)}" for name, rate in gap.rivals.items()}
        html = (f"{cells.swatch(board.colour('brand', name))}{escape(text)}" for name, text in named.items())
        return Cell(", ".join(named.values()), "<br>".join(html))

    return Table(
        [cells.words(_("Prompt")), cells.words(_("Cited instead"))],
        [[cells.text(labels[gap.prompt], pick=True), rivals(gap)] for gap in gaps],
        ids=[gap.prompt for gap in gaps],
    )

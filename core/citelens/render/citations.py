"""The tables and sentences of Citations, for the page and the report alike."""

from collections.abc import Callable, Mapping, Sequence
from html import escape

from citelens.i18n import _, ngettext
from citelens.model.citations import (
    By,
    Change,
    Gap,
    Leaders,
    Lines,
    Moves,
    Point,
    PromptRates,
    Standing,
    Totals,
    Tracked,
    best_rival,
    domain_label,
    place,
)
from citelens.model.monitoring import UNWANTED
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.pieces import NEUTRAL, PALETTE, badge, colour, domain_colours, unwanted_badge
from citelens.render.selections import partial_note
from citelens.render.table import Cell, Column, Table


class Legend:
    """The words and colours that a project's brands and domains are shown with."""

    def __init__(self, tracked: Tracked) -> None:
        self.brands = {brand.name: brand for brand in tracked.brands}
        self.own, self.main, self.categories = tracked.own, tracked.main, tracked.categories
        self._domain_colours = domain_colours(tracked.brands)

    def label(self, by: By, name: str) -> str:
        return name if by == "brand" else domain_label(name)

    def colour(self, by: By, name: str) -> str:
        return colour(self.brands[name].colour) if by == "brand" else self._domain_colours.get(name, NEUTRAL)

    def line_colours(self, by: By, names: Sequence[str]) -> dict[str, str]:
        """Untracked domains get colours that no brand has."""
        taken = {colour(brand.colour) for brand in self.brands.values()} | {PALETTE[0]} if self.brands else set()
        spare = iter(each for each in PALETTE if each not in taken)
        return {
            name: self.colour(by, name) if by == "brand" or name in self._domain_colours else next(spare, NEUTRAL)
            for name in names
        }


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


def name_cell(legend: Legend, by: By, name: str, *, pick: bool = True) -> Cell:
    if by == "brand":
        after = badge(_("ours"), "strong") * (name in legend.own)
    else:
        category = legend.categories.get(name)
        after = unwanted_badge() if category == UNWANTED else badge(category) if category else ""
    return cells.text(legend.label(by, name), pick=pick, before=cells.swatch(legend.colour(by, name)), after=after)


def _cited_in(row: Standing) -> Cell:
    if not row.may_cite:
        return cells.number(row.cited, pick=True)
    span = f"{row.cited:,}–{row.cited + row.may_cite:,}"
    return Cell(row.cited, f"{span} {badge(_('may cite'))}", pick=True, written=span)


def leaderboard(legend: Legend, by: By, rows: Sequence[Standing], changes: Mapping[str, Change] | None = None) -> Table:
    scale = max((row.high or row.rate_max for row in rows), default=0) or 1
    parts: list[tuple[Column, Callable[[Standing], Cell]]] = [
        (cells.words(_("Brand") if by == "brand" else _("Domain")), lambda row: name_cell(legend, by, row.name)),
        (
            Column(_("Citation rate"), rate_meaning(), extras=_interval_columns()),
            lambda row: cells.rate(row.rate_min, row.rate_max, row.low, row.high, legend.colour(by, row.name), scale),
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


def denominator(leaders: Leaders) -> str:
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
    if leaders.hides_playground:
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


def rival_note(legend: Legend, rows: Sequence[Standing]) -> str:
    if rival := best_rival(rows, legend.own):
        rate = numbers.percent_range(rival.rate_min, rival.rate_max)
        return _("Best competitor: {name}, {rate}", name=rival.name, rate=rate)
    return _("No competitor is cited.") if len(legend.brands) > len(legend.own) else _("Add competitors in Brands.")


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


def model_warning(moves: Moves) -> str:
    def listed(parts: Mapping[str, float]) -> str:
        return ", ".join(model if part == 1 else f"{model} {numbers.percent(part, 0)}" for model, part in parts.items())

    if not (mix := moves.models).changed:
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


def trend_table(legend: Legend, lines: Lines) -> Table:
    by, trend = lines.by, lines.trend
    columns = [
        cells.words(_("From")),
        cells.words(_("To")),
        cells.words(_("Name")),
        *(Column(label) for label in (_("Citation rate"), *_interval_columns(), _("Answers"))),
    ]
    if trend is None:
        return Table(columns, [])
    rows = [
        [
            cells.text(period.first.isoformat()),
            cells.text(period.last.isoformat()),
            cells.text(legend.label(by, name)),
            _trend_rate(point),
            *map(cells.percent, (point.low, point.high)),
            cells.number(point.answers),
        ]
        for name, points in trend.series.items()
        for period, point in zip(trend.periods, points, strict=True)
        if point
    ]
    return Table(columns, rows)


def trend_notes(lines: Lines) -> list[str]:
    """Sentences that say what the lines leave out."""
    notes = partial_note(lines.trend.periods) if lines.trend else []
    if lines.trend and lines.has_more:
        drawn = len(lines.trend.series)
        notes.append(
            _("Only {n} brands are drawn: ours, then the most cited.", n=drawn)
            if lines.by == "brand"
            else _("Only the {n} most cited domains are drawn.", n=drawn)
        )
    if lines.only_ranges:
        notes.append(_("A rate that is only a range has no line: {names}.", names=_(", ").join(lines.only_ranges)))
    if lines.partly_ranges:
        names = _(", ").join(lines.partly_ranges)
        notes.append(_("The line counts sure citations, and the band also those that may be: {names}.", names=names))
    return notes


def heat_map(legend: Legend, rates: PromptRates, labels: Mapping[int, str]) -> Table:
    return Table(
        [cells.words(_("Prompt")), *(Column(name) for name in legend.brands)],
        [
            [
                cells.text(labels[prompt], pick=True),
                *(cells.heat(*cited.get(name, (0, 0)), legend.colour("brand", name)) for name in legend.brands),
            ]
            for prompt, cited in rates.items()
        ],
        ids=list(rates),
    )


def gap_table(legend: Legend, gaps: Sequence[Gap], labels: Mapping[int, str]) -> Table:
    def rivals(gap: Gap) -> Cell:
        named = {name: f"{name} {numbers.percent(rate, 0)}" for name, rate in gap.rivals.items()}
        html = (f"{cells.swatch(legend.colour('brand', name))}{escape(text)}" for name, text in named.items())
        return Cell(", ".join(named.values()), "<br>".join(html))

    return Table(
        [cells.words(_("Prompt")), cells.words(_("Cited instead"))],
        [[cells.text(labels[gap.prompt], pick=True), rivals(gap)] for gap in gaps],
        ids=[gap.prompt for gap in gaps],
    )

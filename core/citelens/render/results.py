"""A run's results in words, and as a table of prompts by setups."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from citelens.i18n import _, ngettext
from citelens.model.engines import model_spec
from citelens.model.problems import LABELS
from citelens.model.results import PromptTallies, Tally
from citelens.model.runs import Progress, RunState, SlotState
from citelens.model.setup import Setup
from citelens.model.units import Nano
from citelens.pricing.money import Currency
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.pieces import badge, track
from citelens.render.setups import describe_setup
from citelens.render.spreadsheet import to_csv


def letter(variant: int) -> str:
    return chr(ord("A") + variant) if variant < 26 else str(variant + 1)


def setup_names(setups: Mapping[int, Setup]) -> dict[int, str]:
    """By their models, with their letters too where that would not tell them apart."""
    names = {variant: model_spec(setup.engine, setup.model) for variant, setup in setups.items()}
    if len(set(names.values())) == len(names):
        return names
    return {variant: f"{letter(variant)} · {name}" for variant, name in names.items()}


def _causes(failures: Counter[str]) -> list[str]:
    return [f"{_(LABELS[kind or 'lost'])} ×{count:,}" for kind, count in failures.most_common()]


def summary(progress: Progress, currency: Currency, estimated: Nano = 0) -> str:
    """What was answered, what failed, what is left, and what it cost."""
    sentences = [
        _(
            "{done:,} of {total:,} answered, for {spent} at list price.",
            done=progress.states[SlotState.DONE],
            total=progress.total,
            spent=currency.show(progress.run.spent_nano),
        )
    ]
    if estimated:
        sentences.append(_("Of that, {cost} is an estimate for calls of unknown cost.", cost=currency.show(estimated)))
    if failed := progress.failures.total():
        sentences.append(_("{n:,} failed: {causes}.", n=failed, causes=_(", ").join(_causes(progress.failures))))
    if progress.run.state is RunState.CANCELLED:
        if unsent := progress.states[SlotState.WAITING]:
            sentences.append(ngettext("{n:,} was left unanswered.", "{n:,} were left unanswered.", unsent))
    elif left := progress.total - progress.settled:
        sentences.append(ngettext("{n:,} is still to come.", "{n:,} are still to come.", left))
    return " ".join(sentences)


def _cost(tally: Tally, currency: Currency) -> str:
    if not tally.unknown_costs:
        return currency.show(tally.cost)
    return f"{currency.show(tally.cost)} + {_('unknown')}" if tally.cost else _("cost unknown")


def _cell(tally: Tally | None, currency: Currency) -> cells.Cell:
    if tally is None:
        return cells.unknown(_("deleted"))
    if tally.call_key is None and not tally.failures:
        return cells.unknown(_("not asked"))
    facts = [_("{k} of {n} answered", k=tally.answered, n=tally.repeats)]
    if tally.sources is not None:
        facts.append(_("{n} sources", n=numbers.number(tally.sources, 1)))
    facts.append(_cost(tally, currency))
    drawing = "" if tally.coverage is None else track(tally.coverage)
    failures = "".join(badge(cause, "warn") for cause in _causes(tally.failures))
    head = f'<span class="tally">{failures}{drawing}<b>{escape(numbers.percent(tally.coverage, 0))}</b></span>'
    return cells.Cell(tally.coverage, f"{head}<small>{escape(' · '.join(facts))}</small>", pick=bool(tally.call_key))


def tally_table(rows: Sequence[PromptTallies], setups: Mapping[int, Setup], currency: Currency) -> cells.Table:
    """After the prompt's, there is a column for each setup, in the order given."""
    return cells.Table(
        [cells.words(_("Prompt")), *map(cells.Column, setup_names(setups).values())],
        [[cells.text(row.prompt), *(_cell(row.by_variant.get(each), currency) for each in setups)] for row in rows],
        ids=[row.prompt for row in rows],
    )


def tally_csv(rows: Iterable[PromptTallies], setups: Mapping[int, Setup], currency: Currency) -> bytes:
    """A line for each prompt and setup."""
    names = {
        variant: " · ".join([name, *describe_setup(setups[variant], limit=None)])
        for variant, name in setup_names(setups).items()
    }

    def line(prompt: str, variant: int, tally: Tally) -> list[object]:
        counts = (tally.repeats, tally.answered, tally.failures.total(), _(", ").join(_causes(tally.failures)))
        means = (numbers.DASH if mean is None else round(mean, 4) for mean in (tally.coverage, tally.sources))
        return [prompt, names[variant], *counts, *means, cells.money(tally.cost, currency).value, tally.unknown_costs]

    header = [
        *(_("Prompt"), _("Setup"), _("Repeats"), _("Answered"), _("Failed"), _("Why they failed")),
        *(_("Coverage"), _("Sources"), cells.money_column(_("List cost"), currency).label, _("Calls of unknown cost")),
    ]
    lines = (line(row.prompt, each, row.by_variant[each]) for row in rows for each in setups if each in row.by_variant)
    return to_csv(header, lines)

"""What a monitoring plan would cost, and how sharp its figures would be."""

import streamlit as st

from citelens.app import planner
from citelens.app.planner import MonthlyPlan, PlanSize, WantedMargins
from citelens.i18n import _
from citelens.model.cost import CostQuery, Variation
from citelens.model.monitoring import FREQUENCY_LABELS, MAX_REPEATS, MAX_SET_SIZE
from citelens.model.selection import Edition, Subject
from citelens.render import numbers
from citelens.ui import filters, say
from citelens.ui.models import await_models, model_picker
from citelens.ui.session import Visit


def margin(half_width: float | None) -> str:
    return numbers.DASH if half_width is None else _("±{points:.1f} points", points=half_width * 100)


def _figures(visit: Visit, found: MonthlyPlan) -> None:
    size, price = found.size, found.price
    split = _(
        "search {search} · tokens {tokens}",
        search=visit.money(found.calls * (price.search or 0)),
        tokens=visit.money(found.calls * (price.tokens or 0)),
    )
    with st.grid(4, min_column_width=190):
        say.figure(
            _("Prompts × repeats"), f"{size.prompts:,} × {size.repeats}", _("{n:,.0f} calls a month", n=found.calls)
        )
        say.figure(
            _("A month, at list price"),
            visit.money(found.cost),
            split if price.is_whole else _("The model is unpriced; this is a cautious guess."),
        )
        say.figure(_("A month's rate"), margin(found.rate_margin), _("More prompts narrow this."))
        say.figure(
            _("Change on the month before"),
            margin(found.change_margin),
            _("More repeats narrow this.") if found.change_margin else _("Too few prompts for an interval."),
        )


def _assumptions(found: MonthlyPlan, variation: Variation) -> str:
    typical = found.typical
    sizes = {"searches": typical.searches, "tokens": typical.input_tokens + typical.output_tokens}
    spread = {"rate": variation.rate, "correlation": variation.correlation}
    return _(
        "Assumes {per_call} ({call_source}), and {per_prompt} ({prompt_source}). Margins "
        "are 95% intervals for one brand.",
        per_call=_("{searches:.1f} searches and {tokens:,.0f} tokens a call", **sizes),
        call_source=_("measured here") if typical.calls else _("a starting guess"),
        per_prompt=_("a rate of {rate:.0%} with a correlation of {correlation:.2f} between repeats", **spread),
        prompt_source=_("measured here") if variation.brand else _("a starting guess"),
    )


def _what_if(visit: Visit, edition: Edition, engine: str, model: str) -> None:
    say.heading(_("Last month on {model}", model=model))
    found = planner.last_month_on(visit.context, edition, engine, model)
    if not found.calls:
        say.caption(_("There were no priced calls last month."))
        return
    with st.grid(3, min_column_width=200):
        say.figure(_("It cost"), visit.money(found.cost), _("At list price. Calls: {n:,}.", n=found.calls))
        instead = _("unpriced") if found.instead is None else visit.money(found.instead)
        say.figure(_("It would cost"), instead, _("At today's list price"))
    say.caption(
        _(
            "This assumes the same tokens and searches for each call, with no caching and no free allowance. Another "
            "model will think and search differently, and other providers bill the pages they read as input."
        )
    )


def plan(visit: Visit, query: CostQuery) -> None:
    if (citations := filters.ready(visit, Subject.CITATIONS)) is None:
        return
    variation = planner.variation(visit.context, citations)
    modes = {False: _("From a plan"), True: _("From a wanted precision")}
    backwards = st.segmented_control(
        _("Plan"),
        list(modes),
        default=False,
        required=True,
        format_func=modes.__getitem__,
        label_visibility="collapsed",
    )
    frequencies = {name: _(label) for name, label in FREQUENCY_LABELS.items()}
    wanted: PlanSize | WantedMargins
    with st.container(horizontal=True):
        engine, model = model_picker(visit, "planner:model", width=250)
        frequency = st.selectbox(_("Frequency"), list(frequencies), 1, frequencies.__getitem__, width=150)
        if backwards:
            wanted = WantedMargins(
                st.number_input(_("Rate within ± points"), 0.5, 50.0, 10.0, 0.5, "%.1f", width=190) / 100,
                st.number_input(_("Change within ± points"), 0.5, 50.0, 4.0, 0.5, "%.1f", width=190) / 100,
            )
        else:
            wanted = PlanSize(
                st.number_input(_("Prompts"), 1, MAX_SET_SIZE, 40, width=150),
                st.number_input(_("Repeats"), 1, MAX_REPEATS, 3, width=150),
            )
    if (found := planner.monthly_plan(visit.context, engine, model, frequency, wanted, variation)) is None:
        say.info(_("No plan within the limits is that precise. Allow a wider margin."))
        return
    _figures(visit, found)
    say.caption(_assumptions(found, variation))
    _what_if(visit, query.edition, engine, model)
    await_models()

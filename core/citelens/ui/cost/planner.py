"""What a monitoring plan would cost, and how sharp its figures would be."""

from datetime import timedelta

import streamlit as st

from citelens import clock
from citelens.analytics import planner
from citelens.analytics.citations import Citations
from citelens.analytics.snapshot import Snapshot
from citelens.analytics.spend import Spending
from citelens.i18n import N_, _
from citelens.model.cost import RUNS_A_MONTH, Variation
from citelens.model.monitoring import MAX_REPEATS, MAX_SET_SIZE
from citelens.model.selection import Facets, Selection
from citelens.pricing.estimate import assumed, expected_price
from citelens.render import numbers
from citelens.store.estimates import typical_call
from citelens.ui import say
from citelens.ui.filters import current_snapshot, remembered
from citelens.ui.models import await_models, model_picker
from citelens.ui.session import Visit

FREQUENCY_LABELS = {"daily": N_("Daily"), "weekly": N_("Weekly"), "monthly": N_("Monthly")}


def variation_of(visit: Visit, snapshot: Snapshot, facets: Facets) -> Variation:
    today = clock.day_of(clock.now(), visit.preferences.zone)
    recent = Selection(today - timedelta(29), today, facets.citation_origins)
    return remembered(
        snapshot, ("variation", recent), lambda: planner.measure_variation(Citations(snapshot, recent, "brand"))
    )


def margin(half_width: float | None) -> str:
    return numbers.DASH if half_width is None else _("±{points:.1f} points", points=half_width * 100)


def _what_if(visit: Visit, snapshot: Snapshot, engine: str, model: str) -> None:
    say.heading(_("Last month on {model}", model=model))
    last = clock.day_of(clock.now(), visit.preferences.zone).replace(day=1) - timedelta(1)
    calls, was, instead = planner.cost_on_model(
        Spending(snapshot, Selection(last.replace(day=1), last)), visit.workspace.prices(), engine, model
    )
    if not calls:
        say.caption(_("There were no priced calls last month."))
        return
    with st.grid(3, min_column_width=200):
        say.figure(_("It cost"), visit.money(was), _("At list price. Calls: {n:,}.", n=calls))
        say.figure(
            _("It would cost"), _("unpriced") if instead is None else visit.money(instead), _("At today's list price")
        )
    say.caption(
        _(
            "This assumes the same tokens and searches for each call, with no caching and no free allowance. Another "
            "model will think and search differently, and other providers bill the pages they read as input."
        )
    )


def plan(visit: Visit) -> None:
    snapshot, facets = current_snapshot(visit)
    variation = variation_of(visit, snapshot, facets)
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
    with st.container(horizontal=True):
        engine, model = model_picker(visit, "planner:model", width=250)
        runs = RUNS_A_MONTH[st.selectbox(_("Frequency"), list(frequencies), 1, frequencies.__getitem__, width=150)]
        if backwards:
            level = st.number_input(_("Rate within ± points"), 0.5, 50.0, 10.0, 0.5, "%.1f", width=190)
            change = st.number_input(_("Change within ± points"), 0.5, 50.0, 4.0, 0.5, "%.1f", width=190)
            size = planner.plan_for(level / 100, change / 100, runs, variation)
        else:
            size = (
                st.number_input(_("Prompts"), 1, MAX_SET_SIZE, 40, width=150),
                st.number_input(_("Repeats"), 1, MAX_REPEATS, 3, width=150),
            )
    if size is None:
        say.info(_("No plan within the limits is that precise. Allow a wider margin."))
        return
    prompts, repeats = size
    typical = typical_call(visit.db, visit.context.project.id, engine, model)
    price = expected_price(visit.workspace.prices(), engine, model, typical)
    calls = prompts * repeats * runs
    with st.grid(4, min_column_width=190):
        say.figure(_("Prompts × repeats"), f"{prompts:,} × {repeats}", _("{n:,.0f} calls a month", n=calls))
        note = _(
            "search {search} · tokens {tokens}",
            search=visit.money(calls * (price.search or 0)),
            tokens=visit.money(calls * (price.tokens or 0)),
        )
        say.figure(
            _("A month, at list price"),
            visit.money(calls * (price.known + assumed(price))),
            note if price.is_whole else _("The model is unpriced; this is a cautious guess."),
        )
        say.figure(
            _("A month's rate"),
            margin(planner.level_precision(prompts, repeats * runs, variation)),
            _("More prompts narrow this."),
        )
        change_margin = planner.change_precision(prompts, repeats * runs, variation)
        say.figure(
            _("Change on the month before"),
            margin(change_margin),
            _("More repeats narrow this.") if change_margin else _("Too few prompts for an interval."),
        )
    sizes = {"searches": typical.searches, "tokens": typical.input_tokens + typical.output_tokens}
    spread = {"rate": variation.rate, "correlation": variation.correlation}
    per_call = _("{searches:.1f} searches and {tokens:,.0f} tokens a call", **sizes)
    per_prompt = _("a rate of {rate:.0%} with a correlation of {correlation:.2f} between repeats", **spread)
    say.caption(
        _(
            "Assumes {per_call} ({call_source}), and {per_prompt} ({prompt_source}). Margins "
            "are 95% intervals for one brand.",
            per_call=per_call,
            call_source=_("measured here") if typical.calls else _("a starting guess"),
            per_prompt=per_prompt,
            prompt_source=_("measured here") if variation.brand else _("a starting guess"),
        )
    )
    _what_if(visit, snapshot, engine, model)
    await_models()

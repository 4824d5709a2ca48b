"""Schedules, and the alerts that their runs raise."""

from datetime import time
from html import escape

import streamlit as st
from babel.dates import get_day_names

from citelens import clock
from citelens.i18n import _, language
from citelens.jobs import presence, runs
from citelens.jobs.alerts import describe
from citelens.model.cost import RUNS_A_MONTH
from citelens.model.monitoring import LAST_DAY_OF_MONTH, Schedule
from citelens.model.projects import TODO_PROJECT
from citelens.pricing.money import to_nano
from citelens.render import table as cells
from citelens.render.pieces import badge
from citelens.store import alerts, prompts, schedules
from citelens.store.tables import SCHEDULE
from citelens.ui import components, say
from citelens.ui.cost.planner import FREQUENCY_LABELS
from citelens.ui.models import await_models
from citelens.ui.monitors import plans, sets
from citelens.ui.session import Visit


def _day_names(frequency: str) -> dict[int, str]:
    if frequency == "weekly":
        return dict(sorted(get_day_names(locale=language.get()).items()))
    return {day: _("day {n}", n=day) for day in range(1, 29)} | {LAST_DAY_OF_MONTH: _("the last day")}


def _when(schedule: Schedule) -> str:
    day = [] if schedule.frequency == "daily" else [_day_names(schedule.frequency)[schedule.day]]
    return " · ".join([_(FREQUENCY_LABELS[schedule.frequency]), *day, f"{schedule.hour:02}:{schedule.minute:02}"])


def _budget_warning(visit: Visit, plan: plans.Plan, frequency: str) -> str | None:
    sizes = prompts.set_sizes(visit.db, TODO_PROJECT)
    monthly = plan.cost * RUNS_A_MONTH[frequency] + sum(
        RUNS_A_MONTH[each.frequency]
        * runs.estimate_run(visit.workspace, TODO_PROJECT, sizes.get(each.set_id, 0), each.models, each.repeats)
        for each in schedules.enabled_schedules(visit.db, TODO_PROJECT)
    )
    for cost, cap, message in (
        (
            monthly,
            visit.preferences.monthly_cap,
            _(
                "With this one, schedules cost about {cost} a month, over the {cap} monthly cap. "
                "Runs will pause when it is reached."
            ),
        ),
        (
            plan.cost,
            visit.preferences.daily_cap,
            _("One run costs about {cost}, over the {cap} daily cap. It will pause when that is reached."),
        ),
    ):
        if cap is not None and cost > to_nano(cap):
            return message.format(cost=visit.money(cost), cap=visit.money(to_nano(cap)))
    return None


def _new_schedule(visit: Visit) -> None:
    with st.container(horizontal=True):
        plan = plans.plan_fields(visit, "schedule")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {name: _(label) for name, label in FREQUENCY_LABELS.items()}
        frequency = st.selectbox(_("Frequency"), list(labels), 1, labels.__getitem__, width=150)
        days = _day_names(frequency)
        day = 0 if frequency == "daily" else st.selectbox(_("Day"), list(days), format_func=days.__getitem__, width=160)
        at = st.time_input(say.plain(_("Time ({zone})", zone=visit.preferences.zone)), time(9), width=200)
        saved = components.button_about(plan.subject, _("Save the schedule"), "save_schedule", type="primary")
    say.caption(
        f"{plan.describe(visit)} {_('About {cost} a month.', cost=visit.money(plan.cost * RUNS_A_MONTH[frequency]))}"
    )
    if warning := _budget_warning(visit, plan, frequency):
        say.warning(warning)
    plans.ask_about_sources(visit, plan)
    if saved:
        with say.errors():
            runs.check_plan(visit.workspace, plan.prompts, plan.models, plan.repeats)
            new = Schedule(
                project_id=TODO_PROJECT,
                set_id=plan.set_id,
                models=plan.models,
                repeats=plan.repeats,
                frequency=frequency,
                day=day,
                hour=at.hour,
                minute=at.minute,
                author=visit.author,
            )
            schedules.add_schedule(visit.db, new)
            say.done(f"{_('Saved.')} {warning or ''}")


def schedule_tab(visit: Visit) -> None:
    if not prompts.set_sizes(visit.db, TODO_PROJECT):
        sets.no_sets_yet(visit)
        return
    has_key, names = plans.has_server_key(visit), prompts.set_names(visit.db, TODO_PROJECT)
    found = visit.db.load(Schedule, order=SCHEDULE.c.id)
    if has_key and found and not visit.is_demo and not presence.is_served(visit.workspace):
        say.warning(
            _("Nothing is serving runs and schedules. Start “citelens worker”, or a dashboard with a server-side key.")
        )
    for schedule in found:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.markdown(f"**{say.plain(names[schedule.set_id])}** · {say.plain(_when(schedule))}")
                upcoming = visit.time(max(schedule.next_at, clock.now())) if schedule.enabled else _("turned off")
                times = _(
                    "Next: {next} · Last: {last}",
                    next=upcoming,
                    last=visit.time(schedule.last_at) if schedule.last_at else _("never"),
                )
                say.caption(f"{times} · {', '.join(schedule.models)} · ×{schedule.repeats}")
            if visit.can_spend:
                # SQLite gives a deleted schedule's id to the next one.
                identity = f"{schedule.id}:{schedule.set_id}:{_when(schedule)}:{schedule.models}"
                if st.button(
                    _("Turn off") if schedule.enabled else _("Turn on"), key=f"toggle:{identity}:{schedule.enabled}"
                ):
                    schedules.enable_schedule(visit.db, TODO_PROJECT, schedule.id, not schedule.enabled)
                    st.rerun()
                if components.confirmed(_("Delete"), _("Its past runs and answers stay."), f"delete:{identity}"):
                    schedules.delete_schedule(visit.db, TODO_PROJECT, schedule.id)
                    say.done(_("Deleted."))
    if visit.can_spend and has_key:
        say.heading(_("New schedule"))
        _new_schedule(visit)
    await_models()


def alert_tab(visit: Visit) -> None:
    found = alerts.recent_alerts(visit.db, TODO_PROJECT)
    hook = (
        _("They are also sent to the webhook.")
        if visit.workspace.settings.webhook_url
        else _("Set CITELENS_WEBHOOK_URL to get them in Slack too.")
    )
    kinds = _(
        "Alerts tell of a real change in a rate, a new domain, a budget warning, a jump in searches or a failed run."
    )
    say.caption(f"{kinds} {hook}")
    if not found:
        say.info(_("No alerts so far."))
        return
    rows = [
        [
            cells.Cell(
                text := describe(each, visit.preferences.currency),
                escape(text) + badge(_("new"), "strong") * (not each.seen),
            ),
            cells.term(visit.time(each.at)),
        ]
        for each in found
    ]
    components.table(cells.Table([cells.words(_("Alert")), cells.words(_("Time"))], rows), "alerts", _("Alerts"))
    if visit.can_spend and not all(each.seen for each in found) and st.button(_("Mark all as seen")):
        alerts.mark_alerts_seen(visit.db, TODO_PROJECT)
        st.rerun()

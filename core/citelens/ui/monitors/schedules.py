"""A project's schedules, and the form for a new one."""

from datetime import time

import streamlit as st
from babel.dates import get_day_names

from citelens import clock
from citelens.app import prompts, runs, schedules
from citelens.i18n import _, language
from citelens.model.monitoring import DAYS_OF, FREQUENCY_LABELS, LAST_DAY_OF_MONTH, Frequency, Schedule
from citelens.ui import components, say
from citelens.ui.models import await_models
from citelens.ui.monitors import plans, sets
from citelens.ui.session import Visit

_ADDING = "schedule:adding"


def _day_name(frequency: Frequency, day: int) -> str:
    if frequency is Frequency.WEEKLY:
        return str(get_day_names(locale=language.get())[day])
    return _("the last day") if day == LAST_DAY_OF_MONTH else _("day {n}", n=day)


def _when(schedule: Schedule) -> str:
    day = [] if schedule.frequency is Frequency.DAILY else [_day_name(schedule.frequency, schedule.day)]
    return " · ".join([_(FREQUENCY_LABELS[schedule.frequency]), *day, f"{schedule.hour:02}:{schedule.minute:02}"])


def _new_schedule(visit: Visit) -> None:
    with st.container(horizontal=True):
        plan = plans.plan_fields(visit, "schedule")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {name: _(label) for name, label in FREQUENCY_LABELS.items()}
        frequency = st.selectbox(_("Frequency"), list(labels), 1, labels.__getitem__, width=150)
        day = 0
        if frequency is not Frequency.DAILY:
            days = {each: _day_name(frequency, each) for each in DAYS_OF[frequency]}
            day = st.selectbox(_("Day"), list(days), format_func=days.__getitem__, width=160)
        at = st.time_input(say.plain(_("Time ({zone})", zone=visit.preferences.zone)), time(9), width=200)
        saved = components.button_about(plans.subject(plan), _("Save the schedule"), "save_schedule", type="primary")
    cost = schedules.estimate_schedule(visit.context, plan.set_id, plan.models, plan.repeats, frequency)
    say.caption(f"{plans.describe(visit, plan)} {_('About {cost} a month.', cost=visit.money(cost.monthly_nano))}")
    if cost.warning:
        say.warning(cost.warning)
    plans.ask_about_sources(visit, plan)
    if saved:
        with say.errors():
            schedules.add_schedule(
                visit.context,
                plan.set_id,
                plan.models,
                plan.repeats,
                frequency,
                day=day,
                hour=at.hour,
                minute=at.minute,
            )
            st.session_state.pop(_ADDING, None)
            say.done(f"{_('Saved.')} {cost.warning or ''}")


def _card(visit: Visit, schedule: Schedule, set_name: str) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{say.plain(set_name)}** · {say.plain(_when(schedule))}")
            upcoming = visit.time(max(schedule.next_at, clock.now())) if schedule.enabled else _("turned off")
            last = visit.time(schedule.last_at) if schedule.last_at else _("never")
            times = _("Next: {next} · Last: {last}", next=upcoming, last=last)
            say.caption(f"{times} · {', '.join(schedule.models)} · ×{schedule.repeats}")
        if not visit.context.can_change:
            return
        label = _("Turn off") if schedule.enabled else _("Turn on")
        if st.button(label, key=f"toggle:{schedule.id}:{schedule.enabled}"):
            with say.errors():
                schedules.enable_schedule(visit.context, schedule.id, not schedule.enabled)
                st.rerun()
        if components.confirmed(_("Delete"), _("Its past runs and answers stay."), f"delete:{schedule.id}"):
            with say.errors():
                schedules.delete_schedule(visit.context, schedule.id)
                say.done(_("Deleted."))


def schedule_tab(visit: Visit) -> None:
    context = visit.context
    if not prompts.list_sets(context):
        sets.no_sets_yet(visit)
        return
    has_key, found = plans.has_server_key(visit), schedules.list_schedules(context)
    if has_key and found and not runs.is_served(context):
        say.warning(
            _("Nothing is serving runs and schedules. Start “citelens worker”, or a dashboard with a server-side key.")
        )
    for each in found:
        _card(visit, each.schedule, each.set_name)
    if context.can_change and has_key:
        # Left open after saving, the form would price the same schedule a second time.
        if not found or st.session_state.get(_ADDING):
            say.heading(_("New schedule"))
            _new_schedule(visit)
        else:
            st.button(
                _("New schedule"), icon=":material/add:", on_click=st.session_state.update, args=[{_ADDING: True}]
            )
    elif not found:
        say.info(_("No schedules so far."))
    await_models()

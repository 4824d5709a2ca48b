"""Starting runs, and watching them."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from citelens.app import budget, prompts, runs
from citelens.app.runs import ListedRun
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.budget import Cap
from citelens.model.problems import LABELS, Problem
from citelens.model.runs import OPEN_STATES, STANDING_LABELS, RunState
from citelens.ui import components, say
from citelens.ui.models import await_models
from citelens.ui.monitors import plans, sets
from citelens.ui.results import STANDING_COLOURS
from citelens.ui.session import Visit, on_its_own

_SECONDS_WHILE_CHANGING = 1
_SECONDS_WHILE_STILL = 3  # a schedule, another tab or a command may start a run at any time


def _act(action: Callable[[], None]) -> None:
    try:
        action()
    except CitelensError as error:
        # In place, it would be gone with the list's next redraw.
        st.toast(say.plain(str(error)), icon=":material/error:", duration="long")
    else:
        st.rerun()


def _actions(visit: Visit, listed: ListedRun) -> None:
    run = listed.progress.run
    offered: dict[str, tuple[str, bool, Callable[..., None]]] = {
        "pause": (_("Pause"), run.state is RunState.RUNNING, runs.pause_run),
        "resume": (_("Resume"), listed.can_resume, runs.resume_run),
        "retry": (_("Retry failed"), listed.can_retry, partial(runs.resume_run, retry_failed=True)),
        "cancel": (_("Cancel"), run.state in OPEN_STATES, runs.cancel_run),
    }
    for name, (label, applies, action) in offered.items():
        if applies and st.button(label, key=f"{name}:{run.key}"):
            _act(partial(action, visit.context, run.key))


def _run_card(visit: Visit, listed: ListedRun, caps: Sequence[Cap]) -> None:
    progress, run = listed.progress, listed.progress.run
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            badge = f":{STANDING_COLOURS[progress.standing]}-badge[{_(STANDING_LABELS[progress.standing])}]"
            st.markdown(f"**{say.plain(listed.set_name)}** {badge}", width="content")
            say.caption(f"{visit.time(run.started_at)} · {', '.join(progress.models)} · ×{run.repeats}")
            with st.container(horizontal=True, vertical_alignment="center", width="content"):
                if visit.context.can_change:
                    _actions(visit, listed)
                # There from the start, or its arrival would move Cancel to where Pause was.
                st.page_link(
                    "history.py",
                    label=_("Results"),
                    icon=":material/arrow_forward:",
                    icon_position="right",
                    query_params={"run": run.key},
                    disabled=not progress.settled,
                )
        text = progress.describe(visit.preferences.currency)
        text += "".join(f" · {_(LABELS[kind])} {count:,}" for kind, count in progress.failures.most_common())
        if run.state is RunState.FINISHED:
            say.caption(text)
        else:
            st.progress(progress.settled / max(progress.total, 1), say.plain(text))
        if progress.why_paused:
            say.warning(progress.explain_pause(caps, visit.preferences.currency))
        elif progress.standing == "failed":
            say.error(Problem(progress.failures.most_common(1)[0][0]).message)


def _changing(listed: Sequence[ListedRun]) -> set[tuple[str, RunState]]:
    return {(each.progress.run.key, each.progress.run.state) for each in listed if each.progress.is_changing}


@on_its_own
def _run_list(visit: Visit, changing: set[tuple[str, RunState]]) -> None:
    listed = runs.list_runs(visit.context)
    if _changing(listed) != changing:
        st.rerun()  # the form above, and the pace of this list, depend on it
    if any(each.progress.needs_a_worker for each in listed) and not runs.is_served(visit.context):
        say.warning(
            _("Nothing is serving runs and schedules. Start “citelens worker”, or a dashboard with a server-side key.")
        )
    caps = budget.caps(visit.context) if any(each.progress.why_paused for each in listed) else []
    for each in listed:
        _run_card(visit, each, caps)


def _start_form(visit: Visit, listed: Sequence[ListedRun]) -> None:
    running = {each.progress.run.set_id for each in listed if each.progress.run.state is RunState.RUNNING}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        plan = plans.plan_fields(visit, "run")
        busy = plan.set_id in running
        started = components.button_about(
            plans.subject(plan),
            _("Start the run"),
            "start_run",
            type="primary",
            icon=":material/play_arrow:",
            disabled=busy,
        )
    say.caption(f"{plans.describe(visit, plan)} {_('It goes on when the browser closes.')}")
    plans.warn_if_over_budget(visit, plan)
    plans.ask_about_sources(visit, plan)
    if started and not busy:
        with say.errors():
            runs.start_run(visit.context, plan.set_id, plan.models, plan.repeats)
            st.rerun()


def run_tab(visit: Visit) -> None:
    listed = runs.list_runs(visit.context)
    if not prompts.list_sets(visit.context):
        sets.no_sets_yet(visit)
    elif visit.context.can_change and plans.has_server_key(visit):
        _start_form(visit, listed)
    changing = _changing(listed)
    st.fragment(_run_list, run_every=_SECONDS_WHILE_CHANGING if changing else _SECONDS_WHILE_STILL)(visit, changing)
    await_models()

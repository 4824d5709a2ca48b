"""Starting runs, and watching them."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from citelens.errors import CitelensError
from citelens.i18n import N_, _
from citelens.jobs import presence, runs
from citelens.model.problems import LABELS, Problem
from citelens.model.projects import TODO_PROJECT
from citelens.model.runs import OPEN_STATES, Progress
from citelens.store import prompts
from citelens.store import runs as stored
from citelens.ui import components, say
from citelens.ui.background import serve_demo
from citelens.ui.models import await_models
from citelens.ui.monitors import plans, sets
from citelens.ui.session import Visit, on_its_own

_STANDINGS = {
    "running": (N_("Running"), "blue"),
    "paused": (N_("Paused"), "orange"),
    "cancelled": (N_("Cancelled"), "gray"),
    "finished": (N_("Finished"), "green"),
    "partly_failed": (N_("Finished, with failures"), "orange"),
    "failed": (N_("No answers"), "red"),
}
_SECONDS_WHILE_CHANGING = 1
_SECONDS_WHILE_STILL = 3  # a schedule, another tab or a command may start a run at any time


def _act(visit: Visit, action: Callable[[], None]) -> None:
    try:
        action()
    except CitelensError as error:
        # In place, it would be gone with the list's next redraw.
        st.toast(say.plain(str(error)), icon=":material/error:", duration="long")
    else:
        serve_demo(visit.workspace)
        st.rerun()


def _actions(visit: Visit, progress: Progress, *, set_exists: bool) -> None:
    run = progress.run
    can_resume = set_exists and run.state != "running" and progress.settled < progress.total
    offered = {
        "pause": (_("Pause"), run.state == "running", partial(stored.pause_run, visit.db, run.id)),
        "resume": (_("Resume"), can_resume, partial(runs.resume_run, visit.db, run.id)),
        "retry": (
            _("Retry failed"),
            set_exists and run.state != "running" and bool(progress.failures),
            partial(runs.resume_run, visit.db, run.id, retry_failed=True),
        ),
        "cancel": (_("Cancel"), run.state in OPEN_STATES, partial(stored.cancel_run, visit.db, run.id)),
    }
    for name, (label, applies, action) in offered.items():
        if applies and st.button(label, key=f"{name}:{run.id}"):
            _act(visit, action)


def _run_card(visit: Visit, progress: Progress, name: str, *, set_exists: bool) -> None:
    run = progress.run
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            label, colour = _STANDINGS[progress.standing]
            st.markdown(f"**{say.plain(name)}** :{colour}-badge[{_(label)}]", width="content")
            say.caption(f"{visit.time(run.started_at)} · {', '.join(progress.models)} · ×{run.repeats}")
            if visit.can_spend:
                _actions(visit, progress, set_exists=set_exists)
        text = progress.describe(visit.preferences.currency)
        text += "".join(f" · {_(LABELS[kind])} {count:,}" for kind, count in progress.failures.most_common())
        if run.state == "finished":
            say.caption(text)
        else:
            st.progress(progress.settled / max(progress.total, 1), say.plain(text))
        if progress.why_paused:
            say.warning(progress.why_paused)
        elif progress.standing == "failed":
            say.error(Problem(progress.failures.most_common(1)[0][0]).message)


def _changing(watched: Sequence[Progress]) -> set[tuple[int | None, str]]:
    return {(each.run.id, each.run.state) for each in watched if each.is_changing}


@on_its_own
def _run_list(visit: Visit, changing: set[tuple[int | None, str]]) -> None:
    watched, names, sizes = (
        stored.runs_to_watch(visit.db, visit.context.project.id),
        prompts.set_names(visit.db, TODO_PROJECT),
        prompts.set_sizes(visit.db, TODO_PROJECT),
    )
    if _changing(watched) != changing:
        st.rerun()  # the form above, and the pace of this list, depend on it
    if any(each.needs_a_worker for each in watched) and not visit.is_demo and not presence.is_served(visit.workspace):
        say.warning(
            _("Nothing is serving runs and schedules. Start “citelens worker”, or a dashboard with a server-side key.")
        )
    for progress in watched:
        _run_card(visit, progress, names[progress.run.set_id], set_exists=progress.run.set_id in sizes)


def _start_form(visit: Visit, watched: Sequence[Progress]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        plan = plans.plan_fields(visit, "run")
        busy = any(each.run.state == "running" and each.run.set_id == plan.set_id for each in watched)
        started = components.button_about(
            plan.subject, _("Start the run"), "start_run", type="primary", icon=":material/play_arrow:", disabled=busy
        )
    say.caption(f"{plan.describe(visit)} {_('It goes on when the browser closes.')}")
    plans.warn_if_over_budget(visit, plan)
    plans.ask_about_sources(visit, plan)
    if started and not busy:
        with say.errors():
            runs.start_run(visit.workspace, TODO_PROJECT, plan.set_id, plan.models, plan.repeats, visit.author)
            serve_demo(visit.workspace)
            st.rerun()


def run_tab(visit: Visit) -> None:
    watched = stored.runs_to_watch(visit.db, visit.context.project.id)
    if not prompts.set_sizes(visit.db, TODO_PROJECT):
        sets.no_sets_yet(visit)
    elif visit.can_spend and plans.has_server_key(visit):
        _start_form(visit, watched)
    changing = _changing(watched)
    st.fragment(_run_list, run_every=_SECONDS_WHILE_CHANGING if changing else _SECONDS_WHILE_STILL)(visit, changing)
    await_models()

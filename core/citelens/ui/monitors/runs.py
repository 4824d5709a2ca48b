"""Starting runs, and watching them."""

from collections.abc import Callable

import streamlit as st

from citelens.engines.problems import LABELS
from citelens.i18n import N_, _
from citelens.monitor import presence, runs
from citelens.monitor.runs import Progress
from citelens.store import prompts
from citelens.ui import say
from citelens.ui.background import serve_demo
from citelens.ui.models import await_models
from citelens.ui.monitors import plans, sets
from citelens.ui.session import Visit, on_its_own

_STATES = {
    "running": (N_("Running"), "blue"),
    "paused": (N_("Paused"), "orange"),
    "cancelled": (N_("Cancelled"), "gray"),
    "finished": (N_("Finished"), "green"),
}


def _actions(visit: Visit, progress: Progress) -> None:
    run = progress.run
    assert run.id is not None
    unfinished = progress.settled < progress.total
    offered: dict[str, tuple[str, bool, Callable[[int], None]]] = {
        "pause": (_("Pause"), run.state == "running", lambda run_id: runs.pause_run(visit.db, run_id)),
        "resume": (
            _("Resume"),
            run.state != "running" and unfinished,
            lambda run_id: runs.resume_run(visit.db, run_id),
        ),
        "retry": (
            _("Retry failed"),
            bool(progress.failures),
            lambda run_id: runs.resume_run(visit.db, run_id, retry_failed=True),
        ),
        "cancel": (_("Cancel"), run.state in runs.OPEN_STATES, lambda run_id: runs.cancel_run(visit.db, run_id)),
    }
    for name, (label, applies, act) in offered.items():
        if applies and st.button(label, key=f"{name}:{run.id}"):
            act(run.id)
            serve_demo(visit.workspace)
            st.rerun()


@on_its_own
def _run_list(visit: Visit, watching: bool) -> None:
    recent, names = runs.recent_runs(visit.db), prompts.set_names(visit.db)
    if watching and not any(each.run.state == "running" for each in recent):
        st.rerun()
    if watching and not visit.is_demo and not presence.is_served(visit.workspace):
        say.warning(
            _("Nothing is serving runs and schedules. Start “citelens worker”, or a dashboard with a server-side key.")
        )
    for progress in recent:
        run = progress.run
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                label, colour = _STATES[run.state]
                st.markdown(f"**{say.plain(names[run.set_id])}** :{colour}-badge[{_(label)}]", width="content")
                say.caption(f"{visit.time(run.started_at)} · {', '.join(run.models)} · ×{run.repeats}")
                if visit.can_spend:
                    _actions(visit, progress)
            text = _(
                "{done:,} of {total:,} answered · {spent} at list price",
                done=progress.states["done"],
                total=progress.total,
                spent=visit.money(run.spent_nano),
            )
            text += "".join(f" · {_(LABELS[kind])} {count:,}" for kind, count in progress.failures.most_common())
            if run.state == "finished":
                say.caption(text)
            else:
                st.progress(progress.settled / max(progress.total, 1), say.plain(text))
            if run.state == "paused" and run.reason:
                say.warning(runs.pause_message(run.reason))


def run_tab(visit: Visit) -> None:
    if not prompts.set_sizes(visit.db):
        sets.no_sets_yet(visit)
        return
    recent = runs.recent_runs(visit.db)
    watching = any(each.run.state == "running" for each in recent)
    if visit.can_spend and plans.has_server_key(visit):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            plan = plans.plan_fields(visit, "run")
            busy = any(each.run.state == "running" and each.run.set_id == plan.set_id for each in recent)
            started = st.button(_("Start the run"), type="primary", icon=":material/play_arrow:", disabled=busy)
        say.caption(f"{plan.describe(visit)} {_('It goes on when the browser closes.')}")
        plans.warn_if_over_budget(visit, plan)
        plans.ask_about_sources(visit, plan)
        if started and not busy:
            with say.errors():
                runs.start_run(visit.workspace, plan.set_id, plan.models, plan.repeats, visit.author)
                serve_demo(visit.workspace)
                st.rerun()
    st.fragment(_run_list, run_every=1 if watching else None)(visit, watching)
    await_models()

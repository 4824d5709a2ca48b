"""The Playground's last question: while it runs, once it is answered, and after a reload."""

import streamlit as st

from citelens.calling import held_sources
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs.questions import MAX_REPEATS, Batch, check_affordable, remember
from citelens.model.monitoring import TaggedPrompt
from citelens.model.projects import TODO_PROJECT
from citelens.store import history, prompts
from citelens.ui import asking, say
from citelens.ui.answers import Reply, show_repeat_grid, show_replies
from citelens.ui.monitors.sets import choose_set
from citelens.ui.session import Visit, on_its_own

_PLACE = "playground"
_MEASURING_REPEATS = 5


def _save_to_set(visit: Visit, prompt: str) -> None:
    with st.popover(_("Save to a prompt set"), icon=":material/playlist_add:"), st.container(width=320), say.errors():
        name = choose_set(visit, "save_prompt")
        if st.button(_("Save")):
            prompts.save_set(visit.db, TODO_PROJECT, name, [TaggedPrompt(prompt)])
            say.done(_("Saved to “{name}”.", name=name))


def _measure(visit: Visit, batch: Batch) -> None:
    answered = sum(outcome.problem is None for outcome in batch.outcomes)
    more = min(_MEASURING_REPEATS - answered, MAX_REPEATS - len(batch.outcomes))
    if more <= 0:
        return
    clicked = st.button(
        _("Measure confidence"),
        icon=":material/replay:",
        help=_("Asks again, to see how often each source comes back."),
    )
    say.caption(asking.cost_note(visit, [batch.request], more))
    if clicked and not batch.is_running:
        check_affordable(visit.workspace, [batch.request], more)
        batch.ask(visit.connect(batch.request.engine), more)
        remember(_PLACE, [batch])
        st.rerun()


@st.fragment(run_every=1)
@on_its_own
def _redraw_when_ended(visit: Visit, batch: str) -> None:
    if all(call.status != "pending" for call in history.calls_in_run(visit.db, batch, visit.viewpoint)):
        st.rerun()


@st.fragment(run_every=1)
@on_its_own
def _redraw_when_stored(batch: Batch) -> None:
    if batch.is_settled:
        st.rerun()


def _after_reload(visit: Visit) -> None:
    """A reload starts a new session; the URL still names the question, which is never asked again."""
    if found := asking.calls_in_url(visit):
        st.text(found[0].prompt or "")
        replies = [Reply.stored(call) for call in found]
        show_replies(visit, replies, _PLACE)
        if any(call.status == "pending" for call in found):
            _redraw_when_ended(visit, found[0].run_key)
        show_repeat_grid(visit, replies, _PLACE)


def result(visit: Visit) -> None:
    batches = asking.batches_of(_PLACE)
    if asking.is_busy(_PLACE):
        asking.show_running(batches)
        return
    if not visit.outage and held_sources.answers_await_decision(visit.workspace):
        asking.keeping_question(visit)
    if not asking.is_on_show(batches):
        _after_reload(visit)
        return
    batch = batches[0]
    if batch.request.prompt != st.session_state.get("prompt"):
        say.caption(_("The answer to: {prompt}", prompt=batch.request.prompt[:200]))
    asking.show_refusals(batches)
    if not batch.is_settled:
        _redraw_when_stored(batch)
    if not (replies := [Reply.live(outcome) for outcome in batch.outcomes]):
        return
    first = next((number for number, reply in enumerate(replies) if reply.trial), 0)
    _chosen, actions = show_replies(visit, replies, f"{_PLACE}:{batch.id}", first)
    with actions:
        asking.show_code(visit, batch.request, _PLACE)
    if not visit.outage:
        try:
            with actions:
                _save_to_set(visit, batch.request.prompt)
                if replies[first].trial:
                    _measure(visit, batch)
        except CitelensError as error:
            say.error(str(error))
    show_repeat_grid(visit, replies, _PLACE)

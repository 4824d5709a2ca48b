"""Starts live questions, and shows them while they run. The Playground and Compare share it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import streamlit as st
from msgspec.structs import replace

from citelens import engines
from citelens.calling import held_sources, paid_call
from citelens.calling.outcome import Outcome
from citelens.errors import StorageError
from citelens.i18n import _, ngettext
from citelens.jobs.questions import Batch, check_affordable, remember, unsettled
from citelens.model.answer import Answer
from citelens.model.setup import Request
from citelens.render.view import partial_view
from citelens.store import history
from citelens.store.preferences import TERMS_EXPLANATION, TERMS_URL, set_preferences
from citelens.ui import components, say
from citelens.ui.session import Visit, on_its_own

_ASKED = "asked"  # in the URL, the question that this tab shows


def batches_of(place: str) -> list[Batch]:
    batches: list[Batch] = st.session_state.get(f"batches:{place}", [])
    return batches


def _catch_up(visit: Visit, place: str) -> None:
    """Finds a question that a reload left behind, and drops an erased one."""
    if batches := batches_of(place):
        with suppress(StorageError):
            if not visit.outage and not is_busy(place) and any(batch.was_erased() for batch in batches):
                del st.session_state[f"batches:{place}"]
        return
    for batches in unsettled(visit.workspace, visit.author, place):
        # One that waits its turn shows in any new tab, as asking again would only queue up behind it.
        if batches[0].id == st.query_params.get(_ASKED) or any(batch.is_held_up for batch in batches):
            st.session_state[f"batches:{place}"] = batches
            return


@contextmanager
def following(visit: Visit, place: str) -> Iterator[None]:
    """Around the form and the result of a page that asks."""
    _catch_up(visit, place)
    was_busy = is_busy(place)
    yield
    if was_busy and not is_busy(place):
        # The call ended while the page was being drawn, after its button had been disabled.
        st.rerun()


def calls_in_url(visit: Visit) -> Sequence[Any]:
    """The stored calls of the question that the URL names."""
    batch = st.query_params.get(_ASKED)
    return history.calls_in_run(visit.db, batch, visit.viewpoint) if batch else ()


def _name_in_url(batches: Sequence[Batch]) -> None:
    """From the moment of asking, so that a reload finds what was paid for. All at once, to be one step for Back."""
    names = {_ASKED: batches[0].id}
    if len(batches) > 1:
        names["calls"] = ",".join(outcome.key for batch in batches for outcome in batch.outcomes[:1])
    if st.query_params.get(_ASKED) != batches[0].id:
        st.query_params.update(names)


def is_on_show(batches: Sequence[Batch]) -> bool:
    """Whether the page shows this tab's last question: on coming from another page, but not after Back."""
    if batches and st.session_state.get("arriving") and not {_ASKED, "calls"} & set(st.query_params):
        _name_in_url(batches)
        is_named = True
    else:
        is_named = bool(batches) and st.query_params.get(_ASKED) == batches[0].id
    st.session_state["arriving"] = False
    return is_named


def is_busy(place: str) -> bool:
    return any(batch.is_running for batch in batches_of(place))


def cost_note(visit: Visit, requests: Sequence[Request], repeats: int) -> str:
    try:
        cost = visit.money(
            repeats
            * sum(paid_call.estimate(visit.workspace, visit.context.project.id, request) for request in requests)
        )
    except StorageError:
        return ""
    calls = repeats * len(requests)
    return ngettext(
        "About {cost} for {n} call, at list price.", "About {cost} for {n} calls, at list price.", calls, cost=cost
    )


def _asks(batches: Sequence[Batch], requests: Sequence[Request]) -> bool:
    return [batch.request for batch in batches] == list(requests)


def start(visit: Visit, place: str, requests: Sequence[Request], repeats: int) -> bool:
    """False, with nothing paid, for the second click of a double click."""
    earlier = batches_of(place)
    if is_busy(place) or (_asks(earlier, requests) and earlier[0].was_just_asked) or not visit.can_spend:
        return False
    for batches in unsettled(visit.workspace, visit.author, place):
        if _asks(batches, requests) and any(batch.is_running for batch in batches):
            st.session_state[f"batches:{place}"] = batches
            say.done(_("This question is already on its way, from another tab. It is not asked twice."))
    connections = [visit.connect(request.engine) for request in requests]
    check_affordable(visit.workspace, requests, repeats)
    batches = [Batch(visit.workspace, request, visit.author) for request in requests]
    # Streamlit can end this script at any use of its state; once this line has run, nothing below can be cut.
    st.session_state[f"batches:{place}"] = batches
    for batch, connection in zip(batches, connections, strict=True):
        batch.ask(connection, repeats)
    remember(place, batches)
    _name_in_url(batches)
    return True


def _state(batch: Batch, outcomes: Sequence[Outcome], answer: Answer | None) -> str:
    if waiting := next(filter(None, (outcome.retrying for outcome in outcomes)), None):
        state = waiting.retry_notice
    else:
        doing = _("Answering…") if answer and answer.text else _("Searching…")
        state = f"{doing} {_('{seconds:.0f} s', seconds=batch.seconds_since_asked)}"
    if len(outcomes) > 1:
        state += f" · {sum(outcome.status != 'pending' for outcome in outcomes)} / {len(outcomes)}"
    return state


@on_its_own
def _cancel(batches: Sequence[Batch]) -> None:
    for batch in batches:
        batch.cancel()


@st.fragment(run_every=0.2)
@on_its_own
def _show_progress(batches: Sequence[Batch]) -> None:
    if not any(batch.is_running for batch in batches):
        st.rerun()
    for number, (column, batch) in enumerate(zip(st.columns(len(batches)), batches, strict=True)):
        outcomes = list(batch.outcomes)
        ended = sum(outcome.status != "pending" for outcome in outcomes)
        answer = next(filter(None, (outcome.so_far() for outcome in outcomes)), None)
        with column:
            st.progress(ended / max(len(outcomes), 1), say.plain(_state(batch, outcomes, answer)))
            if answer and answer.text:
                components.view(partial_view(answer), f"running:{number}")


def show_running(batches: Sequence[Batch]) -> None:
    _name_in_url(batches)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            _("Cancel"),
            key=f"cancel:{batches[0].id}",
            icon=":material/close:",
            on_click=_cancel,
            args=[batches],
            help=_("A call that is still waiting costs nothing. One that is on its way may be billed."),
        )
        say.caption(batches[0].request.prompt[:200])
    _show_progress(batches)


def show_refusals(batches: Sequence[Batch]) -> None:
    refusals = {str(batch.refusal): batch.refusal for batch in batches if batch.refusal}
    for message, refusal in refusals.items():
        (say.info if isinstance(refusal, paid_call.WithdrawnError) else say.error)(message)


def decide_keeping(visit: Visit, keep: bool) -> None:
    set_preferences(visit.db, keep_sources=keep)
    held_sources.follow_decision(visit.workspace)


def explain_terms() -> None:
    st.markdown(f"{say.plain(_(TERMS_EXPLANATION))} [{_('Read the terms')}]({TERMS_URL})")


def keeping_question(visit: Visit) -> None:
    """Asked until an admin has answered it."""
    if visit.workspace.keeps_sources(visit.preferences) is not None:
        return
    with st.container(border=True):
        st.markdown(f"**{_('Keep the sources of Gemini answers?')}**")
        explain_terms()
        say.caption(
            _(
                "Until this is answered, sources are shown but not stored. A yes also stores those of "
                "earlier Playground answers; they are lost if the server stops first."
            )
        )
        if not visit.is_admin:
            say.caption(_("An admin decides this."))
            return
        with st.container(horizontal=True):
            for keep, label in ((True, _("Yes, keep sources")), (False, _("No, keep only text and cost"))):
                if st.button(label):
                    decide_keeping(visit, keep)
                    say.done(_("Saved. You can change this in Settings."))


def show_code(visit: Visit, request: Request, key: str) -> None:
    caller = engines.caller(request.engine)
    sample = caller.code(caller.connection(visit.workspace.settings), replace(request, images=()))
    with st.popover(_("Get the code"), icon=":material/code:", key=f"{key}:code"):
        python, curl = st.tabs(["Python", "curl"])
        python.code(sample.python, language="python", width=520)
        curl.code(sample.curl, language="bash", width=520)
        if request.images:
            say.caption(_("The images are left out of the code."))

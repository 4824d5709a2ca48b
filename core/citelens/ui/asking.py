"""Starts live questions, and shows them while they run. The Playground and Compare share it."""

from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from citelens import calling, engines
from citelens.batches import Batch, check_affordable
from citelens.engines.base import Request
from citelens.errors import StorageError
from citelens.i18n import _, ngettext
from citelens.render.view import partial_view
from citelens.store.preferences import TERMS_EXPLANATION, TERMS_URL, set_preferences
from citelens.ui import components, say
from citelens.ui.session import Visit, on_its_own

_PLACES = ("playground", "compare")


def batches_of(place: str) -> list[Batch]:
    batches: list[Batch] = st.session_state.get(f"batches:{place}", [])
    return batches


def is_busy(place: str) -> bool:
    return any(batch.is_running for batch in batches_of(place))


def cost_note(visit: Visit, requests: Sequence[Request], repeats: int) -> str:
    try:
        cost = visit.money(repeats * sum(calling.estimate(visit.workspace, request) for request in requests))
    except StorageError:
        return ""
    calls = repeats * len(requests)
    return ngettext(
        "About {cost} for {n} call, at list price.", "About {cost} for {n} calls, at list price.", calls, cost=cost
    )


def start(visit: Visit, place: str, requests: Sequence[Request], repeats: int) -> bool:
    """False, with nothing paid, for the second click of a double click."""
    earlier = batches_of(place)
    again = [batch.request for batch in earlier] == list(requests) and earlier[0].was_just_asked
    if is_busy(place) or again or not visit.can_spend:
        return False
    connections = [visit.connect(request.engine) for request in requests]
    check_affordable(visit.workspace, requests, repeats)
    batches = [Batch(visit.workspace, request, visit.author) for request in requests]
    # Streamlit can end this script at any use of its state; once this line has run, nothing below can be cut.
    st.session_state[f"batches:{place}"] = batches
    for batch, connection in zip(batches, connections, strict=True):
        batch.ask(connection, repeats)
    st.query_params.clear()
    return True


@st.fragment(run_every=0.2)
@on_its_own
def show_running(batches: Sequence[Batch]) -> None:
    if not any(batch.is_running for batch in batches):
        st.rerun()
    for number, (column, batch) in enumerate(zip(st.columns(len(batches)), batches, strict=True)):
        outcomes = list(batch.outcomes)
        ended = sum(outcome.status != "pending" for outcome in outcomes)
        waiting = next((outcome.retrying for outcome in outcomes if outcome.retrying), None)
        answer = next(filter(None, (outcome.so_far() for outcome in outcomes)), None)
        state = _("Answering…") if answer and answer.text else _("Searching…")
        state = waiting.retry_notice if waiting else state
        with column:
            st.progress(
                ended / max(len(outcomes), 1),
                say.plain(f"{state} {f'{ended} / {len(outcomes)}' * (len(outcomes) > 1)}"),
            )
            if answer and answer.text:
                components.view(partial_view(answer), f"running:{number}")


def decide_keeping(visit: Visit, keep: bool) -> None:
    set_preferences(visit.db, keep_sources=keep)
    if keep:
        for place in _PLACES:
            for batch in batches_of(place):
                batch.keep_sources()


def explain_terms() -> None:
    st.markdown(f"{say.plain(_(TERMS_EXPLANATION))} [{_('Read the terms')}]({TERMS_URL})")


def keeping_question(visit: Visit) -> None:
    """Asked until an admin has answered it."""
    if visit.workspace.keeps_sources(visit.preferences) is not None:
        return
    with st.container(border=True):
        st.markdown(f"**{_('Keep the sources of Gemini answers?')}**")
        explain_terms()
        if not visit.is_admin:
            say.caption(_("An admin decides this. Until then, sources are shown but not stored."))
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

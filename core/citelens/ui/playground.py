"""The Playground's form."""

from typing import Any

import streamlit as st

from citelens import clock
from citelens.calling.bookkeeping import stored_request
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import model_spec
from citelens.model.projects import TODO_PROJECT
from citelens.model.setup import Request
from citelens.store import budget
from citelens.ui import asking, say
from citelens.ui.keys import folded_key_form, key_form
from citelens.ui.models import model_picker
from citelens.ui.options import check_repeats, options_button, options_form, repeats_field, restore_options
from citelens.ui.session import Visit, switch_demo

_PLACE = "playground"
_KEPT: dict[str, Any] = {"persist_state": "session"}


def welcome(visit: Visit) -> None:
    """The ways to start, for a workspace with no key."""
    demo, key = st.columns(2)
    with demo.container(border=True, height="stretch"):
        say.heading(_("Look around first"))
        say.line(
            _(
                "The demo has 90 days of fictional data in English and Japanese, and a simulator "
                "that answers prompts. It needs no key and costs nothing."
            )
        )
        st.button(_("Open the demo"), type="primary", icon=":material/play_arrow:", on_click=switch_demo, args=(True,))
    with key.container(border=True, height="stretch"):
        say.heading(_("Ask for real"))
        key_form(visit, "gemini")
        say.caption(_("It stays in this tab and is never stored. For monitors, set GEMINI_API_KEY on the server."))


def _budget_note(visit: Visit) -> str:
    if visit.outage:
        return ""
    with visit.db.read() as connection:
        caps = budget.caps(connection, TODO_PROJECT, visit.preferences, clock.now())
    return caps[0].describe(visit.preferences.currency) if caps else ""


def _restore_form(visit: Visit) -> None:
    """A reload empties the form, while the URL still names the question that was asked from it."""
    if batches := asking.batches_of(_PLACE):
        request = batches[0].request
    elif found := asking.calls_in_url(visit):
        request = stored_request(found[0])
    else:
        return
    st.session_state.update(prompt=request.prompt, model=model_spec(request.engine, request.model))
    restore_options(request)


def question_form(visit: Visit) -> None:
    if "prompt" not in st.session_state:
        _restore_form(visit)
    if visit.is_demo:
        st.session_state.setdefault("prompt", _("What is the best accounting software for a small business?"))
    prompt = st.text_area(
        _("Prompt"),
        key="prompt",
        height=68,
        placeholder=_("Ask something that needs a search"),
        label_visibility="collapsed",
        **_KEPT,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        engine, model = model_picker(visit, "model", width=250)
        repeats = repeats_field("repeats", 1, _("Ask several times at once, to see which sources are steady."))
        options_button()
        asked = st.button(
            _("Ask"), type="primary", icon=":material/search:", disabled=asking.is_busy(_PLACE), width=120, key="ask"
        )
        beside = st.container(width=320)
    # Whatever comes and goes is below the button, which must not move between being pressed and released.
    with st.container(gap="xsmall"), say.errors():
        request = Request(prompt, model=model, engine=engine, **options_form(visit, engine, model))
        check_repeats(repeats)
        if model:
            notes = (asking.cost_note(visit, [request], repeats), _budget_note(visit))
            beside.caption("  \n".join(map(say.plain, notes)))
        elif asked:
            raise CitelensError(_("Type the model's name, or choose one from the list."))
        if asked and asking.start(visit, _PLACE, [request], repeats):
            st.rerun()
    if engine in visit.typed_keys or (model and engine not in visit.engines() and not visit.is_demo):
        with st.container(width=420):
            folded_key_form(visit, engine)

"""The Playground's form."""

from typing import Any

import streamlit as st

from citelens.app import budget
from citelens.app.asking import ask, check_repeats
from citelens.app.connections import usable_engines
from citelens.i18n import _
from citelens.model.engines import model_spec
from citelens.model.setup import Request
from citelens.ui import asking, say
from citelens.ui.keys import folded_key_form, key_form
from citelens.ui.models import model_picker
from citelens.ui.options import options_button, options_form, repeats_field, restore_options
from citelens.ui.session import Visit, switch_demo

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
    caps = [] if visit.outage else budget.caps(visit.context)
    return min(caps, key=lambda cap: cap.left).describe(visit.preferences.currency) if caps else ""


def _restore(visit: Visit, tab: asking.Tab) -> None:
    """A reload empties the form, while the URL still names the question that was asked from it."""
    requests, repeats = asking.asked_on_show(visit, tab)
    for request in requests[:1]:
        st.session_state.update(prompt=request.prompt, model=model_spec(request.engine, request.model), repeats=repeats)
        restore_options(request)


def question_form(visit: Visit, tab: asking.Tab) -> Request | None:
    """Returns what the form would ask now, if its options are valid."""
    if "prompt" not in st.session_state:
        _restore(visit, tab)
    if visit.context.is_demo:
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
            _("Ask"), type="primary", icon=":material/search:", disabled=tab.is_busy, width=120, key="ask"
        )
        beside = st.container(width=320)
    request = None
    # Whatever comes and goes is below the button, which must not move between being pressed and released.
    with st.container(gap="xsmall"), say.errors():
        request = Request(prompt, model=model, engine=engine, **options_form(visit, engine, model))
        check_repeats(repeats)
        if model:
            notes = (asking.cost_note(visit, [request], repeats), _budget_note(visit))
            beside.caption("  \n".join(map(say.plain, notes)))
        if asked and not tab.is_busy:
            asking.follow(tab, ask(visit.context, request, repeats, visit.typed_keys))
    lacks_key = model and engine not in usable_engines(visit.context, visit.typed_keys) and not visit.context.is_demo
    if engine in visit.typed_keys or lacks_key:
        with st.container(width=420):
            folded_key_form(visit, engine)
    return request

"""What stands above every page."""

import json

import streamlit as st

from citelens import clock
from citelens.i18n import LANGUAGES, _, language
from citelens.jobs import scrubbing
from citelens.model.projects import TODO_PROJECT
from citelens.render.pieces import asset
from citelens.store import budget
from citelens.store.alerts import unseen_alerts
from citelens.ui import gate, say
from citelens.ui.session import LANGUAGE_COOKIE, Visit, switch_demo

_SECONDS_BETWEEN_SIGN_OUT_CHECKS = 10


def frame() -> None:
    st.set_page_config(page_icon=asset("icon.svg"), layout="wide")
    st.logo(asset("logo.svg"))
    # The language also picks the right glyphs for kanji, and the voice of a screen reader.
    script = f"document.documentElement.lang = '{language.get()}';"
    if st.session_state.get("language") in LANGUAGES:
        script += f"document.cookie = '{LANGUAGE_COOKIE}={language.get()}; max-age=31536000; path=/; samesite=lax';"
    signed_in = gate.has_provider() and not gate.is_signed_out()
    with st.container(key="frame"):
        # Unseen. Only a widget's parameter stays in the URL from page to page, and so outlasts a reload.
        in_demo = st.checkbox("demo", key="demo", bind="query-params")
        script += f"{asset('frame.js')} keepLinksInDemo({json.dumps(in_demo)});"
        if gate.has_provider():
            script += f"keepLinkThroughSignIn({json.dumps(signed_in)});"
        st.html(f"<style>{asset('app.css')}</style><script>{script}</script>", unsafe_allow_javascript=True)
        if signed_in:
            _follow_sign_out()


@st.fragment(run_every=_SECONDS_BETWEEN_SIGN_OUT_CHECKS)
def _follow_sign_out() -> None:
    """Clears a tab that nobody touches."""
    if gate.is_signed_out():
        st.rerun()


def monitors_title(visit: Visit) -> str:
    unseen = 0 if visit.outage else unseen_alerts(visit.db, TODO_PROJECT)
    return f"{_('Monitors')} ({unseen})" if unseen else _("Monitors")


def notices(visit: Visit) -> None:
    """In one container, so that a notice coming or going does not move, and so redraw, the page below."""
    say.show_done()
    with st.container(key="notices"):
        if visit.is_demo:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.badge(
                    _("Simulated: every answer, brand and cost here is fictional."),
                    icon=":material/science:",
                    color="orange",
                )
                if not gate.server_settings().demo:
                    st.button(_("Leave the demo"), type="tertiary", on_click=switch_demo, args=(False,))
        if visit.outage:
            say.error(visit.outage)
            return
        scrubbing.scrub_in_background(visit.workspace)
        with visit.db.read() as connection:
            caps = budget.caps(connection, TODO_PROJECT, visit.preferences, clock.now())
        for cap in caps:
            if cap.nearly_spent:
                say.warning(cap.describe(visit.preferences.currency))

"""What stands above every page."""

import streamlit as st

from citelens import clock
from citelens.cost import budget
from citelens.i18n import LANGUAGES, _, language
from citelens.render.pieces import asset
from citelens.store.alerts import unseen_alerts
from citelens.ui import say
from citelens.ui.session import LANGUAGE_COOKIE, Visit, server_settings, switch_demo


def frame() -> None:
    st.set_page_config(page_icon=asset("icon.svg"), layout="wide")
    st.logo(asset("logo.svg"))
    # The language also picks the right glyphs for kanji, and the voice of a screen reader.
    script = f"document.documentElement.lang = '{language.get()}';"
    if st.session_state.get("language") in LANGUAGES:
        script += f"document.cookie = '{LANGUAGE_COOKIE}={language.get()}; max-age=31536000; path=/; samesite=lax';"
    with st.container(key="frame"):
        st.html(f"<style>{asset('app.css')}</style><script>{script}</script>", unsafe_allow_javascript=True)


def monitors_title(visit: Visit) -> str:
    unseen = 0 if visit.outage else unseen_alerts(visit.db)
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
                if not server_settings().demo:
                    st.button(_("Leave the demo"), type="tertiary", on_click=switch_demo, args=(False,))
        if visit.outage:
            say.error(visit.outage)
            return
        with visit.db.read() as connection:
            caps = budget.caps(connection, visit.preferences, clock.now())
        for cap in caps:
            if cap.nearly_spent:
                say.warning(cap.describe(visit.preferences.currency))

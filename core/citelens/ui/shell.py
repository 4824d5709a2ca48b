"""What stands above every page."""

import json
from contextlib import suppress
from urllib.parse import quote

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from citelens.app import budget, projects, settings
from citelens.app.alerts import count_unseen
from citelens.errors import CitelensError
from citelens.i18n import LANGUAGES, _, language
from citelens.model.access import Role
from citelens.model.projects import DEFAULT_PROJECT_ID, ProjectState
from citelens.render.pieces import asset
from citelens.ui import downloads, gate, say, url
from citelens.ui.session import LANGUAGE_COOKIE, Visit, is_outdated, move_to_project, switch_demo
from citelens.ui.switcher import switcher

_SECONDS_BETWEEN_ACCESS_CHECKS = 10


def _project_in_url() -> str:
    """A move is repeated until it is over.

    Streamlit writes no value to the URL on a tab's first run, and a slow browser may send the old one back meanwhile.
    """
    if (wanted := st.session_state.get("next_project")) is not None:
        st.session_state["project"] = wanted
    project = st.text_input("project", key="project", bind="query-params")
    if st.query_params.get("project", "") == wanted and "moving" not in st.session_state:
        del st.session_state["next_project"]
    return project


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
        project = _project_in_url()
        # It comes from the URL, so it is quoted until it cannot end the script.
        place = {"demo": "true" if in_demo else "", "project": quote(project, safe="")}
        script += f"{asset('frame.js')} keepLinksInPlace({json.dumps(place)});"
        if gate.has_provider():
            script += f"keepLinkThroughSignIn({json.dumps(signed_in)});"
        st.html(f"<style>{asset('app.css')}</style><script>{script}</script>", unsafe_allow_javascript=True)
        if signed_in:
            st.session_state["is_framing"] = True
            _follow_access()


@st.fragment(run_every=_SECONDS_BETWEEN_ACCESS_CHECKS)
def _follow_access() -> None:
    """Clears a tab that nobody touches, after a sign-out or a new limit."""
    if st.session_state.pop("is_framing", False):
        return  # a whole run, which makes these checks itself
    if gate.is_signed_out() or ("context" in st.session_state and _has_lost_a_project()):
        st.rerun()


def _has_lost_a_project() -> bool:
    if is_outdated():
        return True
    with suppress(CitelensError):
        still_open = {each.key for each in projects.list_projects(st.session_state["context"])}
        return not still_open >= st.session_state.get("offered", set())
    return False


def arrive(visit: Visit, page: StreamlitPage, *, start_for_viewers: StreamlitPage) -> None:
    """Draws the page, unless this tab has only just come to its project."""
    project = visit.context.project
    is_new_tab = not {"page", "moving"} & set(st.session_state)
    is_front_page = not page.url_path and url.place() == dict(st.query_params)
    if is_new_tab and is_front_page and visit.context.actor.role is Role.VIEWER:
        st.switch_page(start_for_viewers)  # they can ask nothing in the Playground
    if not st.session_state["project"] and project.id != DEFAULT_PROJECT_ID:
        # A URL with no project means the default one, so any other is written into it.
        move_to_project(project.key)
    if st.session_state.get("moving"):
        st.session_state["moving"] = "clearing"
        _clear_the_browser()
        return
    if st.session_state.get("page") != page.url_path:
        st.session_state.update(page=page.url_path, arriving=True)
    if not visit.outage:
        name = projects.name_to_show(visit.context)
        downloads.name_after(name)
        st.set_page_config(page_title=f"{page.title} · {name}" if name else page.title)
    notices(visit)
    page.run()


@st.fragment(run_every=0.1)
def _clear_the_browser() -> None:
    """The browser keeps a widget's text, files and clicks until a run ends without it. So one run draws nothing."""
    if st.session_state.get("moving") == "clearing":
        st.session_state["moving"] = "cleared"
    else:
        st.session_state.pop("moving", None)
        st.rerun()


def monitors_title(visit: Visit) -> str:
    unseen = 0 if visit.outage else count_unseen(visit.context)
    return f"{_('Monitors')} ({unseen})" if unseen else _("Monitors")


def notices(visit: Visit) -> None:
    """In one container, so that a notice coming or going does not move, and so redraw, the page below."""
    say.show_done()
    with st.container(key="notices"):
        switcher(visit)
        if visit.context.project.state is ProjectState.ARCHIVED:
            name = visit.context.project.name
            say.info(_("“{name}” is archived, so it is read-only. An admin can restore it in Settings.", name=name))
        if visit.context.is_demo:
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
        settings.resume_scrubbing(visit.context)
        for cap in budget.caps(visit.context):
            if cap.nearly_spent:
                say.warning(cap.describe(visit.preferences.currency))

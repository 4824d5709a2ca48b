"""History's list."""

import streamlit as st

from citelens.app import answers
from citelens.i18n import _
from citelens.model.calls import CallFilter, CallStatus, ListPosition, Origin
from citelens.render.calls import ORIGIN_LABELS, calls_csv, history_table
from citelens.ui import components, say, url
from citelens.ui.results import close_results
from citelens.ui.session import Visit


def _filter_bar() -> CallFilter:
    statuses = {
        "": _("Any outcome"),
        CallStatus.COMPLETE.value: _("Answered"),
        CallStatus.CUT_OFF.value: _("Cut off"),
        CallStatus.BLOCKED.value: _("Blocked"),
        CallStatus.FAILED.value: _("Failed"),
        CallStatus.UNKNOWN.value: _("Unknown outcome"),
    }
    origins = {"": _("Any origin")} | {str(origin): _(label) for origin, label in ORIGIN_LABELS.items()}
    hidden = {"label_visibility": "collapsed"}
    with st.container(horizontal=True):
        words = url.text(
            _("Search"),
            "q",
            placeholder=_("Search prompts, answers and instructions"),
            icon=":material/search:",
            **hidden,
        )
        origin = url.choice(st.selectbox, _("Origin"), origins, "origin", width=170, **hidden)
        status = url.choice(st.selectbox, _("Outcome"), statuses, "status", width=190, **hidden)
    return CallFilter(words, Origin(origin) if origin else None, CallStatus(status) if status else None)


def _turn(starts: list[ListPosition]) -> None:
    st.session_state["history:starts"] = starts


def call_list(visit: Visit) -> None:
    context, currency, wanted = visit.context, visit.preferences.currency, _filter_bar()
    if st.session_state.get("history:filter") != wanted:
        st.session_state.update({"history:filter": wanted, "history:starts": []})
    starts: list[ListPosition] = st.session_state["history:starts"]  # of each page after the first, up to this one
    page = answers.history_page(context, wanted, starts[-1] if starts else None)
    if not page.rows and not starts:
        say.info(
            _("Every call appears here. Ask something in the Playground, or import saved responses.")
            if wanted == CallFilter()
            else _("Nothing matches. Try fewer words.")
        )
        return

    def every_call() -> bytes:
        calls = answers.calls_by_id(context, answers.history_ids(context, wanted))
        return calls_csv(calls, visit.time, currency, excerpts=True)

    table = history_table(page.rows, visit.time, currency)
    if picked := components.listing(table, "history", _("Calls"), csv=every_call):
        st.query_params["call"] = picked
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(_("Newer"), icon=":material/chevron_left:", disabled=not starts, on_click=_turn, args=[starts[:-1]])
        st.button(
            _("Older"),
            icon=":material/chevron_right:",
            icon_position="right",
            disabled=page.next_after is None,
            on_click=_turn,
            args=[[*starts, page.next_after] if page.next_after else starts],
        )
        say.caption(_("Page {n}", n=len(starts) + 1))


def way_back() -> None:
    """From an answer to its run, if it was opened from there, and from either to the list."""
    is_in_run = "call" in st.query_params and "run" in st.query_params
    st.button(
        _("Back to the run") if is_in_run else _("All calls"),
        icon=":material/arrow_back:",
        type="tertiary",
        on_click=close_results,
    )

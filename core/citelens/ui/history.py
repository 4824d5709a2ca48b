"""History: the list, and one reopened answer."""

from typing import Any

import streamlit as st
from msgspec.structs import asdict

from citelens.app import deleting
from citelens.i18n import _
from citelens.jobs.scrubbing import told_truly
from citelens.store import history
from citelens.ui import components, say, url
from citelens.ui.answers import Reply, show_repeat_grid, show_replies
from citelens.ui.calls import ORIGIN_LABELS, calls_csv, calls_table
from citelens.ui.options import describe_options
from citelens.ui.session import Visit

_PAGE = 20


def _turn(page: int, step: int) -> None:
    st.session_state["history:page"] = page + step


def call_list(visit: Visit) -> None:
    statuses = {
        "": _("Any outcome"),
        "complete": _("Answered"),
        "cut_off": _("Cut off"),
        "blocked": _("Blocked"),
        "failed": _("Failed"),
        "unknown": _("Unknown outcome"),
    }
    origins = {"": _("Any origin")} | {origin: _(label) for origin, label in ORIGIN_LABELS.items()}
    hidden = {"label_visibility": "collapsed"}
    with st.container(horizontal=True):
        words = url.text(
            _("Search"), "q", placeholder=_("Search prompts and answers"), icon=":material/search:", **hidden
        )
        origin = url.choice(st.selectbox, _("Origin"), origins, "origin", width=170, **hidden)
        status = url.choice(st.selectbox, _("Outcome"), statuses, "status", width=190, **hidden)
    if st.session_state.get("history:filter") != (words, origin, status):
        st.session_state.update({"history:filter": (words, origin, status), "history:page": 0})
    page = st.session_state["history:page"]
    found = history.search(
        visit.db, visit.viewpoint, words=words, origin=origin, status=status, offset=page * _PAGE, limit=_PAGE + 1
    )
    if not found and not page:
        say.info(
            _("Nothing matches. Try fewer words.")
            if words or origin or status
            else _("Every call appears here. Ask something in the Playground, or import saved responses.")
        )
        return

    def every_page() -> bytes:
        ids = history.matching_ids(visit.db, visit.viewpoint, words=words, origin=origin, status=status)
        return calls_csv(visit, ids, excerpts=True)

    table = calls_table(visit, found[:_PAGE], excerpts=True)
    if picked := components.listing(table, "history", _("Calls"), csv=every_page):
        st.query_params["call"] = picked
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(_("Newer"), icon=":material/chevron_left:", disabled=not page, on_click=_turn, args=(page, -1))
        st.button(
            _("Older"),
            icon=":material/chevron_right:",
            icon_position="right",
            disabled=len(found) <= _PAGE,
            on_click=_turn,
            args=(page, 1),
        )
        say.caption(_("Page {n}", n=page + 1))


def _facts(visit: Visit, call: Any) -> str:
    facts = [visit.time(call.at), _(ORIGIN_LABELS[call.origin]), call.model or _("unknown model")]
    if call.requested_model not in (None, call.model):
        facts.append(_("asked for as {model}", model=call.requested_model))
    if visit.signed_in:
        facts.append(call.author)
    return " · ".join([*facts, *describe_options(asdict(call.setup) if call.setup else {}, limit=400)])


def _compare(key: str) -> None:
    chosen: list[str] = st.session_state.setdefault("to_compare", [])
    if chosen and key not in chosen:
        if st.button(_("Compare with the one picked"), icon=":material/compare:"):
            st.switch_page("compare.py", query_params={"calls": ",".join([*st.session_state.pop("to_compare"), key])})
    elif st.button(_("Pick to compare"), icon=":material/compare:"):
        st.session_state["to_compare"] = [key]
        del st.query_params["call"]
        say.done(_("Picked. Now open the answer to compare it with."))


def _delete(visit: Visit, call: Any) -> None:
    allowed = deleting.may_delete(call, visit.author, visit.role) and call.status != "pending"
    consequence = _("The prompt, the answer and its citations are deleted for good. Its cost stays in the ledger.")
    if components.confirmed(_("Delete"), consequence, f"delete:{call.key}", disabled=not allowed):
        is_scrubbed = deleting.delete_answer(visit.workspace, call.key, author=visit.author, role=visit.role)
        del st.query_params["call"]
        say.done(told_truly(_("Deleted."), is_scrubbed))


def one_call(visit: Visit, key: str) -> None:
    st.button(_("All calls"), icon=":material/arrow_back:", type="tertiary", on_click=url.put, args=("call", None))
    call = history.call_by_key(visit.db, key, visit.viewpoint)
    if call is None:
        say.info(_("There is no such answer, or it is private to its author."))
        return
    question = st.container(border=True, gap="xsmall")
    repeats = history.calls_in_run(visit.db, call.run_key, visit.viewpoint) if call.run_key else [call]
    replies = [Reply.stored(each) for each in repeats]
    chosen, actions = show_replies(visit, replies, key, [each.key for each in repeats].index(key))
    shown = repeats[chosen]
    with question:
        st.text(shown.prompt or _("(no prompt)"))
        say.caption(_facts(visit, shown))
    with actions:
        if replies[chosen].trial:
            _compare(shown.key)
        if shown.removed != "deleted":
            _delete(visit, shown)
    show_repeat_grid(visit, replies, "history")

"""Follows a live question from the click that asks it until it has ended. The Playground and Compare share it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import streamlit as st

from citelens.app import asking, results, settings
from citelens.app.settings import TERMS_EXPLANATION, TERMS_URL
from citelens.errors import CitelensError, StorageError
from citelens.i18n import _, ngettext
from citelens.model.runs import RunKind
from citelens.model.setup import Request
from citelens.render.view import partial_view
from citelens.ui import components, say, url
from citelens.ui.session import Visit, on_its_own

_ASKED = "asked"  # in the URL, the key of the run that the page shows


@dataclass
class Tab:
    """What one page of one browser tab has asked.

    Streamlit can end a script at any use of its state. Setting a field here is no such use, so a question that was
    paid for is never lost on the way.
    """

    key: str | None = None  # of its last run
    is_busy: bool = False


def _standing(visit: Visit, key: str | None) -> asking.QuestionStatus | None:
    return asking.standing(visit.context, key) if key else None


def _is_running(visit: Visit, key: str | None) -> bool:
    return bool((standing := _standing(visit, key)) and standing.is_running)


def this_tab(visit: Visit, kind: RunKind) -> Tab:
    """It also finds a question that a reload left behind."""
    tab: Tab = st.session_state.setdefault(f"asked:{kind}", Tab())
    if tab.key is None:
        named = st.query_params.get(_ASKED)
        standing = _standing(visit, named)
        tab.key = named if standing and not standing.is_settled else asking.held_up(visit.context, kind)
    tab.is_busy = _is_running(visit, tab.key)
    return tab


def _name_in_url(key: str) -> None:
    """From the moment of asking, so that a reload finds what was paid for. All at once, to be one step for Back."""
    if st.query_params.get(_ASKED) != key or "calls" in st.query_params:
        url.replace_all(**{_ASKED: key})


def follow(tab: Tab, asked: asking.Asked) -> None:
    """Draws the page afresh, with this question on it."""
    is_from_another_tab, tab.key = not asked.is_new and asked.key != tab.key, asked.key
    _name_in_url(asked.key)
    if is_from_another_tab:
        say.done(_("This question is already on its way, from another tab. It is not asked twice."))
    st.rerun()


def key_on_show(visit: Visit, tab: Tab) -> str | None:
    """The run that the URL names; or, on coming from another page but not after Back, this tab's last."""
    if tab.key and st.session_state.get("arriving") and _ASKED not in st.query_params and _standing(visit, tab.key):
        _name_in_url(tab.key)
    st.session_state["arriving"] = False
    return st.query_params.get(_ASKED)


def shows_as_received(visit: Visit, tab: Tab, key: str) -> bool:
    """In the tab that asked; and after a reload, while its sources wait in memory for the decision on keeping them."""
    if key == tab.key:
        return True
    with suppress(StorageError):
        return _standing(visit, key) is not None and settings.keeps_sources(visit.context) is None
    return False


def asked_on_show(visit: Visit, tab: Tab) -> tuple[list[Request], int]:
    """What that run asked, with its images if this process still holds them, and how many times."""
    key = tab.key or st.query_params.get(_ASKED)
    if standing := _standing(visit, key):
        return standing.requests, standing.repeats
    with suppress(CitelensError):
        if key and (found := results.open_run(visit.context, key)).progress:
            requests = [each.setup.asking(each.prompt) for each in found.variants or ()]
            return requests, min(found.progress.run.repeats, asking.MAX_REPEATS)
    return [], 0


def cost_note(visit: Visit, requests: Sequence[Request], repeats: int) -> str:
    try:
        cost = visit.money(asking.estimate(visit.context, requests, repeats))
    except StorageError:
        return ""
    calls = repeats * len(requests)
    return ngettext(
        "About {cost} for {n} call, at list price.", "About {cost} for {n} calls, at list price.", calls, cost=cost
    )


def _state(stream: asking.Stream) -> str:
    if stream.waiting_out:
        state = stream.waiting_out.retry_notice
    else:
        doing = _("Answering…") if stream.so_far and stream.so_far.text else _("Searching…")
        state = f"{doing} {_('{seconds:.0f} s', seconds=stream.seconds)}"
    return f"{state} · {stream.ended} / {stream.repeats}" if stream.repeats > 1 else state


@on_its_own
def _cancel(visit: Visit, key: str) -> None:
    asking.cancel(visit.context, key)


@st.fragment(run_every=0.2)
@on_its_own
def _show_streams(visit: Visit, key: str) -> None:
    if not (streams := asking.streams(visit.context, key)):
        st.rerun()
    for number, (column, stream) in enumerate(zip(st.columns(len(streams)), streams, strict=True)):
        with column:
            st.progress(stream.ended / max(stream.repeats, 1), say.plain(_state(stream)))
            if stream.so_far and stream.so_far.text:
                components.view(partial_view(stream.so_far), f"running:{number}")


def shows_progress(visit: Visit, tab: Tab) -> bool:
    """Shows the tab's question as it runs, if it does; and otherwise any question about keeping its sources."""
    if not (tab.key and tab.is_busy):
        with suppress(StorageError):
            if not visit.outage and asking.sources_await_decision(visit.context):
                keeping_question(visit)
        return False
    _name_in_url(tab.key)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            _("Cancel"),
            key=f"cancel:{tab.key}",
            icon=":material/close:",
            on_click=_cancel,
            args=(visit, tab.key),
            help=_("A call that is still waiting costs nothing. One that is on its way may be billed."),
        )
        requests, _repeats = asked_on_show(visit, tab)
        for request in requests[:1]:
            say.caption(request.prompt[:200])
    _show_streams(visit, tab.key)
    return True


@st.fragment(run_every=1)
@on_its_own
def _redraw_when_stored(visit: Visit, key: str) -> None:
    if (standing := _standing(visit, key)) is None or standing.is_settled:
        st.rerun()


def show_aftermath(visit: Visit, key: str) -> bool:
    """Says why some of a question was never sent. False if none of it was, so that it has no results."""
    if (standing := _standing(visit, key)) is None:
        return True
    if standing.refusal:
        (say.info if standing.was_withdrawn else say.error)(standing.refusal)
    if not standing.is_settled:
        _redraw_when_stored(visit, key)
    return standing.was_sent or not standing.refusal


def explain_terms() -> None:
    st.markdown(f"{say.plain(_(TERMS_EXPLANATION))} [{_('Read the terms')}]({TERMS_URL})")


def keeping_question(visit: Visit) -> None:
    """Asked until an admin has answered it."""
    if settings.keeps_sources(visit.context) is not None:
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
        if not visit.context.is_admin:
            say.caption(_("An admin decides this."))
            return
        with st.container(horizontal=True):
            for keep, label in ((True, _("Yes, keep sources")), (False, _("No, keep only text and cost"))):
                if st.button(label):
                    settings.decide_keeping(visit.context, keep)
                    say.done(_("Saved. You can change this in Settings."))

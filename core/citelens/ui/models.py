"""The model picker, with names listed from each engine's API in the background."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import streamlit as st

from citelens import engines
from citelens.engines.base import Connection
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.ui.session import Visit

_LISTING_SECONDS = 15
_FIRST_PAINT_SECONDS = 0.6
_pool = ThreadPoolExecutor(4, thread_name_prefix="models")


def list_models(connection: Connection) -> list[str]:
    return engines.caller(connection.engine).models(replace(connection, timeout=_LISTING_SECONDS))


def _list_after_first_paint(connection: Connection) -> list[str]:
    """Loading an SDK takes a second of the processor, which the page needs first."""
    time.sleep(_FIRST_PAINT_SECONDS)
    return list_models(connection)


def _listings(visit: Visit) -> dict[str, Future[list[str]]]:
    listings: dict[str, Future[list[str]]] = st.session_state.setdefault("model_listings", {})
    for engine in visit.engines():
        if engine not in listings:
            try:
                listings[engine] = _pool.submit(_list_after_first_paint, visit.connect(engine))
            except CitelensError:
                continue
    return listings


def forget_models(engine: str) -> None:
    st.session_state.get("model_listings", {}).pop(engine, None)


@st.fragment(run_every=0.5)
def _redraw_when_listed(waiting: Sequence[Future[list[str]]]) -> None:
    if all(listing.done() for listing in waiting):
        st.rerun()


def await_models() -> None:
    """Call it last on a page, so that the first paint never waits for the network."""
    if waiting := [listing for listing in st.session_state.get("model_listings", {}).values() if not listing.done()]:
        _redraw_when_listed(waiting)


def model_choices(visit: Visit, only: Sequence[str] | None = None) -> list[str]:
    """The default first. A listing that fails leaves each engine's usual model, and any name can be typed."""
    listings, usable = _listings(visit), visit.engines() if only is None else only
    default = visit.workspace.settings.model
    choices = [default] if engines.split_model(default)[0] in usable or not usable else []
    for engine in usable:
        listing = listings.get(engine)
        names = listing.result() if listing and listing.done() and not listing.exception() else []
        choices += (engines.model_spec(engine, name) for name in names or [engines.ENGINES[engine].default_model])
    return list(dict.fromkeys(choices))


def model_picker(visit: Visit, key: str, *, width: int | None = None) -> tuple[str, str]:
    """(engine, model)"""
    spec = st.selectbox(
        _("Model"),
        model_choices(visit),
        key=key,
        accept_new_options=True,
        width=width or "stretch",
        persist_state="session",
        help=_("Any name can be typed. Put an engine before it to choose the route, as in gateway:gemini-3.8-flash."),
    )
    return engines.split_model(spec or visit.workspace.settings.model)

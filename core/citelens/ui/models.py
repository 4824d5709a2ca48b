"""The model pickers, with names listed from each engine's API in the background.

A select box drops what is typed into it unless Enter follows. So the lists here take no typing, and a name that is not
listed goes in a text field of its own.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import streamlit as st

from citelens.app import connections
from citelens.app.context import Context
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import ENGINES, model_spec, split_model
from citelens.ui import session
from citelens.ui.session import Visit, on_its_own

_ANOTHER = "another model"  # no model has a space in its name
_KEPT: dict[str, Any] = {"persist_state": "session"}


@dataclass
class _Listing:
    ticket: str
    models: list[str] | None = None  # until they have come


def _listings() -> dict[str, _Listing]:
    listings: dict[str, _Listing] = st.session_state.setdefault("model_listings", {})
    return listings


def _collect(context: Context) -> bool:
    """Whether every list has come."""
    for listing in _listings().values():
        if listing.models is None:
            listing.models = connections.listed_models(context, listing.ticket)
    return all(listing.models is not None for listing in _listings().values())


def forget_models(engine: str) -> None:
    _listings().pop(engine, None)


@st.fragment(run_every=0.5)
@on_its_own
def _redraw_when_listed(context: Context) -> None:
    if _collect(context):
        st.rerun()


def await_models() -> None:
    """Call it last on a page, so that the first paint never waits for the network."""
    if any(listing.models is None for listing in _listings().values()):
        _redraw_when_listed(session.visit().context)


def model_choices(visit: Visit, only: Sequence[str] | None = None) -> list[str]:
    """The default first. A listing that fails leaves each engine's usual model, and any name can be typed."""
    context, listings = visit.context, _listings()
    usable = connections.usable_engines(context, visit.typed_keys)
    for engine in usable:
        if engine not in listings:
            with suppress(CitelensError):
                listings[engine] = _Listing(connections.start_listing_models(context, engine, visit.typed_keys))
    offered, default = usable if only is None else only, connections.default_model(context)
    choices = [default] if split_model(default)[0] in offered or not offered else []
    for engine in offered:
        names = listings[engine].models if engine in listings else None
        choices += (model_spec(engine, name) for name in names or [ENGINES[engine].default_model])
    return list(dict.fromkeys(choices))


def _label(choice: str) -> str:
    return _("Another model…") if choice == _ANOTHER else choice


def _with_chosen(choices: list[str], chosen: Sequence[str]) -> list[str]:
    """A model that was chosen stays chosen while its engine's list is fetched again."""
    return list(dict.fromkeys([*choices, *(each for each in chosen if each != _ANOTHER), _ANOTHER]))


def _typed_name(label: str, key: str, width: int | None) -> str:
    typed = st.text_input(
        label,
        key=f"{key}:typed",
        width=width or "stretch",
        help=_("Any name can be typed. Put an engine before it to choose the route, as in gateway:gemini-3.8-flash."),
        **_KEPT,
    )
    # A Japanese keyboard types full-width letters.
    return normalize("NFKC", typed or "").strip()


def model_picker(visit: Visit, key: str, *, width: int | None = None) -> tuple[str, str]:
    """(engine, model). The model is empty while its name is yet to be typed."""
    chosen = st.session_state.get(key)
    spec = st.selectbox(
        _("Model"),
        _with_chosen(model_choices(visit), [chosen] if chosen else []),
        format_func=_label,
        key=key,
        filter_mode=None,
        width=width or "stretch",
        **_KEPT,
    )
    return split_model(_typed_name(_("Model name"), key, width) if spec == _ANOTHER else spec)


def models_picker(visit: Visit, key: str, only: Sequence[str] | None = None, *, width: int | None = None) -> list[str]:
    """Any number of models, each as `engines.split_model` reads it. `only` names the engines to list."""
    choices = model_choices(visit, only)
    st.session_state.setdefault(key, choices[:1])
    chosen = st.multiselect(
        _("Models"),
        _with_chosen(choices, st.session_state[key]),
        format_func=_label,
        key=key,
        filter_mode=None,
        select_all=False,
        width=width or "stretch",
        **_KEPT,
    )
    typed = _typed_name(_("Model names, with commas between"), key, width) if _ANOTHER in chosen else ""
    names = [*(each for each in chosen if each != _ANOTHER), *typed.replace(",", " ").replace("、", " ").split()]
    return list(dict.fromkeys(model_spec(*split_model(name)) for name in names))

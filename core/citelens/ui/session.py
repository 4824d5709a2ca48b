"""Who is looking, at which workspace, in what language. Every page starts here, so every page is gated."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec

import streamlit as st

from citelens import clock
from citelens.app import settings as app_settings
from citelens.app.context import Context, is_still_open
from citelens.app.opening import open_for_visitor
from citelens.app.settings import Preferences
from citelens.errors import NotFoundError, StorageError
from citelens.i18n import LANGUAGES, _, language
from citelens.model.access import Actor
from citelens.ui import gate, say
from citelens.ui.gate import server_settings as server_settings

LANGUAGE_COOKIE = "citelens_language"
P = ParamSpec("P")


@dataclass(frozen=True)
class Visit:
    context: Context
    preferences: Preferences
    outage: str | None = None  # why the database cannot be used just now

    @property
    def typed_keys(self) -> dict[str, str]:
        keys: dict[str, str] = {} if self.context.is_demo else st.session_state.setdefault("typed_keys", {})
        return keys

    def money(self, nano: float | None) -> str:
        return self.preferences.currency.show(nano)

    def time(self, at: int) -> str:
        return f"{clock.to_datetime(at, self.preferences.zone):%Y-%m-%d %H:%M}"


def choose_language() -> None:
    browser = (st.context.locale or "").partition("-")[0]
    wishes = (st.session_state.get("language"), st.context.cookies.get(LANGUAGE_COOKIE), browser)
    language.set(next((code for code in wishes if code in LANGUAGES), "en"))


def _open(actor: Actor) -> Context:
    """Stops the page if the URL's project is not the visitor's to see."""
    settings, key = server_settings(), st.session_state.get("project", st.query_params.get("project")) or None
    demo = settings.demo or bool(st.session_state.get("demo"))
    try:
        with st.spinner(_("Preparing the sample workspace…")) if demo else nullcontext():
            context = open_for_visitor(settings, actor, key, demo=demo)
    except NotFoundError as error:
        gate.forget_session("typed_keys")
        st.session_state["moving"] = True
        gate.refuse(str(error), ("leave_project", _("Continue"), lambda: switch_project("")) if key else None)
    # Nothing may cross between projects, or between the sample and the real workspace, whether by a button or by Back.
    if _place(st.session_state.get("context", context)) != _place(context):
        gate.forget_session("typed_keys", "done")  # the message may be that the last project was deleted
        move_to_project(key or "")
    return context


def _place(context: Context) -> tuple[bool, int, bool]:
    return context.is_demo, context.project.id, context.is_limited


def visit() -> Visit:
    choose_language()
    actor = gate.identify()
    try:
        context = _open(actor)
        preferences, zone = app_settings.preferences(context), st.context.timezone
        if preferences.time_zone is None and context.is_admin and zone and zone in app_settings.time_zones():
            app_settings.set_time_zone(context, zone)
            preferences = app_settings.preferences(context)
    except StorageError as error:
        # A paid answer that is on screen stays there while the database is away.
        if st.session_state.get("asked_for") != _asked_for():
            raise
        return Visit(st.session_state["context"], st.session_state["preferences"], str(error))
    st.session_state.update(preferences=preferences, context=context, asked_for=_asked_for())
    return Visit(context, preferences)


def _asked_for() -> tuple[object, object]:
    return st.session_state.get("demo"), st.session_state.get("project")


def switch_project(key: str) -> None:
    """The page stays, without the last project's filters and selections."""
    move_to_project(key)
    st.query_params.from_dict({})


def move_to_project(key: str) -> None:
    """From the next run on; "" is the default one. The URL's other parameters stay."""
    st.session_state.update(next_project=key, moving=True)


def switch_demo(on: bool) -> None:
    st.session_state["demo"] = on
    switch_project("")


def is_outdated() -> bool:
    """Whether this tab shows what its viewer may see no longer."""
    context = st.session_state.get("context")
    return gate.is_signed_out() or context is None or not is_still_open(context)


def on_its_own(draw: Callable[P, None]) -> Callable[P, None]:
    """For fragments, dialogs and callbacks, which run without the shell, and so without its checks."""

    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> None:
        if is_outdated():
            st.rerun()
        visits = (each for each in (*args, *kwargs.values()) if isinstance(each, Visit))
        if any(_place(each.context) != _place(st.session_state["context"]) for each in visits):
            return  # left over from the project that this tab showed before
        choose_language()
        with say.errors():
            draw(*args, **kwargs)

    return drawn

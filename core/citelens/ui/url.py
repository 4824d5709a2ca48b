"""Widgets whose values live in the URL, as stable codes rather than translated labels."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from citelens.i18n import language

# The parameters that say which workspace and project a page shows.
PLACE = ("demo", "project")


def place() -> dict[str, str]:
    return {name: st.query_params[name] for name in PLACE if name in st.query_params}


def link(page: str, **parameters: str) -> str:
    """A relative address of a page, like "history", in the same project. For HTML and Markdown links."""
    query = urlencode(parameters | place())
    return f"{page or './'}?{query}" if query else page or "./"


def replace_all(**parameters: str) -> None:
    """Drops every other parameter, but stays in the project."""
    st.query_params.from_dict(parameters)  # which leaves those of the frame's widgets


def put(name: str, value: str | None, default: str | None = None) -> None:
    if value in (None, "", default):
        if name in st.query_params:
            del st.query_params[name]
    elif st.query_params.get(name) != value:
        st.query_params[name] = value
    st.session_state[f"url:{name}"] = st.query_params.get(name)


def _key(*parts: str) -> str:
    """Two pages' widgets are never the same widget, so they must not share a key."""
    return ":".join((st.session_state.get("page", ""), language.get(), *parts))


def _moved(name: str, key: str) -> bool:
    """Whether the URL, not the widget, has the news: on arrival, or after Back.

    A quick second click comes with the URL from before the first, so a widget that has changed wins.
    """
    if key not in st.session_state:
        return True
    untouched = st.session_state[key] == st.session_state.get(f"{key}:shown")
    return untouched and st.query_params.get(name) != st.session_state.get(f"url:{name}")


def _publish(name: str, key: str, value: str, default: str | None = None) -> None:
    st.session_state[f"{key}:shown"] = st.session_state[key]
    put(name, value, default)


def choice(
    widget: Callable[..., Any], label: str, options: Mapping[str, str], name: str, default: str = "", **more: Any
) -> str:
    # With the default in the key, a widget that was left at its default follows when that changes.
    key = _key(name, default)
    if _moved(name, key) or st.session_state[key] not in options:
        wanted = st.query_params.get(name)
        st.session_state[key] = wanted if wanted in options else default
    elif widget is st.selectbox:
        # A value that is set reaches the browser only once, and a slow one may draw the widget after the next run.
        more["index"] = list(options).index(st.session_state[key])
    else:
        more["default"] = st.session_state[key]
    value: str = widget(label, list(options), format_func=options.__getitem__, key=key, **more)
    _publish(name, key, value, default)
    return value


def segments(label: str, options: Mapping[str, str], name: str, default: str) -> str:
    return choice(st.segmented_control, label, options, name, default, required=True, label_visibility="collapsed")


def text(label: str, name: str, **more: Any) -> str:
    if _moved(name, key := _key(name)):
        st.session_state[key] = st.query_params.get(name, "")
    else:
        more["value"] = st.session_state[key]  # as in `choice`
    value = st.text_input(label, key=key, max_chars=200, **more) or ""
    _publish(name, key, value)
    return value.strip()


def show_tabs(views: Mapping[str, tuple[str, Callable[[], object]]], name: str = "view") -> None:
    """For each code, a label and what draws the tab. Only the open tab is computed."""
    first = next(iter(views))
    key = _key(name, first)
    if _moved(name, key):
        st.session_state[key] = views.get(st.query_params.get(name, first), views[first])[0]
    tabs = st.tabs([label for label, _draw in views.values()], key=key, on_change="rerun")
    for tab, (code, (_label, draw)) in zip(tabs, views.items(), strict=True):
        if tab.open:
            _publish(name, key, code, first)
            with tab:
                draw()

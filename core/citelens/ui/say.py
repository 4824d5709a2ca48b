"""Text for Streamlit, which reads nearly every string as Markdown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from citelens.errors import CitelensError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji codes, icons and bare links are found after escapes are undone; a word joiner hides them.
_FOUND_LATE = re.compile(r":(?=[A-Za-z_+/-])|(?<=www)\.|@|-(?=[->])|<(?=[-=])|[>~](?==)")


def plain(text: str) -> str:
    """The text, as Markdown that shows exactly it."""
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_LATE.sub("\\g<0>\u2060", " ".join(text.split())))


def caption(text: str) -> None:
    st.caption(plain(text))


def line(text: str) -> None:
    st.markdown(plain(text))


def heading(text: str, help: str | None = None) -> None:
    st.subheader(plain(text), anchor=False, help=help and plain(help))


def title(text: str, subtitle: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(text, anchor=False, width="content")
        st.caption(plain(subtitle), width="content")


def info(text: str) -> None:
    st.info(plain(text), icon=":material/info:")


def warning(text: str) -> None:
    st.warning(plain(text), icon=":material/warning:")


def error(text: str) -> None:
    st.error(plain(text), icon=":material/error:")


def done(text: str) -> None:
    """Confirms an action, and draws the page afresh."""
    st.session_state["done"] = text
    st.rerun()


def show_done() -> None:
    if text := st.session_state.pop("done", None):
        st.toast(plain(text), icon=":material/check:")


def figure(label: str, value: str, note: str = "", help: str | None = None, tag: tuple[str, str] | None = None) -> None:
    """`tag` is a badge's text and colour."""
    with st.container(border=True, height="stretch", gap="xxsmall"):
        st.metric(plain(label), plain(value), help=help and plain(help))
        if note:
            st.caption((f":{tag[1]}-badge[**{plain(tag[0])}**] " if tag else "") + plain(note))


@contextmanager
def errors() -> Iterator[None]:
    """Shows an error in place, and lets the rest of the page, and whatever was typed, stand."""
    try:
        yield
    except CitelensError as problem:
        error(str(problem))

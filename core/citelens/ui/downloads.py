"""Download buttons: what each file is called, and whom it was made for.

Streamlit keeps every session's files in one store, at addresses that anyone may ask for; `middleware` asks here first.
"""

import hashlib
import re
import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import IO, Any

import streamlit as st

from citelens import clock
from citelens.app.context import Context, is_still_open
from citelens.model.access import Actor

_MOST_REMEMBERED = 5_000  # far more than Streamlit keeps

_made_for: dict[tuple[bytes, str], Context] = {}  # by the content's hash and the person; oldest first
_lock = threading.Lock()


def name_after(subject: str | None) -> None:
    """What the page is about goes into its files' names, so that one client's file is not taken for another's."""
    # Some file systems stop at 255 bytes, which a long name in kanji would pass.
    short = (subject or "").encode()[:120].decode(errors="ignore")
    st.session_state["download_subject"] = re.sub(r"\W+", "-", short).strip("-")


def button(label: str, make: Callable[[], bytes | str | IO[bytes]], name: str, mime: str, **more: Any) -> None:
    """With the `name` "report.html", the file is called like citelens-report-Acme-2027-01-31.html."""
    stem, _dot, suffix = name.partition(".")
    today = clock.day_of(clock.now(), st.session_state["preferences"].zone)
    parts = filter(None, ("citelens", stem, st.session_state.get("download_subject"), str(today)))
    st.download_button(label, _deferred(make), f"{'-'.join(parts)}.{suffix}", mime, on_click="ignore", **more)


def _deferred(make: Callable[[], bytes | str | IO[bytes]]) -> Callable[[], bytes]:
    """The file is made on a click, on another thread, in this session's language."""
    variables, context = copy_context(), st.session_state["context"]

    def made() -> bytes:
        content = variables.copy().run(make)
        if isinstance(content, str):
            content = content.encode()
        elif not isinstance(content, bytes):
            content.seek(0)
            content = content.read()
        key = (hashlib.sha256(content).digest(), context.actor.name)
        with _lock:
            _made_for.pop(key, None)
            _made_for[key] = context
            if len(_made_for) > _MOST_REMEMBERED:
                del _made_for[next(iter(_made_for))]
        return content

    return made


def is_for(actor: Actor, content: bytes) -> bool:
    """Whether it was made for this person, in a project that is open to them still."""
    context = _made_for.get((hashlib.sha256(content).digest(), actor.name))
    return context is not None and is_still_open(context)

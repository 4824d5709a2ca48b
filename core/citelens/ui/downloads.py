"""Whom each download was made for.

Streamlit keeps every session's files in one store, at addresses that anyone may ask for; `middleware` asks here first.
"""

import hashlib
import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import IO

import streamlit as st

from citelens.app.context import Context, is_still_open
from citelens.model.access import Actor

_MOST_REMEMBERED = 5_000  # far more than Streamlit keeps

_made_for: dict[tuple[bytes, str], Context] = {}  # by the content's hash and the person; oldest first
_lock = threading.Lock()


def deferred(make: Callable[[], bytes | str | IO[bytes]]) -> Callable[[], bytes]:
    """For `st.download_button`. The file is made on a click, on another thread, in this session's language."""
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

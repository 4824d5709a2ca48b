"""Keys typed in the browser. They stay in this browser's session, in memory."""

import streamlit as st

from citelens import engines
from citelens.engines import problems
from citelens.engines.base import Connection
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import ENGINES
from citelens.model.problems import MAYBE_BILLED, Problem
from citelens.ui import say
from citelens.ui.models import forget_models, list_models
from citelens.ui.session import Visit


def try_connection(connection: Connection) -> list[str] | Problem:
    """Lists its models, which costs nothing."""
    try:
        return list_models(connection)
    except Exception as error:
        problem = problems.from_exception(error, connection.key)
        return Problem("unreachable") if problem.kind in MAYBE_BILLED else problem


def _use(visit: Visit, engine: str, key: str) -> None:
    """Only a key that the provider refuses is turned down: some good keys, and some gateways, cannot list models."""
    if not key:
        raise CitelensError(_("Paste a key first."))
    connection = engines.connect(visit.workspace.settings, engine, typed_key=key)
    with st.spinner(_("Checking the key…")):
        found = try_connection(connection)
    # Vertex AI lists models for no API key, good or bad.
    if isinstance(found, Problem) and found.kind == "bad_key" and not connection.vertex:
        raise CitelensError(found.message)
    visit.typed_keys[engine] = key
    forget_models(engine)
    st.session_state["keys_entered"] = st.session_state.get("keys_entered", 0) + 1
    say.done(
        _("The key could not be checked. It is in use until this tab is closed or reloaded, and is never stored.")
        if isinstance(found, Problem)
        else _("The key works. It is in use until this tab is closed or reloaded, and is never stored.")
    )


def key_form(visit: Visit, engine: str) -> None:
    # A refused key stays in its field, to be corrected. An accepted one gives way to an empty field.
    name = f"key:{engine}:{st.session_state.get('keys_entered', 0)}"
    with st.form(name, border=False):
        typed = st.text_input(
            _("{engine} API key", engine=ENGINES[engine].label),
            type="password",
            autocomplete="off",
            key=f"{name}:typed",
        )
        if st.form_submit_button(_("Use this key")):
            with say.errors():
                _use(visit, engine, typed.strip())


def folded_key_form(visit: Visit, engine: str) -> None:
    label = _("Change the key") if engine in visit.typed_keys else _("Enter a key")
    with st.expander(label, icon=":material/key:", type="compact"):
        key_form(visit, engine)

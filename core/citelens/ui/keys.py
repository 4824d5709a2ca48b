"""Keys typed in the browser. They stay in this browser's session, in memory."""

import streamlit as st

from citelens.app.connections import check_key
from citelens.i18n import _
from citelens.model.engines import ENGINES
from citelens.ui import say
from citelens.ui.models import forget_models
from citelens.ui.session import Visit


def _use(visit: Visit, engine: str, key: str) -> None:
    with st.spinner(_("Checking the key…")):
        works = check_key(visit.context, engine, key)
    visit.typed_keys[engine] = key
    forget_models(engine)
    st.session_state["keys_entered"] = st.session_state.get("keys_entered", 0) + 1
    say.done(
        _("The key works. It is in use until this tab is closed or reloaded, and is never stored.")
        if works
        else _("The key could not be checked. It is in use until this tab is closed or reloaded, and is never stored.")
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

"""Keys typed in the browser. They stay in this browser's session, in memory."""

import streamlit as st

from citelens import engines
from citelens.i18n import _
from citelens.ui import say
from citelens.ui.models import forget_models
from citelens.ui.session import Visit


def key_form(visit: Visit, engine: str) -> None:
    with st.form(f"key:{engine}", border=False, clear_on_submit=True):
        typed = st.text_input(
            _("{engine} API key", engine=engines.ENGINES[engine].label), type="password", autocomplete="off"
        )
        if st.form_submit_button(_("Use this key")) and typed.strip():
            with say.errors():
                engines.connect(visit.workspace.settings, engine, typed_key=typed)
                visit.typed_keys[engine] = typed.strip()
                forget_models(engine)
                say.done(_("The key is in use until this tab is closed or reloaded. It is never stored."))

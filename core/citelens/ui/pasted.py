"""The highlighted view of a response that the user brings. Nothing is stored."""

import streamlit as st

from citelens.app.answers import read_pasted
from citelens.i18n import _
from citelens.readers import framing
from citelens.ui import say
from citelens.ui.answers import show_replies
from citelens.ui.session import Visit


def _empty_the_uploader() -> None:
    """An uploader cannot be emptied, only replaced by one with another key."""
    st.session_state["pasted:uploader"] = st.session_state.get("pasted:uploader", 0) + 1


def pasted_response(visit: Visit) -> None:
    """The newer of text and file takes the other's place, so that it is never in doubt which is shown."""
    text_column, file_column = st.columns([3, 2])
    text = text_column.text_area(
        _("A response, as JSON or server-sent events"),
        height=110,
        key="pasted",
        persist_state="session",
        on_change=_empty_the_uploader,
    )
    file = file_column.file_uploader(
        _("Or a file"),
        max_upload_size=framing.MAX_DOCUMENT_BYTES // 2**20,
        key=f"pasted:file:{st.session_state.get('pasted:uploader', 0)}",
        on_change=lambda: st.session_state.update(pasted=""),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(_("Show"), type="primary", width=120)
        say.caption(_("No key is needed, and nothing is stored."))
    if not (file or text.strip()):
        return
    with say.errors():
        show_replies(visit, [read_pasted(visit.context, file or text)], "pasted")

import streamlit as st

from citelens.i18n import _
from citelens.ui import say, session, shell

session.choose_language()
shell.frame()
with say.errors():
    visit = session.visit()
    citations = st.Page("citations.py", title=_("Citations"))
    page = st.navigation(
        [
            st.Page("playground.py", title=_("Playground"), default=True),
            st.Page("compare.py", title=_("Compare")),
            st.Page("history.py", title=_("History")),
            citations,
            st.Page("brands.py", title=_("Brands")),
            st.Page("monitors.py", title=shell.monitors_title(visit)),
            st.Page("cost.py", title=_("Cost")),
            st.Page("data.py", title=_("Data")),
            st.Page("settings.py", title=_("Settings")),
        ],
        position="top",
    )
    shell.arrive(visit, page, start_for_viewers=citations)

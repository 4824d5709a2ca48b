import streamlit as st

from citelens.i18n import _
from citelens.ui import history, results, say, session

visit = session.visit()
say.title(_("History"), _("Every call, failed ones too. Each answer has a link of its own."))

if key := st.query_params.get("call"):
    history.way_back()
    results.show_answer(visit, key)
elif key := st.query_params.get("run"):
    history.way_back()
    results.show_run(visit, key)
else:
    history.call_list(visit)

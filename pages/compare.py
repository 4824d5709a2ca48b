import streamlit as st

from citelens.app.connections import usable_engines
from citelens.i18n import _
from citelens.model.runs import RunKind
from citelens.ui import asking, compare, models, say, session

visit = session.visit()
say.title(
    _("Compare"), _("Put prompts, instructions, models or engines side by side, and see what differs beyond the noise.")
)

tab = asking.this_tab(visit, RunKind.COMPARISON)
if visit.context.can_change and usable_engines(visit.context, visit.typed_keys):
    compare.variants_form(visit, tab)
elif visit.context.can_change:
    st.page_link("settings.py", label=_("Enter a key to compare live answers."), icon=":material/key:")
compare.comparison(visit, tab)
models.await_models()

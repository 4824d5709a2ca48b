import streamlit as st

from citelens.app import analysis
from citelens.i18n import _
from citelens.model.selection import Subject
from citelens.ui import filters, say, session
from citelens.ui.citations import overview, page
from citelens.ui.citations.board import Board

visit = session.visit()
say.title(_("Citations"), _("Who gets cited, against whom, and whether a change is real."))

with filters.one_version():
    if (edition := filters.ready(visit, Subject.CITATIONS)) is None:
        st.stop()
    facets = analysis.facets(visit.context, edition)
    if not facets.answered_origins:
        overview.nothing_to_count(visit, has_calls=bool(facets.origins))
        st.stop()

    with (bar := st.container(horizontal=True, vertical_alignment="center")):
        board = Board(visit, edition, filters.filter_bar(visit, facets, for_citations=True))
        st.space("stretch")
    with st.container():
        has_answers = overview.headline(board)
    if has_answers:
        page.tabs(board, facets)
    with bar:
        page.report_button(board)

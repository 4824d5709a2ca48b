from collections.abc import Callable

import streamlit as st

from citelens.app import cost
from citelens.i18n import _
from citelens.model.cost import CostQuery
from citelens.model.selection import Subject
from citelens.ui import filters, say, session, url
from citelens.ui.cost import caps, outlook, page, planner, prices, reliability, searches, spending

visit = session.visit()
with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
    say.title(_("Cost"), _("What searches and tokens cost, where the month will end, and what stops an overrun."))
    covers = page.choose_coverage(visit)

with filters.one_version():
    # While the figures are being prepared, this shows their progress, and only the last tab has anything to show.
    with st.container():
        edition = filters.ready(visit, Subject.COST)
        query = edition and CostQuery(edition, whole_workspace=covers.whole_workspace)
        if month := query and cost.this_month(visit.context, query):
            outlook.headline(visit, month, covers)

    def budget_and_prices() -> None:
        caps.caps_forms(visit, covers)
        prices.price_list(visit, covers, edition)

    tabs: dict[str, tuple[str, Callable[[], object]]] = {
        "spend": (_("Spend"), lambda: query and spending.over_time(visit, query)),
        "outlook": (_("Forecast"), lambda: month and outlook.outlook(visit, month, covers)),
    }
    if not covers.whole_workspace:
        tabs |= {
            "searches": (_("Searches"), lambda: query and searches.searches(visit, query)),
            "reliability": (_("Reliability"), lambda: query and reliability.reliability(visit, query)),
            "planner": (_("Planner"), lambda: query and planner.plan(visit, query)),
        }
    url.show_tabs(tabs | {"budget": (_("Budget and prices"), budget_and_prices)})

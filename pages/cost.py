from collections.abc import Callable

import streamlit as st

from citelens.app import cost
from citelens.i18n import _
from citelens.model.cost import CostQuery
from citelens.model.selection import Subject
from citelens.ui import downloads, filters, say, session, url
from citelens.ui.cost import caps, outlook, page, planner, prices, reliability, searches, spending

visit = session.visit()
with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
    say.title(_("Cost"), _("What searches and tokens cost, where the month will end, and what stops an overrun."))
    covers = page.choose_coverage(visit)
if covers.whole_workspace:
    downloads.name_after(_("All projects"))

with filters.one_version():
    # One element, whether it holds progress or figures, so that what is typed below it stays when they arrive.
    with st.container():
        edition = filters.ready(visit, Subject.COST)
        query = CostQuery(edition, whole_workspace=covers.whole_workspace) if edition else None
        month = cost.this_month(visit.context, query) if query else None
        if month:
            outlook.headline(visit, month, covers)

    def budget_and_prices() -> None:
        caps.caps_forms(visit, covers)
        prices.price_list(visit, covers, edition)

    tabs: dict[str, tuple[str, Callable[[], object]]] = {
        "spend": (_("Spend"), lambda: spending.over_time(visit, query) if query else None),
        "outlook": (_("Forecast"), lambda: outlook.outlook(visit, query, month, covers) if query and month else None),
    }
    if not covers.whole_workspace:
        tabs |= {
            "searches": (_("Searches"), lambda: searches.searches(visit, query) if query else None),
            "reliability": (_("Reliability"), lambda: reliability.reliability(visit, query) if query else None),
            "planner": (_("Planner"), lambda: planner.plan(visit, query) if query else None),
        }
    url.show_tabs(tabs | {"budget": (_("Budget and prices"), budget_and_prices)})

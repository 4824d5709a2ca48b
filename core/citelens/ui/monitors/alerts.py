"""The list of alerts."""

from html import escape

import streamlit as st

from citelens.app import alerts
from citelens.i18n import _
from citelens.model.access import Role
from citelens.render import table as cells
from citelens.render.pieces import badge
from citelens.ui import components, say
from citelens.ui.session import Visit


def _row(visit: Visit, alert: alerts.ListedAlert) -> list[cells.Cell]:
    mark = "" if alert.seen else badge(_("new"), "strong")
    return [cells.Cell(alert.text, escape(alert.text) + mark), cells.term(visit.time(alert.at))]


def alert_tab(visit: Visit) -> None:
    found = alerts.recent_alerts(visit.context)
    hook = (
        _("They are also sent to the webhook.")
        if alerts.has_webhook(visit.context)
        else _("Set CITELENS_WEBHOOK_URL to get them in Slack too.")
    )
    kinds = _(
        "Alerts tell of a real change in a rate, a new domain, a budget warning, a jump in searches or a failed run."
    )
    say.caption(f"{kinds} {hook}")
    if not found:
        say.info(_("No alerts so far."))
        return
    table = cells.Table([cells.words(_("Alert")), cells.words(_("Time"))], [_row(visit, each) for each in found])
    components.table(table, "alerts", _("Alerts"))
    may_mark = visit.context.actor.role >= Role.MEMBER  # in an archived project too
    if may_mark and not all(each.seen for each in found) and st.button(_("Mark all as seen")):
        alerts.mark_seen(visit.context)
        st.rerun()

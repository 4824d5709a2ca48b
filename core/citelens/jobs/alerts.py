"""Notices what is worth telling someone, project by project, and tells the workspace's webhook.

Every run ends with these checks, so whatever is slow to import is imported only once it is needed.
"""

import json
import logging
from datetime import date, timedelta
from html import escape
from zoneinfo import ZoneInfo

from citelens import clock
from citelens.i18n import _
from citelens.model.budget import Cap, CapPeriod
from citelens.model.calls import Origin
from citelens.model.monitoring import Alert, AlertKind
from citelens.model.projects import ProjectState
from citelens.model.runs import pause_message
from citelens.pricing.money import Currency
from citelens.store import alerts, budget
from citelens.store.projects import living_projects
from citelens.workspace import Workspace

RECENT_DAYS, BASELINE_DAYS = 7, 35

_log = logging.getLogger(__name__)


def describe(alert: Alert, project_name: str | None, currency: Currency) -> str:
    values = alert.values
    match alert.kind:
        case AlertKind.CHANGE:
            text = _(
                "{brand}'s citation rate changed by {points:+.1f} points in the last 7 days, beyond the noise.",
                **values,
            )
            return f"{text} {_('The served model changed too.')}" if values["model_changed"] else text
        case AlertKind.NEW_DOMAIN:
            return _("{domain} is new: it is now cited in {rate:.0%} of answers, and nobody tracks it.", **values)
        case AlertKind.SEARCHES:
            return _("Searches per prompt rose from {before:.1f} to {now:.1f} in the last 7 days.", **values)
        case AlertKind.BUDGET:
            owner, is_shared = None if alert.project_id is None else project_name, values.get("is_shared", False)
            cap = Cap(CapPeriod(values["period"]), date.min, values["limit"], values["used"], owner, is_shared)
            return cap.describe(currency)
    if "reason" in values:
        return _("The run of “{set}” is paused. {why}", set=values["set"], why=pause_message(values["reason"]))
    return _("The run of “{set}” ended with failed calls: {failed}.", **values)


def _active_projects(workspace: Workspace) -> list[int]:
    with workspace.db.read() as connection:
        return [each.id for each in living_projects(connection) if each.state is ProjectState.ACTIVE]


def check_budget(workspace: Workspace, now: int) -> None:
    """The workspace's caps, and each project's own."""
    preferences, projects = workspace.preferences(), _active_projects(workspace)
    with workspace.db.read() as connection:
        # The workspace's come with every project's, and are kept once.
        warnings = {
            (None if cap.project is None else project_id, cap.period): cap
            for project_id in projects
            for cap in budget.caps(connection, project_id, preferences, now)
            if cap.nearly_spent
        }
    for (owner, period), cap in warnings.items():
        values = {"period": period, "limit": cap.limit, "used": cap.used, "is_shared": cap.is_shared}
        with workspace.db.write() as transaction:
            alerts.raise_alert(transaction, owner, AlertKind.BUDGET, f"{period}:{cap.since}:{cap.limit}", **values)


def _weeks(zone: ZoneInfo, now: int) -> tuple[date, date, date]:
    """The first day of the baseline, the first of the recent week, and today."""
    today = clock.day_of(now, zone)
    first_recent = today - timedelta(RECENT_DAYS - 1)
    return first_recent - timedelta(BASELINE_DAYS), first_recent, today


def has_weeks_to_compare(workspace: Workspace, project_id: int, now: int) -> bool:
    """One query. If not, `check_project` can raise nothing, and loads no analytics."""
    zone = workspace.preferences().zone
    first, first_recent, today = _weeks(zone, now)
    start, middle, end = clock.day_start(first, zone), clock.day_start(first_recent, zone), clock.day_end(today, zone)
    return alerts.has_prompts_to_compare(workspace.db, project_id, start=start, middle=middle, end=end)


def check_project(workspace: Workspace, project_id: int, now: int) -> None:
    """The last week's monitored and imported answers, against the five weeks before."""
    if not has_weeks_to_compare(workspace, project_id, now):
        return

    from citelens.analytics.shifts import find_shifts
    from citelens.jobs.analysis import read_current
    from citelens.model.selection import Selection

    first, first_recent, today = _weeks(workspace.preferences().zone, now)
    recent = Selection(first_recent, today, origins=(Origin.MONITOR, Origin.IMPORT))
    baseline = recent.between(first, first_recent - timedelta(1))
    # A shift stays visible until the baseline has caught up with it, and is told once.
    since = now - BASELINE_DAYS * clock.DAY
    for shift in read_current(
        workspace, project_id, lambda snapshot: find_shifts(snapshot, project_id, recent, baseline)
    ):
        alerts.raise_unless_recent(
            workspace.db, project_id, shift.kind, shift.subject, shift.values, since=since, now=now
        )


def check_citations(workspace: Workspace, now: int) -> None:
    """Of every project that is not archived."""
    for project_id in _active_projects(workspace):
        check_project(workspace, project_id, now)


def _post(url: str, text: str) -> bool:
    # Not httpx, which logs each address it calls.
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    # Slack reads <, > and & as markup even with its Markdown off.
    body = {"text": escape(text, quote=False), "mrkdwn": False, "unfurl_links": False}
    try:
        urlopen(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"}), timeout=10).close()
    except (OSError, ValueError, HTTPException) as error:
        # The error's text may hold the address, which is a secret.
        _log.warning("The alert webhook failed: %s", type(error).__name__)
        return False
    return True


def deliver(workspace: Workspace) -> None:
    """Posts the last day's undelivered alerts. One that fails is tried again on the next call."""
    if workspace.settings.webhook_url is None:
        return
    waiting, currency = alerts.undelivered(workspace.db, clock.now() - clock.DAY), workspace.preferences().currency
    with workspace.db.read() as connection:
        names: dict[int | None, str] = {each.id: each.name for each in living_projects(connection)}
    for alert in waiting:
        if not alerts.set_delivered(workspace.db, alert.id, True):
            continue
        name = names.get(alert.project_id)
        sender = f"Citelens · {name}" if name and len(names) > 1 else "Citelens"
        if not _post(workspace.settings.webhook_url.get_secret_value(), f"{sender}: {describe(alert, name, currency)}"):
            alerts.set_delivered(workspace.db, alert.id, False)
            return

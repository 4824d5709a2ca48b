"""Notices what is worth telling someone, and tells the webhook."""

import json
import logging
from datetime import date, timedelta
from html import escape
from http.client import HTTPException
from math import inf
from urllib.request import Request, urlopen

from sqlalchemy import exists, select

from citelens import clock
from citelens.analytics.citations import Citations
from citelens.analytics.comparison import Comparison
from citelens.analytics.intervals import ALPHA, paired_change
from citelens.analytics.selection import Selection
from citelens.analytics.snapshot import Snapshot
from citelens.i18n import _
from citelens.model.budget import Cap
from citelens.model.monitoring import Alert
from citelens.model.projects import TODO_PROJECT
from citelens.model.runs import pause_message
from citelens.pricing.money import Currency
from citelens.store import budget
from citelens.store.alerts import raise_alert
from citelens.store.calls import QUARTER
from citelens.store.tables import ALERT
from citelens.text.domains import parse_site
from citelens.workspace import Workspace

RECENT_DAYS, BASELINE_DAYS = 7, 35
# A month of daily looks shares one error rate.
DAILY_ALPHA = ALPHA / 30
NEW_DOMAIN_RATE = 0.1
SEARCH_JUMP = 0.25
_CLOCK_DRIFT = clock.HOUR

_log = logging.getLogger(__name__)


def describe(alert: Alert, currency: Currency) -> str:
    values = alert.values
    match alert.kind:
        case "change":
            text = _(
                "{brand}'s citation rate changed by {points:+.1f} points in the last 7 days, beyond the noise.",
                **values,
            )
            return f"{text} {_('The served model changed too.')}" if values["model_changed"] else text
        case "new_domain":
            return _("{domain} is new: it is now cited in {rate:.0%} of answers, and nobody tracks it.", **values)
        case "searches":
            return _("Searches per prompt rose from {before:.1f} to {now:.1f} in the last 7 days.", **values)
        case "budget":
            return Cap(values["period"], date.min, values["limit"], values["used"]).describe(currency)
    if "reason" in values:
        return _("The run of “{set}” is paused. {why}", set=values["set"], why=pause_message(values["reason"]))
    return _("The run of “{set}” ended with failed calls: {failed}.", **values)


def check_budget(workspace: Workspace, now: int) -> None:
    with workspace.db.read() as connection:
        warnings = [
            cap for cap in budget.caps(connection, TODO_PROJECT, workspace.preferences(), now) if cap.nearly_spent
        ]
    for cap in warnings:
        with workspace.db.write() as connection:
            event = f"{cap.period}:{cap.since}:{cap.limit}"
            raise_alert(connection, None, "budget", event, period=cap.period, limit=cap.limit, used=cap.used)


def _raise_unless_recent(workspace: Workspace, kind: str, subject: str, now: int, /, **values: object) -> None:
    """A change stays visible until the baseline has caught up with it; it is told once."""
    with workspace.db.write() as connection:
        same = ALERT.c.key.startswith(f"{kind}:{subject}:", autoescape=True)
        # One that is dated in the future was raised under a wrong clock, and silences nothing.
        recent = ALERT.c.at.between(now - BASELINE_DAYS * clock.DAY, max(now, clock.now()) + _CLOCK_DRIFT)
        if not connection.scalar(select(exists().where(same, recent))):
            raise_alert(connection, TODO_PROJECT, kind, f"{subject}:{now}", **values)


def _check_brands(recent: Citations, baseline: Selection, now: int) -> None:
    comparison = Comparison(recent, baseline)
    for name, change in comparison.brand_changes(DAILY_ALPHA).items():
        if change.is_real:
            values = {"brand": name, "points": change.difference * 100, "model_changed": comparison.model_mix().changed}
            _raise_unless_recent(recent.snapshot.workspace, "change", f"{name}:{change.difference > 0}", now, **values)


def _check_new_domains(recent: Citations, baseline: Selection, now: int) -> None:
    tracked = {parse_site(site).domain for brand in recent.snapshot.brands for site in brand.sites}
    rates = {
        name: rate for name, rate in recent.ranking(50) if name and name not in tracked and rate >= NEW_DOMAIN_RATE
    }
    if not rates:
        return
    comparison = Comparison(recent, baseline)
    known = comparison.cited_before(list(rates))
    for domain, rate in rates.items():
        # Over pairs only: a new prompt or model brings new domains by itself.
        if domain not in known and len(comparison.by_prompt(domain)) >= 2:
            _raise_unless_recent(recent.snapshot.workspace, "new_domain", domain, now, domain=domain, rate=rate)


def _check_searches(recent: Citations, baseline: Selection, now: int) -> None:
    span = recent.span(baseline)[0], recent.end
    is_recent = f"quarter >= {recent.start // QUARTER}"
    # Paired and weighted as rates are, because models differ in how much they search.
    prompts, before, after, squares = recent.rows(
        f"""WITH pairs AS (
            SELECT prompt, avg(searches_made) FILTER (NOT {is_recent}) AS mean_before,
                avg(searches_made) FILTER ({is_recent}) AS mean_now,
                count_if({is_recent}) * count_if(NOT {is_recent}) / count(*) AS evidence
            FROM $calls WHERE status = 'complete' AND searches_made NOTNULL AND {recent.where(span)}
            GROUP BY prompt, model_cell HAVING evidence > 0)
        SELECT count(*), sum(before), sum(now), sum((now - before) ** 2)
        FROM (SELECT weighted_avg(mean_before, evidence) AS before, weighted_avg(mean_now, evidence) AS now
            FROM pairs GROUP BY prompt)""",
        span,
    )[0]
    if (
        prompts
        and after > before * (1 + SEARCH_JUMP)
        and paired_change(prompts, after - before, squares, step=1, alpha=DAILY_ALPHA, limit=inf).is_real
    ):
        means = {"before": before / prompts, "now": after / prompts}
        _raise_unless_recent(recent.snapshot.workspace, "searches", "all", now, **means)


def check_citations(workspace: Workspace, now: int) -> None:
    """The last week's monitored and imported answers, against the five weeks before."""
    today = clock.day_of(now, workspace.preferences().zone)
    recent = Selection(today - timedelta(RECENT_DAYS - 1), today, origins=("monitor", "import"))
    baseline = recent.between(today - timedelta(RECENT_DAYS + BASELINE_DAYS - 1), today - timedelta(RECENT_DAYS))

    def check(snapshot: Snapshot) -> None:
        _check_brands(Citations(snapshot, recent, "brand"), baseline, now)
        domains = Citations(snapshot, recent, "domain")
        _check_new_domains(domains, baseline, now)
        _check_searches(domains, baseline, now)

    Snapshot(workspace).read(check)


def deliver(workspace: Workspace) -> None:
    """Posts the last day's undelivered alerts. One that fails is tried again on the next call."""
    if workspace.settings.webhook_url is None:
        return
    currency = workspace.preferences().currency
    for alert in workspace.db.load(Alert, ~ALERT.c.delivered, ALERT.c.at > clock.now() - clock.DAY, order=ALERT.c.id):
        this = ALERT.update().where(ALERT.c.id == alert.id)
        if not workspace.db.change(this.where(~ALERT.c.delivered).values(delivered=True)):
            continue
        # Slack reads <, > and & as markup even with its Markdown off.
        body = {
            "text": escape(f"Citelens: {describe(alert, currency)}", quote=False),
            "mrkdwn": False,
            "unfurl_links": False,
        }
        try:
            # Not httpx, which logs each address it calls.
            url, headers = workspace.settings.webhook_url.get_secret_value(), {"Content-Type": "application/json"}
            urlopen(Request(url, json.dumps(body).encode(), headers), timeout=10).close()
        except (OSError, ValueError, HTTPException) as error:
            # The error's text may hold the address, which is a secret.
            _log.warning("The alert webhook failed: %s", type(error).__name__)
            workspace.db.change(this.values(delivered=False))
            return

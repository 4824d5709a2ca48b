"""A project's alerts. The workspace's own show in every project, except to someone who is limited to some."""

from msgspec import Struct

from citelens.app.context import Context, reads
from citelens.jobs.alerts import describe
from citelens.model.access import Role
from citelens.model.monitoring import AlertKind
from citelens.model.runs import reason_without_account
from citelens.store import alerts


class ListedAlert(Struct, frozen=True):
    kind: AlertKind
    at: int
    text: str
    seen: bool


@reads()
def recent_alerts(context: Context) -> list[ListedAlert]:
    """Newest first."""
    found = alerts.recent_alerts(context.db, context.project.id, with_workspace=not context.is_limited)
    for each in found:
        if context.viewpoint.hides_account and "reason" in each.values:
            each.values["reason"] = reason_without_account(each.values["reason"])
    currency = context.workspace.preferences().currency
    return [
        ListedAlert(each.kind, each.at, describe(each, context.project.name, currency), each.seen) for each in found
    ]


@reads()
def count_unseen(context: Context) -> int:
    return alerts.count_unseen(context.db, context.project.id, with_workspace=not context.is_limited)


@reads(Role.MEMBER)
def mark_seen(context: Context) -> None:
    """For everyone who sees them. In an archived project too, whose alerts would otherwise stay new for good."""
    alerts.mark_seen(context.db, context.project.id, with_workspace=not context.is_limited)


@reads()
def has_webhook(context: Context) -> bool:
    return context.workspace.settings.webhook_url is not None

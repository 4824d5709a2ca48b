"""What a serving worker does on the clock."""

from citelens import clock
from citelens.analytics.findings import rescan
from citelens.analytics.snapshot import Snapshot
from citelens.calling import MAX_TRIES
from citelens.cost.ledger import give_up_on
from citelens.engines.problems import MAX_RETRY_DELAY
from citelens.monitor import alerts, links, retention
from citelens.monitor.fetching import Fetcher
from citelens.store.tables import CALL
from citelens.workspace import Workspace


def expire_reservations(workspace: Workspace, now: int) -> None:
    longest_call = MAX_TRIES * (2 * workspace.settings.timeout + 2 * MAX_RETRY_DELAY) * clock.SECOND
    with workspace.db.write() as connection:
        give_up_on(connection, CALL.c.at < now - longest_call)


def every_minute(workspace: Workspace) -> None:
    now = clock.now()
    expire_reservations(workspace, now)
    alerts.check_budget(workspace, now)
    alerts.deliver(workspace)
    # The demo's links lead nowhere.
    if not workspace.settings.demo:
        links.follow_links(workspace, Fetcher())


def every_day(workspace: Workspace) -> None:
    retention.apply_retention(workspace, clock.now())
    rescan(workspace.db)
    alerts.check_citations(workspace, clock.now())
    Snapshot(workspace).remove_old_files()


def after_run(workspace: Workspace) -> None:
    now = clock.now()
    # A workspace that is driven by cron alone has no daily chores.
    retention.apply_retention(workspace, now)
    expire_reservations(workspace, now)
    alerts.check_budget(workspace, now)
    alerts.check_citations(workspace, now)
    alerts.deliver(workspace)

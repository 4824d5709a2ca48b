"""What a serving worker does on the clock."""

from citelens import clock
from citelens.analytics.findings import rescan
from citelens.analytics.snapshot import Snapshot
from citelens.jobs import alerts, links, retention, scrubbing
from citelens.jobs.fetching import Fetcher
from citelens.store.ledger import give_up_on_lost_calls
from citelens.workspace import Workspace


def every_minute(workspace: Workspace) -> None:
    now = clock.now()
    scrubbing.scrub(workspace)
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
    give_up_on_lost_calls(workspace.db)
    alerts.check_budget(workspace, now)
    alerts.check_citations(workspace, now)
    alerts.deliver(workspace)

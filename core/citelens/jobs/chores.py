"""What is done on the clock, and after a run. Heavy modules are imported late, so that a command ends quickly."""

from collections.abc import Callable

from citelens import clock
from citelens.jobs import alerts, analysis, local, retention, scrubbing
from citelens.jobs.local import local_job
from citelens.store.ledger import give_up_on_lost_calls
from citelens.workspace import Workspace


def _do_each(*chores: Callable[[], object]) -> None:
    """One that fails does not hold up the rest."""
    for chore in chores:
        local.attempt(chore)


@local_job
def every_minute(workspace: Workspace) -> None:
    from citelens.jobs.fetching import Fetcher
    from citelens.jobs.links import follow_links

    _do_each(
        lambda: scrubbing.scrub(workspace),
        lambda: alerts.check_budget(workspace, clock.now()),
        lambda: alerts.deliver(workspace),
    )
    # The demo's links lead nowhere.
    if not workspace.settings.demo:
        follow_links(workspace, Fetcher())


@local_job
def every_day(workspace: Workspace) -> None:
    _do_each(
        lambda: retention.apply_retention(workspace, clock.now()),
        lambda: alerts.check_citations(workspace, clock.now()),
    )


def after_run(workspace: Workspace, project_id: int) -> None:
    now = clock.now()
    analysis.analyse_soon(workspace, project_id)
    _do_each(
        # A workspace that is driven by cron alone has no daily chores.
        lambda: retention.apply_retention(workspace, now),
        lambda: give_up_on_lost_calls(workspace.db),
        lambda: alerts.check_budget(workspace, now),
        lambda: alerts.check_project(workspace, project_id, now),
        lambda: alerts.deliver(workspace),
    )

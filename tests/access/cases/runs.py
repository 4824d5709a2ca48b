from citelens.app import runs
from tests.access.table import MEMBER, VIEWER, Case
from tests.access.world import MODEL

CASES = [
    Case(runs.plan_run, VIEWER, lambda use, things: use(things.prompt_set.id, [MODEL], 3)),
    Case(runs.unattended_engines, VIEWER),
    Case(runs.is_served, VIEWER),
    Case(runs.start_run, MEMBER, lambda use, things: use(things.prompt_set.id, [MODEL], 1), changes=True, varies=True),
    Case(runs.resume_run, MEMBER, lambda use, things: use(things.finished_run.key, retry_failed=True), changes=True),
    Case(runs.pause_run, MEMBER, lambda use, things: use(things.paused_run.key)),
    Case(runs.cancel_run, MEMBER, lambda use, things: use(things.paused_run.key), changes=True),
    Case(runs.run_progress, VIEWER, lambda use, things: use(things.finished_run.key)),
    Case(runs.list_runs, VIEWER),
]

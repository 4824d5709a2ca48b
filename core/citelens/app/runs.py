"""A monitor's runs: planning, starting, steering and watching them. A run is named by its key."""

from collections.abc import Sequence

from msgspec import Struct

from citelens import engines
from citelens.app.context import Context, changes, reads
from citelens.jobs import presence, runs, worker
from citelens.model.access import Role
from citelens.model.runs import Progress, Run, RunKind, RunState
from citelens.store import prompts
from citelens.store import runs as stored


class Plan(Struct, kw_only=True):
    """What one run of a set would ask, cost and tell."""

    set_id: int
    set_name: str
    prompts: int
    models: list[str]
    repeats: int
    cost: int  # in nanodollars, at list price
    # Margins at a typical rate: of the rate, and of its change between two runs. None with too few prompts.
    level_margin: float | None
    change_margin: float | None

    @property
    def calls(self) -> int:
        return self.prompts * len(self.models) * self.repeats


class ListedRun(Struct):
    progress: Progress
    set_name: str
    can_go_on: bool  # not once its set is deleted, nor if it came in an import

    @property
    def can_resume(self) -> bool:
        progress = self.progress
        return self.can_go_on and progress.run.state is not RunState.RUNNING and progress.settled < progress.total

    @property
    def can_retry(self) -> bool:
        return self.can_go_on and self.progress.run.state is not RunState.RUNNING and bool(self.progress.failures)


def _find(context: Context, key: str) -> Run:
    """A question or a comparison is its author's, and is not reached from here."""
    with context.db.read() as connection:
        run = stored.find_run(connection, context.project.id, key)
    if run is None or run.kind is not RunKind.MONITOR:
        raise runs.no_such_run()
    return run


@reads()
def plan_run(context: Context, set_id: int, models: Sequence[str], repeats: int) -> Plan:
    """Refuses no model or number, so that a form can show it while it is filled in."""
    from citelens.analytics.planner import change_precision, level_precision
    from citelens.model.cost import Variation

    with context.db.read() as connection:
        prompts.require_set(connection, context.project.id, set_id)
        size = len(stored.prompts_to_ask(connection, set_id))
    repeats = max(repeats, 0)
    answers_each = max(repeats * len(models), 1)
    return Plan(
        set_id=set_id,
        set_name=prompts.set_names(context.db, context.project.id)[set_id],
        prompts=size,
        models=list(models),
        repeats=repeats,
        cost=runs.estimate_run(context.workspace, context.project.id, size, models, repeats),
        level_margin=level_precision(size, answers_each, Variation()),
        change_margin=change_precision(size, answers_each, Variation()),
    )


@reads()
def unattended_engines(context: Context) -> list[str]:
    """Those with a key on the server. A key that was typed into a page never runs a monitor."""
    return list(engines.connected_engines(context.workspace.settings))


@reads()
def is_served(context: Context) -> bool:
    """Whether any process would ask a run, or start a due schedule. The demo needs none."""
    return context.is_demo or presence.is_served(context.workspace)


@changes()
def start_run(context: Context, set_id: int, models: Sequence[str], repeats: int) -> str:
    """Leaves it to the workers, and gives its key."""
    run = runs.start_run(context.workspace, context.project.id, set_id, models, repeats, context.actor.name)
    worker.summon(context.workspace, run.id)
    return run.key


@changes()
def resume_run(context: Context, key: str, *, retry_failed: bool = False) -> None:
    run = _find(context, key)
    runs.resume_run(context.db, run.id, retry_failed=retry_failed)
    worker.summon(context.workspace, run.id)


@reads(Role.MEMBER)
def pause_run(context: Context, key: str) -> None:
    """Calls in flight still end, and are stored."""
    stored.pause_run(context.db, _find(context, key).id)


@changes()
def cancel_run(context: Context, key: str) -> None:
    stored.cancel_run(context.db, _find(context, key).id)


@reads()
def run_progress(context: Context, key: str) -> Progress:
    return stored.progress_of(context.db, _find(context, key).id).seen_from(context.viewpoint)


@reads()
def list_runs(context: Context) -> list[ListedRun]:
    """The latest, and any older one that is still spending. Newest first."""
    watched = [each.seen_from(context.viewpoint) for each in stored.runs_to_watch(context.db, context.project.id)]
    names, sizes = prompts.set_names(context.db, context.project.id), prompts.set_sizes(context.db, context.project.id)
    for each in watched:
        if context.is_demo and each.needs_a_worker:
            worker.serve_demo(context.workspace, each.run.id)  # as after a restart: no worker looks for these
    return [
        ListedRun(each, names.get(each.run.set_id or 0, ""), each.run.set_id in sizes and not each.run.imported)
        for each in watched
    ]

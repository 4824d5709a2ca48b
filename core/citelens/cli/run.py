"""The command that asks a prompt set, and waits for the answers."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from citelens.cli.stopping import stop_signals
from citelens.cli.terminal import context_for, progress_bar, say, settle_keeping, warn, workspace
from citelens.errors import CitelensError, StorageError
from citelens.i18n import _
from citelens.model.projects import TODO_PROJECT

if TYPE_CHECKING:
    from citelens.jobs.worker import Worker
    from citelens.workspace import Workspace

Concurrency = Annotated[int | None, typer.Option(min=1, max=100, help="Calls at once in this process; 8 by default.")]
EXIT_SOME_FAILED, EXIT_STOPPED = 3, 4
LONGEST_OUTAGE_SECONDS = 90


@contextmanager
def _working(serving: "Worker", run_id: int | None = None) -> Iterator[threading.Event]:
    """Gives an event that a signal to stop sets. The calls in flight then finish; a second Ctrl-C cancels them."""
    from citelens.calling import paid_call

    with stop_signals(paid_call.cancel_all) as interrupted:
        serving.start(run_id)
        try:
            yield interrupted
        finally:
            serving.stop()


def _tell_of_open_runs(space: "Workspace", set_id: int) -> None:
    from citelens import clock
    from citelens.jobs import runs

    found = runs.open_runs(space.db, set_id)
    if any(each.run.state == "running" for each in found):
        raise CitelensError(
            _("A run of this set is going already, or was ended a moment ago. --resume goes on with it from here.")
        )
    if found:
        started = clock.to_datetime(found[0].run.started_at, space.preferences().zone)
        message = _("The run of {time} is paused ({answered}). {why} --resume goes on with it; this is a new run.")
        warn(
            message.format(
                time=f"{started:%Y-%m-%d %H:%M}",
                answered=found[0].describe(space.preferences().currency),
                why=found[0].why_paused,
            )
        )


def _agree_on_cost(space: "Workspace", set_id: int, models: list[str], repeats: int, yes: bool) -> None:
    from citelens.analytics.planner import level_precision
    from citelens.jobs import runs
    from citelens.model.cost import Variation
    from citelens.store.prompts import set_sizes

    if runs.uses_gemini(models):
        settle_keeping(context_for(None))
    prompts = set_sizes(space.db, TODO_PROJECT).get(set_id, 0)
    runs.check_plan(space, prompts, models, repeats)
    cost = space.preferences().currency.show(runs.estimate_run(space, TODO_PROJECT, prompts, models, repeats))
    plan = _("Calls: {calls:,}, about {cost} at list price.", calls=prompts * len(models) * repeats, cost=cost)
    if not yes:
        if not sys.stdin.isatty():
            raise CitelensError(f"{plan} {_('Add --yes to start without being asked.')}")
        if precision := level_precision(prompts, repeats * len(models), Variation()):
            plan += " " + _("Rates will be within about ±{points:.0f} points.", points=precision * 100)
        typer.confirm(f"{plan} {_('Start?')}", abort=True, err=True)
    else:
        say(plan)


def _watch(space: "Workspace", serving: "Worker", run_id: int) -> str | None:
    """Until the run stops running. An outage of the database is waited out; past a limit, its cause is returned."""
    from citelens.store import runs as stored

    away_since = None
    with _working(serving, run_id) as interrupted, progress_bar(_("Asking")) as show:
        while not interrupted.wait(0.25):
            trouble = serving.storage_trouble()
            try:
                progress = stored.progress_of(space.db, run_id)
            except StorageError as error:
                away_since = away_since or time.monotonic()
                trouble = time.monotonic() - away_since, str(error)
            else:
                # Another command may have taken the run over, and then it is that one's to finish.
                if progress.run.state != "running" or progress.run.owner != serving.id:
                    return None
                away_since = None
                show(progress.settled, progress.total)
            if trouble and trouble[0] > LONGEST_OUTAGE_SECONDS:
                # If even this cannot be written, the run pauses once its owner is found to be gone.
                with suppress(StorageError):
                    stored.pause_run(space.db, run_id, "storage", trouble[1])
                return trouble[1]
        stored.pause_run(space.db, run_id)
    return None


def run(
    set_name: Annotated[str, typer.Argument(metavar="SET")],
    model: Annotated[list[str] | None, typer.Option(help="A model name, or ENGINE:NAME. Repeat for more.")] = None,
    repeats: Annotated[int, typer.Option(help="Answers for each prompt and model.")] = 3,
    concurrency: Concurrency = None,
    yes: Annotated[bool, typer.Option("--yes", help="Start without asking about the cost.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the set's latest run.")] = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Resume, and ask the failed slots again.")
    ] = False,
) -> None:
    """Ask every prompt of a set, to the end.

    Exits with 0 when every slot has its answer, 3 when some failed, and 4 when the run was paused or stopped.
    """
    from citelens.jobs import chores, runs
    from citelens.jobs.worker import Worker
    from citelens.model.access import LOCAL_AUTHOR
    from citelens.model.problems import LABELS
    from citelens.store import runs as stored
    from citelens.store.prompts import find_set

    space = workspace()
    set_id = find_set(space.db, TODO_PROJECT, set_name)
    if resume or retry_failed:
        earlier = runs.run_to_resume(space.db, set_id, retry_failed=retry_failed)
        if earlier is None or (run_id := earlier.run.id) is None:
            raise CitelensError(_("“{name}” has no run to resume.", name=set_name))
        runs.check_plan(space, 1, earlier.models, 1)
        serving = Worker(space, for_one_run=True, concurrency=concurrency or earlier.run.concurrency)
        serving.announce()
        runs.resume_run(space.db, run_id, retry_failed=retry_failed, owner=serving.id, concurrency=concurrency)
    else:
        models = list(dict.fromkeys(model or [space.settings.model]))
        _tell_of_open_runs(space, set_id)
        _agree_on_cost(space, set_id, models, repeats, yes)
        serving = Worker(space, for_one_run=True, concurrency=concurrency)
        serving.announce()
        run_id = runs.start_run(
            space, TODO_PROJECT, set_id, models, repeats, LOCAL_AUTHOR, owner=serving.id, concurrency=concurrency
        ).id

    outage = _watch(space, serving, run_id)
    if serving.unstored:
        warn(_("Paid answers that could not be stored, and will be asked for again: {n}.", n=len(serving.unstored)))
    if outage:
        warn(_("The run stopped early, and --resume goes on with it. {why}", why=outage))
        raise typer.Exit(EXIT_STOPPED)
    progress = stored.progress_of(space.db, run_id)
    say(progress.describe(space.preferences().currency))
    chores.after_run(space)
    if progress.run.state == "running":
        warn(_("The run goes on in another process."))
        raise typer.Exit(EXIT_STOPPED)
    if progress.run.state == "cancelled":
        warn(_("The run was cancelled, or its set was deleted."))
        raise typer.Exit(EXIT_STOPPED)
    if progress.run.state != "finished":
        warn(_("The run stopped early, and --resume goes on with it. {why}", why=progress.why_paused).strip())
        raise typer.Exit(EXIT_STOPPED)
    if progress.failures:
        causes = ", ".join(f"{_(LABELS[kind])} {count}" for kind, count in progress.failures.most_common())
        warn(_("Some calls failed ({causes}); --retry-failed asks them again.", causes=causes))
        raise typer.Exit(EXIT_SOME_FAILED)

"""The command that asks a prompt set, and waits for the answers."""

import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from citelens import clock
from citelens.cli.stopping import stop_signals
from citelens.cli.terminal import InProject, announced_context, progress_bar, say, settle_keeping, warn
from citelens.errors import CitelensError
from citelens.i18n import _

if TYPE_CHECKING:
    from citelens.app.context import Context
    from citelens.app.foreground import Ending

Concurrency = Annotated[int | None, typer.Option(min=1, max=100, help="Calls at once in this process; 8 by default.")]
EXIT_SOME_FAILED, EXIT_STOPPED = 3, 4


def _tell_of_paused_run(context: "Context", set_id: int) -> None:
    from citelens.app import budget, foreground, settings

    if paused := foreground.paused_run_of(context, set_id):
        preferences = settings.preferences(context)
        warn(
            _(
                "The run of {time} is paused ({answered}). {why} --resume goes on with it; this is a new run.",
                time=f"{clock.to_datetime(paused.run.started_at, preferences.zone):%Y-%m-%d %H:%M}",
                answered=paused.describe(preferences.currency),
                why=paused.explain_pause(budget.caps(context), preferences.currency),
            )
        )


def _agree_on_cost(context: "Context", set_id: int, models: list[str], repeats: int, *, yes: bool) -> None:
    from citelens.app import foreground, settings
    from citelens.model.runs import uses_gemini

    if uses_gemini(models):
        settle_keeping(context)
    quote = foreground.quote_run(context, set_id, models, repeats)
    cost = settings.preferences(context).currency.show(quote.cost)
    summary = _("Calls: {calls:,}, about {cost} at list price.", calls=quote.calls, cost=cost)
    if yes:
        say(summary)
        return
    if not sys.stdin.isatty():
        raise CitelensError(f"{summary} {_('Add --yes to start without being asked.')}")
    from citelens.app.runs import plan_run

    if margin := plan_run(context, set_id, models, repeats).level_margin:
        summary += " " + _("Rates will be within about ±{points:.0f} points.", points=margin * 100)
    typer.confirm(f"{summary} {_('Start?')}", abort=True, err=True)


def _report(context: "Context", ending: "Ending") -> int:
    """Returns the exit status."""
    from citelens.app.budget import caps
    from citelens.app.settings import preferences
    from citelens.model.problems import LABELS
    from citelens.model.runs import RunState

    if ending.unstored:
        warn(_("Paid answers that could not be stored, and will be asked for again: {n}.", n=ending.unstored))
    if progress := ending.progress:
        say(progress.describe(preferences(context).currency))
    if progress is None and ending.outage is None:
        warn(_("The run was deleted with its project."))
    elif progress is None or progress.run.state is RunState.PAUSED:
        why = progress.explain_pause(caps(context), preferences(context).currency) if progress else ending.outage
        warn(_("The run stopped early, and --resume goes on with it. {why}", why=why).strip())
    elif progress.run.state is RunState.RUNNING:
        warn(_("The run goes on in another process."))
    elif progress.run.state is RunState.CANCELLED:
        warn(_("The run was cancelled, or its set was deleted."))
    elif progress.failures:
        causes = ", ".join(f"{_(LABELS[kind])} {count}" for kind, count in progress.failures.most_common())
        warn(_("Some calls failed ({causes}); --retry-failed asks them again.", causes=causes))
        return EXIT_SOME_FAILED
    else:
        return 0
    return EXIT_STOPPED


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
    project: InProject = None,
) -> None:
    """Ask every prompt of a set, to the end.

    Exits with 0 when every slot has its answer, 3 when some failed, and 4 when the run was paused or stopped.
    """
    from citelens.app import connections, foreground, prompts

    context = announced_context(project)
    set_id = prompts.find_set(context, set_name)
    ask: Callable[..., Ending | None]
    if resume or retry_failed:
        ask = partial(foreground.resume_to_end, context, set_id, retry_failed=retry_failed)
    else:
        models = list(dict.fromkeys(model or [connections.default_model(context)]))
        _tell_of_paused_run(context, set_id)
        _agree_on_cost(context, set_id, models, repeats, yes=yes)
        ask = partial(foreground.run_to_end, context, set_id, models, repeats)

    cancelling = threading.Event()
    with stop_signals(cancelling.set) as stopping, progress_bar(_("Asking")) as show:
        ending = ask(concurrency=concurrency, controls=foreground.Controls(show, stopping, cancelling))
    if ending is None:
        raise CitelensError(_("“{name}” has no run to resume.", name=set_name))
    if ending.had_ended:
        warn(_("The latest run of “{name}” had ended already, so nothing was asked.", name=set_name))
    raise typer.Exit(_report(context, ending))

"""The command that checks the set-up against the real providers."""

import sys
from typing import Annotated

import typer

from citelens.cli.terminal import AsJson, InProject, announced_context, say, say_json, warn
from citelens.errors import CitelensError
from citelens.i18n import _


def doctor(
    model: Annotated[
        list[str] | None, typer.Option(help="Check only this model, or ENGINE:NAME. Repeat for more.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Start without asking about the cost.")] = False,
    as_json: AsJson = False,
    project: InProject = None,
) -> None:
    """Check each connection with a few real calls, for under $0.25 on the usual models.

    The report has no key and no content, so it can be shared. Exits with 1 if a check failed.
    """
    from citelens.app.doctor import describe_check, run_check
    from citelens.app.settings import preferences
    from citelens.pricing.money import to_usd

    context = announced_context(project)
    currency, plan = preferences(context).currency, describe_check(context, model or (), {})
    if yes:
        warn(plan)
    elif sys.stdin.isatty():
        typer.confirm(f"{plan} {_('Start?')}", abort=True, err=True)
    else:
        raise CitelensError(f"{plan} {_('Add --yes to start without being asked.')}")
    report = run_check(context, model or ())
    if as_json:
        say_json({"versions": report.versions, "sections": report.sections, "cost_usd": to_usd(report.cost)})
    else:
        say(report.text(currency))
    if report.failures:
        raise typer.Exit(1)

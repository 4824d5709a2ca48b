"""The command that checks the set-up against the real providers."""

import sys
from typing import Annotated

import typer

from citelens.cli.terminal import AsJson, say, say_json, warn, workspace
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import split_model


def doctor(
    model: Annotated[
        list[str] | None, typer.Option(help="Check only this model, or ENGINE:NAME. Repeat for more.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Start without asking about the cost.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check each connection with a few real calls, for under $0.25 on the usual models.

    The report has no key and no content, so it can be shared. Exits with 1 if a check failed.
    """
    from citelens import engines
    from citelens.doctor.plan import make_plan, usual_model
    from citelens.doctor.report import examine
    from citelens.model.access import LOCAL_AUTHOR
    from citelens.pricing.money import to_usd

    space = workspace()
    settings, currency = space.settings, space.preferences().currency
    wanted = list(dict.fromkeys(map(split_model, model or ())))
    wanted = wanted or [(engine, usual_model(settings, engine)) for engine in engines.connected_engines(settings)]
    if not wanted:
        raise CitelensError(_("There is no connection to check; set GEMINI_API_KEY, or another engine's key."))
    plan = make_plan(space, [(engines.connect(settings, engine), name) for engine, name in wanted])
    if yes:
        warn(plan.describe(currency))
    elif sys.stdin.isatty():
        typer.confirm(f"{plan.describe(currency)} {_('Start?')}", abort=True, err=True)
    else:
        raise CitelensError(f"{plan.describe(currency)} {_('Add --yes to start without being asked.')}")
    report = examine(space, plan, LOCAL_AUTHOR)
    if as_json:
        say_json({"versions": report.versions, "sections": report.sections, "cost_usd": to_usd(report.cost)})
    else:
        say(report.text(currency))
    if report.failures:
        raise typer.Exit(1)

"""The command that shows and sets the caps."""

import os
import re
from decimal import Decimal
from typing import Annotated

import typer

from citelens.cli.terminal import context_for, leading_project, say, upkeep_context, warn
from citelens.errors import CitelensError
from citelens.i18n import _

NewCap = Annotated[str | None, typer.Option(metavar="USD", help="The new cap at list price, or “none”.")]
# Not `InProject`: a variable that was set long ago must not decide whose cap changes.
OfProject = Annotated[str | None, typer.Option(metavar="NAME", help="This project's own caps, inside the workspace's.")]
OfWorkspace = Annotated[bool, typer.Option("--workspace", help="The workspace's caps, even with CITELENS_PROJECT set.")]


def _amount(typed: str) -> Decimal | None:
    if typed.lower() == "none":
        return None
    if not re.fullmatch(r"\d{1,7}(\.\d+)?", typed):
        raise CitelensError(_("“{text}” is not a cap; give US dollars, like 250, or “none”.", text=typed))
    return Decimal(typed)


def budget(
    monthly: NewCap = None, daily: NewCap = None, project: OfProject = None, workspace: OfWorkspace = False
) -> None:
    """Show how much of each cap is used, or set the workspace's caps; with --project, that project's own."""
    from citelens.app import budget as use
    from citelens.app.projects import list_projects
    from citelens.app.settings import preferences
    from citelens.model.budget import CapPeriod

    project = leading_project.get() if project is None else project
    if project is not None and workspace:
        raise CitelensError(_("Give --project or --workspace, and not both."))
    typed = {CapPeriod.MONTH: monthly, CapPeriod.DAY: daily}
    new = {period: _amount(text) for period, text in typed.items() if text is not None}
    context = upkeep_context() if project is None else context_for(project)
    has_several = len(list_projects(context)) > 1
    if project is not None:
        if new:
            use.set_project_caps(context, new)
            warn(_("Set for the project “{name}”. The workspace's caps are unchanged.", name=context.project.name))
        caps = use.caps(context)
        if not any(cap.project for cap in caps):
            say(_("“{name}” has no cap of its own.", name=context.project.name))
    else:
        usual = os.environ.get("CITELENS_PROJECT")
        if new and usual and has_several and not workspace:
            raise CitelensError(
                _("CITELENS_PROJECT is set, so say whose cap to change: add --project NAME, or --workspace.")
            )
        if new:
            use.set_workspace_caps(context, new)
            if has_several or usual:
                warn(_("Set for the whole workspace. Projects' own caps are unchanged."))
        caps = use.every_cap(context)
    currency = preferences(context).currency
    if project is None and not any(cap.project is None for cap in caps):
        say(_("The workspace has no cap.") if caps else _("No cap is set."))
    for cap in caps:
        say(cap.describe(currency))
    for text in use.overruled_caps(context):
        warn(text)

"""The command that shows and sets the caps."""

import re
from decimal import Decimal
from typing import Annotated

import typer

from citelens import clock
from citelens.cli.terminal import say, workspace
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.projects import TODO_PROJECT

Cap = Annotated[str | None, typer.Option(metavar="USD", help="The new cap at list price, or “none”.")]


def _amount(typed: str) -> Decimal | None:
    if typed.lower() == "none":
        return None
    if not re.fullmatch(r"\d{1,7}(\.\d+)?", typed):
        raise CitelensError(_("“{text}” is not a cap; give US dollars, like 250, or “none”.", text=typed))
    return Decimal(typed)


def budget(monthly: Cap = None, daily: Cap = None) -> None:
    """Show how much of each cap is used, or set the caps."""
    from citelens.store.budget import caps
    from citelens.store.preferences import set_preferences

    space, typed = workspace(), {"monthly_cap": monthly, "daily_cap": daily}
    set_preferences(space.db, **{name: _amount(value) for name, value in typed.items() if value is not None})
    preferences = space.preferences()
    with space.db.read() as connection:
        found = caps(connection, TODO_PROJECT, preferences, clock.now())
    say("\n".join(cap.describe(preferences.currency) for cap in found) or _("No cap is set."))

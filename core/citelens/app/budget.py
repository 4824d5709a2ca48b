"""Seeing and setting caps."""

from collections.abc import Mapping
from decimal import Decimal

from citelens import clock
from citelens.app.context import Context, changes, manages, reads
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.access import Role
from citelens.model.budget import Cap, CapPeriod
from citelens.model.projects import Project, ProjectState
from citelens.pricing.money import Currency, to_nano
from citelens.store import budget
from citelens.store.preferences import Preferences, read_preferences, write_preferences
from citelens.store.projects import changing, living_projects

MAX_CAP_USD = 10_000_000
# New caps in US dollars. None lifts a cap, and a period that is left out stays as it is.
NewCaps = Mapping[CapPeriod, Decimal | None]
_PREFERENCE = {CapPeriod.MONTH: "monthly_cap", CapPeriod.DAY: "daily_cap"}


@reads()
def caps(context: Context) -> list[Cap]:
    """The project's own, then the workspace's. Someone who is limited sees only the former."""
    with context.db.read() as connection:
        found = budget.caps(connection, context.project.id, read_preferences(connection), clock.now())
    return [cap for cap in found if cap.project is not None or not context.is_limited]


@reads()
def every_cap(context: Context) -> list[Cap]:
    """The workspace's, then each project's own. Someone who is limited sees only the current project's."""
    if context.is_limited:
        return caps(context)
    with context.db.read() as connection:
        return budget.every_cap(connection, read_preferences(connection), clock.now())


@manages
def set_workspace_caps(context: Context, new: NewCaps) -> None:
    """It may go below a project's own cap, since stopping all spending must take one step. See `overruled_caps`."""
    _check_amounts(new)
    with context.db.write() as transaction:
        write_preferences(transaction, **{_PREFERENCE[period]: usd for period, usd in new.items()})


@changes(Role.ADMIN)
def set_project_caps(context: Context, new: NewCaps) -> None:
    _check_amounts(new)
    limits = {period: None if usd is None else to_nano(usd) for period, usd in new.items()}
    with changing(context.db, context.project.id) as transaction:
        if above := _above_workspace(context.project.name, limits, read_preferences(transaction)):
            raise CitelensError(f"{above[0]} {_('Choose a lower one, or raise the cap of the workspace first.')}")
        budget.set_project_caps(transaction, context.project.id, limits)


@manages
def overruled_caps(context: Context) -> list[str]:
    """A sentence for each project's cap that can never be reached, because the workspace's was lowered under it."""
    with context.db.read() as connection:
        preferences = read_preferences(connection)
        active = [each for each in living_projects(connection) if each.state is ProjectState.ACTIVE]
    return [text for each in active for text in _above_workspace(each.name, _own_limits(each), preferences)]


def _own_limits(project: Project) -> dict[CapPeriod, int | None]:
    return {CapPeriod.MONTH: project.monthly_cap_nano, CapPeriod.DAY: project.daily_cap_nano}


def _above_workspace(name: str, limits: Mapping[CapPeriod, int | None], preferences: Preferences) -> list[str]:
    found, dollars = [], Currency()  # caps are typed in dollars
    for period, own in limits.items():
        top = preferences.monthly_cap if period is CapPeriod.MONTH else preferences.daily_cap
        if own is not None and top is not None and own > to_nano(top):
            values = {"name": name, "own": dollars.show(own), "top": dollars.show(to_nano(top))}
            found.append(
                _("A monthly cap of {own} for “{name}” is above the workspace's {top}, which stops it first.", **values)
                if period is CapPeriod.MONTH
                else _(
                    "A daily cap of {own} for “{name}” is above the workspace's {top}, which stops it first.", **values
                )
            )
    return found


def _check_amounts(new: NewCaps) -> None:
    for usd in new.values():
        if usd is not None and not (usd.is_finite() and 0 <= usd <= MAX_CAP_USD):
            raise CitelensError(_("A cap must be from 0 to {most:,} US dollars.", most=MAX_CAP_USD))

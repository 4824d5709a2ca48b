"""Monthly and daily caps on live calls, at list price, in the workspace's time zone.

A call must fit under the workspace's caps and under its project's own. One statement reads all four, so that the
transaction that reserves a call stays short.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, bindparam, case, exists, func, select, text

from citelens import clock
from citelens.errors import OverBudgetError, OverProjectCapError, ProjectClosedError
from citelens.i18n import _
from citelens.model.budget import Cap, CapPeriod
from citelens.model.projects import ProjectState
from citelens.pricing.money import Currency, to_nano
from citelens.store.calls import QUARTER
from citelens.store.database import insert
from citelens.store.preferences import Preferences
from citelens.store.projects import living_projects
from citelens.store.tables import ACCESS_LIMIT, CALL, PROJECT, SPEND

_OWN_CAP = {CapPeriod.MONTH: PROJECT.c.monthly_cap_nano, CapPeriod.DAY: PROJECT.c.daily_cap_nano}


def _spent(period: CapPeriod, *where: ColumnElement[bool]) -> ColumnElement[int]:
    # A clock that was once set ahead has left spend in the future.
    so_far = (SPEND.c.quarter >= bindparam(period.value), SPEND.c.quarter < bindparam("tomorrow"))
    return select(func.coalesce(func.sum(SPEND.c.nano), 0)).where(*so_far, *where).scalar_subquery()


def _own_spent(period: CapPeriod) -> ColumnElement[int]:
    """Not added up at all for a project that has no such cap."""
    return case((_OWN_CAP[period].is_not(None), _spent(period, SPEND.c.project_id == bindparam("project"))))


_STANDING = select(
    PROJECT.c.name,
    PROJECT.c.state,
    *PROJECT.c["monthly_cap_nano", "daily_cap_nano"],
    _own_spent(CapPeriod.MONTH).label("own_month"),
    _own_spent(CapPeriod.DAY).label("own_day"),
    _spent(CapPeriod.MONTH).label("month"),
    _spent(CapPeriod.DAY).label("day"),
).where(PROJECT.c.id == bindparam("project"))
# A deleted project shares the caps until the end of the month in which it last spent.
_HAS_OTHERS = select(
    exists().where(
        PROJECT.c.id != bindparam("project"),
        (PROJECT.c.state != ProjectState.DELETED)
        | exists().where(SPEND.c.project_id == PROJECT.c.id, SPEND.c.quarter >= bindparam("month")),
    )
)
# A dead process's calls will never settle, and neither will those whose lease a wrong clock has set.
_IN_FLIGHT = select(*CALL.c["project_id", "at", "assumed_nano"]).where(
    text("status = 'pending'"), CALL.c.alive_until.between(bindparam("now"), bindparam("horizon"))
)


def _standing(connection: Connection, project_id: int, preferences: Preferences, now: int) -> tuple[bool, list[Cap]]:
    """Whether the project may spend at all, and its caps."""
    today = clock.day_of(now, preferences.zone)
    starts = {"month": today.replace(day=1), "day": today, "tomorrow": today + timedelta(days=1)}
    quarters = {name: clock.day_start(day, preferences.zone) // QUARTER for name, day in starts.items()}
    row = connection.execute(_STANDING, quarters | {"project": project_id}).one()
    own = ((CapPeriod.MONTH, row.monthly_cap_nano, row.own_month), (CapPeriod.DAY, row.daily_cap_nano, row.own_day))
    top = ((CapPeriod.MONTH, preferences.monthly_cap, row.month), (CapPeriod.DAY, preferences.daily_cap, row.day))
    found = [Cap(period, starts[period], nano, int(used), row.name) for period, nano, used in own if nano is not None]
    found += [Cap(period, starts[period], to_nano(usd), int(used)) for period, usd, used in top if usd is not None]
    return row.state == ProjectState.ACTIVE, found


def caps(connection: Connection, project_id: int, preferences: Preferences, now: int) -> list[Cap]:
    """The project's own, then the workspace's, which not everyone may see."""
    found = _standing(connection, project_id, preferences, now)[1]
    return _with_sharing(connection, project_id, found, preferences, now)


def _with_sharing(
    connection: Connection, project_id: int, found: list[Cap], preferences: Preferences, now: int
) -> list[Cap]:
    """It only changes how a cap is described, so a call that fits does not pay for finding out."""
    month = clock.day_start(clock.day_of(now, preferences.zone).replace(day=1), preferences.zone) // QUARTER
    is_shared = bool(connection.scalar(_HAS_OTHERS, {"project": project_id, "month": month}))
    return [replace(cap, is_shared=is_shared and cap.project is None) for cap in found]


def every_cap(connection: Connection, preferences: Preferences, now: int) -> list[Cap]:
    """The workspace's, then those of each project that may spend."""
    projects = living_projects(connection)
    found = [cap for cap in caps(connection, projects[0].id, preferences, now) if cap.project is None]
    for each in projects:
        if each.state is ProjectState.ACTIVE and (each.monthly_cap_nano, each.daily_cap_nano) != (None, None):
            found += (cap for cap in caps(connection, each.id, preferences, now) if cap.project is not None)
    return found


def check(connection: Connection, project_id: int, preferences: Preferences, now: int, estimate: int) -> int | None:
    """Raises unless the estimate fits. Returns how much more would fit, or None if there is no cap."""
    is_active, found = _standing(connection, project_id, preferences, now)
    if not is_active:
        raise ProjectClosedError(_("This project is archived or deleted, so it spends nothing."))
    if short := [cap for cap in found if cap.used + estimate > cap.limit]:
        in_flight = connection.execute(_IN_FLIGHT, {"now": now, "horizon": now + clock.HOUR}).all()
        firm = [cap for cap in short if not _may_free_up(cap, in_flight, project_id, preferences)]
        (cap,) = _with_sharing(connection, project_id, (firm or short)[:1], preferences, now)
        refusal = _refusal(connection, cap, estimate, preferences.currency)
        refusal.may_pass = not firm
        raise refusal
    return min((cap.left - estimate for cap in found), default=None)


def _may_free_up(cap: Cap, in_flight: Sequence[Any], project_id: int, preferences: Preferences) -> bool:
    """The estimate is not weighed, because the answers on their way may lower that too."""
    start = clock.day_start(cap.since, preferences.zone)
    under_it = (
        call for call in in_flight if call.at >= start and (cap.project is None or call.project_id == project_id)
    )
    reserved = sum(call.assumed_nano for call in under_it)
    return bool(reserved and cap.used - reserved < cap.limit)


def _refusal(connection: Connection, cap: Cap, estimate: int, currency: Currency) -> OverBudgetError:
    """Its words may reach anyone in the project. So once anyone is limited, they hold none of the workspace's sums."""
    if cap.project is not None or not connection.scalar(select(exists().select_from(ACCESS_LIMIT))):
        state = cap.describe(currency)
    elif cap.period is CapPeriod.MONTH:
        state = _("The workspace's monthly cap leaves too little.")
    else:
        state = _("The workspace's daily cap leaves too little.")
    message = _(
        "Stopped by the budget: {state} This needs about {estimate}; an admin can raise the cap on the Cost page.",
        state=state,
        estimate=currency.show(estimate),
    )
    return OverBudgetError(message) if cap.project is None else OverProjectCapError(message)


def set_project_caps(connection: Connection, project_id: int, limits: Mapping[CapPeriod, int | None]) -> None:
    if limits:
        values = {_OWN_CAP[period].name: nano for period, nano in limits.items()}
        connection.execute(PROJECT.update().where(PROJECT.c.id == project_id).values(values))


def charge(connection: Connection, project_id: int, at: int, nano: int) -> None:
    """Count an amount, or a correction, against the budget. Call it in the transaction that checked."""
    if nano:
        statement = insert(connection, SPEND)
        update = {"nano": SPEND.c.nano + statement.excluded.nano}
        connection.execute(
            statement.on_conflict_do_update(index_elements=["quarter", "project_id"], set_=update),
            {"quarter": at // QUARTER, "project_id": project_id, "nano": nano},
        )

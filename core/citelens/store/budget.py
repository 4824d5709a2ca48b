"""Monthly and daily caps on live calls, at list price, in the workspace's time zone."""

from datetime import date, timedelta

from msgspec import Struct
from sqlalchemy import Connection, bindparam, case, func, select

from citelens import clock
from citelens.errors import OverBudgetError
from citelens.i18n import _
from citelens.pricing.money import Currency, to_nano
from citelens.store.calls import QUARTER
from citelens.store.database import insert
from citelens.store.preferences import Preferences
from citelens.store.tables import SPEND

WARNING_LEVEL = 0.8

_SPENT = select(
    func.coalesce(func.sum(SPEND.c.nano), 0),
    func.coalesce(func.sum(case((SPEND.c.quarter >= bindparam("today"), SPEND.c.nano))), 0),
).where(
    SPEND.c.quarter >= bindparam("month"),
    # A clock that was once set ahead has left spend in the future.
    SPEND.c.quarter < bindparam("tomorrow"),
)


class Cap(Struct):
    period: str  # month or day
    since: date
    limit: int
    used: int  # includes what calls in flight have reserved

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)

    @property
    def nearly_spent(self) -> bool:
        return self.used >= self.limit * WARNING_LEVEL

    def describe(self, currency: Currency) -> str:
        amounts = {"used": currency.show(self.used), "limit": currency.show(self.limit)}
        if self.period == "month":
            return _("{used} of the {limit} monthly cap is used.", **amounts)
        return _("{used} of the {limit} daily cap is used.", **amounts)


def caps(connection: Connection, project_id: int, preferences: Preferences, now: int) -> list[Cap]:
    today = clock.day_of(now, preferences.zone)
    starts = {"month": today.replace(day=1), "today": today, "tomorrow": today + timedelta(days=1)}
    quarters = {name: clock.day_start(day, preferences.zone) // QUARTER for name, day in starts.items()}
    this_month, this_day = connection.execute(_SPENT, quarters).one()
    periods = (
        ("month", starts["month"], preferences.monthly_cap, this_month),
        ("day", today, preferences.daily_cap, this_day),
    )
    return [Cap(period, since, to_nano(cap), int(used)) for period, since, cap, used in periods if cap is not None]


def check(connection: Connection, project_id: int, preferences: Preferences, now: int, estimate: int) -> None:
    for cap in caps(connection, project_id, preferences, now):
        if cap.used + estimate > cap.limit:
            raise OverBudgetError(
                _(
                    "Stopped by the budget: {state} This needs about {estimate}; raise the cap on the Cost page.",
                    state=cap.describe(preferences.currency),
                    estimate=preferences.currency.show(estimate),
                )
            )


def charge(connection: Connection, project_id: int, at: int, nano: int) -> None:
    """Count an amount, or a correction, against the budget. Call it in the transaction that checked."""
    if nano:
        statement = insert(connection, SPEND)
        update = {"nano": SPEND.c.nano + statement.excluded.nano}
        connection.execute(
            statement.on_conflict_do_update(index_elements=["quarter", "project_id"], set_=update),
            {"quarter": at // QUARTER, "project_id": project_id, "nano": nano},
        )

"""Corrections to recorded costs."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, exists, func, select

from citelens import clock
from citelens.pricing.estimate import assumed
from citelens.pricing.prices import PriceList
from citelens.store import budget
from citelens.store.calls import PRICE_COLUMNS, QUARTER, price_values, touch, unpack
from citelens.store.database import Database
from citelens.store.tables import CALL

_BATCH = 2_000
_COLUMNS = (*PRICE_COLUMNS, "assumed_nano")


def cost_of(call: Any) -> int:
    """At list price, with the stand-in for whatever is unknown."""
    return int((call.tokens_nano or 0) + (call.search_nano or 0) + call.assumed_nano)


def give_up_on(connection: Connection, *where: Any) -> None:
    """Calls whose process died may have been billed: their reservation stays, as an unknown outcome."""
    lost = CALL.update().where(CALL.c.status == "pending", *where).values(status="unknown", problem="lost")
    touch(connection, connection.execute(lost.returning(CALL.c.project_id, CALL.c.at)).all())


def give_up_on_lost_calls(database: Database) -> None:
    """A live process keeps renewing its calls' leases. One that ends far ahead was set by a wrong clock."""
    now = clock.now()
    lapsed = ~func.coalesce(CALL.c.alive_until, 0).between(now, now + clock.HOUR)
    if database.value(select(exists().where(CALL.c.status == "pending", lapsed))):
        with database.write() as connection:
            give_up_on(connection, lapsed)


def _correct(database: Database, values_for: Callable[[Any], tuple[Any, ...]], *where: Any) -> int:
    changed = last_id = 0
    query = (
        select(*CALL.c["id", "at", "project_id", "budgeted", "answer"], *CALL.c[_COLUMNS])
        .where(*where)
        .order_by(CALL.c.id)
    )
    while True:
        with database.write() as connection:
            rows = connection.execute(query.where(CALL.c.id > last_id).limit(_BATCH)).all()
            updates, times, corrections = [], [], Counter[tuple[int, int]]()
            for row in rows:
                if (values := values_for(row)) != tuple(row[-len(_COLUMNS) :]):
                    new = dict(zip(_COLUMNS, values, strict=True))
                    updates.append(new | {"call_id": row.id})
                    times.append((row.project_id, row.at))
                    cost = (new["tokens_nano"] or 0) + (new["search_nano"] or 0) + new["assumed_nano"]
                    corrections[row.project_id, row.at // QUARTER] += (cost - cost_of(row)) * row.budgeted
            if updates:
                connection.execute(CALL.update().where(CALL.c.id == bindparam("call_id")), updates)
            for (project_id, quarter), nano in corrections.items():
                budget.charge(connection, project_id, quarter * QUARTER, nano)
            touch(connection, times)
        changed += len(updates)
        if len(rows) < _BATCH:
            return changed
        last_id = rows[-1].id


def reprice(database: Database, prices: PriceList, since: int = 0) -> int:
    """Price past calls again, each at its own time. Returns how many changed."""

    def repriced(row: Any) -> tuple[Any, ...]:
        price = prices.price(unpack(row.answer, None), row.at)
        return *price_values(price), assumed(price)

    billed = (CALL.c.status.not_in(["pending", "unknown"]), CALL.c.answer.is_not(None))
    return _correct(database, repriced, CALL.c.at >= since, *billed)


def write_off_unknown(database: Database, ids: Sequence[int]) -> None:
    """For when the invoice shows that these calls, whose outcome is unknown, were not billed."""
    for start in range(0, len(ids), _BATCH):
        chosen = CALL.c.id.in_(ids[start : start + _BATCH])
        _correct(database, lambda _row: (0, 0, 0, None, 0, 0), CALL.c.status == "unknown", chosen)

"""Recorded costs: correcting them, and reading what the snapshot does not hold."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, exists, func, select

from citelens import clock
from citelens.model.answer import Answer
from citelens.model.calls import CallStatus, Origin
from citelens.model.cost import Repriced
from citelens.model.projects import Project, ProjectState
from citelens.pricing.estimate import assumed
from citelens.pricing.prices import PriceList
from citelens.store import budget
from citelens.store.calls import PRICE_COLUMNS, QUARTER, price_values, touch, unpack
from citelens.store.database import Database
from citelens.store.tables import CALL, PROJECT, RUN

_PART = 2_000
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


def _correct(connection: Connection, prices: Mapping[int, tuple[Any, ...]], *where: Any) -> int:
    """Gives calls new values of `_COLUMNS`, by id, and moves the budget and their runs by the difference."""
    query = select(*CALL.c["id", "at", "project_id", "run_id", "budgeted"], *CALL.c[_COLUMNS])
    updates, times, corrections, of_runs = [], [], Counter[tuple[int, int]](), Counter[int]()
    for row in connection.execute(query.where(CALL.c.id.in_(prices), *where)).all():
        new = dict(zip(_COLUMNS, prices[row.id], strict=True))
        updates.append(new | {"call_id": row.id})
        times.append((row.project_id, row.at))
        cost = (new["tokens_nano"] or 0) + (new["search_nano"] or 0) + new["assumed_nano"]
        corrections[row.project_id, row.at // QUARTER] += (cost - cost_of(row)) * row.budgeted
        if row.run_id is not None:
            of_runs[row.run_id] += cost - cost_of(row)
    if updates:
        connection.execute(CALL.update().where(CALL.c.id == bindparam("call_id")), updates)
    for (project_id, quarter), nano in corrections.items():
        budget.charge(connection, project_id, quarter * QUARTER, nano)
    if of_runs:
        moved = RUN.update().where(RUN.c.id == bindparam("run")).values(spent_nano=RUN.c.spent_nano + bindparam("nano"))
        connection.execute(moved, [{"run": run_id, "nano": nano} for run_id, nano in of_runs.items()])
    touch(connection, times)
    return len(updates)


def reprice_in_parts(database: Database, prices: PriceList) -> Iterator[Repriced]:
    """Prices every project's calls again, each at its own time. Other writers wait only while a part is saved."""
    billed = (CALL.c.status.not_in([CallStatus.PENDING, CallStatus.UNKNOWN]), CALL.c.answer.is_not(None))
    query = select(*CALL.c["id", "at", "answer"], *CALL.c[_COLUMNS]).where(*billed).order_by(CALL.c.id).limit(_PART)
    newest = database.value(select(func.max(CALL.c.id))) or 0
    changed = last_id = 0
    while rows := database.rows(query.where(CALL.c.id > last_id, CALL.c.id <= newest)):
        different = {}
        for row in rows:
            price = prices.price(unpack(row.answer, None), row.at)
            if (values := (*price_values(price), assumed(price))) != tuple(row[-len(_COLUMNS) :]):
                different[row.id] = values
        if different:
            with database.write() as connection:
                changed += _correct(connection, different, *billed)
        last_id = rows[-1].id
        yield Repriced(last_id / newest, changed)
    yield Repriced(1, changed)


def write_off_unknown(database: Database, ids: Sequence[int]) -> int:
    """For when the invoice shows that these calls were not billed. Returns how many had an unknown outcome."""
    written_off = 0
    for start in range(0, len(ids), _PART):
        with database.write() as connection:
            free = dict.fromkeys(ids[start : start + _PART], (0, 0, 0, None, 0, 0))
            written_off += _correct(connection, free, CALL.c.status == CallStatus.UNKNOWN)
    return written_off


def answers_to_price(database: Database, ids: Sequence[int]) -> dict[int, Answer]:
    """Without their text."""
    stored = select(CALL.c.id, CALL.c.answer).where(CALL.c.answer.is_not(None))
    with database.read() as connection:
        return {
            call_id: unpack(packed, None)
            for start in range(0, len(ids), _PART)
            for call_id, packed in connection.execute(stored.where(CALL.c.id.in_(ids[start : start + _PART])))
        }


def one_import_spans(database: Database, project_id: int, at: int) -> bool:
    """Whether the project's imported calls just before and just after this time came in the same import."""
    import_id = select(CALL.c.import_id).where(CALL.c.origin == Origin.IMPORT, CALL.c.project_id == project_id).limit(1)
    before = database.value(import_id.where(CALL.c.at < at).order_by(CALL.c.at.desc()))
    return bool(before == database.value(import_id.where(CALL.c.at >= at).order_by(CALL.c.at)))


def every_project(database: Database) -> list[Project]:
    """Deleted ones too, since what they spent still counts."""
    return database.load(Project, order=PROJECT.c.id)


def covers_several_projects(database: Database) -> bool:
    """One that was deleted before it made any call is as if it had never been."""
    projects = every_project(database)
    deleted = [each.id for each in projects if each.state is ProjectState.DELETED]
    if len(projects) - len(deleted) > 1:
        return True
    return bool(deleted and database.value(select(exists().where(CALL.c.project_id.in_(deleted)))))


def models_used(database: Database, project_id: int) -> list[tuple[str, str]]:
    """(engine, model) of the project's latest calls."""
    latest = select(CALL.c.engine, CALL.c.model).where(CALL.c.project_id == project_id).order_by(CALL.c.at.desc())
    return sorted({(engine, model) for engine, model in database.rows(latest.limit(_PART)) if model})

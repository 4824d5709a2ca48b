"""Erases a deleted project, in short transactions. Its calls stay in the ledger, with nothing but their cost.

Deleting notes a debt, and the last transaction here clears it, so any process can finish it after a kill.
"""

from collections.abc import Sequence

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, func, select, tuple_

from citelens.model.calls import CallStatus, Origin, Removal
from citelens.model.projects import ProjectState
from citelens.store import calls, runs
from citelens.store import tables as t
from citelens.store.database import Database, save
from citelens.store.prompts import drop_if_unused
from citelens.store.scrubs import owe_scrub
from citelens.store.setups import drop_unused_setups

_DEBT = "erasing_project:"
_ROWS_A_TRANSACTION = 1_000
_CLEARED = ("text", "detail", "prompt_id", "set_id", "run_id", "variant", "repeat", "import_id", "fingerprint", "log")


class ProjectContents(Struct, frozen=True):
    """What deleting a project would erase."""

    answers: int  # everyone's
    prompt_sets: int
    brands: int
    runs: int
    schedules: int
    imported: int  # of the answers


def contents_of(connection: Connection, project_id: int) -> ProjectContents:
    def count(table: Table, *where: ColumnElement[bool]) -> int:
        return connection.scalar(select(func.count()).where(table.c.project_id == project_id, *where)) or 0

    is_kept = t.CALL.c.removed.is_distinct_from(Removal.DELETED)
    has_prompts = t.PROMPT_SET.c.id.in_(select(t.SET_ITEM.c.set_id).where(t.SET_ITEM.c.position.is_not(None)))
    return ProjectContents(
        answers=count(t.CALL, is_kept),
        prompt_sets=count(t.PROMPT_SET, has_prompts),
        brands=count(t.BRAND),
        runs=count(t.RUN),
        schedules=count(t.SCHEDULE),
        imported=count(t.CALL, is_kept, t.CALL.c.origin == Origin.IMPORT),
    )


def mark_deleted(transaction: Connection, project_id: int) -> None:
    """Nobody can open it or spend in it now. Limits that name it stay, or their people would see everything."""
    gone = {"state": ProjectState.DELETED, "name": "", "monthly_cap_nano": None, "daily_cap_nano": None}
    transaction.execute(t.PROJECT.update().where(t.PROJECT.c.id == project_id), gone)
    runs.pause_project(transaction, project_id)
    # So that an answer in flight is never stored.
    in_flight = (t.CALL.c.status == CallStatus.PENDING, t.CALL.c.project_id == project_id)
    transaction.execute(t.CALL.update().where(*in_flight).values(removed=Removal.DELETED))
    for table in (t.SCHEDULE, t.ALERT):
        transaction.execute(table.delete().where(table.c.project_id == project_id))
    save(transaction, t.Preference(f"{_DEBT}{project_id}", "true"))
    owe_scrub(transaction)


def unerased_projects(database: Database) -> list[int]:
    names = database.rows(select(t.PREFERENCE.c.name).where(t.PREFERENCE.c.name.startswith(_DEBT, autoescape=True)))
    return [int(name.removeprefix(_DEBT)) for (name,) in names]


def _strip_calls(transaction: Connection, ids: Sequence[int]) -> None:
    columns = t.CALL.c["id", "project_id", "at", "prompt_id", "answer"]
    rows = transaction.execute(select(*columns).where(t.CALL.c.id.in_(ids))).all()
    cleared = dict.fromkeys(_CLEARED) | {"removed": Removal.DELETED, "author": "", "written_at": None}
    transaction.execute(
        t.CALL.update().where(t.CALL.c.id == bindparam("call")).values(cleared),
        [
            {"call": row.id, "answer": row.answer and calls.pack_for_pricing(calls.unpack(row.answer, None))}
            for row in rows
        ],
    )
    transaction.execute(t.FINDING.delete().where(t.FINDING.c.call_id.in_(ids)))
    drop_if_unused(transaction, *{row.prompt_id for row in rows if row.prompt_id})
    calls.touch(transaction, ((row.project_id, row.at) for row in rows))


def _delete_all(database: Database, table: Table, which: ColumnElement[bool]) -> None:
    """With the prompts that nothing else uses."""
    key = table.primary_key.columns
    some = table.delete().where(tuple_(*key).in_(select(*key).where(which).limit(_ROWS_A_TRANSACTION).correlate(None)))
    while True:
        with database.write() as transaction:
            deleted = transaction.scalars(some.returning(table.c.get("prompt_id", key[0]))).all()
            if "prompt_id" in table.c:
                drop_if_unused(transaction, *set(deleted))
        if len(deleted) < _ROWS_A_TRANSACTION:
            return


def erase(database: Database, project_id: int) -> None:
    """Rows go before those that they refer to, so it can stop after any transaction."""

    def ids_in(table: Table) -> Select[int]:
        return select(table.c.id).where(table.c.project_id == project_id)

    is_stripped = (t.CALL.c.author == "") & t.CALL.c.removed.is_not_distinct_from(Removal.DELETED)
    ids = [call_id for (call_id,) in database.rows(ids_in(t.CALL).where(~is_stripped))]
    for start in range(0, len(ids), _ROWS_A_TRANSACTION):
        with database.write() as transaction:
            _strip_calls(transaction, ids[start : start + _ROWS_A_TRANSACTION])
    _delete_all(database, t.SLOT, t.SLOT.c.run_id.in_(ids_in(t.RUN)))
    _delete_all(database, t.SET_ITEM, t.SET_ITEM.c.set_id.in_(ids_in(t.PROMPT_SET)))
    _delete_all(database, t.HELD, t.HELD.c.import_id.in_(ids_in(t.IMPORT)))
    for table in (t.SCHEDULE, t.RUN, t.PROMPT_SET, t.EXCHANGED, t.IMPORT, t.BRAND, t.CATEGORY, t.ALERT):
        _delete_all(database, table, table.c.project_id == project_id)
    with database.write() as transaction:
        drop_unused_setups(transaction)
        # A scan lists brands' names.
        transaction.execute(t.SCAN.delete().where(t.SCAN.c.id.not_in(select(t.FINDING.c.scan_id).distinct())))
        transaction.execute(t.PREFERENCE.delete().where(t.PREFERENCE.c.name == f"{_DEBT}{project_id}"))
        owe_scrub(transaction)

"""Setups, stored once under their hash, and their places in runs."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import Connection, exists, select

from citelens.model.setup import Setup
from citelens.model.units import text_id
from citelens.store.database import insert_many, storable
from citelens.store.tables import SETUP, VARIANT


def unpack_setup(body: str) -> Setup:
    return msgspec.json.decode(body, type=Setup)


def add_variants(connection: Connection, run_id: int, setups: Sequence[Setup | None]) -> None:
    """A None leaves its position empty."""
    bodies = {place: storable(msgspec.json.encode(setup).decode()) for place, setup in enumerate(setups) if setup}
    insert_many(connection, SETUP, ("id", "body"), [(text_id(body), body) for body in bodies.values()])
    rows = [(run_id, position, text_id(body)) for position, body in bodies.items()]
    insert_many(connection, VARIANT, ("run_id", "position", "setup_id"), rows)


def setups_of(connection: Connection, run_ids: Collection[int]) -> dict[int, dict[int, Setup]]:
    """By run, and then by variant, in order."""
    found: dict[int, dict[int, Setup]] = defaultdict(dict)
    query = select(VARIANT.c.run_id, VARIANT.c.position, SETUP.c.body).join(SETUP).where(VARIANT.c.run_id.in_(run_ids))
    for run_id, position, body in connection.execute(query.order_by(VARIANT.c.position)):
        found[run_id][position] = unpack_setup(body)
    return found


def drop_unused_setups(connection: Connection) -> None:
    """An instruction is its author's text, so it must not outlive the last answer that used it."""
    connection.execute(SETUP.delete().where(~exists().where(VARIANT.c.setup_id == SETUP.c.id)))

"""One pace for each connection, shared by every thread and process."""

import time

from sqlalchemy import bindparam, select

from citelens import clock
from citelens.store.database import Database, load, save
from citelens.store.tables import THROTTLE, Throttle

_HELD_UNTIL = select(THROTTLE.c.held_until).where(THROTTLE.c.connection == bindparam("name"))


def _advance(database: Database, name: str, *, gap: int = 0, hold: int = 0) -> int:
    with database.write() as connection:
        throttle = (load(connection, Throttle, THROTTLE.c.connection == name) or [Throttle(connection=name)])[0]
        throttle.held_until = max(throttle.held_until, hold)
        turn = max(clock.now(), throttle.next_turn, throttle.held_until)
        throttle.next_turn = turn + gap
        save(connection, throttle)
    return turn


def hold_everyone(database: Database, name: str, seconds: float) -> None:
    _advance(database, name, hold=clock.now() + round(seconds * clock.SECOND))


def wait_turn(database: Database, name: str, requests_per_minute: int) -> None:
    while True:
        if requests_per_minute:
            turn = _advance(database, name, gap=-(-60 * clock.SECOND // requests_per_minute))
            time.sleep(max(turn - clock.now(), 0) / clock.SECOND)
        with database.read() as connection:
            held = (connection.scalar(_HELD_UNTIL, {"name": name}) or 0) - clock.now()
        if held <= 0:
            return
        time.sleep(held / clock.SECOND)

"""One pace for each connection, shared by every thread and process."""

import math
import time
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, select

from citelens import clock
from citelens.store.database import Database, save
from citelens.store.tables import THROTTLE, Throttle

LONGEST_HOLD_SECONDS = 120
_SAME_MOMENT_SECONDS = 0.05  # with no limit to keep to, lanes that start together look for a hold once
_STORED = select(*THROTTLE.c["next_turn", "held_until"]).where(THROTTLE.c.connection == bindparam("name"))


def _read(connection: Connection, name: str) -> tuple[int, int]:
    """(the next turn, the end of a hold). A time further off than any wait was set by a wrong clock, and is dropped."""
    stored: Sequence[int] = connection.execute(_STORED, {"name": name}).first() or (0, 0)
    latest = clock.now() + (LONGEST_HOLD_SECONDS + 5) * clock.SECOND
    next_turn, held_until = (at if at <= latest else 0 for at in stored)
    return next_turn, held_until


class Pace:
    def __init__(self, database: Database, requests_per_minute: int) -> None:
        self._database, self._requests_per_minute = database, requests_per_minute
        self._found_free_at: dict[str, float] = {}  # by connection, on the monotonic clock

    def hold_everyone(self, name: str, seconds: float) -> None:
        until = clock.now() + round(min(seconds, LONGEST_HOLD_SECONDS) * clock.SECOND)
        with self._database.write() as connection:
            next_turn, held_until = _read(connection, name)
            save(connection, Throttle(connection=name, next_turn=next_turn, held_until=max(held_until, until)))
        self._found_free_at.pop(name, None)

    def take_turn(self, name: str) -> float:
        """0 if a request may go now, and the turn is taken. Otherwise, the seconds to wait before asking again."""
        looked_at = time.monotonic()
        if looked_at - self._found_free_at.get(name, -math.inf) < _SAME_MOMENT_SECONDS:
            return 0
        with self._database.read() as connection:
            wait = max(_read(connection, name)) - clock.now()
        if wait <= 0 and not self._requests_per_minute:
            self._found_free_at[name] = looked_at
        elif wait <= 0:
            with self._database.write() as connection:
                now = clock.now()
                if (wait := max(_read(connection, name)) - now) <= 0:
                    gap = -(-60 * clock.SECOND // self._requests_per_minute)
                    save(connection, Throttle(connection=name, next_turn=now + gap, held_until=0))
        return max(wait, 0) / clock.SECOND

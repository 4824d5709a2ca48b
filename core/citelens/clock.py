"""Time as stored (milliseconds since 1970, UTC) and the calendar days it falls on."""

import time
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

PACIFIC = ZoneInfo("America/Los_Angeles")
SECOND = 1000
HOUR = 3600 * SECOND
DAY = 24 * HOUR


def now() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    return round(moment.timestamp() * SECOND)


def to_datetime(at: int, zone: tzinfo = UTC) -> datetime:
    return datetime.fromtimestamp(at / SECOND, zone)


def day_of(at: int, zone: tzinfo) -> date:
    return to_datetime(at, zone).date()


def day_start(day: date, zone: tzinfo) -> int:
    return to_ms(datetime(day.year, day.month, day.day, tzinfo=zone))


def day_end(day: date, zone: tzinfo) -> int:
    """The first moment after the day."""
    return day_start(day + timedelta(days=1), zone)


def next_month(day: date) -> date:
    return (day.replace(day=28) + timedelta(days=4)).replace(day=1)


def billing_day(at: int) -> date:
    """The Pacific day, on which Google counts its allowances."""
    return _billing_day_of_hour(at // HOUR)


@lru_cache(maxsize=32768)
def _billing_day_of_hour(hour: int) -> date:
    return day_of(hour * HOUR, PACIFIC)

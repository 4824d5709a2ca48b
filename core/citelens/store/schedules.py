"""When prompt sets run by themselves."""

from operator import attrgetter
from zoneinfo import ZoneInfo

from croniter import croniter
from sqlalchemy import Connection, select

from citelens import clock
from citelens.errors import CitelensError, NotFoundError
from citelens.i18n import _
from citelens.model.monitoring import DAYS_OF, Frequency, Schedule
from citelens.store.database import Database, load, save
from citelens.store.preferences import read_preferences, set_preferences
from citelens.store.projects import changing
from citelens.store.prompts import require_set
from citelens.store.tables import PREFERENCE, SCHEDULE, Preference


def next_time(schedule: Schedule, zone: ZoneInfo, after: int) -> int:
    of_month = (schedule.day or "L") if schedule.frequency == Frequency.MONTHLY else "*"
    of_week = (schedule.day + 1) % 7 if schedule.frequency == Frequency.WEEKLY else "*"
    # Counted on the wall clock, so that an hour repeated by daylight saving does not fire twice.
    wall_clock = clock.to_datetime(after, zone).replace(tzinfo=None)
    times = croniter(f"{schedule.minute} {schedule.hour} {of_month} * {of_week}", wall_clock)
    while (at := clock.to_ms(times.get_next(type(wall_clock)).replace(tzinfo=zone, fold=0))) <= after:
        continue
    return at


def times_between(schedule: Schedule, zone: ZoneInfo, start: int, end: int) -> list[int]:
    times = []
    while (start := next_time(schedule, zone, start)) < end:
        times.append(start)
    return times


def schedules_of(database: Database, project_id: int) -> list[Schedule]:
    return database.load(Schedule, SCHEDULE.c.project_id == project_id, order=SCHEDULE.c.id)


def enabled_schedules(database: Database, project_id: int) -> list[Schedule]:
    return database.load(Schedule, SCHEDULE.c.project_id == project_id, SCHEDULE.c.enabled, order=SCHEDULE.c.id)


def _save_from_now(connection: Connection, schedule: Schedule) -> Schedule:
    schedule.next_at = next_time(schedule, read_preferences(connection).zone, clock.now())
    return save(connection, schedule)


def add_schedule(database: Database, schedule: Schedule) -> Schedule:
    """An exact twin is refused: it would pay for every answer twice."""
    plan = attrgetter("set_id", "models", "repeats", "frequency", "day", "hour", "minute")
    is_real_day = schedule.frequency == Frequency.DAILY or schedule.day in DAYS_OF[schedule.frequency]
    if not (is_real_day and schedule.hour in range(24) and schedule.minute in range(60)):
        raise CitelensError(_("A schedule needs a time of day, and a day that every week or month has."))
    with changing(database, schedule.project_id) as connection:
        require_set(connection, schedule.project_id, schedule.set_id)
        others = load(connection, Schedule, SCHEDULE.c.set_id == schedule.set_id)
        if any(plan(other) == plan(schedule) for other in others):
            raise CitelensError(_("That schedule exists already."))
        return _save_from_now(connection, schedule)


def _own(connection: Connection, project_id: int, schedule_id: int) -> Schedule:
    for schedule in load(connection, Schedule, SCHEDULE.c.project_id == project_id):
        if schedule.id == schedule_id:
            return schedule
    raise NotFoundError(_("This schedule has been deleted."))


def enable_schedule(database: Database, project_id: int, schedule_id: int, enabled: bool) -> None:
    with changing(database, project_id) as connection:
        schedule = _own(connection, project_id, schedule_id)
        schedule.enabled = enabled
        _save_from_now(connection, schedule)


def follow_the_clock(database: Database) -> None:
    """A clock that goes back leaves schedules waiting for a time that is far off, so they are brought forward.

    It may be the new reading that is wrong. So the time that each was waiting for is noted, and is taken up again
    if the clock returns to it.
    """
    now = clock.now()
    with database.write() as connection:
        zone = read_preferences(connection).zone
        for schedule in load(connection, Schedule, SCHEDULE.c.enabled):
            note = PREFERENCE.c.name == (name := f"schedule_waited_for:{schedule.id}")
            noted = connection.scalar(select(PREFERENCE.c.value).where(note))
            # With a day's slack, so that a small step back cannot fire the last time again.
            if schedule.next_at > next_time(schedule, zone, now + clock.DAY):
                save(connection, Preference(name=name, value=str(schedule.next_at)))
                _save_from_now(connection, schedule)
            elif noted and int(noted) == next_time(schedule, zone, now):
                connection.execute(PREFERENCE.delete().where(note))
                _save_from_now(connection, schedule)


def delete_schedule(database: Database, project_id: int, schedule_id: int) -> None:
    with changing(database, project_id) as connection:
        connection.execute(SCHEDULE.delete().where(SCHEDULE.c.id == _own(connection, project_id, schedule_id).id))


def set_time_zone(database: Database, name: str) -> None:
    """Schedules keep their time of day."""
    set_preferences(database, time_zone=ZoneInfo(name).key)
    with database.write() as connection:
        for schedule in load(connection, Schedule, SCHEDULE.c.next_at > clock.now()):
            _save_from_now(connection, schedule)

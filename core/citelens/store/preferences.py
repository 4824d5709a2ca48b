"""Workspace choices, which live in the database."""

from decimal import Decimal
from zoneinfo import ZoneInfo

import msgspec
from sqlalchemy import Connection, select

from citelens.pricing.money import Currency
from citelens.pricing.prices import Override
from citelens.store.database import Database, save
from citelens.store.tables import PREFERENCE, Preference

MAX_RETENTION_DAYS = 3650


class Preferences(msgspec.Struct, frozen=True):
    keep_sources: bool | None = None  # None: not decided
    follow_links: bool = False
    read_titles: bool = False
    time_zone: str | None = None  # None: UTC, until a browser tells us
    currency: Currency = Currency()
    monthly_cap: Decimal | None = Decimal(100)
    daily_cap: Decimal | None = Decimal(50)
    history_days: int = 730
    monitoring_days: int = 730
    overrides: tuple[Override, ...] = ()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone or "UTC")


_EVERY = select(PREFERENCE)


def read_preferences(connection: Connection) -> Preferences:
    return msgspec.convert(
        {name: msgspec.json.decode(value) for name, value in connection.execute(_EVERY)}, Preferences
    )


def write_preferences(connection: Connection, **values: object) -> None:
    msgspec.convert(msgspec.to_builtins(values), Preferences)
    for name, value in values.items():
        save(connection, Preference(name=name, value=msgspec.json.encode(value).decode()))


def set_preferences(database: Database, **values: object) -> None:
    """Pass only what the user changed: the rest may have been changed by someone else since it was read."""
    with database.write() as connection:
        write_preferences(connection, **values)


def add_override(database: Database, added: Override) -> None:
    """It goes last, where it wins over others for the same model and day."""
    with database.write() as connection:
        others = [each for each in read_preferences(connection).overrides if each != added]
        write_preferences(connection, overrides=[*others, added])


def remove_override(database: Database, removed: Override) -> None:
    with database.write() as connection:
        others = [each for each in read_preferences(connection).overrides if each != removed]
        write_preferences(connection, overrides=others)

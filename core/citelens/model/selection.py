"""Which calls a figure is about: a filter, its periods, and the moment at which they were read."""

from datetime import date, timedelta
from enum import StrEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from citelens import clock
from citelens.model.calls import Origin

Grain = Literal["day", "week", "month"]
_FIRST_DAY = date(1970, 1, 1)


class Subject(StrEnum):
    """Each has a snapshot of its own."""

    CITATIONS = "citations"
    COST = "cost"


class Edition(Struct, frozen=True):
    """Names one moment of a snapshot. Figures that were asked for with the same edition agree with each other."""

    subject: Subject
    version: int


class Selection(Struct, frozen=True):
    first: date | None = None
    last: date | None = None
    origins: tuple[str, ...] = ()
    set_id: int | None = None
    tag: str | None = None
    engine: str | None = None
    model: str | None = None
    branded: Literal["auto", "include", "exclude"] = "auto"  # auto: left out of brand figures only
    prompt: int | None = None

    def between(self, first: date | None, last: date | None) -> "Selection":
        return replace(self, first=first, last=last)

    def within(self, first: date, last: date) -> "Selection":
        """The part of these days that is in the period."""
        return self.between(max(first, self.first or first), min(last, self.last or last))

    def previous(self) -> "Selection | None":
        """The period of the same length just before."""
        if self.first is None or self.last is None or self.first <= _FIRST_DAY:
            return None
        length = min(self.last - self.first + timedelta(1), self.first - _FIRST_DAY)
        return self.between(self.first - length, self.first - timedelta(1))

    def usual_grain(self, found: "Facets", *, daily_up_to: int) -> Grain:
        """What suits a chart of the period, or where that is open, of all the calls."""
        if self.first and self.last:
            days = (self.last - self.first).days + 1
        else:
            days = ((found.last_at or 0) - (found.first_at or 0)) // clock.DAY + 1
        return "day" if days <= daily_up_to else "week" if days <= 200 else "month"


class Facets(Struct):
    """What there is to filter by."""

    origins: list[str]
    answered_origins: list[str]  # those with answers that citation figures can count
    engines: list[str]
    models: list[str]
    first_at: int | None
    last_at: int | None
    last_past_at: int | None  # leaves out calls dated after today, as a wrong clock makes them
    sets: dict[int, str] = {}  # names, by id
    tags: list[str] = []

    @property
    def citation_origins(self) -> tuple[str, ...]:
        """Playground trials count only until there is anything better."""
        return tuple(
            origin for origin in (Origin.MONITOR.value, Origin.IMPORT.value) if origin in self.answered_origins
        )


def bucket_start(day: date, grain: Grain) -> date:
    return day if grain == "day" else day - timedelta(day.weekday()) if grain == "week" else day.replace(day=1)


def bucket_last(start: date, grain: Grain) -> date:
    return (
        start if grain == "day" else start + timedelta(6) if grain == "week" else clock.next_month(start) - timedelta(1)
    )


class Period(Struct, frozen=True):
    """The days of a day, week or month that are counted."""

    first: date
    last: date
    is_partial: bool

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} – {self.last}"

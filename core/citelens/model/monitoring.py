"""What a project watches: its brands and prompt sets, when they are asked, and what it is told."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from citelens.i18n import N_
from citelens.model.units import Time

UNWANTED = "unwanted"  # the one category with a meaning: its domains are flagged in every view
MAX_SET_SIZE = 20_000
MAX_SET_NAME_LENGTH = 100
MAX_REPEATS = 50
LAST_DAY_OF_MONTH = 0


class Brand(Struct, kw_only=True):
    id: int = 0
    project_id: int = 0
    name: str
    own: bool = False
    colour: int = 0
    sites: list[str] = []
    aliases: list[str] = []
    exclusions: list[str] = []  # phrases in which its name is not a mention


class PromptSet(Struct, kw_only=True):
    id: int = 0
    project_id: int
    name: str


class ListedSet(Struct, frozen=True):
    """A prompt set that has not been deleted."""

    id: int
    name: str
    size: int  # how many prompts it holds


class TaggedPrompt(Struct):
    text: str
    tags: list[str] = []


class Frequency(StrEnum):
    DAILY = "daily"
    WEEKLY = "weekly"
    MONTHLY = "monthly"


FREQUENCY_LABELS = {Frequency.DAILY: N_("Daily"), Frequency.WEEKLY: N_("Weekly"), Frequency.MONTHLY: N_("Monthly")}
RUNS_A_MONTH = {Frequency.DAILY: 365.25 / 12, Frequency.WEEKLY: 365.25 / 12 / 7, Frequency.MONTHLY: 1.0}
# The values of `Schedule.day` that each frequency takes. Every month has the first 28.
DAYS_OF = {Frequency.DAILY: [0], Frequency.WEEKLY: [*range(7)], Frequency.MONTHLY: [*range(1, 29), LAST_DAY_OF_MONTH]}


class Schedule(Struct, kw_only=True):
    id: int = 0
    project_id: int
    set_id: int
    models: list[str] = []
    repeats: int
    frequency: Frequency
    day: int = 0  # of the week from Monday = 0, or of the month
    hour: int = 9
    minute: int = 0
    author: str
    enabled: bool = True
    next_at: Time = 0
    last_at: Time | None = None
    last_run_id: int | None = None


class AlertKind(StrEnum):
    CHANGE = "change"  # in a brand's citation rate
    NEW_DOMAIN = "new_domain"
    SEARCHES = "searches"  # a jump in searches per prompt
    BUDGET = "budget"  # a cap is nearly spent
    RUN_FAILED = "run_failed"  # or was paused


class Alert(Struct, kw_only=True):
    id: int = 0
    key: str  # one alert for one event, however many workers notice it
    project_id: int | None  # None if it is about the whole workspace
    at: Time
    kind: AlertKind
    values: dict[str, Any] = {}
    seen: bool = False
    delivered: bool = False

"""What was spent, and what will be. Amounts are in nano-dollars."""

from datetime import date
from enum import Enum, StrEnum, auto

from msgspec import Struct

from citelens.i18n import _
from citelens.model.projects import Project
from citelens.model.selection import Edition, Selection

DELETED_PROJECTS = 0  # in place of an id: they have lost their names, so they are counted together


class CostQuery(Struct, frozen=True):
    """Which calls to add up, as of which moment."""

    edition: Edition
    selection: Selection = Selection()
    whole_workspace: bool = False  # and not only the current project


class Dimension(StrEnum):
    """What spend can be broken down by. The values are in URLs."""

    PROJECT = "project"
    MODEL = "model"
    ENGINE = "engine"
    PROMPT = "prompt"
    SET = "set_id"
    ORIGIN = "origin"
    AUTHOR = "author"


def dimensions(*, whole_workspace: bool) -> list[Dimension]:
    """Prompts and their sets are read only inside their project."""
    left_out = (Dimension.PROMPT, Dimension.SET) if whole_workspace else (Dimension.PROJECT,)
    return [each for each in Dimension if each not in left_out]


class CallKind(Enum):
    ANY = auto()
    LIVE = auto()  # made by Citelens, and ended
    FAILED = auto()  # live, with no whole answer
    UNPRICED = auto()
    UNKNOWN = auto()  # in flight, or with an outcome that is not known
    FRUITLESS = auto()  # it searched, and gave no source


class CallsBehind(Struct, frozen=True):
    """The calls behind one figure: those that meet all of these."""

    kind: CallKind = CallKind.ANY
    having: tuple[Dimension, str | int] | None = None
    searches: int | None = None  # answers that made exactly so many
    problem: str | None = None
    search_query: str | None = None


class Spent(Struct):
    """Nano-dollars. `assumed` stands in for unpriced calls and unknown outcomes, and is in no other figure."""

    calls: int = 0
    searches: int = 0
    tokens: int = 0
    search: int = 0  # after allowances
    search_list: int = 0
    assumed: int = 0
    tokens_unknown: int = 0  # calls
    search_unknown: int = 0
    searches_uncounted: int = 0  # calls that may have searched, and do not say how often

    @property
    def total(self) -> int:
        return self.tokens + self.search + self.assumed

    @property
    def total_list(self) -> int:
        return self.tokens + self.search_list + self.assumed

    @property
    def known_tokens(self) -> int | None:
        """None rather than zero, when all there is to count is unpriced."""
        return None if self.tokens_unknown and not self.tokens else self.tokens

    @property
    def known_searches(self) -> int | None:
        return None if self.searches_uncounted and not self.searches else self.searches

    def known_search(self, *, at_list: bool = False) -> int | None:
        return None if self.search_unknown and not self.search_list else self.search_list if at_list else self.search

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(*(getattr(self, name) + getattr(other, name) for name in self.__struct_fields__))


class SpentOn(Struct):
    """A row of a breakdown."""

    value: str | int | None  # None stands for all that are past the limit
    name: str
    spent: Spent
    copies: int = 0  # a project's calls that are left out of `spent`, because another's row has them


class SharedCalls(Struct):
    """Calls that another project has too, as when one log was imported into both."""

    project: str  # the other one's name
    calls: int

    def describe(self) -> str:
        return _(
            "Calls that are in “{name}” too: {n:,}. They were billed once, so do not add up the two projects' costs.",
            name=self.project,
            n=self.calls,
        )


class CostReport(Struct):
    project: str | None  # its name; None for the whole workspace
    spent: Spent
    unpriced_calls: int
    unknown_outcomes: int
    copies: int  # calls that the workspace counts in another project: a project counts them, and the workspace does not
    shared: list[SharedCalls]
    rows: list[SpentOn] | None  # if a breakdown was asked for


class FanOut(Struct):
    """How often the answers to one prompt searched."""

    prompt_id: int
    prompt: str
    mean: float
    most: int
    answers: int


class Allowance(Struct):
    """Free searches. Every project draws on the same ones."""

    connection: str
    pool: str
    used: int
    limit: int
    resets_at: int

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)


class Health(Struct):
    model: str
    calls: int
    failed: int
    median_ms: float | None
    slow_ms: float | None  # the 95th percentile


class Course(Struct):
    """A month's spend at list price."""

    daily: dict[date, int]  # as far as it is known
    at_list: int | None  # at the end; None with too little recent data
    low: int | None  # a 90% range; None with too few days to judge
    high: int | None


class Forecast(Course):
    month: date
    so_far: Spent
    after_allowance: int | None  # also None for someone who may not know of the allowances
    scheduled: int  # the part of `at_list` that is scheduled runs still to come
    history_days: int
    allowances: list[Allowance]
    live: Course | None  # the part that caps count; None if there is none
    has_imports: bool  # in the spend so far, or in what is to come
    imports_end: date | None  # their last day, if days since then are missing
    imported_days: int  # that are averaged; 0 if imports are not forecast
    hole: list[date]  # this month's days between two imported logs
    imports_lapsed: bool = False  # they end too long ago to be forecast, and that matters
    by_project: list[tuple[Project, "Forecast"]] = []  # the parts of the whole workspace's

    @property
    def awaits_import(self) -> bool:
        """Nothing is known of this month, which is not to say that nothing was spent."""
        return self.imports_end is not None and not self.so_far.calls and self.live is None


class Variation(Struct):
    """How a brand's citations vary. The defaults stand in until the project has repeats to measure."""

    rate: float = 0.2
    correlation: float = 0.5  # between repeats of one prompt
    brand: str | None = None


class Repriced(Struct, frozen=True):
    """How far a repricing has come."""

    part: float  # of the history, from 0 to 1
    changed: int  # calls whose cost it has changed

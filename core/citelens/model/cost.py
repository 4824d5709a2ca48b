"""What was spent, and what will be. Amounts are in nano-dollars."""

from datetime import date

from msgspec import Struct

RUNS_A_MONTH = {"daily": 365.25 / 12, "weekly": 365.25 / 12 / 7, "monthly": 1.0}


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


class Allowance(Struct):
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
    after_allowance: int | None
    scheduled: int  # the part of `at_list` that is scheduled runs still to come
    history_days: int
    allowances: list[Allowance]
    live: Course | None  # the part that caps count; None if there is none
    has_imports: bool  # in the spend so far, or in what is to come
    imports_end: date | None  # their last day, if days since then are missing
    imported_days: int  # that are averaged; 0 if imports are not forecast
    hole: list[date]  # this month's days between two imported logs

    @property
    def awaits_import(self) -> bool:
        """Nothing is known of this month, which is not to say that nothing was spent."""
        return self.imports_end is not None and not self.so_far.calls and self.live is None


class Variation(Struct):
    """How a brand's citations vary. The defaults stand in until the project has repeats to measure."""

    rate: float = 0.2
    correlation: float = 0.5  # between repeats of one prompt
    brand: str | None = None

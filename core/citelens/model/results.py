"""The table of a run that asked many prompts."""

from collections import Counter

from msgspec import Struct, field

from citelens.model.units import Nano


class Tally(Struct):
    """What one prompt got under one setup."""

    answered: int = 0
    owed: int = 0  # repeats that are waiting, or on their way
    failures: Counter[str] = field(default_factory=Counter)  # repeats that ended with no whole answer, by problem
    # Means over its whole answers. None where none of them says.
    coverage: float | None = None
    sources: float | None = None
    cost: Nano = 0  # at list price, of every try whose cost is known
    unknown_costs: int = 0  # the tries that this leaves out
    call_key: str | None = None  # the call to open: its first whole answer, if it has one

    @property
    def repeats(self) -> int:
        return self.answered + self.owed + self.failures.total()


class PromptTallies(Struct):
    prompt: str
    by_variant: dict[int, Tally]

"""The figures of one filter, and the words and colours they are shown with."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TypeVar

from msgspec import Struct, field

from citelens.analytics.citations import By, Citations, Standing, Totals, Trend
from citelens.analytics.comparison import Comparison, ModelMix
from citelens.analytics.context import LeftOut, left_out
from citelens.analytics.intervals import Change
from citelens.analytics.reports import domain_label
from citelens.analytics.snapshot import Snapshot
from citelens.model.projects import TODO_PROJECT
from citelens.model.selection import Facets, Grain, Selection
from citelens.render.pieces import NEUTRAL, PALETTE, colour, domain_colours
from citelens.store.brands import categories
from citelens.store.prompts import prompts_by_tag
from citelens.ui.filters import remembered
from citelens.ui.session import Visit

T = TypeVar("T")
SHOWN_DOMAINS = 25


class Leaders(Struct):
    totals: Totals
    rows: list[Standing]
    left_out: LeftOut


class Moves(Struct):
    changes: dict[str, Change] = {}
    paired_prompts: int = 0
    models: ModelMix = field(default_factory=ModelMix)


def leading_rows(scope: Citations, containing: str, most: int = SHOWN_DOMAINS) -> list[Standing]:
    """Every brand, or the first domains and one more, which tells that the list goes on."""
    if scope.by == "brand":
        return scope.standings()
    return scope.standings([name for name, _rate in scope.ranking(most + 1, containing=containing)])


class Board:
    def __init__(self, visit: Visit, snapshot: Snapshot, facets: Facets, selection: Selection) -> None:
        self.visit = visit
        self.snapshot = snapshot
        self.facets = facets
        self.selection = selection
        self.brands = {brand.name: brand for brand in snapshot.brands}
        self.own = [brand.name for brand in snapshot.brands if brand.own]
        self.main: By = "brand" if self.brands else "domain"
        self._domain_colours = domain_colours(snapshot.brands)
        self._scopes: dict[By, Citations] = {}
        tagged = frozenset(prompts_by_tag(visit.db, TODO_PROJECT).get(selection.tag, ())) if selection.tag else None
        self._context = selection, tagged, visit.preferences.time_zone, visit.authors

    def scope(self, by: By, selection: Selection | None = None) -> Citations:
        if selection is not None:
            return Citations(self.snapshot, selection, by, self.visit.authors)
        if by not in self._scopes:
            self._scopes[by] = self.scope(by, self.selection)
        return self._scopes[by]

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        return remembered(self.snapshot, (self._context, key), compute)

    def later(self, make: Callable[["Board"], T]) -> Callable[[], T]:
        """For a download, which is made on another thread, perhaps after this snapshot has gone."""
        return lambda: self.snapshot.read(lambda now: make(Board(self.visit, now, self.facets, self.selection)))

    def leaders(self, by: By, containing: str = "") -> Leaders:
        def compute() -> Leaders:
            scope = self.scope(by)
            return Leaders(scope.totals, leading_rows(scope, containing), left_out(scope))

        return self.remembered(("leaders", by, containing), compute)

    def comparison(self, by: By) -> Comparison | None:
        earlier = self.selection.previous()
        if earlier is None or (self.facets.first_at or 0) >= self.scope(by).start:
            return None
        return Comparison(self.scope(by), earlier)

    def brand_moves(self) -> Moves:
        def compute() -> Moves:
            comparison = self.comparison("brand")
            if comparison is None:
                return Moves()
            return Moves(comparison.brand_changes(), comparison.prompts, comparison.model_mix())

        return self.remembered("moves", compute)

    def trend(self, by: By, names: Sequence[str], grain: Grain) -> Trend:
        return self.remembered(("trend", by, tuple(names), grain), lambda: self.scope(by).trend(names, grain))

    def prompt_rates(self) -> dict[int, dict[str, tuple[float, float]]]:
        return self.remembered("prompts", self.scope("brand").by_prompt)

    @cached_property
    def categories(self) -> dict[str, str]:
        return categories(self.visit.db, TODO_PROJECT)

    def label(self, by: By, name: str) -> str:
        return name if by == "brand" else domain_label(name)

    def colour(self, by: By, name: str) -> str:
        return colour(self.brands[name].colour) if by == "brand" else self._domain_colours.get(name, NEUTRAL)

    def line_colours(self, by: By, names: Sequence[str]) -> dict[str, str]:
        """Untracked domains get colours that no brand has."""
        taken = {colour(brand.colour) for brand in self.brands.values()} | {PALETTE[0]} if self.brands else set()
        spare = iter(each for each in PALETTE if each not in taken)
        return {
            name: self.colour(by, name) if by == "brand" or name in self._domain_colours else next(spare, NEUTRAL)
            for name in names
        }

"""What a monitoring plan would cost, and how sharp its figures would be, by this project's own measurements."""

from datetime import timedelta

from msgspec import Struct

from citelens import clock
from citelens.analytics import planner
from citelens.analytics.citations import Citations
from citelens.analytics.memory import remembered
from citelens.analytics.spend import Spending
from citelens.app import analysis
from citelens.app.context import Context, reads
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs.analysis import snapshot_of
from citelens.model.cost import Variation
from citelens.model.monitoring import MAX_REPEATS, MAX_SET_SIZE, RUNS_A_MONTH, Frequency
from citelens.model.selection import Edition, Selection
from citelens.pricing.estimate import Typical, assumed, expected_price
from citelens.pricing.prices import Price
from citelens.store.estimates import typical_call

_MEASURED_DAYS = 30


class PlanSize(Struct, frozen=True):
    prompts: int
    repeats: int


class WantedMargins(Struct, frozen=True):
    """Half-widths of 95% intervals, as shares."""

    rate: float
    change: float


class MonthlyPlan(Struct):
    size: PlanSize
    calls: float  # a month
    typical: Typical
    price: Price  # of one call, at list price
    rate_margin: float | None
    change_margin: float | None  # on the month before; None with too few prompts

    @property
    def cost(self) -> float:
        return self.calls * (self.price.known + assumed(self.price))


class OnAnotherModel(Struct):
    calls: int
    cost: int  # at list price
    instead: int | None  # None if that model is unpriced


@reads()
def variation(context: Context, edition: Edition) -> Variation:
    """Of the project's own brand. The edition must be of its citations."""
    snapshot = snapshot_of(context.workspace, context.project.id, edition)
    today = clock.day_of(clock.now(), context.workspace.preferences().zone)
    origins = analysis.facets(context, edition).citation_origins
    recent, viewpoint = Selection(today - timedelta(_MEASURED_DAYS - 1), today, origins), context.viewpoint
    return remembered(
        snapshot,
        ("variation", recent, viewpoint),
        lambda: planner.measure_variation(Citations(snapshot, recent, "brand", viewpoint)),
    )


@reads()
def monthly_plan(
    context: Context, engine: str, model: str, frequency: Frequency, wanted: PlanSize | WantedMargins, spread: Variation
) -> MonthlyPlan | None:
    """For wanted margins, the plan with the fewest calls that reaches them, or None if no allowed one does."""
    runs = RUNS_A_MONTH[frequency]
    if isinstance(wanted, WantedMargins):
        if (found := planner.plan_for(wanted.rate, wanted.change, runs, spread)) is None:
            return None
        wanted = PlanSize(*found)
    if not (1 <= wanted.prompts <= MAX_SET_SIZE and 1 <= wanted.repeats <= MAX_REPEATS):
        limits = {"prompts": MAX_SET_SIZE, "repeats": MAX_REPEATS}
        raise CitelensError(_("A plan has 1 to {prompts:,} prompts, and 1 to {repeats} repeats.", **limits))
    typical, answers_each = typical_call(context.db, context.project.id, engine, model), wanted.repeats * runs
    return MonthlyPlan(
        size=wanted,
        calls=wanted.prompts * answers_each,
        typical=typical,
        price=expected_price(context.workspace.prices(), engine, model, typical),
        rate_margin=planner.level_precision(wanted.prompts, answers_each, spread),
        change_margin=planner.change_precision(wanted.prompts, answers_each, spread),
    )


@reads()
def last_month_on(context: Context, edition: Edition, engine: str, model: str) -> OnAnotherModel:
    """The same tokens and searches as the project's priced calls of last month, at that model's list price today."""
    last = clock.day_of(clock.now(), context.workspace.preferences().zone).replace(day=1) - timedelta(1)
    snapshot = snapshot_of(context.workspace, context.project.id, edition)
    scope = Spending(snapshot, Selection(last.replace(day=1), last), context.viewpoint)
    return OnAnotherModel(*planner.cost_on_model(scope, context.workspace.prices(), engine, model))

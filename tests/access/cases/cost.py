from datetime import date
from decimal import Decimal

from citelens.app import analysis, budget, cost, planner, prices
from citelens.model.budget import CapPeriod
from citelens.model.cost import CallsBehind, CostQuery, Dimension, Variation, dimensions
from citelens.model.monitoring import Frequency
from citelens.model.selection import Selection, Subject
from citelens.pricing.prices import Override
from tests.access.table import ADMIN, VIEWER, Case
from tests.access.world import MODEL

PRICE = Override(MODEL, date(2026, 1, 1), search_per_thousand=Decimal(5))
CAPS = {CapPeriod.MONTH: Decimal(20)}


def edition(use, subject=Subject.COST):
    return analysis.work_out(use.args[0], subject, lambda found: found)


def on_spend(*arguments, subject=Subject.COST):
    """With no filter, and then filtered by the set that it is pointed at."""

    def call(use, things):
        selections = Selection(), Selection(set_id=things.prompt_set.id)
        return [use(CostQuery(edition(use, subject), each), *arguments) for each in selections]

    return call


def every_breakdown(use, things):
    return [on_spend(by, None)(use, things) for by in dimensions(whole_workspace=False)]


def calls_of_prompts(use, things):
    groups = (
        CallsBehind(having=(Dimension.PROMPT, call.prompt_id)) for call in (things.question_call, things.unknown_call)
    )
    return [use(CostQuery(edition(use)), group, None) for group in groups]


CASES = [
    Case(budget.caps, VIEWER),
    Case(budget.every_cap, VIEWER, sweeping=True),
    Case(budget.overruled_caps, ADMIN, sweeping=True),
    Case(budget.set_workspace_caps, ADMIN, lambda use, things: use(CAPS)),
    Case(budget.set_project_caps, ADMIN, lambda use, things: use(CAPS), changes=True),
    Case(cost.offers_whole_workspace, VIEWER),
    Case(cost.this_month, VIEWER, on_spend()),
    Case(cost.total, VIEWER, on_spend()),
    Case(cost.copied_calls, VIEWER, on_spend()),
    Case(cost.shared_calls, VIEWER, on_spend()),
    Case(cost.over_time, VIEWER, on_spend("day")),
    Case(cost.projects_over_time, VIEWER, on_spend("day")),
    Case(cost.breakdown, VIEWER, every_breakdown),
    Case(cost.report, VIEWER, on_spend(Dimension.PROMPT)),
    Case(cost.searches, VIEWER, on_spend()),
    Case(cost.widest_prompts, VIEWER, on_spend(None)),
    Case(cost.frequent_queries, VIEWER, on_spend(None, subject=Subject.CITATIONS)),
    Case(cost.reliability, VIEWER, on_spend()),
    Case(cost.calls_behind, VIEWER, calls_of_prompts),
    Case(cost.write_off_unknown, ADMIN, on_spend()),
    Case(planner.variation, VIEWER, lambda use, things: use(edition(use, Subject.CITATIONS))),
    Case(
        planner.monthly_plan,
        VIEWER,
        lambda use, things: use("gemini", MODEL, Frequency.WEEKLY, planner.PlanSize(10, 3), Variation()),
    ),
    Case(planner.last_month_on, VIEWER, lambda use, things: use(edition(use), "gemini", MODEL)),
    Case(prices.own_prices, VIEWER),
    Case(prices.unused_prices, ADMIN, lambda use, things: use(edition(use))),
    Case(prices.add_price, ADMIN, lambda use, things: use(PRICE)),
    Case(prices.remove_price, ADMIN, lambda use, things: use(PRICE)),
    Case(prices.start_repricing, ADMIN, sweeping=True),
    Case(prices.repricing_state, ADMIN),
]

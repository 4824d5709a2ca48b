"""What was spent, in one project or in the whole workspace, and where the month will end.

Projects share the free allowances and the workspace's caps. So someone who is limited to named projects gets list
prices and the project's own caps, and nothing that depends on what the others have spent.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from msgspec import Struct

from citelens import clock
from citelens.analytics import spend
from citelens.analytics.forecast import HOLDS_FOR, month_forecast
from citelens.analytics.memory import remembered
from citelens.analytics.selection import with_fact
from citelens.analytics.spend import Spending, allowance_reset, condition_of
from citelens.app import budget, projects
from citelens.app.context import Context, manages, reads
from citelens.engines import connection_name
from citelens.errors import CitelensError, NotAllowedError
from citelens.i18n import _
from citelens.jobs.analysis import snapshot_of
from citelens.model.budget import Cap, CapPeriod
from citelens.model.calls import NO_PROMPT
from citelens.model.cost import (
    DELETED_PROJECTS,
    Allowance,
    CallKind,
    CallsBehind,
    CostQuery,
    CostReport,
    Dimension,
    FanOut,
    Forecast,
    Health,
    SharedCalls,
    Spent,
    SpentOn,
    dimensions,
)
from citelens.model.engines import engine_label, split_model
from citelens.model.projects import ProjectState
from citelens.model.selection import Grain, Period
from citelens.render.calls import ORIGIN_LABELS
from citelens.store import history, ledger
from citelens.store.ledger import every_project
from citelens.store.prompts import set_names, set_sizes
from citelens.store.schedules import enabled_schedules


class ThisMonth(Struct):
    forecast: Forecast
    allowances: list[Allowance]  # the nearest to running out first
    caps: list[Cap]  # all that apply to this spend
    monthly_cap: int | None  # the one that counts exactly the live calls of this forecast

    @property
    def tightest_cap(self) -> Cap | None:
        """The monthly one with the least left, or failing that, the daily one."""
        return min(self.caps, key=lambda cap: (cap.period is CapPeriod.DAY, cap.left), default=None)


class SpendOverTime(Struct):
    by_start: dict[date, Spent]  # by the calendar start of each day, week or month
    periods: list[Period]  # the days of each that are counted
    unusual_days: list[date]

    @property
    def total(self) -> Spent:
        return sum(self.by_start.values(), Spent())


class Searches(Struct):
    counts: list[tuple[int, int]]  # a number of searches, and how many answers made so many
    fruitless: Spent  # on calls that searched, and gave no source

    @property
    def answers(self) -> int:
        return sum(answers for _searches, answers in self.counts)

    @property
    def mean(self) -> float:
        return sum(searches * answers for searches, answers in self.counts) / self.answers


class Reliability(Struct):
    models: list[Health]
    problems: list[tuple[str, int]]  # each kind, and its calls


def _spending(context: Context, query: CostQuery) -> Spending:
    if query.whole_workspace:
        if context.is_limited:
            raise NotAllowedError(_("The whole workspace's spend is not open to you."))
        if (query.selection.set_id, query.selection.tag, query.selection.prompt) != (None, None, None):
            raise CitelensError(_("Prompts, sets and tags belong to one project, so they cannot filter them all."))
    snapshot = snapshot_of(context.workspace, context.project.id, query.edition)
    scope = Spending(snapshot, query.selection, context.viewpoint, whole_workspace=query.whole_workspace)
    scope.at_list_only = context.is_limited
    return scope


def _project_spending(context: Context, query: CostQuery) -> Spending:
    if query.whole_workspace:
        raise CitelensError(_("Prompts and answers are read inside their own project."))
    return _spending(context, query)


@reads()
def offers_whole_workspace(context: Context) -> bool:
    """Whether there is spend to see beyond this project's. A deleted project's still counts."""
    return not context.is_limited and ledger.covers_several_projects(context.db)


@reads()
def this_month(context: Context, query: CostQuery) -> ThisMonth:
    """Whatever the query's selection."""
    scope, now = _spending(context, CostQuery(query.edition, whole_workspace=query.whole_workspace)), clock.now()
    plans = [
        (each, enabled_schedules(context.db, each.id), set_sizes(context.db, each.id))
        for each in ([context.project] if context.is_limited else every_project(context.db))
    ]
    covers = None if query.whole_workspace else context.project.id, context.is_limited
    key = "forecast", covers, now // HOLDS_FOR, context.workspace.preferences(), repr(plans)
    forecast = remembered(scope.snapshot, key, lambda: month_forecast(scope, now))
    caps = [cap for cap in budget.caps(context) if cap.project is None or not query.whole_workspace]
    exact = [cap for cap in caps if cap.period is CapPeriod.MONTH and (query.whole_workspace or not cap.is_shared)]
    allowances = [] if context.is_limited else _allowances(context, forecast, now)
    return ThisMonth(forecast, allowances, caps, min((cap.limit for cap in exact), default=None))


def _allowances(context: Context, forecast: Forecast, now: int) -> list[Allowance]:
    """With none drawn on yet, the default model's."""
    if forecast.allowances or forecast.awaits_import:
        return sorted(forecast.allowances, key=lambda each: each.used / each.limit, reverse=True)
    settings = context.workspace.settings
    engine, model = split_model(settings.model)
    rule = context.workspace.prices().tariff(engine, model, now, vertex=settings.use_vertex).rule
    if not (rule.pool and rule.allowance):
        return []
    return [Allowance(connection_name(settings, engine), rule.pool, 0, rule.allowance, allowance_reset(rule.pool, now))]


@reads()
def total(context: Context, query: CostQuery, kind: CallKind = CallKind.ANY) -> Spent:
    return _spending(context, query).total(condition_of(CallsBehind(kind)))


@reads()
def copied_calls(context: Context, query: CostQuery) -> int:
    """Calls that the workspace counts in another project. They were paid for once, so it counts no copy."""
    return 0 if context.is_limited else sum(_spending(context, query).copies().values())


@reads()
def shared_calls(context: Context, query: CostQuery) -> list[SharedCalls]:
    """With each other project that the actor may see. The whole workspace has no other."""
    scope = _spending(context, query)
    if query.whole_workspace:
        return []
    others = {each.id: each.name for each in projects.list_projects(context) if each.id != context.project.id}
    return [SharedCalls(others[each], calls) for each, calls in scope.calls_shared_with(others).items()]


@reads()
def over_time(context: Context, query: CostQuery, grain: Grain) -> SpendOverTime:
    scope = _spending(context, query)
    by_start = scope.over_time(grain)
    unusual = spend.unusual_days(scope) if grain == "day" else []
    return SpendOverTime(by_start, scope.periods(list(by_start), grain), unusual)


@reads()
def projects_over_time(context: Context, query: CostQuery, grain: Grain) -> list[tuple[SpentOn, dict[date, Spent]]]:
    """Each project's share of `over_time`, the dearest first."""
    scope = _spending(context, query)
    series = scope.over_time_by_project(grain)
    names = _names(context, Dimension.PROJECT, list(series))
    found = [(SpentOn(key, names[key], sum(each.values(), Spent())), each) for key, each in series.items()]
    return sorted(found, key=lambda pair: (-pair[0].spent.total_list, pair[0].value))


@reads()
def breakdown(context: Context, query: CostQuery, by: Dimension, limit: int | None) -> list[SpentOn]:
    """The dearest first. What is past the limit is one last row, so that the rows add up to the total."""
    if by not in dimensions(whole_workspace=query.whole_workspace):
        raise CitelensError(
            _("Spend is broken down by project for the whole workspace, and by prompt for one project.")
        )
    scope = _spending(context, query)
    found = scope.breakdown(by, limit)
    copies: Mapping[Any, int] = scope.copies() if by is Dimension.PROJECT else {}
    if None not in (listed := dict(found)):
        found += [(project_id, Spent()) for project_id in copies if project_id not in listed]
    names = _names(context, by, [value for value, _spent in found if value is not None])
    past_limit = sum(calls for project_id, calls in copies.items() if project_id not in listed)
    return [
        SpentOn(None, _("All others"), spent, past_limit)
        if value is None
        else SpentOn(value, names[value], spent, copies.get(value, 0))
        for value, spent in found
    ]


def _names(context: Context, by: Dimension, values: Sequence[str | int]) -> Mapping[Any, str]:
    match by:
        case Dimension.PROJECT:
            living = (each for each in every_project(context.db) if each.state is not ProjectState.DELETED)
            return {DELETED_PROJECTS: _("(deleted projects)")} | {each.id: each.name for each in living}
        case Dimension.PROMPT:
            ids = list(map(int, values))
            texts = {NO_PROMPT: _("(no prompt)")} | history.visible_prompts(context.db, ids, context.viewpoint)
            return {prompt: texts.get(prompt, _("(a private prompt)")) for prompt in ids}
        case Dimension.SET:
            return {0: _("(no set)")} | set_names(context.db, context.project.id)
        case Dimension.ORIGIN:
            return {origin: _(label) for origin, label in ORIGIN_LABELS.items()}
        case Dimension.ENGINE:
            return {value: engine_label(str(value)) for value in values}
    return {value: str(value) or _("(unknown)") for value in values}


@reads()
def report(context: Context, query: CostQuery, by: Dimension | None) -> CostReport:
    scope = _spending(context, query)
    return CostReport(
        project=None if query.whole_workspace else context.project.name,
        spent=scope.total(),
        unpriced_calls=scope.total(spend.UNPRICED).calls,
        unknown_outcomes=scope.total(spend.UNKNOWN).calls,
        copies=copied_calls(context, query),
        shared=shared_calls(context, query),
        rows=None if by is None else breakdown(context, query, by, None),
    )


@reads()
def searches(context: Context, query: CostQuery) -> Searches:
    scope = _spending(context, query)
    return Searches(scope.searches_per_call(), scope.total(spend.FRUITLESS))


@reads()
def widest_prompts(context: Context, query: CostQuery, limit: int | None) -> list[FanOut]:
    """Those whose answers search most."""
    found = _project_spending(context, query).widest_prompts(limit)
    texts = _names(context, Dimension.PROMPT, [row[0] for row in found])
    return [FanOut(prompt, texts[prompt], mean, most, answers) for prompt, mean, most, answers in found]


@reads()
def frequent_queries(context: Context, query: CostQuery, limit: int | None) -> list[tuple[str, int]]:
    """What was searched for, and by how many answers. The edition must be the project's: the ledger has no text."""
    return _project_spending(context, query).frequent_queries(limit)


@reads()
def reliability(context: Context, query: CostQuery) -> Reliability:
    scope = _spending(context, query)
    return Reliability(scope.health(), scope.problems())


@reads()
def calls_behind(context: Context, query: CostQuery, group: CallsBehind, limit: int | None) -> tuple[int, list[int]]:
    """How many of the group's calls the actor may read, and the ids of the newest."""
    condition = condition_of(group)
    if group.search_query is not None:
        condition += f" AND {with_fact('queries', 'query', group.search_query)}"
    return _project_spending(context, query).call_ids(condition, limit)


@manages
def write_off_unknown(context: Context, query: CostQuery) -> int:
    """Makes the chosen calls with an unknown outcome free, whoever asked them. Returns how many there were."""
    return ledger.write_off_unknown(context.db, _spending(context, query).unknown_outcomes())

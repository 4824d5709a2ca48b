"""When a project's prompt sets run by themselves."""

from collections.abc import Sequence

from msgspec import Struct

from citelens import clock
from citelens.app.context import Context, changes, reads
from citelens.i18n import _
from citelens.jobs import runs
from citelens.model.budget import Cap, CapPeriod
from citelens.model.monitoring import RUNS_A_MONTH, Frequency, Schedule
from citelens.model.projects import ProjectState
from citelens.pricing.money import Currency
from citelens.store import budget, prompts, schedules
from citelens.store.projects import living_projects


class ListedSchedule(Struct, frozen=True):
    schedule: Schedule
    set_name: str


class ScheduleCost(Struct, frozen=True):
    """Estimates, at list price."""

    monthly_nano: float
    warning: str | None  # names a cap that its runs would reach


@reads()
def list_schedules(context: Context) -> list[ListedSchedule]:
    """Oldest first."""
    found = schedules.schedules_of(context.db, context.project.id)
    names = prompts.set_names(context.db, context.project.id)
    return [ListedSchedule(each, names[each.set_id]) for each in found if each.set_id in names]


def _monthly_cost(context: Context, project_id: int) -> float:
    """Of the schedules that are on."""
    sizes = prompts.set_sizes(context.db, project_id)
    return sum(
        RUNS_A_MONTH[each.frequency]
        * runs.estimate_run(context.workspace, project_id, sizes.get(each.set_id, 0), each.models, each.repeats)
        for each in schedules.enabled_schedules(context.db, project_id)
    )


def _over_cap(cap: Cap, cost: float, currency: Currency) -> str:
    amounts = {"cost": currency.show(cost), "cap": currency.show(cap.limit)}
    if cap.period is CapPeriod.DAY:
        return _("One run costs about {cost}, over the {cap} daily cap. It will pause when that is reached.", **amounts)
    if cap.is_shared:
        return _(
            "With this one, the schedules of all projects cost about {cost} a month, over the workspace's {cap} "
            "monthly cap. Runs will pause when it is reached.",
            **amounts,
        )
    return _(
        "With this one, schedules cost about {cost} a month, over the {cap} monthly cap. "
        "Runs will pause when it is reached.",
        **amounts,
    )


@reads()
def estimate_schedule(
    context: Context, set_id: int, models: Sequence[str], repeats: int, frequency: Frequency
) -> ScheduleCost:
    """What a new schedule would cost. Someone who is limited is warned only of the project's own caps."""
    size = prompts.size_of(context.db, context.project.id, set_id)
    one_run = runs.estimate_run(context.workspace, context.project.id, size, models, repeats)
    monthly, preferences = one_run * RUNS_A_MONTH[frequency], context.workspace.preferences()
    with context.db.read() as connection:
        caps = budget.caps(connection, context.project.id, preferences, clock.now())
        active = [each.id for each in living_projects(connection) if each.state is ProjectState.ACTIVE]
    for cap in caps:
        if cap.project is None and context.is_limited:
            continue
        under_it = active if cap.project is None else [context.project.id]
        cost: float = one_run
        if cap.period is CapPeriod.MONTH:
            cost = monthly + sum(_monthly_cost(context, project_id) for project_id in under_it)
        if cost > cap.limit:
            return ScheduleCost(monthly, _over_cap(cap, cost, preferences.currency))
    return ScheduleCost(monthly, None)


@changes()
def add_schedule(
    context: Context,
    set_id: int,
    models: Sequence[str],
    repeats: int,
    frequency: Frequency,
    *,
    day: int = 0,
    hour: int = 9,
    minute: int = 0,
) -> Schedule:
    """The time is in the workspace's zone. `day` is as in `Schedule`."""
    runs.check_plan(context.workspace, prompts.size_of(context.db, context.project.id, set_id), models, repeats)
    new = Schedule(
        project_id=context.project.id,
        set_id=set_id,
        models=list(models),
        repeats=repeats,
        frequency=frequency,
        day=day,
        hour=hour,
        minute=minute,
        author=context.actor.name,
    )
    return schedules.add_schedule(context.db, new)


@changes()
def enable_schedule(context: Context, schedule_id: int, enabled: bool) -> None:
    """The times that it missed while it was off are not made up for."""
    schedules.enable_schedule(context.db, context.project.id, schedule_id, enabled)


@changes()
def delete_schedule(context: Context, schedule_id: int) -> None:
    """Its past runs and answers stay."""
    schedules.delete_schedule(context.db, context.project.id, schedule_id)

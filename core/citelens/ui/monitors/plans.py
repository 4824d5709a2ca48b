"""Choosing a set, models and repeats, for a run or a schedule."""

from citelens.app import budget, runs
from citelens.app.runs import Plan
from citelens.i18n import _
from citelens.model.runs import uses_gemini
from citelens.ui import asking, say
from citelens.ui.cost.planner import margin
from citelens.ui.models import models_picker
from citelens.ui.monitors.sets import set_picker
from citelens.ui.options import repeats_field
from citelens.ui.session import Visit


def subject(plan: Plan) -> tuple[int, str, int]:
    """What another tab can change, and a click must have been meant for."""
    return plan.set_id, plan.set_name, plan.prompts


def describe(visit: Visit, plan: Plan) -> str:
    cost = _("Calls: {calls:,}, about {cost} at list price.", calls=plan.calls, cost=visit.money(plan.cost))
    if plan.change_margin is None:
        return f"{cost} {_('These are too few prompts to tell a rate or its change.')}"
    precision = _(
        "At a typical 20% rate, one run gives the rate to {level}, and its change to {change}.",
        level=margin(plan.level_margin),
        change=margin(plan.change_margin),
    )
    return f"{cost} {precision}"


def has_server_key(visit: Visit) -> bool:
    if runs.unattended_engines(visit.context):
        return True
    say.warning(
        _(
            "No server-side key is set, so nothing can run unattended. Set GEMINI_API_KEY "
            "where Citelens runs, and restart it."
        )
    )
    return False


def plan_fields(visit: Visit, key: str) -> Plan:
    """Draws into the current container, which should be a horizontal one."""
    set_id, _name = set_picker(visit, 240)
    models = models_picker(visit, f"{key}:models", runs.unattended_engines(visit.context), width=320)
    return runs.plan_run(visit.context, set_id, models, repeats_field(f"{key}:repeats", 3))


def ask_about_sources(visit: Visit, plan: Plan) -> None:
    if uses_gemini(plan.models):
        asking.keeping_question(visit)


def warn_if_over_budget(visit: Visit, plan: Plan) -> None:
    if short := next((cap for cap in budget.caps(visit.context) if plan.cost > cap.left), None):
        say.warning(
            f"{_('This run would be paused by the budget before its end.')} "
            f"{short.describe(visit.preferences.currency)}"
        )

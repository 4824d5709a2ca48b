"""Choosing a set, models and repeats, for a run or a schedule."""

from msgspec import Struct

from citelens import clock, engines
from citelens.analytics.planner import change_precision, level_precision
from citelens.i18n import _
from citelens.jobs import runs
from citelens.model.cost import Variation
from citelens.model.projects import TODO_PROJECT
from citelens.store import budget, prompts
from citelens.ui import asking, say
from citelens.ui.cost.planner import margin
from citelens.ui.models import models_picker
from citelens.ui.monitors.sets import set_picker
from citelens.ui.options import repeats_field
from citelens.ui.session import Visit


class Plan(Struct):
    set_id: int
    set_name: str
    prompts: int
    models: list[str]
    repeats: int
    cost: int  # of one run

    @property
    def subject(self) -> tuple[int, str, int]:
        """What another tab can change, and a click must have been meant for."""
        return self.set_id, self.set_name, self.prompts

    def describe(self, visit: Visit) -> str:
        each = max(self.repeats * len(self.models), 1)
        calls = self.prompts * len(self.models) * self.repeats
        cost = _("Calls: {calls:,}, about {cost} at list price.", calls=calls, cost=visit.money(self.cost))
        if (change := change_precision(self.prompts, each, Variation())) is None:
            return f"{cost} {_('These are too few prompts to tell a rate or its change.')}"
        precision = _(
            "At a typical 20% rate, one run gives the rate to {level}, and its change to {change}.",
            level=margin(level_precision(self.prompts, each, Variation())),
            change=margin(change),
        )
        return f"{cost} {precision}"


def has_server_key(visit: Visit) -> bool:
    if engines.connected_engines(visit.workspace.settings):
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
    set_id, name = set_picker(visit, 240)
    size = prompts.set_sizes(visit.db, TODO_PROJECT).get(set_id, 0)
    models = models_picker(visit, f"{key}:models", engines.connected_engines(visit.workspace.settings), width=320)
    repeats = max(repeats_field(f"{key}:repeats", 3), 0)
    return Plan(
        set_id, name, size, models, repeats, runs.estimate_run(visit.workspace, TODO_PROJECT, size, models, repeats)
    )


def ask_about_sources(visit: Visit, plan: Plan) -> None:
    if runs.uses_gemini(plan.models):
        asking.keeping_question(visit)


def warn_if_over_budget(visit: Visit, plan: Plan) -> None:
    with visit.db.read() as connection:
        caps = budget.caps(connection, TODO_PROJECT, visit.preferences, clock.now())
    if short := next((cap for cap in caps if plan.cost > cap.left), None):
        say.warning(
            f"{_('This run would be paused by the budget before its end.')} "
            f"{short.describe(visit.preferences.currency)}"
        )

"""Makes the planned calls, and writes down what they showed."""

import platform
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from importlib.metadata import version

from citelens import clock, engines
from citelens.calling import paid_call
from citelens.calling.outcome import Outcome
from citelens.doctor.checks import check_answers
from citelens.doctor.plan import MOST_NANO, CheckPlan, Probe, spec_of
from citelens.engines.base import Connection
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import engine_label
from citelens.render.checkup import Check, Report, Section
from citelens.store import budget
from citelens.workspace import Workspace

_SILENCE_SECONDS = 60


def set_up(workspace: Workspace, project_id: int) -> Section:
    """What can be told for free."""
    preferences = workspace.preferences()
    with workspace.db.write() as connection:  # a write, to show that the database takes one
        caps = budget.caps(connection, project_id, preferences, clock.now())
    keeping = {
        True: Check("sources", "ok", _("They are kept.")),
        False: Check("sources", "note", _("They are not kept, so Gemini's citations cannot be tracked.")),
        None: Check("sources", "note", _("Nobody has decided whether to keep them; monitors need a yes.")),
    }
    return Section(
        _("Set-up"),
        [
            Check("database", "ok", "SQLite" if workspace.db.is_sqlite else "PostgreSQL"),
            Check("caps", "ok") if caps else Check("caps", "note", _("No cap is set.")),
            keeping[workspace.keeps_sources(preferences)],
        ],
    )


def _listed_models(connection: Connection) -> list[str] | None:
    found = engines.list_models(connection)
    return found if isinstance(found, list) else None  # the call itself has already said what is wrong


def _ask(workspace: Workspace, project_id: int, author: str, probe: Probe) -> Outcome | CitelensError:
    connection = replace(probe.connection, timeout=min(probe.connection.timeout, _SILENCE_SECONDS))
    outcome = Outcome(probe.request)
    try:
        return paid_call.ask(
            workspace,
            connection,
            outcome,
            project_id=project_id,
            author=author,
            keeps_answer=False,
            reserve=probe.cost,
        )
    except CitelensError as refusal:
        return refusal


def _ask_together(
    workspace: Workspace, project_id: int, author: str, probes: list[Probe]
) -> dict[str, Outcome | CitelensError]:
    with ThreadPoolExecutor() as pool:
        asked = {
            spec_of(each): pool.submit(copy_context().run, _ask, workspace, project_id, author, each) for each in probes
        }
        try:
            return {spec: future.result() for spec, future in asked.items()}
        except KeyboardInterrupt:
            paid_call.cancel_all()
            raise


def _section(probe: Probe, first: Outcome | CitelensError, second: Outcome | CitelensError | None) -> Section:
    engine = "Vertex AI" if probe.connection.vertex else engine_label(probe.request.engine)
    title = f"{engine} · {probe.request.model}"
    if isinstance(first, CitelensError):
        return Section(title, [Check("connection", "failed", str(first))])
    outcomes = [first, second] if isinstance(second, Outcome) else [first]
    return Section(title, check_answers(outcomes, None if first.answer else _listed_models(probe.connection)))


def examine(workspace: Workspace, project_id: int, author: str, plan: CheckPlan) -> Report:
    """The calls go through the budget like any other."""
    with workspace.db.read() as connection:
        budget.check(connection, project_id, workspace.preferences(), clock.now(), plan.cost)
    first = _ask_together(workspace, project_id, author, plan.japanese)
    spent = sum(each.cost for each in first.values() if isinstance(each, Outcome))
    again: list[Probe] = []
    for probe in plan.english:
        earlier = first[spec_of(probe)]
        # The first call is the better guide to what the second will cost.
        if isinstance(earlier, Outcome) and not earlier.problem and spent + earlier.cost < MOST_NANO:
            again.append(probe)
            spent += earlier.cost
    second = _ask_together(workspace, project_id, author, again)
    sections = [_section(probe, first[spec_of(probe)], second.get(spec_of(probe))) for probe in plan.japanese]
    sections += (
        Section(spec, [Check("connection", "not_checked", _("Left out, to keep the check cheap."))])
        for spec in plan.left_out
    )
    return Report(
        f"Citelens {version('citelens')} · Python {platform.python_version()} · google-genai {version('google-genai')}",
        [set_up(workspace, project_id), *sections],
        sum(each.cost for each in (*first.values(), *second.values()) if isinstance(each, Outcome)),
    )

"""Makes the planned calls, and writes down what they showed."""

import platform
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from importlib.metadata import version

from msgspec import Struct
from sqlalchemy import Connection as Transaction

from citelens import clock, engines
from citelens.calling import paid_call
from citelens.calling.outcome import Outcome
from citelens.doctor.checks import LABELS, VERDICTS, Check, check_answers
from citelens.doctor.plan import MOST_NANO, Plan, Probe, spec_of
from citelens.engines.base import Connection
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import engine_label
from citelens.model.projects import TODO_PROJECT
from citelens.pricing.money import Currency
from citelens.store import budget
from citelens.workspace import Workspace

_SILENCE_SECONDS = 60
_LISTING_SECONDS = 10


class Section(Struct):
    title: str
    checks: list[Check]


class Report(Struct):
    versions: str
    sections: list[Section]
    cost: int  # as the budget counted it

    @property
    def failures(self) -> int:
        return sum(check.verdict == "failed" for section in self.sections for check in section.checks)

    def summary(self, currency: Currency) -> str:
        verdict = _("Failed checks: {n}.", n=self.failures) if self.failures else _("No check failed.")
        if unchecked := sum(check.verdict == "not_checked" for section in self.sections for check in section.checks):
            verdict += f" {_('Not checked: {n}.', n=unchecked)}"
        return f"{verdict} {_('The budget counted {cost} for the calls.', cost=currency.show(self.cost))}"

    def text(self, currency: Currency) -> str:
        lines = [self.versions]
        for section in self.sections:
            lines += ["", section.title]
            for check in section.checks:
                detail = f": {check.detail}" if check.detail else ""
                lines.append(f"  [{_(VERDICTS[check.verdict])}] {_(LABELS[check.name])}{detail}")
        return "\n".join([*lines, "", self.summary(currency)])


class _OnlyTheCost:
    """A claim that wants no answer kept: a check must not move anyone's citation rate."""

    def begin(self, transaction: Transaction, call_id: int) -> None: ...

    def spend(self, transaction: Transaction, nano: int) -> None: ...

    def end(self, transaction: Transaction, call_id: int, outcome: Outcome) -> bool:
        return False

    def is_wanted(self) -> bool:
        return True

    def cannot_store(self, cause: str) -> None: ...


def set_up(workspace: Workspace) -> Section:
    """What can be told for free."""
    preferences = workspace.preferences()
    with workspace.db.write() as connection:  # a write, to show that the database takes one
        caps = budget.caps(connection, TODO_PROJECT, preferences, clock.now())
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
    try:
        return engines.caller(connection.engine).models(replace(connection, timeout=_LISTING_SECONDS))
    except Exception:  # each SDK has its own errors, and the call itself has already said what is wrong
        return None


def _ask(workspace: Workspace, probe: Probe, author: str) -> Outcome | CitelensError:
    connection = replace(probe.connection, timeout=min(probe.connection.timeout, _SILENCE_SECONDS))
    outcome = Outcome(probe.request)
    try:
        return paid_call.ask(
            workspace,
            connection,
            outcome,
            project_id=TODO_PROJECT,
            author=author,
            claim=_OnlyTheCost(),
            reserve=probe.cost,
        )
    except CitelensError as refusal:
        return refusal


def _ask_together(workspace: Workspace, probes: list[Probe], author: str) -> dict[str, Outcome | CitelensError]:
    with ThreadPoolExecutor() as pool:
        asked = {spec_of(each): pool.submit(copy_context().run, _ask, workspace, each, author) for each in probes}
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


def examine(workspace: Workspace, plan: Plan, author: str) -> Report:
    """The calls go through the budget like any other."""
    with workspace.db.read() as connection:
        budget.check(connection, TODO_PROJECT, workspace.preferences(), clock.now(), plan.cost)
    first = _ask_together(workspace, plan.japanese, author)
    spent = sum(each.cost for each in first.values() if isinstance(each, Outcome))
    again: list[Probe] = []
    for probe in plan.english:
        earlier = first[spec_of(probe)]
        # The first call is the better guide to what the second will cost.
        if isinstance(earlier, Outcome) and not earlier.problem and spent + earlier.cost < MOST_NANO:
            again.append(probe)
            spent += earlier.cost
    second = _ask_together(workspace, again, author)
    sections = [_section(probe, first[spec_of(probe)], second.get(spec_of(probe))) for probe in plan.japanese]
    sections += (
        Section(spec, [Check("connection", "not_checked", _("Left out, to keep the check cheap."))])
        for spec in plan.left_out
    )
    return Report(
        f"Citelens {version('citelens')} · Python {platform.python_version()} · google-genai {version('google-genai')}",
        [set_up(workspace), *sections],
        sum(each.cost for each in (*first.values(), *second.values()) if isinstance(each, Outcome)),
    )

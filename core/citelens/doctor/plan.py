"""Which calls the doctor would make, and what they would cost. Nothing is sent from here."""

from collections.abc import Sequence
from dataclasses import dataclass

from citelens import engines
from citelens.calling import paid_call
from citelens.engines.base import Connection
from citelens.i18n import _, ngettext
from citelens.model.engines import ENGINES, model_spec, split_model
from citelens.model.setup import Request
from citelens.pricing.estimate import Typical, assumed, expected_price
from citelens.pricing.money import Currency
from citelens.settings import Settings
from citelens.workspace import Workspace

MOST_NANO = 250_000_000  # $0.25
# In Japanese, bytes and characters differ, so an offset in the wrong unit cannot pass.
_JAPANESE = "日本銀行の現在の政策金利は何%ですか。ウェブで1回だけ調べて、2文で答えてください。"
_ENGLISH = "Search the web once: what is the latest stable release of Python, and when did it come out?"
_INSTRUCTION = "Answer in two sentences."
# What such short questions use. Gemini cannot be held to one search; the others bill the pages they read as input.
_SHORT_GEMINI_CALL = Typical(input_tokens=100, output_tokens=600, searches=2)
_SHORT_OTHER_CALL = Typical(input_tokens=8_000, output_tokens=400, searches=1)


@dataclass(frozen=True)
class Probe:
    connection: Connection
    request: Request
    cost: int  # estimated


@dataclass(frozen=True)
class CheckPlan:
    japanese: list[Probe]  # one for each model
    english: list[Probe]  # a second one, for as many models as the limit allows
    left_out: list[str]  # models that the limit has no room for

    @property
    def cost(self) -> int:
        return sum(probe.cost for probe in (*self.japanese, *self.english))

    def describe(self, currency: Currency) -> str:
        return ngettext(
            "The check makes {n} real call to {models}, for about {cost} at list price.",
            "The check makes {n} real calls to {models}, for about {cost} at list price.",
            len(self.japanese) + len(self.english),
            models=", ".join(spec_of(probe) for probe in self.japanese),
            cost=currency.show(self.cost),
        ) + (
            f" {_('To stay cheap, it leaves out {models}.', models=', '.join(self.left_out))}" if self.left_out else ""
        )


def spec_of(probe: Probe) -> str:
    return model_spec(probe.request.engine, probe.request.model)


def usual_model(settings: Settings, engine: str) -> str:
    default_engine, default_model = split_model(settings.model)
    return default_model if engine == default_engine else ENGINES[engine].default_model


def _probe(workspace: Workspace, connection: Connection, request: Request) -> Probe:
    paid_call.check_request(request)
    typical = _SHORT_GEMINI_CALL if request.engine in ("gemini", "gateway") else _SHORT_OTHER_CALL
    price = expected_price(workspace.prices(), request.engine, request.model, typical)
    return Probe(connection, request, price.known + assumed(price))


def make_plan(workspace: Workspace, models: Sequence[tuple[Connection, str]]) -> CheckPlan:
    """The first model is always checked, whatever it costs, since the cost is shown before anything is sent."""
    plan = CheckPlan([], [], [])
    for connection, model in models:
        probe = _probe(workspace, connection, Request(_JAPANESE, model=model, engine=connection.engine, max_searches=1))
        if not plan.japanese or plan.cost + probe.cost < MOST_NANO:
            plan.japanese.append(probe)
        else:
            plan.left_out.append(spec_of(probe))
    for first in plan.japanese:
        engine, model = first.request.engine, first.request.model
        # The first call is sent as a monitor sends it. This one also tries an instruction and a thinking level.
        level = next(iter(engines.thinking_levels(engine, model)), None)
        request = Request(_ENGLISH, model=model, engine=engine, system=_INSTRUCTION, thinking=level, max_searches=1)
        if plan.cost + (probe := _probe(workspace, first.connection, request)).cost < MOST_NANO:
            plan.english.append(probe)
    return plan

"""The engines that can be called live, and how a model's name chooses one."""

import json
import shlex
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from msgspec import Struct

THINKING_LEVELS = ("low", "medium", "high")
DEFAULT_RETRIEVAL_THRESHOLD = 0.7


@dataclass(frozen=True)
class Engine:
    name: str  # also the caller's module
    label: str
    key_setting: str
    default_model: str
    extra: str | None = None

    @property
    def is_installed(self) -> bool:
        return self.extra is None or find_spec(self.extra) is not None


ENGINES = {
    engine.name: engine
    for engine in (
        Engine("gemini", "Gemini", "GEMINI_API_KEY", "gemini-3.8-flash"),
        Engine("gateway", "Gateway", "CITELENS_GATEWAY_API_KEY", "gemini-3.8-flash", extra="openai"),
        Engine("openai", "OpenAI", "OPENAI_API_KEY", "gpt-5.5", extra="openai"),
        Engine("anthropic", "Anthropic", "ANTHROPIC_API_KEY", "claude-sonnet-5", extra="anthropic"),
    )
}


def split_model(spec: str) -> tuple[str, str]:
    """`openai:gpt-5.5` names its engine. A bare name is Gemini's, unless it is plainly OpenAI's or Anthropic's."""
    engine, _colon, model = spec.strip().partition(":")
    if engine in ENGINES:
        return engine, model or ENGINES[engine].default_model
    model = spec.strip().removeprefix("models/")
    return "openai" if model.startswith("gpt-") else "anthropic" if model.startswith("claude-") else "gemini", model


def model_spec(engine: str, model: str) -> str:
    return model if split_model(model) == (engine, model) else f"{engine}:{model}"


def engine_label(name: str) -> str:
    """Imports may come from engines that cannot be called live."""
    return ENGINES[name].label if name in ENGINES else "xAI" if name == "xai" else name.title()


class Sample(Struct):
    """The same request, for the user to run elsewhere."""

    python: str
    url: str
    headers: list[str]  # with a shell variable in place of the key
    body: dict[str, Any]

    @property
    def curl(self) -> str:
        headers = "".join(f'  -H "{header}" \\\n' for header in [*self.headers, "Content-Type: application/json"])
        body = json.dumps(self.body, ensure_ascii=False, indent=2)
        return f"curl {shlex.quote(self.url)} \\\n{headers}  --data-raw {shlex.quote(body)}\n"

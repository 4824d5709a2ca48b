"""How a question is asked: a setup, and a request, which is a setup with its prompt."""

from datetime import date
from typing import Any

from msgspec import Struct


class Setup(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A model with its instruction and options. It is stored under a hash of itself, so an edit is a new setup."""

    model: str
    engine: str = "gemini"
    system: str | None = None
    temperature: float | None = None
    thinking: str | None = None
    url_context: bool = False
    code_execution: bool = False
    time_range: tuple[date, date] | None = None
    exclude_domains: tuple[str, ...] = ()
    retrieval_threshold: float | None = None
    max_searches: int | None = None  # only OpenAI and Anthropic can be held to it

    def _setup_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Setup.__struct_fields__}

    def asking(self, prompt: str, images: tuple["Image", ...] = ()) -> "Request":
        return Request(prompt, images, **self._setup_fields())


class Image(Struct, frozen=True):
    data: bytes
    mime_type: str


class Request(Setup, frozen=True, omit_defaults=True):
    prompt: str
    images: tuple[Image, ...] = ()
    # The events so far, when the provider paused and must be asked to go on.
    paused_turn: tuple[dict[str, Any], ...] = ()

    @property
    def setup(self) -> Setup:
        return Setup(**self._setup_fields())

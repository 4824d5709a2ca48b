"""Gemini behind an OpenAI-compatible Chat Completions gateway, in the style of new-api or LiteLLM."""

from collections.abc import Iterator
from typing import Any

from citelens.engines.base import NOT_FOR_ANSWERS, Connection, python_call, reveal
from citelens.engines.openai import client, data_url
from citelens.model.engines import Sample
from citelens.model.setup import Request
from citelens.readers.parts import Event
from citelens.settings import Settings

_SEARCH_SWITCHES: dict[str | None, Event] = {
    "new-api": {"tools": [{"type": "function", "function": {"name": "googleSearch"}}]},
    "litellm": {"web_search_options": {"search_context_size": "medium"}},
}


def connection(settings: Settings) -> Connection:
    return Connection(
        "gateway",
        "gateway",
        reveal(settings.gateway_api_key),
        settings.gateway_base_url,
        settings.timeout,
        style=settings.gateway_style,
        needs_base_url=True,
    )


def options(connection: Connection, model: str) -> set[str]:
    return {"system", "images", "temperature"}


def thinking_levels(model: str) -> tuple[str, ...]:
    return ()


def models(connection: Connection) -> list[str]:
    names = (model.id for model in client(connection).models.list())
    return sorted((name for name in names if "gemini" in name and not NOT_FOR_ANSWERS.search(name)), reverse=True)


def _body(connection: Connection, request: Request) -> Event:
    images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in request.images]
    content = [*images, {"type": "text", "text": request.prompt}] if images else request.prompt
    system = [{"role": "system", "content": request.system}] if request.system else []
    body: Event = {"model": request.model, "messages": [*system, {"role": "user", "content": content}]}
    if request.temperature is not None:
        body["temperature"] = request.temperature
    return body | _SEARCH_SWITCHES[connection.style]


def stream(connection: Connection, request: Request) -> Iterator[Event]:
    body: Event = _body(connection, request) | {"stream": True, "stream_options": {"include_usage": True}}
    chunks: Any = client(connection).chat.completions.create(**body)
    with chunks:
        for chunk in chunks:
            yield {"choices": []} | chunk.model_dump(mode="json", exclude_none=True, warnings=False)


def code(connection: Connection, request: Request) -> Sample:
    body, root = _body(connection, request), "https://YOUR-GATEWAY/v1"
    python = python_call("from openai import OpenAI", f"OpenAI(base_url={root!r}).chat.completions.create", body)
    return Sample(python, f"{root}/chat/completions", ["Authorization: Bearer $CITELENS_GATEWAY_API_KEY"], body)

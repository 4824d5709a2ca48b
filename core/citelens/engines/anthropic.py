"""Anthropic's Messages API with web search."""

from base64 import b64encode
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from citelens.engines.base import Connection, python_call, reveal, shared_client
from citelens.engines.watching import EVENT_HOOKS
from citelens.model.engines import Sample
from citelens.model.setup import Request
from citelens.readers import anthropic as reader
from citelens.readers.parts import Event
from citelens.settings import Settings

if TYPE_CHECKING:
    from anthropic import Anthropic

MAX_OUTPUT_TOKENS = 8192
MAX_SEARCHES = 10  # for one answer; left alone, a turn may search without end


def connection(settings: Settings) -> Connection:
    key = reveal(settings.anthropic_api_key)
    return Connection("anthropic", "anthropic", key, settings.anthropic_base_url, settings.timeout)


def options(connection: Connection, model: str) -> set[str]:
    return {"system", "images"}


@shared_client
def _client(connection: Connection) -> "Anthropic":
    from anthropic import Anthropic, DefaultHttpxClient

    return Anthropic(
        api_key=connection.key,
        base_url=connection.base_url,
        timeout=connection.timeout,
        max_retries=0,
        http_client=DefaultHttpxClient(event_hooks=EVENT_HOOKS),
    )


def thinking_levels(model: str) -> tuple[str, ...]:
    return ()


def models(connection: Connection) -> list[str]:
    return [model.id for model in _client(connection).models.list()]


def _body(request: Request) -> Event:
    images = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": each.mime_type, "data": b64encode(each.data).decode()},
        }
        for each in request.images
    ]
    messages: list[Event] = [{"role": "user", "content": [*images, {"type": "text", "text": request.prompt}]}]
    searches = request.max_searches or MAX_SEARCHES
    if request.paused_turn:
        messages.append({"role": "assistant", "content": reader.content_blocks(request.paused_turn)})
        # The limit is for each request, and cannot be 0.
        searches = max(searches - (reader.read(request.paused_turn).searches or 0), 1)
    body: Event = {
        "model": request.model,
        "max_tokens": MAX_OUTPUT_TOKENS,
        "messages": messages,
        "tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": searches}],
    }
    return body | {"system": request.system} if request.system else body


def stream(connection: Connection, request: Request) -> Iterator[Event]:
    events: Any = _client(connection).messages.create(**_body(request), stream=True)
    with events:
        for event in events:
            yield event.model_dump(mode="json", exclude_none=True, warnings=False)


def code(connection: Connection, request: Request) -> Sample:
    body = _body(request)
    python = python_call("from anthropic import Anthropic", "Anthropic().messages.create", body)
    headers = ["x-api-key: $ANTHROPIC_API_KEY", "anthropic-version: 2023-06-01"]
    return Sample(python, "https://api.anthropic.com/v1/messages", headers, body)

"""OpenAI's Responses API with web search."""

import re
from base64 import b64encode
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from citelens.engines.base import NOT_FOR_ANSWERS, Connection, python_call, reveal, shared_client
from citelens.engines.watching import EVENT_HOOKS
from citelens.model.engines import THINKING_LEVELS, Sample
from citelens.model.setup import Image, Request
from citelens.readers.parts import Event
from citelens.settings import Settings

if TYPE_CHECKING:
    from openai import OpenAI

# Models that the Responses API does not serve with its search tool.
_CANNOT_SEARCH = re.compile(r"gpt-3|gpt-4(-|$)|gpt-4\.1-nano|gpt-oss|instruct|search|codex")


def connection(settings: Settings) -> Connection:
    return Connection("openai", "openai", reveal(settings.openai_api_key), settings.openai_base_url, settings.timeout)


def options(connection: Connection, model: str) -> set[str]:
    return {"system", "images", "thinking" if thinking_levels(model) else "temperature"}


def thinking_levels(model: str) -> tuple[str, ...]:
    """Search is refused at the level “minimal”."""
    if model.startswith("gpt-4") or "-chat" in model:
        return ()
    return ("high",) if "-pro" in model else THINKING_LEVELS


@shared_client
def client(connection: Connection) -> "OpenAI":
    from openai import DefaultHttpxClient, OpenAI

    return OpenAI(
        api_key=connection.key,
        base_url=connection.base_url,
        timeout=connection.timeout,
        max_retries=0,
        http_client=DefaultHttpxClient(event_hooks=EVENT_HOOKS),
    )


def data_url(image: Image) -> str:
    return f"data:{image.mime_type};base64,{b64encode(image.data).decode()}"


def models(connection: Connection) -> list[str]:
    names = (model.id for model in client(connection).models.list() if model.id.startswith("gpt-"))
    return sorted(
        (name for name in names if not (NOT_FOR_ANSWERS.search(name) or _CANNOT_SEARCH.search(name))), reverse=True
    )


def _body(request: Request) -> Event:
    images = [{"type": "input_image", "image_url": data_url(image)} for image in request.images]
    body = {
        "model": request.model,
        "input": [{"role": "user", "content": [*images, {"type": "input_text", "text": request.prompt}]}],
        "instructions": request.system,
        # With no location at all, OpenAI searches as if from the United States. An empty one turns that off.
        "tools": [{"type": "web_search", "user_location": {"type": "approximate"}}],
        "max_tool_calls": request.max_searches,
        "temperature": request.temperature,
        "reasoning": request.thinking and {"effort": request.thinking},
        "store": False,
    }
    return {name: value for name, value in body.items() if value is not None}


def stream(connection: Connection, request: Request) -> Iterator[Event]:
    events: Any = client(connection).responses.create(**_body(request), stream=True)
    with events:
        for event in events:
            yield event.model_dump(mode="json", exclude_none=True, warnings=False)


def code(connection: Connection, request: Request) -> Sample:
    body = _body(request)
    python = python_call("from openai import OpenAI", "OpenAI().responses.create", body)
    return Sample(python, "https://api.openai.com/v1/responses", ["Authorization: Bearer $OPENAI_API_KEY"], body)

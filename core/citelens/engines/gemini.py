"""Gemini with Google Search, through google-genai: the Developer API, Vertex AI or a gateway."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pprint import pformat
from typing import TYPE_CHECKING, Any

from pydantic.alias_generators import to_camel

from citelens.engines.base import NOT_FOR_ANSWERS, Connection, reveal, shared_client
from citelens.engines.watching import EVENT_HOOKS, deliver
from citelens.i18n import _
from citelens.model.engines import DEFAULT_RETRIEVAL_THRESHOLD, THINKING_LEVELS, Sample
from citelens.model.setup import Request
from citelens.readers.parts import Event
from citelens.settings import Settings

if TYPE_CHECKING:
    from google.genai import Client


_ENDS_IN_VERSION = re.compile(r"(.*?)(?:/(v1(?:beta1?|alpha)?))?/*")
_NOT_DATA = re.compile(rb":|event:|id:|retry:|data: ?\[DONE\]")
_TAKES_MINIMAL_THINKING = re.compile(r"gemini-3(\.[1-6])?-flash")


def connection(settings: Settings) -> Connection:
    vertex = settings.use_vertex if settings.use_enterprise is None else settings.use_enterprise
    base_url, version = settings.vertex_base_url if vertex else settings.gemini_base_url, settings.gemini_api_version
    if base_url and (parts := _ENDS_IN_VERSION.fullmatch(base_url.strip())):
        base_url, version = parts[1], parts[2] or version
    if version in (None, "beta"):
        version = "v1beta1" if vertex else "v1beta"
    project = settings.vertex_project if vertex else None
    location = (settings.vertex_location or "global") if vertex else None
    flaw = None
    if vertex and not project and location != "global" and base_url:
        flaw = _(
            "With a Vertex AI key and GOOGLE_VERTEX_BASE_URL, a location cannot be kept to. "
            "Set GOOGLE_CLOUD_PROJECT, or unset GOOGLE_CLOUD_LOCATION."
        )
    return Connection(
        "gemini",
        "vertex" if vertex else "gemini",
        None if project else reveal(settings.google_api_key or settings.gemini_api_key),
        base_url,
        settings.timeout,
        api_version=version,
        vertex=vertex,
        project=project,
        location=location,
        flaw=flaw,
    )


def options(connection: Connection, model: str) -> set[str]:
    offered = {"system", "images", "temperature"}
    if "gemini-1." in model:
        return offered | {"retrieval_threshold"}
    offered |= {"url_context", "code_execution", "exclude_domains" if connection.vertex else "time_range"}
    return offered | {"thinking"} if thinking_levels(model) else offered


def thinking_levels(model: str) -> tuple[str, ...]:
    if "gemini-1." in model or "gemini-2." in model:
        return ()
    if "gemini-3-pro" in model:
        return ("low", "high")
    return ("minimal", *THINKING_LEVELS) if _TAKES_MINIMAL_THINKING.search(model) else THINKING_LEVELS


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        if b"\n" in chunk:
            whole, _newline, pending = pending.rpartition(b"\n")
            yield from (line.rstrip(b"\r") for line in bytes(whole).split(b"\n"))
    yield bytes(pending)


def _left_for_the_sdk(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Hands a stream's answer straight to the exchange. Errors, and whatever else it holds, the SDK reads as usual.

    Turning events into the SDK's objects and back would be most of a call's processor time. And gateways add
    keep-alives and other lines, which the SDK would take for JSON, and so lose the answer.
    """
    data: list[bytes] = []
    for line in chain(_lines(chunks), [b""]):
        if _NOT_DATA.match(line):
            continue
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:"))
        elif line:
            yield line + b"\n"
        elif data:
            if not _deliver_answer(b"\n".join(data)):
                yield b"".join(b"data: " + each.removeprefix(b" ") + b"\n" for each in data) + b"\n"
            data = []


def _deliver_answer(data: bytes) -> bool:
    try:
        event = json.loads(data)
    except ValueError:
        return False
    return isinstance(event, dict) and "candidates" in event and "error" not in event and deliver(event)


def _read_stream(response: Any) -> None:
    if "event-stream" in response.headers.get("content-type", ""):
        chunks = response.iter_bytes
        response.iter_bytes = lambda *arguments, **options: _left_for_the_sdk(chunks(*arguments, **options))


@shared_client
def _client(connection: Connection) -> "Client":
    from google import genai

    base_url, location = connection.base_url, connection.location
    if location and not connection.project:
        # A key has no project for the path to name, so only the host can say where the request is served.
        base_url, location = base_url or f"https://{_vertex_host(location)}", None
    hooks = EVENT_HOOKS | {"response": [*EVENT_HOOKS["response"], _read_stream]}
    return genai.Client(
        vertexai=connection.vertex,
        api_key=connection.key,
        project=connection.project,
        location=location,
        http_options={
            "base_url": base_url,
            "api_version": connection.api_version,
            "timeout": round(connection.timeout * 1000),
            "client_args": {"event_hooks": hooks},
        },
    )


def _config(connection: Connection, request: Request) -> Event:
    search: Event = {}
    if request.exclude_domains:
        search["exclude_domains"] = list(request.exclude_domains)
    if request.time_range:
        first, last = request.time_range
        search["time_range_filter"] = {"start_time": f"{first}T00:00:00Z", "end_time": f"{last}T23:59:59Z"}
    tools: list[Event] = [{"google_search": search}]
    if "gemini-1." in request.model:
        threshold = DEFAULT_RETRIEVAL_THRESHOLD if request.retrieval_threshold is None else request.retrieval_threshold
        dynamic = {"mode": "MODE_DYNAMIC", "dynamic_threshold": threshold}
        tools = [{"google_search_retrieval": {"dynamic_retrieval_config": dynamic}}]
    tools += [{name: {}} for name in ("url_context", "code_execution") if getattr(request, name)]
    config = {
        "tools": tools,
        "system_instruction": request.system,
        "temperature": request.temperature,
        "thinking_config": request.thinking and {"thinking_level": request.thinking.upper()},
        "store": None if connection.vertex else False,
    }
    return {name: value for name, value in config.items() if value is not None}


def models(connection: Connection) -> list[str]:
    client = _client(connection)
    listed = client.models.list(config={"page_size": 300})
    # Vertex AI and gateways do not say what a model can do.
    able = (model for model in listed if not model.supported_actions or "generateContent" in model.supported_actions)
    names = ((model.name or "").rpartition("/")[2] for model in able)
    return sorted((name for name in names if "gemini" in name and not NOT_FOR_ANSWERS.search(name)), reverse=True)


def stream(connection: Connection, request: Request) -> Iterator[Event]:
    parts: list[Event] = [{"inline_data": {"data": each.data, "mime_type": each.mime_type}} for each in request.images]
    contents: Any = [{"role": "user", "parts": [*parts, {"text": request.prompt}]}]
    # Left on, either would send further billed requests that the budget never saw.
    config: Any = _config(connection, request) | {
        "automatic_continuation": False,
        "automatic_function_calling": {"disable": True},
    }
    client = _client(connection)
    for event in client.models.generate_content_stream(model=request.model, contents=contents, config=config):
        yield event.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"sdk_http_response"})


def _camel(value: Any) -> Any:
    if isinstance(value, dict):
        return {to_camel(name): _camel(item) for name, item in value.items()}
    return [_camel(item) for item in value] if isinstance(value, list) else value


def _vertex_host(location: str) -> str:
    if location in ("us", "eu"):
        return f"aiplatform.{location}.rep.googleapis.com"
    return "aiplatform.googleapis.com" if location == "global" else f"{location}-aiplatform.googleapis.com"


def code(connection: Connection, request: Request) -> Sample:
    config = _config(connection, request)
    client = f"{'vertexai=True, ' if connection.vertex else ''}http_options={ {'api_version': connection.api_version} }"
    python = (
        f"from google import genai\n\nclient = genai.Client({client})\n"
        f"response = client.models.generate_content(\n    model={request.model!r},\n    contents={request.prompt!r},\n"
        f"    config={pformat(config, sort_dicts=False)},\n)\nprint(response.text)\n"
    )
    body: Event = {"contents": [{"role": "user", "parts": [{"text": request.prompt}]}]}
    if system := config.pop("system_instruction", None):
        body["system_instruction"] = {"parts": [{"text": system}]}
    if generation := {name: config.pop(name) for name in ("temperature", "thinking_config") if name in config}:
        body["generation_config"] = generation
    if connection.vertex:
        location = connection.location or "global"
        place = f"projects/{connection.project or 'PROJECT'}/locations/{location}/publishers/google"
        root, header = f"https://{_vertex_host(location)}/v1beta1/{place}", "Authorization: Bearer $ACCESS_TOKEN"
    else:
        root, header = "https://generativelanguage.googleapis.com/v1beta", "x-goog-api-key: $GEMINI_API_KEY"
    return Sample(python, f"{root}/models/{request.model}:generateContent", [header], _camel(body | config))

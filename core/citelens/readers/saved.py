"""Saved responses: bare bodies, streams, envelopes, Gemini batch output and Citelens's own export."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from citelens.answer import Answer
from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.readers import framing, openai
from citelens.readers.formats import MALFORMED, check_size, read_events, same_stream
from citelens.readers.parts import Event, optional_text

EXPORT_MARKER = "citelens"
EXPORT_VERSION = 1
MAX_STREAM_EVENTS = 200_000


class Saved(msgspec.Struct):
    answer: Answer
    prompt: str | None = None
    time: Any = None  # as the envelope spells it
    model: str | None = None
    id: str | None = None
    exported: Event | None = None  # the rest of a Citelens export's line


def saved_responses(values: Iterable[framing.Located]) -> Iterator[tuple[int, Saved | UnreadableError]]:
    """Joins the events of each stream, and reads each response."""
    stream: list[Any] = []
    start = 0
    for line, value in values:
        if value == {}:
            continue
        if stream and not (
            isinstance(value, dict) and len(stream) < MAX_STREAM_EVENTS and same_stream(stream[-1], value)
        ):
            yield start, _attempt(stream)
            stream = []
        if not stream:
            start = line
        if _is_wrapped(value):
            yield line, _attempt([value])
        else:
            stream.append(value)
    if stream:
        yield start, _attempt(stream)


def only_response(values: Iterable[framing.Located]) -> Saved:
    found = saved_responses(values)
    first = next(found, None)
    if first is None:
        raise UnreadableError(_("There is no response to read: the input is empty."))
    if isinstance(first[1], UnreadableError):
        raise first[1]
    for _line, other in found:
        if isinstance(other, Saved):
            raise UnreadableError(_("This holds more than one response; import it to read them all."))
        if first[1].answer.finish_reason is None:
            first[1].answer.finish = "cut_off"
    return first[1]


def saved_response(response: object) -> Saved:
    """One response from JSON text or bytes, a dict, an SDK object, or a list of stream events."""
    if isinstance(response, str | bytes):
        if len(response) > framing.MAX_DOCUMENT_BYTES:
            raise framing.too_large()
        value = framing.decode(response)
        if isinstance(value, UnreadableError):
            data = response.encode(errors="replace") if isinstance(response, str) else response
            return only_response(framing.values(data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)))
        response = value
    if isinstance(response, list | tuple | Iterator):
        return only_response((1, _plain(event)) for event in response)
    return _unwrap([_plain(response)])


def _plain(item: Any) -> Any:
    return item.model_dump(mode="json", exclude_none=True) if hasattr(item, "model_dump") else item


def _is_wrapped(value: object) -> bool:
    """OpenAI's stream events have a `response` too."""
    if not isinstance(value, dict):
        return False
    return EXPORT_MARKER in value or ("response" in value and not ("type" in value and openai.recognises(value)))


def _attempt(stream: list[Any]) -> Saved | UnreadableError:
    try:
        return _unwrap(stream)
    except UnreadableError as error:
        return error


def _unwrap(stream: list[Any]) -> Saved:
    outer = stream[0]
    if isinstance(outer, UnreadableError):
        raise outer
    if isinstance(outer, list) and not any(isinstance(event, list) for event in outer):
        return saved_response(outer)
    if not _is_wrapped(outer):
        return Saved(read_events(stream))
    try:
        if EXPORT_MARKER in outer:
            return _exported(outer)
        if not outer["response"]:
            return Saved(read_events([{"error": outer.get("error") or outer.get("status")}]))
        identity = outer.get("id")
        saved = Saved(
            saved_response(outer["response"]).answer,
            optional_text(outer.get("prompt")) or _batch_prompt(outer.get("request") or {}),
            outer.get("time") or outer.get("processed_time"),
            optional_text(outer.get("model")),
            None if identity in (None, "") else str(identity),
        )
    except (*MALFORMED, RecursionError) as error:
        raise UnreadableError(_("The envelope has a field of the wrong form ({cause}).", cause=error)) from error
    saved.answer.model = saved.answer.model or saved.model
    return saved


def _batch_prompt(request: Event) -> str | None:
    contents = request.get("contents") or [{}]
    return "".join(part.get("text") or "" for part in contents[-1].get("parts") or ()) or None


def _exported(line: Event) -> Saved:
    if line[EXPORT_MARKER] != EXPORT_VERSION:
        raise UnreadableError(_("This export is from a newer Citelens; upgrade to read it."))
    answer = msgspec.convert(line["answer"], Answer) if "answer" in line else Answer("")
    check_size(answer)
    for segment in answer.segments:
        in_range = 0 <= segment.start < segment.end <= len(answer.text)
        known = all(0 <= index < len(answer.sources) for index in segment.sources)
        if not (in_range and known and len(segment.sources) == len(segment.confidence)):
            raise ValueError("a segment does not fit the answer")
    return Saved(answer, optional_text(line.get("prompt")), line.get("time"), exported=line)

"""Saved responses: bare bodies, streams, envelopes and Citelens's own export."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.answer import Answer, StatedCost
from citelens.readers import checks, foreign, framing
from citelens.readers.envelopes import is_envelope, open_envelope
from citelens.readers.formats import MALFORMED, continues, mark_google, read_saved_events, reader_for, wrong_form
from citelens.readers.parts import Event, Streamed, WrongFormError, optional_text

EXPORT_MARKER = "citelens"
EXPORT_VERSION = 3
MAX_STREAM_EVENTS = 200_000


class Saved(msgspec.Struct):
    answer: Answer
    prompt: str | None = None
    time: Any = None  # as the envelope spells it
    model: str | None = None
    id: str | None = None
    exported: Event | None = None  # the rest of a Citelens export's line
    identity_text: str = ""  # with an id, what tells this record from others; see `read_saved_events`


def saved_responses(values: Iterable[framing.Located]) -> Iterator[tuple[int, Saved | UnreadableError]]:
    """Joins the events of each stream, and reads each response."""
    stream: list[Any] = []
    start, reader = 0, None
    for line, value in values:
        if value == {}:
            continue
        if reader and len(stream) < MAX_STREAM_EVENTS and continues(reader, stream[-1], value):
            stream.append(value)
            continue
        if stream:
            yield start, _attempt(stream)
        stream, start = [value], line
        reader = None if _is_wrapped(value) else reader_for(value)
        if reader is None:
            yield line, _attempt(stream)
            stream = []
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
    if isinstance(response, (str, bytes)):
        if len(response) > framing.MAX_DOCUMENT_BYTES:
            raise framing.too_large()
        value = framing.decode(response)
        if isinstance(value, UnreadableError):
            data = response.encode(errors="replace") if isinstance(response, str) else response
            return only_response(framing.values(data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)))
        response = value
    if isinstance(response, dict):
        return _unwrap([response])
    if isinstance(response, list | tuple | Iterator):
        events = map(_plain, response)
        return only_response((1, Streamed(each) if isinstance(each, dict) else each) for each in events)
    return _unwrap([_plain(response)])


def _plain(item: Any) -> Any:
    """The providers' SDKs have `model_dump`, and Google's old ones `to_dict`."""
    if hasattr(item, "model_dump"):
        return item.model_dump(mode="json", exclude_none=True)
    return item.to_dict() if hasattr(item, "to_dict") else item


def _is_wrapped(value: object) -> bool:
    return isinstance(value, dict) and (EXPORT_MARKER in value or is_envelope(value))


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
        answer, identity_text = read_saved_events(stream)
        return Saved(answer, identity_text=identity_text)
    try:
        return _exported(outer) if EXPORT_MARKER in outer else _enveloped(outer)
    except msgspec.ValidationError as error:
        raise UnreadableError(_("The envelope has a field of the wrong form ({cause}).", cause=error)) from error
    except MALFORMED as error:
        raise wrong_form(error) from error


def _enveloped(outer: Event) -> Saved:
    try:
        envelope = open_envelope(outer)
        inner = saved_response(envelope.response)
    except UnreadableError as error:
        # Some frameworks' results have a `response` too.
        raise foreign.refusal(outer) or error from None
    answer = inner.answer
    checks.check_model(envelope.model)
    answer.name_model(envelope.model)
    answer.vertex = answer.vertex or (envelope.vertex and answer.engine == "gemini")
    checks.check_envelope(answer, outer)
    # LiteLLM's log. Its `response_cost` is only its own estimate, from a price list that may be out of date.
    if outer.get("cache_hit") is True:
        answer.stated_cost = StatedCost(0)  # the provider was not called
    prompt = envelope.prompt or inner.prompt
    return Saved(
        answer, prompt, envelope.time or inner.time, envelope.model, envelope.id, identity_text=inner.identity_text
    )


def _exported(line: Event) -> Saved:
    if line[EXPORT_MARKER] not in range(1, EXPORT_VERSION + 1):
        raise UnreadableError(_("This export is from a newer Citelens; upgrade to read it."))
    answer = msgspec.convert(line["answer"], Answer) if "answer" in line else Answer("")
    checks.check_size(answer)
    mark_google(answer)
    for segment in answer.segments:
        in_range = 0 <= segment.start < segment.end <= len(answer.text)
        known = all(0 <= index < len(answer.sources) for index in segment.sources)
        if not (in_range and known and len(segment.sources) == len(segment.confidence)):
            raise WrongFormError(_("a segment does not fit the answer"))
    return Saved(answer, optional_text(line.get("prompt")), line.get("time"), exported=line, identity_text=answer.text)

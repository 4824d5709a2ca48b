"""Whether a provider's offsets mean what the readers take them to mean.

The readers repair what they can, so this looks at the events as they came.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from citelens.model.answer import Answer
from citelens.readers.parts import Event


def _objects_with(name: str, value: Any) -> Iterator[Event]:
    if isinstance(value, dict) and value.get(name):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects_with(name, item)


def _google_segments(events: Sequence[Event], text: str) -> list[bool]:
    """UTF-8 bytes, which must hold the segment's own text."""
    encoded = text.encode()
    segments = (support["segment"] for support in _objects_with("segment", events))
    return [
        encoded[segment.get("startIndex") or 0 : segment.get("endIndex")].decode(errors="replace") == segment["text"]
        for segment in segments
        if segment.get("text")
    ]


def _openai_links(events: Sequence[Event]) -> list[bool]:
    """Code points, which must hold the inline link."""
    spans = (
        part.get("text", "")[note.get("start_index") : note.get("end_index")]
        for part in _objects_with("annotations", events[-1])
        for note in part["annotations"]
        if note.get("type") == "url_citation"
    )
    return [span.startswith(("(", "[")) and span.endswith(")") for span in spans]


def _gateway_ranges(events: Sequence[Event], text: str) -> list[bool]:
    """Code points, with no text to compare. Bytes would run past the end of a Japanese answer."""
    notes = (note["url_citation"] for note in _objects_with("url_citation", events))
    return [note["end_index"] <= len(text) for note in notes if note.get("end_index")]


def offsets_hold(events: Sequence[Event], answer: Answer) -> list[bool]:
    """One verdict for each citation that has a place."""
    if answer.engine == "anthropic":
        return [True] * len(answer.segments)  # a citation belongs to a block of text, and has no offsets
    if answer.engine == "openai":
        return _openai_links(events)
    return _google_segments(events, answer.text) or _gateway_ranges(events, answer.text)

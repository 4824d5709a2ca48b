"""Gemini Interactions API bodies and stream events."""

from collections.abc import Sequence

from citelens.answer import Answer, Usage
from citelens.readers.parts import (
    ByteOffsets,
    Citations,
    Event,
    count,
    distinct_queries,
    optional_text,
    provider_time,
    search_count,
)


def recognises(event: Event) -> bool:
    return "event_type" in event or event.get("object") == "interaction" or "steps" in event or "outputs" in event


def continues(previous: Event, event: Event) -> bool:
    starts = event.get("event_type") in (None, "interaction.created", "interaction.start")
    return "event_type" in previous and not starts


def _assemble(events: Sequence[Event]) -> Event:
    """The body that a stream adds up to."""
    body: Event = {}
    steps: dict[int, Event] = {}
    for event in events:
        body |= event.get("interaction") or {}
        if delta := event.get("delta"):
            step = steps.setdefault(event["index"], {"type": "text", "pieces": [], "annotations": []})
            if delta.get("type") in ("text", "text_annotation", "text_annotation_delta"):
                step["pieces"].append(delta.get("text") or "")
                step["annotations"] += delta.get("annotations") or ()
            else:
                step |= delta
    return body | {"steps": [step | {"text": "".join(step["pieces"])} for step in steps.values()]}


def read(events: Sequence[Event]) -> Answer:
    body = _assemble(events) if "event_type" in events[0] else events[0]
    status = optional_text(body.get("status"))
    answer = Answer(
        "gemini",
        model=optional_text(body.get("model")),
        id=optional_text(body.get("id")),
        time=provider_time(body.get("created")),
        finish="complete" if status in (None, "completed") else "cut_off",
        finish_reason=status,
    )
    citations = Citations(answer)
    queries: list[str] = []
    used_other_tool = False
    for step in body.get("steps") or body.get("outputs") or ():
        kind = step.get("type")
        if kind == "google_search_call":
            queries += (step.get("arguments") or {}).get("queries") or ()
        elif kind == "google_search_result":
            for result in step.get("result") or ():
                answer.suggestions = optional_text(result.get("search_suggestions")) or answer.suggestions
        elif kind in ("model_output", "text"):
            for block in step.get("content") or [step]:
                _add_text(answer, citations, block)
        elif kind in ("url_context_call", "code_execution_call", "file_search_call"):
            used_other_tool = True
    answer.queries = distinct_queries(queries)
    answer.searches = search_count(answer)
    if usage := body.get("usage"):
        thoughts, tool = count(usage.get("total_thought_tokens")), count(usage.get("total_tool_use_tokens"))
        paid_tool = tool if used_other_tool else 0
        answer.usage = Usage(
            input=count(usage.get("total_input_tokens")) + paid_tool,
            output=count(usage.get("total_output_tokens")) + thoughts,
            cached=count(usage.get("total_cached_tokens")),
            thoughts=thoughts,
            search=tool - paid_tool,
        )
    return answer


def _add_text(answer: Answer, citations: Citations, block: Event) -> None:
    text = block.get("text") or ""
    base, offsets = len(answer.text), ByteOffsets(text)
    answer.text += text
    for citation in block.get("annotations") or ():
        if citation.get("type", "url_citation") == "url_citation":
            source = citations.source(citation.get("url"), citation.get("title"))
            start, end = (base + offsets.point(count(citation.get(key))) for key in ("start_index", "end_index"))
            citations.span(start, end, source)

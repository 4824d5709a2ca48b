"""Gemini Interactions API bodies and stream events."""

from collections.abc import Sequence

from citelens.model.answer import Answer, Usage
from citelens.readers.characters import join_pieces
from citelens.readers.citations import CitationPlacer
from citelens.readers.gemini_tools import ToolUse
from citelens.readers.parts import Event, count, fail_for_search, fail_for_tool_call, optional_text, provider_time
from citelens.text.offsets import ByteOffsets

_TEXT_DELTAS = ("text", "text_annotation", "text_annotation_delta")
_OWN_STEPS = ("model_output", "thought", "google_search_call", "google_search_result", "google_maps_call")
_OTHER_TOOLS = ("url_context_call", "code_execution_call", "file_search_call", "retrieval_call")


def recognises(event: Event) -> bool:
    if kind := event.get("event_type"):
        return kind == "error" or str(kind).startswith(("interaction.", "step.", "content."))
    if "object" in event:
        return bool(event["object"] == "interaction")
    # Many other formats have steps or outputs.
    steps = event.get("steps") or event.get("outputs")
    if not isinstance(steps, list) or not all(isinstance(step, dict) and "type" in step for step in steps):
        return False
    usage = event.get("usage")
    has_its_usage = isinstance(usage, dict) and "total_input_tokens" in usage
    is_geminis = "status" in event and "gemini" in str(event.get("model"))
    return (
        has_its_usage or is_geminis or any(step["type"] in _OWN_STEPS and step["type"] != "thought" for step in steps)
    )


def continues(previous: Event, event: Event) -> bool:
    starts = event.get("event_type") in (None, "interaction.created", "interaction.start")
    return "event_type" in previous and not starts


def _assemble(events: Sequence[Event]) -> Event:
    """The body that a stream adds up to."""
    body: Event = {"status": "in_progress"}
    starts: dict[int, Event] = {}
    deltas: dict[int, list[Event]] = {}
    for event in events:
        body |= event.get("interaction") or {}
        if start := event.get("step") or event.get("content"):
            starts.setdefault(event["index"], start)
            deltas.setdefault(event["index"], [])
        if delta := event.get("delta"):
            deltas.setdefault(event["index"], []).append(delta)
    steps = [_step(starts.get(index, {"type": "text"}), each) for index, each in deltas.items()]
    return body | {"steps": steps} if steps else body


def _step(start: Event, deltas: Sequence[Event]) -> Event:
    """A step's start may already hold the first of its text, which offsets count too."""
    step = dict(start)
    for delta in deltas:
        if delta.get("type") not in _TEXT_DELTAS and step.get("type") != "model_output":
            step |= delta
    if step.get("type") not in ("model_output", "text"):
        return step
    *whole, last = step.get("content") or [step]
    if last.get("type") not in ("model_output", "text"):
        whole, last = [*whole, last], {}
    pieces = [last, *(delta for delta in deltas if delta.get("type") in _TEXT_DELTAS)]
    text = join_pieces([piece.get("text") or "" for piece in pieces])
    annotations = [note for piece in pieces for note in piece.get("annotations") or ()]
    return {"type": "model_output", "content": [*whole, {"text": text, "annotations": annotations}]}


def text_as_sent(events: Sequence[Event], answer: Answer) -> str:
    """For a stream, only what came in deltas."""
    if "event_type" not in events[0]:
        return answer.text
    deltas = (event.get("delta") or {} for event in events)
    return join_pieces([delta.get("text") or "" for delta in deltas if delta.get("type") in _TEXT_DELTAS])


def read(events: Sequence[Event]) -> Answer:
    body = _assemble(events) if "event_type" in events[0] else events[0]
    status = optional_text(body.get("status"))
    answer = Answer(
        "gemini",
        model=optional_text(body.get("model")),
        id=optional_text(body.get("id")),
        time=provider_time(body.get("created")),
        finish="complete" if status in (None, "completed") else "cut_off",
        finish_reason=None if status == "in_progress" else status,
    )
    citations, tools = CitationPlacer(answer), ToolUse()
    failures: list[bool] = []
    steps = body.get("steps") or body.get("outputs") or ()
    for step in steps:
        kind = str(step.get("type"))
        if kind in ("model_output", "text"):
            for block in step.get("content") or [step]:
                _add_text(answer, citations, block)
        elif kind.startswith(("google_search", "google_maps")) or kind in _OTHER_TOOLS:
            tools.see_tool(kind, (step.get("arguments") or {}).get("queries") or ())
        if kind == "google_search_result":
            failures.append(bool(step.get("is_error")))
            for result in step.get("result") or ():
                suggestions = result.get("search_suggestions") or result.get("rendered_content")
                answer.suggestions = optional_text(suggestions) or answer.suggestions
    if failures and all(failures) and not answer.sources:
        fail_for_search(answer)
    if steps and steps[-1].get("type") == "function_call":
        fail_for_tool_call(answer)
    usage = body.get("usage") or {}
    tools.see_counts((each.get("type"), each.get("count")) for each in usage.get("grounding_tool_count") or ())
    tools.used_tokens = bool(usage.get("total_tool_use_tokens"))
    tools.count_searches(answer)
    if usage.get("total_input_tokens") is not None:
        thoughts, tool = count(usage.get("total_thought_tokens")), count(usage.get("total_tool_use_tokens"))
        paid_tool = tool if tools.other else 0
        answer.usage = Usage(
            input=count(usage.get("total_input_tokens")) + paid_tool,
            output=count(usage.get("total_output_tokens")) + thoughts,
            cached=count(usage.get("total_cached_tokens")),
            thoughts=thoughts,
            search=tool - paid_tool,
        )
    return answer


def _add_text(answer: Answer, citations: CitationPlacer, block: Event) -> None:
    text = block.get("text") or ""
    base, offsets = len(answer.text), ByteOffsets(text)
    answer.text += text
    for citation in block.get("annotations") or ():
        match citation.get("type", "url_citation"):
            case "url_citation":
                # The first version of the API had only `source`.
                source = citations.source(citation.get("url") or citation.get("source"), citation.get("title"))
            case "place_citation":
                source = citations.source(citation.get("url"), citation.get("name"), "maps")
            case "file_citation":
                source = citations.source(citation.get("document_uri"), citation.get("file_name"), "file")
            case _:
                continue
        start, end = (base + offsets.point(count(citation.get(key))) for key in ("start_index", "end_index"))
        citations.span(start, end, source)

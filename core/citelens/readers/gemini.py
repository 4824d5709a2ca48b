"""Gemini generateContent bodies and stream events, in REST camelCase or SDK snake_case."""

import re
from collections.abc import Sequence

from citelens.model.answer import Answer, Segment, Source, SourceKind, Unplaced, Usage
from citelens.readers.characters import join_pieces, utf8
from citelens.readers.gemini_tools import ToolUse, is_tool_part
from citelens.readers.parts import (
    Event,
    Streamed,
    count,
    distinct_queries,
    field,
    optional_text,
    provider_time,
    web_source,
)
from citelens.text.offsets import ByteOffsets

_BLOCKING_REASONS = re.compile("SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE|MODEL_ARMOR|ESCALATION|PUP_")
_OTHER_CHUNKS: dict[str, SourceKind] = {"maps": "maps", "retrievedContext": "file", "image": "image"}
_CANDIDATE_FIELDS = frozenset(
    [
        *("finishReason", "groundingMetadata", "safetyRatings", "urlContextMetadata", "citationMetadata"),
        *("finish_reason", "grounding_metadata", "safety_ratings", "url_context_metadata", "citation_metadata"),
    ]
)
_OTHER_QUERIES = frozenset(["imageSearchQueries", "retrievalQueries", "image_search_queries", "retrieval_queries"])
_USAGE_FIELD = re.compile("token_?count|traffic_?type", re.IGNORECASE)
# Frameworks copy Gemini's usage into messages of their own, which keep the answer in one of these.
_OTHERS_FIELDS = frozenset(["content", "text", "answer", "output", "choices", "message", "parts", "response", "type"])
# The old SDK's `to_dict()` writes enums as numbers.
_FINISH_REASONS = (
    *("", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION"),
    *("OTHER", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
)
_BLOCK_REASONS = ("", "SAFETY", "OTHER", "BLOCKLIST", "PROHIBITED_CONTENT", "IMAGE_SAFETY")
_IMAGE, _AUDIO = ("IMAGE", 2), ("AUDIO", 4)


def recognises(event: Event) -> bool:
    if candidates := event.get("candidates"):
        return not isinstance(candidates, list) or _is_candidate(candidates[0])
    if not _OTHERS_FIELDS.isdisjoint(event):
        return False
    usage = field(event, "usageMetadata")
    if isinstance(usage, dict) and (not usage or any(_USAGE_FIELD.search(str(name)) for name in usage)):
        return True
    return isinstance(field(event, "promptFeedback"), dict) or ("candidates" in event and "modelVersion" in event)


def _is_candidate(candidate: object) -> bool:
    if not isinstance(candidate, dict):
        return False
    content = candidate.get("content")
    if isinstance(content, dict) and ("parts" in content or content.keys() <= {"role"}):
        return True
    return candidate.keys() <= {"index"} or not _CANDIDATE_FIELDS.isdisjoint(candidate)


def continues(previous: Event, event: Event) -> bool:
    previous_id, event_id = field(previous, "responseId"), field(event, "responseId")
    if previous_id and event_id and previous_id != event_id:
        return False
    before, after = _candidate(previous), _candidate(event)
    if (not after and _block_reason(event)) or (not before and _block_reason(previous)):
        return False
    if before and _CANDIDATE_FIELDS.isdisjoint(before):
        return True
    ended = _finish_reason(before)
    if before and not ended and (event_id or not _has_supports(before)):
        return True
    has_supports = _has_supports(before)
    # A turn that only calls a tool can carry STOP in the middle of a stream.
    if event_id and not has_supports and _parts(before) and is_tool_part(_parts(before)[-1]):
        return True
    if any(part.get("text") for part in _parts(after)):
        return False
    # What is left trails a stream (usage, metadata, the reason again), or is another response that has no text.
    ends = _finish_reason(after)
    repeats_the_end = bool(event_id) and ended in (None, ends)
    return not ends or repeats_the_end or (_has_supports(after) and not has_supports)


def _candidate(event: Event) -> Event:
    for candidate in event.get("candidates") or ():
        if candidate.get("index") in (None, 0, "0"):
            return candidate  # type: ignore[no-any-return]
    return {}


def _parts(candidate: Event) -> Sequence[Event]:
    return (candidate.get("content") or {}).get("parts") or ()


def _has_supports(candidate: Event) -> bool:
    return bool(field(field(candidate, "groundingMetadata") or {}, "groundingSupports"))


def _enum_name(value: object, numbered: Sequence[str]) -> str | None:
    """From `"STOP"`, `"FinishReason.STOP"` or `1`."""
    if not value:
        return None
    if value == "STOP":
        return "STOP"
    if isinstance(value, int):
        return numbered[value] if 0 < value < len(numbered) else "OTHER"
    name = (optional_text(value) or "").strip().upper().rpartition(".")[2]
    return None if name == "FINISH_REASON_UNSPECIFIED" else name


def _finish_reason(candidate: Event) -> str | None:
    return _enum_name(field(candidate, "finishReason"), _FINISH_REASONS)


def _block_reason(event: Event) -> str | None:
    return _enum_name(field(field(event, "promptFeedback") or {}, "blockReason"), _BLOCK_REASONS)


def read(events: Sequence[Event]) -> Answer:
    answer = Answer("gemini")
    tools = ToolUse()
    texts: list[str] = []
    metadata: list[Event] = []
    usage: Event = {}
    awaits_tool = False
    for event in events:
        candidate = _candidate(event)
        for part in _parts(candidate):
            text = part.get("text")
            # Thoughts and tool calls keep their place, because partIndex counts them.
            texts.append(text if text and not part.get("thought") else "")
            if texts[-1]:
                if awaits_tool:
                    awaits_tool, answer.finish_reason = False, None  # a STOP before this ended only the tool call
            elif is_tool_part(part) or field(part, "functionCall"):
                awaits_tool = True
                tools.see_part(part)
        if not _CANDIDATE_FIELDS.isdisjoint(candidate):  # most of a stream's events have only text
            if grounding := field(candidate, "groundingMetadata"):
                metadata.append(grounding)
            if field(candidate, "urlContextMetadata"):
                tools.other = True
            answer.finish_reason = _finish_reason(candidate) or answer.finish_reason
        elif not candidate and (reason := _block_reason(event)):
            answer.finish, answer.finish_reason = "blocked", reason
        if (latest := field(event, "usageMetadata")) and (field(latest, "promptTokenCount") or not usage):
            usage = latest
        if latest and (billed := latest.get("billedToolCalls") or latest.get("billed_tool_calls")):
            tools.see_counts((each.get("tool"), field(each, "successfulToolCallCount")) for each in billed)
        answer.model = field(event, "modelVersion") or answer.model

    answer.text = join_pieces(texts)
    answer.model = optional_text(answer.model)
    answer.id = optional_text(field(events[0], "responseId"))
    answer.time = provider_time(field(events[0], "createTime"))
    answer.vertex = bool(field(usage, "trafficType"))
    answer.name_model(answer.model)
    # An empty list of queries says that there was no search, which tokens alone do not overrule.
    if not (metadata and field(metadata[-1], "webSearchQueries") is not None):
        tools.used_tokens = bool(field(usage, "toolUsePromptTokenCount"))
    ground(answer, metadata, texts, tools)
    if answer.finish_reason is None:
        # A saved body may simply omit the reason. A stream with neither it nor the closing metadata broke off.
        answer.finish = "cut_off" if not answer.segments and _is_stream(events, metadata) else "complete"
        if answer.finish == "cut_off" and answer.searches == 0:
            answer.searches, answer.search_unsure = None, True  # only the last event lists them
    elif answer.finish_reason != "STOP" and answer.finish == "complete":
        answer.finish = "blocked" if _BLOCKING_REASONS.search(answer.finish_reason) else "cut_off"
    if awaits_tool and answer.finish == "complete" and not answer.sources:
        answer.finish = "empty"
    answer.usage = _usage(usage, tools.other)
    return answer


def _is_stream(events: Sequence[Event], metadata: Sequence[Event]) -> bool:
    """Of events with no finish reason. Only a body that was trimmed lacks it, and then it lacks these fields too."""
    if len(events) > 1 or isinstance(events[0], Streamed):
        return True
    return not metadata and any(field(events[0], name) for name in ("usageMetadata", "modelVersion", "responseId"))


def ground(
    answer: Answer, metadata: Sequence[Event], part_texts: Sequence[str] = (), tools: ToolUse | None = None
) -> None:
    """Fill in an answer's sources, segments and searches from its `groundingMetadata` objects."""
    tools = tools or ToolUse()
    queries: list[str] = []
    chunks: list[Event] = []
    supports: list[Event] = []
    for each in metadata:
        queries += field(each, "webSearchQueries") or ()
        chunks += field(each, "groundingChunks") or ()
        supports += field(each, "groundingSupports") or ()
        if not _OTHER_QUERIES.isdisjoint(each):
            tools.see_grounding(each)
        if entry_point := field(each, "searchEntryPoint"):
            answer.suggestions = optional_text(field(entry_point, "renderedContent")) or answer.suggestions
        if retrieval := field(each, "retrievalMetadata"):
            score = field(retrieval, "googleSearchDynamicRetrievalScore")
            answer.retrieval_score = None if score is None else float(score)
    answer.sources = [_source(chunk) for chunk in chunks]
    answer.queries = distinct_queries(queries)
    if supports:
        _place(answer, supports, part_texts)
    tools.count_searches(answer)


def _source(chunk: Event) -> Source:
    if web := chunk.get("web"):
        return web_source(web.get("uri"), web.get("title"), web.get("domain"))
    for name, kind in _OTHER_CHUNKS.items():
        if other := field(chunk, name):
            uri = other.get("uri") or field(other, "sourceUri")
            return Source(None, optional_text(other.get("title")), optional_text(uri), kind)
    return Source(kind="unknown")


def _place(answer: Answer, supports: Sequence[Event], part_texts: Sequence[str]) -> None:
    """Most of the time of reading is spent in this loop, so it spells out what `field` would look up."""
    text, known = answer.text, len(answer.sources)
    is_ascii = text.isascii()
    point = ByteOffsets(text).point
    for support in supports:
        indices = support.get("groundingChunkIndices") or support.get("grounding_chunk_indices") or ()
        scores = support.get("confidenceScores") or support.get("confidence_scores")
        sources: list[int] = []
        confidence: list[float | None] = []
        for position, given in enumerate(indices):
            index = given if type(given) is int else int(given)
            if 0 <= index < known:
                sources.append(index)
                score = scores[position] if scores and position < len(scores) else None
                confidence.append(score if score is None or type(score) is float else float(score))

        segment = support.get("segment") or {}
        part = segment.get("partIndex") or segment.get("part_index")
        base = len(utf8(join_pieces(part_texts[:part]))) if part else 0
        offset = int(segment.get("startIndex") or segment.get("start_index") or 0)
        start = base + offset if offset > 0 else base
        if start and not (is_ascii and start < len(text)):
            start = point(start)
        quote = segment.get("text")
        if not quote:
            end = point(base + max(int(field(segment, "endIndex") or 0), 0))
        elif text.startswith(quote, start) or (start := _nearest(text, quote, start)) >= 0:
            end = start + len(quote)
        else:
            end = start
        if start < end:
            answer.segments.append(Segment(start, end, sources, confidence))
        else:
            answer.unplaced.append(Unplaced(quote or "", sources))


def _nearest(text: str, quote: str, position: int) -> int:
    found = (text.rfind(quote, 0, position + len(quote)), text.find(quote, position))
    return min((at for at in found if at >= 0), key=lambda at: abs(at - position), default=-1)


def _modality(usage: Event, details: str, modality: tuple[str, int]) -> int:
    for each in field(usage, details) or ():
        if each.get("modality") in modality:
            return count(field(each, "tokenCount"))
    return 0


def _usage(usage: Event, used_other_tool: bool) -> Usage | None:
    prompt = field(usage, "promptTokenCount")
    if prompt is None:
        return None
    given = count(prompt)
    thoughts, tool = count(field(usage, "thoughtsTokenCount")), count(field(usage, "toolUsePromptTokenCount"))
    # One count covers all tools. Where a paid tool took part, all of it is taken as paid.
    paid_tool = tool if used_other_tool else 0
    written = field(usage, "candidatesTokenCount")
    output = (
        count(written) + thoughts if written else max(count(field(usage, "totalTokenCount")) - given - tool, thoughts)
    )
    return Usage(
        input=given + paid_tool,
        output=output,
        cached=count(field(usage, "cachedContentTokenCount")),
        thoughts=thoughts,
        search=tool - paid_tool,
        audio_input=_modality(usage, "promptTokensDetails", _AUDIO),
        image_output=_modality(usage, "candidatesTokensDetails", _IMAGE),
    )

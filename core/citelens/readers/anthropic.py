"""Anthropic Messages bodies and stream events. A turn that was paused and continued is one answer."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from citelens.model.answer import MODEL_PATH, Answer, Finish, StatedCost, Usage
from citelens.readers import billing
from citelens.readers.characters import join_pieces, mend
from citelens.readers.citations import CitationPlacer
from citelens.readers.parts import Event, count, distinct_queries, fail_for_search, fail_for_tool_call, optional_text
from citelens.text.domains import is_web_url

_FINISHES: dict[str | None, Finish] = {"end_turn": "complete", "stop_sequence": "complete", "refusal": "blocked"}
_STREAM_EVENTS = frozenset(
    [
        "ping",
        *("message_start", "message_delta", "message_stop"),
        *("content_block_start", "content_block_delta", "content_block_stop"),
    ]
)
_STREAMED_FIELDS = ("text", "thinking", "signature", "partial_json")


def recognises(event: Event) -> bool:
    kind = str(event.get("type"))
    if kind == "message":
        # Chat tools and OpenAI have objects of this type too.
        return "content" in event and ("stop_reason" in event or "usage" in event)
    return kind in _STREAM_EVENTS


def continues(previous: Event, event: Event) -> bool:
    return previous["type"] != "message" and event["type"] not in ("message", "message_start")


def _messages(events: Sequence[Event]) -> list[Event]:
    """One body for each request of the turn."""
    streams: list[list[Event]] = []
    for event in events:
        if event["type"] in ("message", "message_start") or not streams:
            streams.append([])
        streams[-1].append(event)
    return [stream[0] if stream[0]["type"] == "message" else _assemble(stream) for stream in streams]


def _assemble(events: Sequence[Event]) -> Event:
    """The body that one request's stream adds up to."""
    body: Event = {}
    starts: dict[int, Event] = {}
    deltas: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        match event["type"]:
            case "message_start":
                body = dict(event["message"])
            case "message_delta":
                latest = {key: value for key, value in (event.get("usage") or {}).items() if value is not None}
                body |= (event.get("delta") or {}) | {"usage": (body.get("usage") or {}) | latest}
            case "content_block_start":
                starts[event["index"]] = event["content_block"]
            case "content_block_delta":
                deltas[event["index"]].append(event["delta"])
    return body | {"content": [_block(starts[index], deltas[index]) for index in {**starts, **deltas}]}


def _block(start: Event, deltas: Sequence[Event]) -> Event:
    block = dict(start)
    for name in _STREAMED_FIELDS:
        if pieces := [delta[name] for delta in deltas if delta.get(name)]:
            block[name] = join_pieces([block.get(name) or "", *pieces])
    if citations := [delta["citation"] for delta in deltas if delta.get("citation")]:
        block["citations"] = [*(block.get("citations") or ()), *citations]
    if tool_input := block.pop("partial_json", None):
        with suppress(ValueError):  # the stream may stop in the middle of it
            block["input"] = json.loads(tool_input)
    return block


def _blocks(messages: Sequence[Event]) -> list[Event]:
    return [block for message in messages for block in message.get("content") or ()]


def content_blocks(events: Sequence[Event]) -> list[Event]:
    """What the assistant has said so far, to send back so that a paused turn goes on."""
    blocks = _blocks(_messages([event for event in events if recognises(event)]))
    # The API sends empty text blocks, but refuses to take them back.
    return [mend(block) for block in blocks if block.get("type") != "text" or block.get("text")]


def read(events: Sequence[Event]) -> Answer:
    messages = _messages(events)
    named = next((message for message in messages if message.get("id") or message.get("model")), {})
    reason = optional_text(messages[-1].get("stop_reason"))
    answer = Answer(
        "anthropic",
        model=optional_text(named.get("model")),
        id=optional_text(named.get("id")),
        finish=_FINISHES.get(reason, "cut_off"),
        finish_reason=reason,
    )
    blocks = _blocks(messages)
    _read_text(answer, blocks)
    usages = [message["usage"] for message in messages if message.get("usage")]
    read_searches(answer, blocks, usages)
    if blocks and blocks[-1].get("type") in ("tool_use", "server_tool_use"):
        fail_for_tool_call(answer)
    answer.stated_cost = _stated_cost(usages)
    model = (answer.model or "claude").lower()
    if "claude" not in model or "/" in MODEL_PATH.sub("", model) or any("cost" in usage for usage in usages):
        answer.engine = "gateway"
        _doubt_searches(answer, blocks, usages)
    if any("input_tokens" in usage for usage in usages):

        def total(name: str) -> int:
            return sum(count(usage.get(name)) for usage in usages)

        cached, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
        answer.usage = Usage(
            input=total("input_tokens") + cached + written,
            output=total("output_tokens"),
            cached=cached,
            cache_write=written,
        )
    return answer


def _stated_cost(usages: Sequence[Event]) -> StatedCost | None:
    costs = [cost for usage in usages if (cost := billing.stated_cost(usage))]
    if not costs or len(costs) < len(usages):
        return None
    return costs[0] if len(costs) == 1 else StatedCost(sum(cost.total for cost in costs))


def _doubt_searches(answer: Answer, blocks: Sequence[Event], usages: Sequence[Event]) -> None:
    """A gateway that puts another model's answer in this shape may drop every sign of its searches."""
    if answer.searches or any(block.get("type") == "web_search_tool_result" for block in blocks):
        return
    if any(source.kind != "file" for source in answer.sources) or any(map(billing.hints_at_search, usages)):
        answer.searches = None
    elif all(billing.stated_searches({"usage": usage}) is None for usage in usages):
        answer.searches, answer.search_unsure = None, True


def _read_text(answer: Answer, blocks: Sequence[Event]) -> None:
    citations = CitationPlacer(answer)
    after_tool = False
    for block in blocks:
        if block.get("type") != "text":
            after_tool = True
            continue
        # What the model says before a search and after it are separate paragraphs.
        answer.text += "\n\n" if after_tool and answer.text else ""
        after_tool = False
        start = len(answer.text)
        answer.text += block.get("text") or ""
        for citation in block.get("citations") or ():
            citations.span(start, len(answer.text), cited_source(citations, citation))


def cited_source(citations: CitationPlacer, citation: Event) -> int:
    """A page from a search, or else a document that was sent with the prompt."""
    title = citation.get("title") or citation.get("document_title")
    url = optional_text(citation.get("url") or citation.get("source"))
    return citations.source(url, title) if is_web_url(url) else citations.source(None, title or url, "file")


def read_searches(answer: Answer, blocks: Sequence[Event], usages: Sequence[Event]) -> None:
    """A search that failed is not billed."""
    asked = [block for block in blocks if block.get("name") == "web_search"]
    results = [block.get("content") for block in blocks if block.get("type") == "web_search_tool_result"]
    errors = [result for result in results if isinstance(result, dict) and "error" in str(result.get("type"))]
    answer.queries = distinct_queries((block.get("input") or {}).get("query") or "" for block in asked)
    stated = [(usage.get("server_tool_use") or {}).get("web_search_requests") for usage in usages]
    seen = len(results) if any(each is not None for each in stated) else max(len(asked), len(results))
    answer.searches = max(sum(map(count, stated)), seen - len(errors))
    if errors and len(errors) == len(results):
        fail_for_search(answer, errors[0].get("error_code"))

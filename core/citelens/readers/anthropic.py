"""Anthropic Messages bodies and stream events."""

from collections.abc import Sequence

import msgspec

from citelens.answer import Answer, Finish, Usage
from citelens.readers.parts import Citations, Event, count, distinct_queries, optional_text

_FINISHES: dict[str | None, Finish] = {"end_turn": "complete", "stop_sequence": "complete", "refusal": "blocked"}


def recognises(event: Event) -> bool:
    return str(event.get("type")).startswith(("message", "content_block_", "ping"))


def continues(previous: Event, event: Event) -> bool:
    return previous["type"] != "message" and event["type"] not in ("message", "message_start")


def _assemble(events: Sequence[Event]) -> Event:
    """The body that a stream adds up to."""
    body: Event = {}
    blocks: dict[int, Event] = {}
    for event in events:
        delta = event.get("delta") or {}
        match event["type"]:
            case "message_start":
                body = dict(event["message"])
            case "message_delta":
                latest = {key: value for key, value in (event.get("usage") or {}).items() if value is not None}
                body |= delta | {"usage": (body.get("usage") or {}) | latest}
            case "content_block_start":
                block = event["content_block"]
                blocks[event["index"]] = block | {"citations": list(block.get("citations") or ()), "json": ""}
            case "content_block_delta":
                block = blocks[event["index"]]
                block["text"] = (block.get("text") or "") + (delta.get("text") or "")
                block["json"] += delta.get("partial_json") or ""
                if citation := delta.get("citation"):
                    block["citations"].append(citation)
            case "content_block_stop" if blocks[event["index"]]["json"]:
                blocks[event["index"]]["input"] = msgspec.json.decode(blocks[event["index"]]["json"])
    return body | {"content": list(blocks.values())}


def read(events: Sequence[Event]) -> Answer:
    body = events[0] if events[0]["type"] == "message" else _assemble(events)
    reason = optional_text(body.get("stop_reason"))
    answer = Answer(
        "anthropic",
        model=optional_text(body.get("model")),
        id=optional_text(body.get("id")),
        finish=_FINISHES.get(reason, "cut_off"),
        finish_reason=reason,
    )
    citations = Citations(answer)
    queries: list[str] = []
    after_tool = False
    for block in body.get("content") or ():
        if block.get("type") != "text":
            if block.get("name") == "web_search":
                queries.append((block.get("input") or {}).get("query") or "")
            after_tool = True
            continue
        # What the model says before a search and after it are separate paragraphs.
        answer.text += "\n\n" if after_tool and answer.text else ""
        after_tool = False
        start = len(answer.text)
        answer.text += block.get("text") or ""
        for citation in block.get("citations") or ():
            if citation.get("url"):
                citations.span(start, len(answer.text), citations.source(citation["url"], citation.get("title")))
    answer.queries = distinct_queries(queries)
    usage = body.get("usage") or {}
    answer.searches = count((usage.get("server_tool_use") or {}).get("web_search_requests", len(queries)))
    if usage:
        cached, written = count(usage.get("cache_read_input_tokens")), count(usage.get("cache_creation_input_tokens"))
        answer.usage = Usage(
            input=count(usage.get("input_tokens")) + cached + written,
            output=count(usage.get("output_tokens")),
            cached=cached,
            cache_write=written,
        )
    return answer

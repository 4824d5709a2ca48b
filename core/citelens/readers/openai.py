"""Responses bodies and stream events: OpenAI's, and those of xAI, Perplexity's Agent API and gateways."""

import json
from collections.abc import Sequence
from contextlib import suppress

from citelens.model.answer import Answer
from citelens.readers import billing
from citelens.readers.characters import join_pieces
from citelens.readers.citations import CitationPlacer
from citelens.readers.parts import (
    Event,
    count,
    distinct_queries,
    fail_for_search,
    fail_for_tool_call,
    has_redirects,
    optional_text,
    provider_time,
    search_count,
)

_SEARCHES = ("web_search_call", "x_search_call", "search_results")
_PAGE_ACTIONS = ("open_page", "find_in_page", "find")  # not billed as searches


def recognises(event: Event) -> bool:
    return event.get("object") == "response" or str(event.get("type")).startswith("response.")


def continues(previous: Event, event: Event) -> bool:
    return "type" in previous and event.get("type") not in (None, "response.created")


def _last_body(events: Sequence[Event]) -> Event:
    if "type" not in events[0]:
        return events[0]
    return {"status": "in_progress"} | next(
        (event["response"] for event in reversed(events) if event.get("response")), {}
    )


def _streamed_items(events: Sequence[Event]) -> list[Event]:
    """The last event repeats the whole output, unless the stream broke off or a gateway left it out."""
    items: dict[object, Event] = {}
    pieces: dict[object, list[str]] = {}
    finished = set()
    for event in events:
        index, kind = event.get("output_index"), event.get("type")
        if kind in ("response.output_item.added", "response.output_item.done"):
            items[index] = event["item"]
            if kind == "response.output_item.done":
                finished.add(index)
        elif kind == "response.output_text.delta":
            items.setdefault(index, {"type": "message"})
            pieces.setdefault(index, []).append(event["delta"])
    for index in pieces.keys() - finished:
        notes = [each["annotation"] for each in events if each.get("annotation") and each.get("output_index") == index]
        items[index] = items[index] | {"content": [{"text": join_pieces(pieces[index]), "annotations": notes}]}
    return list(items.values())


def text_as_sent(events: Sequence[Event], answer: Answer) -> str:
    """With the commentary."""
    output = _last_body(events).get("output")
    if not output:
        return join_pieces([event["delta"] for event in events if event.get("type") == "response.output_text.delta"])
    text = ""
    for item in output:
        if item.get("type") == "message":
            text += "\n\n" * bool(text) + "".join(map(_text_of, item.get("content") or ()))
    return text


def _text_of(block: Event) -> str:
    return optional_text(block.get("text") or block.get("refusal")) or ""


def read(events: Sequence[Event]) -> Answer:
    body = _last_body(events)
    items = body.get("output") or _streamed_items(events)
    status, usage = optional_text(body.get("status")), body.get("usage") or {}
    answer = Answer(
        "openai",
        model=optional_text(body.get("model")),
        id=optional_text(body.get("id")),
        time=provider_time(body.get("created_at")),
        finish="complete" if status in (None, "completed") else "cut_off",
        finish_reason=optional_text((body.get("incomplete_details") or {}).get("reason"))
        or (None if status == "in_progress" else status),
        usage=billing.tokens(usage, "input_tokens", "output_tokens"),
        stated_cost=billing.stated_cost(usage),
        # LiteLLM's name for a search of Google's.
        google_grounded=any(str(item.get("id")).startswith("ws_gsearch_") for item in items),
    )
    if answer.finish_reason == "content_filter":
        answer.finish = "blocked"
    _read_messages(answer, items, _listed_sources(body, items))
    answer.google_grounded = answer.google_grounded or has_redirects(answer)
    answer.engine = _engine(answer, items, usage)
    _count_searches(answer, body, items)
    return answer


def _listed_sources(body: Event, items: Sequence[Event]) -> dict[int, Event]:
    """Perplexity's search results, by the numbers that its text cites; or xAI's list, where nothing is annotated."""
    blocks = (block for item in items if item.get("type") == "message" for block in item.get("content") or ())
    if body.get("citations") and not any(block.get("annotations") for block in blocks):
        return {number: {"url": url} for number, url in enumerate(body["citations"], 1)}
    numbered: dict[int, Event] = {}
    for item in items:
        if item.get("type") == "search_results":
            for result in item.get("results") or ():
                numbered.setdefault(count(result.get("id")) or len(numbered) + 1, result)
    return numbered


def _read_messages(answer: Answer, items: Sequence[Event], numbered: dict[int, Event]) -> None:
    citations = CitationPlacer(answer)
    used_tool = any(item.get("type") not in ("message", "reasoning") for item in items)
    for item in items:
        # Commentary is the model thinking aloud between its searches, and no part of the answer.
        if item.get("type") != "message" or item.get("phase") == "commentary":
            continue
        answer.text += "\n\n" if answer.text else ""
        for block in item.get("content") or ():
            base = len(answer.text)
            answer.text += _text_of(block)
            if block.get("refusal"):
                answer.finish, answer.finish_reason = "blocked", "refusal"
            notes = [each.get("url_citation") or each for each in block.get("annotations") or ()]
            pages = [each for each in notes if each.get("url")]
            from_google = answer.google_grounded or any("vertexaisearch" in each["url"] for each in pages)
            # With no tool, a link in the text is from the model's memory.
            may_cite = used_tool or bool(pages) or "utm_source=openai" in answer.text
            citations.read(pages, base, numbered=numbered, likely_bytes=from_google, written_links=may_cite)
            for each in notes:
                if each.get("type") == "file_citation":
                    citations.source(None, each.get("filename") or each.get("file_id"), "file")
    if answer.finish == "complete" and items and items[-1].get("type") == "function_call":
        answer.finish, answer.finish_reason = "empty", "function_call"
    kinds = [item.get("type") for item in items]
    if any(call in kinds and f"{call}_output" not in kinds for call in ("function_call", "custom_tool_call")):
        fail_for_tool_call(answer)


def _engine(answer: Answer, items: Sequence[Event], usage: Event) -> str:
    model = (answer.model or "").lower()
    if model.startswith("grok-") or "cost_in_usd_ticks" in usage:
        return "xai"
    if isinstance(usage.get("cost"), dict) or any(item.get("type") == "search_results" for item in items):
        return "perplexity"
    is_others = answer.google_grounded or "/" in model or model.startswith(("gemini", "claude", "sonar"))
    return "gateway" if is_others or "cost" in usage else "openai"


def _queries(search: Event) -> Sequence[str]:
    asked = search.get("action") or search
    if isinstance(search.get("arguments"), str):
        with suppress(ValueError):
            asked = json.loads(search["arguments"])
    return asked.get("queries") or [asked.get("query") or ""]


def _count_searches(answer: Answer, body: Event, items: Sequence[Event]) -> None:
    tried = [
        item
        for item in items
        if item.get("type") in _SEARCHES and (item.get("action") or {}).get("type") not in _PAGE_ACTIONS
    ]
    searches = [item for item in tried if item.get("status") != "failed"]
    if tried and not searches and not answer.sources:
        fail_for_search(answer)
    answer.queries = distinct_queries(query for search in searches for query in _queries(search))
    stated = billing.stated_searches(body)
    # A page that was opened explains a source too.
    explained = any(item.get("type") in _SEARCHES for item in items)
    traces = bool(searches or (answer.sources and not explained)) or billing.hints_at_search(body.get("usage") or {})
    answer.searches = search_count(len(searches), stated or 0, traces=traces)
    if stated is None and any(map(_is_other_search, items)):
        answer.searches = None
    elif answer.searches == 0 and stated is None and not explained and answer.engine == "gateway":
        answer.searches, answer.search_unsure = None, True


def _is_other_search(item: Event) -> bool:
    """A search by a tool whose items and fee we do not know. `tool_search` looks only for tools."""
    kind = str(item.get("type"))
    name = str(item.get("name")) if kind in ("custom_tool_call", "mcp_call") else kind
    return kind not in _SEARCHES and "search" in name and not name.startswith("tool_search")

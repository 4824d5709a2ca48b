"""Chat Completions bodies and chunks: gateways (new-api, LiteLLM, OpenRouter), OpenAI and Perplexity."""

import re
from collections.abc import Sequence

from citelens.answer import Answer, Finish, Usage
from citelens.readers import gemini
from citelens.readers.parts import Citations, Event, count, optional_text, provider_time

_FINISHES: dict[str | None, Finish] = {"stop": "complete", "content_filter": "blocked"}
_THINKING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)
# Code comes first, so that `items[1]` is passed over.
_NUMBER_MARK = re.compile(r"```.*?```|`[^`\n]*`|\[(\d{1,3})\](?!\()", re.DOTALL)


def recognises(event: Event) -> bool:
    return "choices" in event


def _choice(event: Event) -> Event:
    return next((choice for choice in event["choices"] or () if not choice.get("index")), {})


def continues(previous: Event, event: Event) -> bool:
    if previous.get("id") and previous["id"] != event.get("id"):
        return False
    before, choice = _choice(previous), _choice(event)
    if "delta" in before and not before.get("finish_reason"):
        return True
    return "message" not in choice and not (choice.get("delta") or {}).get("content")


def read(events: Sequence[Event]) -> Answer:
    body: Event = {}
    deltas: list[str] = []
    whole = ""
    annotations: list[Event] = []
    reason = None
    for event in events:
        body |= {key: value for key, value in event.items() if value}
        choice = _choice(event)
        message, delta = choice.get("message") or {}, choice.get("delta") or {}
        whole = message.get("content") or whole
        deltas.append(delta.get("content") or "")
        annotations += message.get("annotations") or delta.get("annotations") or ()
        reason = optional_text(choice.get("finish_reason")) or reason
    model = optional_text(body.get("model"))
    answer = Answer(
        "gateway",
        text=optional_text(whole) or "".join(deltas),
        model=model,
        id=optional_text(body.get("id")),
        time=provider_time(body.get("created")),
        finish="complete" if reason is None and len(events) == 1 and whole else _FINISHES.get(reason, "cut_off"),
        finish_reason=reason,
    )
    usage = body.get("usage") or {}
    details = usage.get("prompt_tokens_details") or {}
    if metadata := body.get("vertex_ai_grounding_metadata"):
        gemini.ground(answer, metadata if isinstance(metadata, list) else [metadata])
    elif body.get("citations"):
        _read_number_marks(answer, body)
        answer.searches = count(usage.get("num_search_queries")) or 1
    else:
        Citations(answer).annotations(each["url_citation"] for each in annotations if each.get("url_citation"))
        searches = (usage.get("server_tool_use_details") or details).get("web_search_requests")
        answer.searches = count(searches) if searches or not answer.sources else None
        if (model or "").startswith("gpt-") and "provider" not in body:
            answer.engine = "openai"
    if usage:
        answer.usage = Usage(
            input=count(usage.get("prompt_tokens")),
            output=count(usage.get("completion_tokens")),
            cached=count(details.get("cached_tokens")),
            thoughts=count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
        )
    return answer


def _read_number_marks(answer: Answer, body: Event) -> None:
    """Perplexity lists its sources, and writes `[1]` after each claim."""
    answer.engine = "perplexity"
    answer.text = _THINKING.sub("", answer.text)
    citations = Citations(answer)
    titles = {result.get("url"): result.get("title") for result in body.get("search_results") or ()}
    sources = [citations.source(url, titles.get(url)) for url in body["citations"]]
    for mark in _NUMBER_MARK.finditer(answer.text):
        if mark[1] and 1 <= int(mark[1]) <= len(sources):
            citations.mark(mark.start(), mark.end(), sources[int(mark[1]) - 1])

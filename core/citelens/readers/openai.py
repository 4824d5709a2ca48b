"""OpenAI Responses bodies and stream events."""

from collections.abc import Sequence

from citelens.answer import Answer, Usage
from citelens.readers.parts import Citations, Event, count, distinct_queries, optional_text, provider_time


def recognises(event: Event) -> bool:
    return event.get("object") == "response" or str(event.get("type")).startswith("response.")


def continues(previous: Event, event: Event) -> bool:
    return "type" in previous and event.get("type") not in (None, "response.created")


def _assemble(events: Sequence[Event]) -> Event:
    """The last event repeats the whole body; a stream that broke off has only its deltas."""
    body: Event = next((event["response"] for event in reversed(events) if event.get("response")), {})
    if body.get("output"):
        return body
    text = "".join(event["delta"] for event in events if event["type"] == "response.output_text.delta")
    return {"status": "in_progress"} | body | {"output": [{"type": "message", "content": [{"text": text}]}]}


def read(events: Sequence[Event]) -> Answer:
    body = _assemble(events) if "type" in events[0] else events[0]
    status = optional_text(body.get("status"))
    answer = Answer(
        "openai",
        model=optional_text(body.get("model")),
        id=optional_text(body.get("id")),
        time=provider_time(body.get("created_at")),
        finish="complete" if status in (None, "completed") else "cut_off",
        finish_reason=optional_text((body.get("incomplete_details") or {}).get("reason"))
        or (None if status == "in_progress" else status),
    )
    if answer.finish_reason == "content_filter":
        answer.finish = "blocked"
    citations = Citations(answer)
    searches: list[Event] = []
    for item in body.get("output") or ():
        action = item.get("action") or {}
        # Opening and reading a page are not searches.
        if item.get("type") == "web_search_call" and action.get("type", "search") == "search":
            searches.append(action)
        elif item.get("type") == "message":
            answer.text += "\n\n" if answer.text else ""
            for block in item.get("content") or ():
                base = len(answer.text)
                answer.text += block.get("text") or block.get("refusal") or ""
                if block.get("refusal"):
                    answer.finish, answer.finish_reason = "blocked", "refusal"
                citations.annotations((each for each in block.get("annotations") or () if each.get("url")), base)
    answer.queries = distinct_queries(q for each in searches for q in each.get("queries") or [each.get("query", "")])
    answer.searches = count(((body.get("tool_usage") or {}).get("web_search") or {}).get("num_requests", len(searches)))
    if usage := body.get("usage"):
        answer.usage = Usage(
            input=count(usage.get("input_tokens")),
            output=count(usage.get("output_tokens")),
            cached=count((usage.get("input_tokens_details") or {}).get("cached_tokens")),
            thoughts=count((usage.get("output_tokens_details") or {}).get("reasoning_tokens")),
        )
    return answer

"""Chat Completions bodies and chunks: gateways (new-api, LiteLLM, OpenRouter), OpenAI, Perplexity and xAI."""

import re
from collections.abc import Sequence
from typing import Any

from citelens.model.answer import Answer, Finish, Unplaced
from citelens.readers import anthropic, billing, gemini
from citelens.readers.characters import join_pieces
from citelens.readers.citations import CitationPlacer
from citelens.readers.parts import (
    Event,
    count,
    distinct_queries,
    fail_for_search,
    fail_for_tool_call,
    optional_text,
    provider_time,
)

_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos"), "complete"),
    **dict.fromkeys(("content_filter", "safety", "refusal"), "blocked"),
}
_THINKING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)
_NUMBER_MARK = re.compile(r"\[\d{1,2}\]")
_GROUNDING = ("vertex_ai_grounding_metadata", "grounding_metadata", "groundingMetadata")
# Lists that gateways add to a chunk, its choice or its message, and that a stream may send in pieces.
_ADDED_LISTS = frozenset(
    [*_GROUNDING, "annotations", "citations", "citation", "search_results", "web_search_calls", "web_search_results"]
)
_ADDED = _ADDED_LISTS | {"provider_specific_fields"}


def recognises(event: Event) -> bool:
    if "choices" not in event:
        return False
    choices = event["choices"]
    if not choices:
        return True  # a chunk with only usage
    first = choices[0] if isinstance(choices, list) else None
    if not isinstance(first, dict):
        return False
    return "message" in first or "delta" in first or ("finish_reason" in first and "text" not in first)


def _choice(event: Event) -> Event:
    for choice in event["choices"] or ():
        if choice.get("index") in (0, None, "0"):
            return choice  # type: ignore[no-any-return]
    return {}


def continues(previous: Event, event: Event) -> bool:
    if previous.get("id") and previous["id"] != event.get("id"):
        return False
    before, choice = _choice(previous), _choice(event)
    if "delta" in before and not before.get("finish_reason"):
        return True
    # Azure opens a stream with a chunk that has no choice.
    if not before and not previous.get("usage"):
        return "message" not in choice
    return "message" not in choice and not (choice.get("delta") or {}).get("content")


class _Completion:
    """What a body or a stream adds up to."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.body: Event = events[0] if len(events) == 1 else _latest_fields(events)
        self.lists: dict[str, list[Any]] = {}  # a name is here even if its list is empty
        self.reason: str | None = None
        self.refusal = ""
        self.by_litellm = False
        self.awaits_tool = False
        self._latest: dict[str, object] = {}
        deltas: list[str] = []
        whole = ""
        for event in events:
            choice = _choice(event)
            message, delta = choice.get("message") or {}, choice.get("delta") or {}
            if content := message.get("content"):
                whole = _text_of(content)
            if content := delta.get("content"):
                deltas.append(_text_of(content))
            if _calls_a_tool(message or delta):
                self.awaits_tool = True
            elif content:
                self.awaits_tool = False  # the gateway ran the tool itself, and the stream went on
            self.refusal += message.get("refusal") or delta.get("refusal") or ""
            if reason := choice.get("finish_reason"):
                self.reason = optional_text(reason)
            for holder in (event, choice, message, delta):
                if not _ADDED.isdisjoint(holder):
                    self._gather(holder)
        self.text = whole or join_pieces(deltas)
        self.is_one_body = len(events) == 1 and bool(whole)

    def _gather(self, holder: Event) -> None:
        for name in _ADDED_LISTS.intersection(holder):
            value = holder[name]
            if value is None or value == self._latest.get(name):
                continue
            self._latest[name] = value
            items = value if isinstance(value, list) else [value]
            gathered = self.lists.setdefault(name, [])
            # Perplexity sends its whole list again in each chunk, and it may grow or be put in another order.
            is_whole = name == "search_results" or (name == "citations" and items and isinstance(items[0], str))
            gathered[:] = (items or gathered) if is_whole else gathered + items
        if "provider_specific_fields" in holder:
            self.by_litellm = True
            self._gather(holder["provider_specific_fields"] or {})

    def get(self, *names: str) -> list[Any]:
        found: list[Any] = []
        for name in names:
            if name in self.lists:
                found += self.lists[name]
        return found


def _latest_fields(events: Sequence[Event]) -> Event:
    return {key: value for event in events for key, value in event.items() if value}


def _calls_a_tool(message: Event) -> bool:
    """One that the caller is to run. LiteLLM also lists the searches that Claude's servers have run."""
    if calls := message.get("tool_calls"):
        return any(
            ((call.get("function") or {}).get("name") or call.get("custom"))
            and not str(call.get("id")).startswith("srvtoolu_")
            for call in calls
        )
    return bool(message.get("function_call"))


def _text_of(content: object) -> str:
    if isinstance(content, list) and all(part["type"] == "text" for part in content):
        return "".join(part["text"] for part in content)
    return optional_text(content) or ""


def text_as_sent(events: Sequence[Event], answer: Answer) -> str:
    """With the `<think>` passage, except from Perplexity itself, and without a refusal's words."""
    for event in events:
        choice = _choice(event)
        if opening := _text_of((choice.get("message") or choice.get("delta") or {}).get("content")).lstrip():
            if opening[0] == "<" and not any(each.get("citations") for each in events):
                return _Completion(events).text
            return answer.text
    return "" if answer.finish == "blocked" else answer.text


def read(events: Sequence[Event]) -> Answer:
    completion = _Completion(events)
    body, reason = completion.body, completion.reason
    usage = body.get("usage") or {}
    answer = Answer(
        "gateway",
        text=completion.text or completion.refusal,
        model=optional_text(body.get("model")),
        id=optional_text(body.get("id")),
        time=provider_time(body.get("created")),
        finish=_FINISHES.get(reason.strip().lower(), "cut_off")
        if reason
        else "complete"
        if completion.is_one_body
        else "cut_off",
        finish_reason=reason,
        usage=billing.tokens(usage, "prompt_tokens", "completion_tokens"),
        stated_cost=billing.stated_cost(usage),
    )
    if completion.refusal:
        answer.finish, answer.finish_reason = "blocked", "refusal"
    if any(metadata := completion.get(*_GROUNDING)):
        gemini.ground(answer, metadata)
        answer.google_grounded = True
    if not answer.sources:
        _read_citations(answer, completion)
    answer.engine = _engine(answer, completion)
    _count_searches(answer, completion)
    if completion.awaits_tool:
        fail_for_tool_call(answer)
    is_sonar = "sonar" in (answer.model or "").lower()
    if is_sonar and not answer.sources and answer.finish == "complete" and _NUMBER_MARK.search(answer.text):
        # It cited pages, and the gateway dropped their list.
        answer.finish, answer.finish_reason = "empty", "unread_citations"
    return answer


def _read_citations(answer: Answer, completion: _Completion) -> None:
    citations = CitationPlacer(answer)
    given = completion.get("citations", "citation")
    if given and any(isinstance(each, list) or (isinstance(each, dict) and "cited_text" in each) for each in given):
        _read_claudes(answer, citations, given)
        return
    results = completion.get("search_results")
    numbered = _numbered(given, results) if given or results else {}
    notes = () if numbered else completion.get("annotations")
    annotations = [note for each in notes if (note := each.get("url_citation") or each).get("url")]
    if "<think>" in answer.text and not any(count(each.get("end_index")) for each in annotations):
        answer.text = _THINKING.sub("", answer.text)
    details = (completion.body.get("usage") or {}).get("prompt_tokens_details") or {}
    by_litellm = completion.by_litellm or bool(details.get("web_search_requests"))
    likely_bytes = by_litellm and any("vertexaisearch" in each["url"] for each in annotations)
    citations.read(annotations, numbered=numbered, likely_bytes=likely_bytes)


def _numbered(given: Sequence[Any], results: Sequence[Event]) -> dict[int, Event]:
    """Perplexity and xAI list their sources; Perplexity then writes `[1]` after each claim."""
    by_url = {each.get("url"): each for each in results}
    listed: list[Any] = [by_url.get(each, {"url": each}) if isinstance(each, str) else each for each in given or by_url]
    return {number: each for number, each in enumerate(listed, 1) if each.get("url")}


def _read_claudes(answer: Answer, citations: CitationPlacer, blocks: Sequence[Any]) -> None:
    """LiteLLM joins Claude's text blocks, and lists each one's citations with its text. A stream lacks the text."""
    position = 0
    for block in blocks:
        found = block if isinstance(block, list) else [block]
        sources = [anthropic.cited_source(citations, citation) for citation in found]
        if claim := optional_text(found[0].get("supported_text")) if found else None:
            start = answer.text.find(claim, position)
            if start < 0:
                answer.unplaced.append(Unplaced(claim, sources))
                continue
            position = start + len(claim)
            for source in sources:
                citations.span(start, position, source)


def _engine(answer: Answer, completion: _Completion) -> str:
    body, model = completion.body, (answer.model or "").lower()
    if body.get("provider") or answer.google_grounded:
        return "gateway"
    if model.startswith("grok-"):
        return "xai"
    if model.startswith("gpt-"):
        return "openai"
    is_sonar = "sonar" in model or not model
    return "perplexity" if is_sonar and (body.get("citations") or body.get("search_results")) else "gateway"


def _read_calls(answer: Answer, calls: Sequence[Event]) -> int:
    """Takes in their queries, and gives the count that is billed."""
    actions = [call.get("action") or {} for call in calls if call.get("status") != "failed"]
    queries = [query for action in actions for query in action.get("queries") or [action.get("query") or ""]]
    answer.queries = distinct_queries([*answer.queries, *queries])
    return len(distinct_queries(queries)) if answer.google_grounded else len(actions)


def _count_searches(answer: Answer, completion: _Completion) -> None:
    body, model = completion.body, (answer.model or "").lower()
    stated = billing.stated_searches(body)
    counts = [answer.searches or 0, stated or 0, int(answer.engine == "perplexity")]
    called = _read_calls(answer, completion.get("web_search_calls")) if "web_search_calls" in completion.lists else 0
    if results := completion.get("web_search_results"):
        anthropic.read_searches(claudes := Answer(""), results, ())
        counts.append(claudes.searches or 0)
        if claudes.finish == "empty":
            fail_for_search(answer, claudes.finish_reason)
    else:
        counts.append(called)
    if searches := max(counts):
        answer.searches = searches
        return
    cites_pages = not answer.google_grounded and any(source.kind != "file" for source in answer.sources)
    always_searches = "-search" in model
    if answer.searched or cites_pages or always_searches or billing.hints_at_search(body.get("usage") or {}):
        answer.searches = None
        return
    says_none = stated is not None or bool(results) or any(name in completion.lists for name in _GROUNDING)
    is_openais_own = answer.engine == "openai" and not completion.by_litellm and "annotations" in completion.lists
    if not (says_none or is_openais_own):
        answer.searches, answer.search_unsure = None, True

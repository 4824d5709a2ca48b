"""An answer as each provider would stream it."""

import json
from html import escape
from itertools import pairwise
from urllib.parse import quote_plus

from citelens import clock
from citelens.model.answer import Answer, Usage
from citelens.readers.parts import Event

_PIECE_LENGTH = 90
_SUGGESTIONS_STYLE = (
    "<style>.container{display:flex;gap:8px;align-items:center;padding:10px 12px;border-radius:8px;white-space:nowrap;"
    "overflow-x:auto;font:14px sans-serif;background:#fafafa;color:#5e5e5e;box-shadow:0 0 0 1px #0000001a}"
    ".chip{border:1px solid #d2d2d2;border-radius:16px;padding:6px 14px;color:inherit;text-decoration:none}"
    "@media (prefers-color-scheme:dark){.container{background:#1f1f1f;color:#eee}.chip{border-color:#3c4043}}</style>"
)


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE_LENGTH] for start in range(0, len(text), _PIECE_LENGTH)]


def _grounding(answer: Answer) -> Event:
    if not answer.queries:
        return {}
    supports = []
    for segment in answer.segments:
        start, end = (len(answer.text[:at].encode()) for at in (segment.start, segment.end))
        place = ({"startIndex": start} if start else {}) | {
            "endIndex": end,
            "text": answer.text[segment.start : segment.end],
        }
        scores = {} if None in segment.confidence else {"confidenceScores": segment.confidence}
        supports.append({"segment": place, "groundingChunkIndices": segment.sources} | scores)
    chips = "".join(
        f'<a class="chip" href="https://www.google.com/search?q={quote_plus(query)}">{escape(query)}</a>'
        for query in answer.queries
    )
    return {
        "webSearchQueries": answer.queries,
        "searchEntryPoint": {"renderedContent": f'{_SUGGESTIONS_STYLE}<div class="container">Simulated{chips}</div>'},
        "groundingChunks": [{"web": {"uri": source.uri, "title": source.title}} for source in answer.sources],
        "groundingSupports": supports,
    }


def gemini_body(answer: Answer, text: str | None = None) -> Event:
    usage = answer.usage or Usage()
    content = {"role": "model", "parts": [{"text": answer.text if text is None else text}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP", "groundingMetadata": _grounding(answer)}],
        "usageMetadata": {
            "promptTokenCount": usage.input,
            "candidatesTokenCount": usage.output - usage.thoughts,
            "thoughtsTokenCount": usage.thoughts,
            "toolUsePromptTokenCount": usage.search,
        },
        "modelVersion": answer.model,
        "responseId": answer.id,
    }


def gemini(answer: Answer) -> list[Event]:
    names = {"modelVersion": answer.model, "responseId": answer.id}
    events = [
        {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]} | names
        for text in _pieces(answer.text)
    ]
    return [*events, gemini_body(answer, "")]


def chat(answer: Answer, *, litellm: bool) -> list[Event]:
    usage = answer.usage or Usage()
    head = {"id": answer.id, "object": "chat.completion.chunk", "created": clock.now() // 1000, "model": answer.model}
    annotations = [
        {
            "type": "url_citation",
            "url_citation": {
                "url": source.uri,
                "title": source.title,
                "start_index": each.start,
                "end_index": each.end,
            },
        }
        for each in answer.segments[litellm:]
        for source in (answer.sources[index] for index in each.sources)
    ]
    ending = {"choices": [{"index": 0, "delta": {"annotations": annotations}, "finish_reason": "stop"}]}
    return [
        *(head | {"choices": [{"index": 0, "delta": {"content": text}}]} for text in _pieces(answer.text)),
        head | ending | ({"vertex_ai_grounding_metadata": [_grounding(answer)]} if litellm else {}),
        head | {"choices": [], "usage": {"prompt_tokens": usage.input, "completion_tokens": usage.output}},
    ]


def openai(answer: Answer) -> list[Event]:
    usage = answer.usage or Usage()
    text, position, annotations = "", 0, []
    for segment in answer.segments:
        end = segment.end - 2 * answer.text.endswith(" |", 0, segment.end)
        text, position = text + answer.text[position:end], end
        for source in (answer.sources[index] for index in segment.sources):
            link = f"([{source.domain}]({source.uri}))"
            span = {"start_index": len(text) + 1, "end_index": len(text) + 1 + len(link)}
            annotations.append({"type": "url_citation", "url": source.uri, "title": source.title} | span)
            text += " " + link
    text += answer.text[position:]
    head = {"id": answer.id, "object": "response", "created_at": clock.now() // 1000, "model": answer.model}
    searches = [{"type": "web_search_call", "action": {"type": "search", "query": query}} for query in answer.queries]
    message = {"type": "message", "content": [{"type": "output_text", "text": text, "annotations": annotations}]}
    tokens = {"input_tokens": usage.input, "output_tokens": usage.output}
    return [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        *({"type": "response.output_text.delta", "delta": piece} for piece in _pieces(text)),
        {
            "type": "response.completed",
            "response": head | {"status": "completed", "output": [*searches, message], "usage": tokens},
        },
    ]


def anthropic(answer: Answer) -> list[Event]:
    usage = answer.usage or Usage()
    blocks: list[tuple[Event, list[Event]]] = [
        (
            {"type": "server_tool_use", "id": f"tool{number}", "name": "web_search", "input": {}},
            [{"type": "input_json_delta", "partial_json": json.dumps({"query": query})}],
        )
        for number, query in enumerate(answer.queries)
    ]
    edges = sorted({0, len(answer.text), *(at for each in answer.segments for at in (each.start, each.end))})
    backing = {segment.start: [answer.sources[index] for index in segment.sources] for segment in answer.segments}
    for start, end in pairwise(edges):
        deltas: list[Event] = [
            {
                "type": "citations_delta",
                "citation": {"type": "web_search_result_location", "url": source.uri, "title": source.title},
            }
            for source in backing.get(start, ())
        ]
        blocks.append(({"type": "text", "text": ""}, [*deltas, {"type": "text_delta", "text": answer.text[start:end]}]))
    message: Event = {
        "id": answer.id,
        "type": "message",
        "model": answer.model,
        "content": [],
        "usage": {"input_tokens": usage.input},
    }
    events: list[Event] = [{"type": "message_start", "message": message}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": index})
    final = {"output_tokens": usage.output, "server_tool_use": {"web_search_requests": len(answer.queries)}}
    return [
        *events,
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": final},
        {"type": "message_stop"},
    ]

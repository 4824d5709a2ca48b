"""The answer as the JSON that the CLI prints and the page downloads."""

from typing import Any

import msgspec

from citelens.model.answer import Answer
from citelens.pricing.money import to_usd
from citelens.pricing.prices import Price


def answer_data(answer: Answer, price: Price) -> dict[str, Any]:
    return {
        "engine": answer.engine,
        "model": answer.model,
        "status": answer.status,
        "finish": answer.finish,
        "text": answer.text,
        "queries": answer.queries,
        "searches": answer.searches,
        "billable_searches": price.searches,
        "cost": {"tokens_usd": to_usd(price.tokens), "search_usd": to_usd(price.search)},
        "cost_is_stated": answer.stated_cost is not None,
        "usage": answer.usage and msgspec.structs.asdict(answer.usage),
        "retrieval_score": answer.retrieval_score,
        "sources": [msgspec.structs.asdict(source) for source in answer.sources],
        "segments": msgspec.to_builtins(answer.segments),
        "unplaced": msgspec.to_builtins(answer.unplaced),
    }


def indented_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()

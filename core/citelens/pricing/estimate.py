"""What a call of a typical size costs, and what stands in for a price that is not known."""

from msgspec import Struct

from citelens import clock
from citelens.model.answer import Answer, Source, Usage
from citelens.pricing.prices import Price, PriceList

# Cautious stand-ins for a price that is not known.
ASSUMED_TOKENS_NANO = 100_000_000
ASSUMED_SEARCH_NANO = 50_000_000


class Typical(Struct):
    """Means per call, without outliers."""

    calls: int = 0  # that they were measured on; 0 for our starting guess
    input_tokens: float = 200
    output_tokens: float = 1500
    searches: float = 3


def assumed(price: Price) -> int:
    return (price.tokens is None) * ASSUMED_TOKENS_NANO + (price.search is None) * ASSUMED_SEARCH_NANO


def expected_price(
    prices: PriceList, engine: str, model: str, typical: Typical, *, prompt_tokens: int = 0, at: int | None = None
) -> Price:
    now = at or clock.now()
    usage = Usage(input=max(round(typical.input_tokens), prompt_tokens), output=round(typical.output_tokens))
    price = prices.price(Answer(engine, model=model, usage=usage, searches=1, sources=[Source()]), now)
    if price.search is not None and prices.tariff(engine, model, now).rule.per_query:
        price.search = round(price.search * typical.searches)
    return price

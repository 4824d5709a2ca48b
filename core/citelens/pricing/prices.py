"""List prices of one call. Token rates come from genai-prices; Gemini's search fees are our own table."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct, structs

from citelens import clock
from citelens.model.answer import MODEL_PATH, Answer, StatedCost, Usage

_OLD_GEMINI = re.compile(r"gemini-(?:[a-z]+-)?([12])\.\d")
_TOKEN_UNITS = ("input", "cache_read", "cache_write", "input_audio", "output", "output_image")
# The Gemini API has since billed these names as the newer models that answer them. Vertex AI still serves them.
_BEFORE_2_5_WAS_REROUTED = clock.to_ms(datetime(2026, 11, 30, tzinfo=UTC))
_PROVIDER_IDS = {"xai": "x-ai"}  # where genai-prices has another name than ours


class SearchRule(Struct, frozen=True):
    per_query: bool
    fee: int | None  # nano-dollars for each billable search
    pool: str | None = None  # "day:…" or "month:…": the calls that share a free allowance
    allowance: int = 0


# By Gemini generation: (first Pacific day, rule), oldest first. From Google's pricing page, as of 2027-01-02.
GEMINI_SEARCH = {
    "1": [(date.min, SearchRule(False, 35_000_000, "day:gemini-1"))],
    "2": [(date.min, SearchRule(False, 35_000_000, "day:gemini-2", 1_500))],
    "vertex-2.5-pro": [(date.min, SearchRule(False, 35_000_000, "day:gemini-2.5-pro", 10_000))],
    "3": [(date.min, SearchRule(True, 14_000_000, "month:gemini-3", 5_000))],
}
GEMINI_MAPS = {
    "2": [(date.min, SearchRule(False, 25_000_000, "day:maps-gemini-2", 1_500))],
    "2.5-pro": [(date.min, SearchRule(False, 25_000_000, "day:maps-gemini-2.5-pro", 10_000))],
    "3": [(date.min, SearchRule(True, 14_000_000, "month:maps-gemini-3", 5_000))],
}


def bare_name(model: str) -> str:
    """Without a path or a vendor before it."""
    return model.lower().rpartition("/")[2]


class Override(Struct, frozen=True):
    """The user's own prices from a Pacific day on. What is None stays as it was."""

    model: str  # a name, or a pattern such as gemini-3*
    effective: date
    engine: str | None = None
    input_per_million: Decimal | None = None
    cached_per_million: Decimal | None = None
    output_per_million: Decimal | None = None
    search_per_thousand: Decimal | None = None
    allowance: int | None = None

    @property
    def prices(self) -> tuple[Decimal | None, ...]:
        return self.input_per_million, self.cached_per_million, self.output_per_million, self.search_per_thousand

    def matches_model(self, model: str) -> bool:
        return fnmatchcase(bare_name(model), bare_name(self.model))

    def matches(self, engine: str, model: str) -> bool:
        return self.engine in (None, engine) and self.matches_model(model)


class Price(Struct):
    """In nano-dollars, at list price. None is unknown, never free."""

    searches: int | None  # billable
    tokens: int | None
    search: int | None
    pool: str | None = None
    allowance: int = 0

    @property
    def known(self) -> int:
        return (self.tokens or 0) + (self.search or 0)

    @property
    def is_whole(self) -> bool:
        return self.tokens is not None and self.search is not None


# For each unit: (above this many input tokens, pico-dollars a token), highest tier first.
_Rates = dict[str, list[tuple[int, int]]]


def _tiers(price: Any) -> list[tuple[int, int]]:
    steps = [(-1, getattr(price, "base", price)), *((tier.start, tier.price) for tier in getattr(price, "tiers", ()))]
    return [(start, round(per_million * 10**6)) for start, per_million in reversed(steps)]


def _listed(model: str, provider: str | None, at: int) -> Any:
    from genai_prices.data_snapshot import get_snapshot

    try:
        _provider, info = get_snapshot().find_provider_model(model, None, provider, None)
    except LookupError:
        return None
    return info.get_prices(clock.to_datetime(at))


def _in_force(rules: Sequence[tuple[date, SearchRule]], day: date) -> SearchRule:
    return next(rule for since, rule in reversed(rules) if since <= day)


def _maps_rule(model: str, day: date) -> SearchRule:
    return _in_force(GEMINI_MAPS["2.5-pro" if "2.5-pro" in model else "2" if _OLD_GEMINI.search(model) else "3"], day)


def _search_rule(model: str, gemini: bool, vertex: bool, listed: Any, day: date) -> SearchRule:
    if gemini:
        old = _OLD_GEMINI.search(model)
        generation = "vertex-2.5-pro" if vertex and "2.5-pro" in model else old[1] if old else "3"
        return _in_force(GEMINI_SEARCH[generation], day)
    if per_thousand := getattr(listed, "requests_kcount", None):
        return SearchRule(False, round(per_thousand * 10**6))
    per_thousand = getattr(listed, "web_searches_kcount", None)
    return SearchRule(True, None if per_thousand is None else round(per_thousand * 10**6))


class Tariff(Struct):
    """What one model costs at one time."""

    rates: _Rates
    rule: SearchRule
    maps_rule: SearchRule

    def override(self, override: Override) -> None:
        for unit, price in (
            ("input", override.input_per_million),
            ("cache_read", override.cached_per_million),
            ("output", override.output_per_million),
        ):
            if price is not None:
                self.rates[unit] = _tiers(price)
        if override.search_per_thousand is not None:
            self.rule = structs.replace(self.rule, fee=round(override.search_per_thousand * 10**6))
        if override.allowance is not None:
            pool = self.rule.pool or f"month:{override.model}"
            self.rule = structs.replace(self.rule, pool=pool, allowance=override.allowance)

    def tokens(self, usage: Usage | None) -> int | None:
        if usage is None or "input" not in self.rates or "output" not in self.rates:
            return None
        plain_input = max(usage.input - usage.cached - usage.cache_write - usage.audio_input, 0)
        plain_output = max(usage.output - usage.image_output, 0)
        counts = (plain_input, usage.cached, usage.cache_write, usage.audio_input, plain_output, usage.image_output)
        pico = 0
        for unit, tokens in zip(_TOKEN_UNITS, counts, strict=True):
            if tokens:
                for above, rate in self.rates.get(unit) or self.rates["output" if unit == "output_image" else "input"]:
                    if usage.input > above:
                        pico += tokens * rate
                        break
        return (pico + 500) // 1000


class PriceList:
    def __init__(self, overrides: Sequence[Override] = ()) -> None:
        self._overrides = sorted(overrides, key=lambda each: (each.effective, "*" not in each.model, bool(each.engine)))
        self._tariffs: dict[tuple[object, ...], Tariff] = {}

    def tariff(self, engine: str, model: str, at: int, *, vertex: bool = False, google: bool = False) -> Tariff:
        """`google` says that it is Gemini, whatever a gateway calls it."""
        day = clock.billing_day(at)
        # Listed prices change at UTC midnight, and ours at Pacific midnight.
        key = (engine, model, vertex, google, day, at // clock.DAY)
        if (tariff := self._tariffs.get(key)) is None:
            vendor, _slash, name = MODEL_PATH.sub("", model.lower()).rpartition("/")
            gemini = google or engine == "gemini" or "gemini" in name
            provider = "google" if gemini else vendor if engine == "gateway" else vendor or engine
            listed_at = min(at, _BEFORE_2_5_WAS_REROUTED) if vertex and name.startswith("gemini-2.5") else at
            listed = _listed(name, _PROVIDER_IDS.get(provider, provider) or None, listed_at)
            prices = {unit: getattr(listed, f"{unit}_mtok", None) for unit in _TOKEN_UNITS}
            rates = {unit: _tiers(price) for unit, price in prices.items() if price is not None}
            tariff = Tariff(rates, _search_rule(name, gemini, vertex, listed, day), _maps_rule(name, day))
            for override in self._overrides:
                if override.effective <= day and override.matches(engine, name):
                    tariff.override(override)
            self._tariffs[key] = tariff
        return tariff

    def price(self, answer: Answer, at: int) -> Price:
        listed = self._list_price(answer, at)
        return listed if answer.stated_cost is None else _as_stated(answer, answer.stated_cost, listed)

    def _list_price(self, answer: Answer, at: int) -> Price:
        if answer.model is None:
            return Price(None, None, None) if answer.searched else Price(0, None, 0)
        tariff = self.tariff(answer.engine, answer.model, at, vertex=answer.vertex, google=answer.google_grounded)
        rule = tariff.maps_rule if answer.searched_in == "maps" else tariff.rule
        if rule.per_query or (answer.search_unsure and answer.from_gemini):
            searches = answer.searches
        else:
            # Vertex does not bill a prompt whose search found nothing.
            searches = int(answer.searched and bool(answer.sources or not answer.vertex))
        fee = 0 if searches == 0 else None if searches is None or rule.fee is None else searches * rule.fee
        if fee and answer.searched_in == "both" and not rule.per_query:
            fee += tariff.maps_rule.fee or 0
        return Price(searches, tariff.tokens(answer.usage), fee, rule.pool, rule.allowance)


def _as_stated(answer: Answer, stated: StatedCost, listed: Price) -> Price:
    """The total is the response's own, so no allowance comes off it. List prices only split it, where it does not."""
    if not stated.total:
        return Price(0, 0, 0)
    if stated.search is not None:
        search = stated.search
    elif not answer.searched or answer.search_unsure:
        search = 0
    elif answer.from_gemini and listed.search is not None and listed.search <= stated.total:
        search = listed.search
    elif listed.tokens is not None and listed.tokens < stated.total:
        search = stated.total - listed.tokens
    else:
        search = min(listed.search or 0, stated.total)
    searches = listed.searches if answer.from_gemini or answer.searches is None else answer.searches
    return Price(searches, stated.total - search, search)

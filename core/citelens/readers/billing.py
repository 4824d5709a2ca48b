"""The `usage` of OpenAI's two formats, to which each provider and gateway adds its own counts and costs."""

from typing import Any

from citelens.i18n import _
from citelens.model.answer import StatedCost, Usage
from citelens.readers.parts import Event, WrongFormError, count

_NANO = 10**9
_TICKS_PER_NANO = 10  # xAI's unit
_HOLDERS_OF_A_COUNT = ("server_tool_use", "server_tool_use_details", "prompt_tokens_details", "input_tokens_details")


def tokens(usage: Event, input_name: str, output_name: str) -> Usage | None:
    """None where they were not counted, which some gateways write as zeros."""
    given, written = count(usage.get(input_name)), count(usage.get(output_name))
    if not given:
        return None
    details = usage.get(f"{input_name}_details") or {}
    return Usage(
        input=given,
        # xAI and Google leave reasoning out of the output's count, but not out of the total.
        output=max(written, count(usage.get("total_tokens")) - given),
        cached=count(details.get("cached_tokens") or usage.get("cache_read_input_tokens")),
        cache_write=count(details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens")),
        thoughts=count((usage.get(f"{output_name}_details") or {}).get("reasoning_tokens")),
    )


def stated_searches(body: Event) -> int | None:
    """The largest count that the response gives, or None if it gives none."""
    usage = body.get("usage") or {}
    counts = [usage.get("web_search_requests"), usage.get("num_search_queries")]
    for name in _HOLDERS_OF_A_COUNT:
        if holder := usage.get(name):
            counts.append(holder.get("web_search_requests"))
    if tools := body.get("tool_usage"):
        counts.append((tools.get("web_search") or {}).get("num_requests"))
    if xai := usage.get("server_side_tool_usage_details"):
        counts.append(count(xai.get("web_search_calls")) + count(xai.get("x_search_calls")))
    if perplexity := usage.get("tool_calls_details"):
        counts.append(sum(count(each.get("invocation")) for tool, each in perplexity.items() if "search" in tool))
    given = [count(each) for each in counts if each is not None]
    return max(given) if given else None


def hints_at_search(usage: Event) -> bool:
    """Whether it has an amount that only a search would explain, under a name that we know or not."""
    for name, value in usage.items():
        about_search = ("search" in name and "tool_search" not in name) or name == "num_sources_used"
        if isinstance(value, dict):
            if hints_at_search(value) or (about_search and any(value.values())):
                return True
        elif about_search and value:
            return True
    return False


def _nano(usd: Any) -> int:
    amount = float(usd or 0)
    if not amount >= 0:
        raise WrongFormError(_("{value} is not a cost", value=str(usd)[:40]))
    return round(amount * _NANO)


def stated_cost(usage: Event) -> StatedCost | None:
    cost = usage.get("cost")
    if ticks := count(usage.get("cost_in_usd_ticks")):
        return StatedCost(ticks // _TICKS_PER_NANO)
    if isinstance(cost, dict):
        return _perplexity_cost(cost)
    if cost is None:
        return None
    total, details = _nano(cost), usage.get("cost_details") or {}
    if usage.get("is_byok"):
        # With the user's own key, OpenRouter's `cost` is only its fee, and the provider bills the rest.
        upstream = _nano(details.get("upstream_inference_cost"))
        if not upstream:
            return None
        total += upstream
    elif not total and "is_byok" not in usage:
        return None  # LiteLLM writes 0 for a model that it has no price for
    for_tokens = sum(_nano(details.get(f"upstream_inference_{part}_cost")) for part in ("prompt", "completions"))
    has_fee = for_tokens and not usage.get("is_byok") and total - for_tokens > 1_000  # more than rounding
    return StatedCost(total, total - for_tokens if has_fee else None)


def _perplexity_cost(cost: Event) -> StatedCost | None:
    total = _nano(cost.get("total_cost"))
    if not total or str(cost.get("currency") or "USD").upper() != "USD":
        return None
    search = sum(_nano(cost.get(name)) for name in ("request_cost", "search_queries_cost", "tool_calls_cost"))
    return StatedCost(total, min(search, total) or None)

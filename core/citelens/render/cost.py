"""A cost report as plain data. Amounts are in US dollars, and None where all that there is to count is unpriced."""

from typing import Any

from citelens.model.cost import CostReport, Spent
from citelens.pricing.money import to_usd


def _amounts(spent: Spent) -> dict[str, float | None]:
    return {
        "calls": spent.calls,
        "searches": spent.known_searches,
        "tokens_usd": to_usd(spent.known_tokens),
        "search_usd": to_usd(spent.known_search()),
        "search_list_usd": to_usd(spent.known_search(at_list=True)),
        "assumed_usd": to_usd(spent.assumed),
        "total_usd": to_usd(spent.total),
        "total_list_usd": to_usd(spent.total_list),
    }


def report_data(report: CostReport) -> dict[str, Any]:
    data: dict[str, Any] = {"project": report.project, **_amounts(report.spent)}
    data |= {"unpriced_calls": report.unpriced_calls, "unknown_outcomes": report.unknown_outcomes}
    data["copied_calls"] = report.copies
    if report.rows is not None:
        data["rows"] = [{"name": row.name, **_amounts(row.spent), "copied_calls": row.copies} for row in report.rows]
    return data

"""The pages' numbers as plain data."""

from typing import Any

import msgspec

from citelens.analytics.citations import Citations
from citelens.analytics.comparison import Comparison
from citelens.analytics.leaders import left_out
from citelens.model.citations import Change, domain_label


def _steady(row: dict[str, Any]) -> dict[str, Any]:
    """Sums are added up in parallel, so their last digits would differ from one report to the next."""
    return {name: float(f"{value:.10g}") if isinstance(value, float) else value for name, value in row.items()}


def _changes(scope: Citations, names: list[str]) -> dict[str, Change]:
    if (earlier := scope.selection.previous()) is None or not names:
        return {}
    comparison = Comparison(scope, earlier)
    return comparison.brand_changes() if scope.by == "brand" else comparison.domain_changes(names)


def _change_data(change: Change | None) -> dict[str, Any] | None:
    if change is None:
        return None
    return _steady({"delta": change.difference, "low": change.low, "high": change.high, "real": change.is_real})


def share_report(scope: Citations) -> dict[str, Any]:
    standings = scope.standings()
    changes = _changes(scope, [row.name for row in standings])
    rows = [
        msgspec.structs.asdict(row)
        | {"name": domain_label(row.name), "rate": row.rate, "change": _change_data(changes.get(row.name))}
        for row in standings
    ]
    return {
        "answers": scope.totals.answers,
        "prompts": scope.totals.written_prompts,
        "answers_without_prompt": scope.totals.promptless,
        "origins": list(scope.selection.origins),
        "left_out": msgspec.structs.asdict(left_out(scope)),
        "rows": list(map(_steady, rows)),
    }

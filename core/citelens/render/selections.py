"""The words for a filter's choices, in the filter bar and in the report."""

from collections.abc import Sequence

from citelens.i18n import N_, _
from citelens.model.selection import Period

BRANDED_LABELS = {
    "auto": N_("Left out of brand figures"),
    "include": N_("Counted"),
    "exclude": N_("Left out of all figures"),
}
GRAIN_LABELS = {"day": N_("Daily"), "week": N_("Weekly"), "month": N_("Monthly")}


def partial_note(periods: Sequence[Period]) -> list[str]:
    """A sentence to go under a chart, if any of its weeks or months is not whole."""
    partial = [str(each) for each in periods if each.is_partial]
    return [_("Only part of a week or month: {periods}.", periods=_(", ").join(partial))] if partial else []

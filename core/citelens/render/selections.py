"""The words for a filter's choices, in the filter bar and in the report."""

from citelens.i18n import N_

BRANDED_LABELS = {
    "auto": N_("Left out of brand figures"),
    "include": N_("Counted"),
    "exclude": N_("Left out of all figures"),
}
GRAIN_LABELS = {"day": N_("Daily"), "week": N_("Weekly"), "month": N_("Monthly")}

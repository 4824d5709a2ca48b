"""Editing the caps."""

from collections.abc import Callable, Sequence
from decimal import Decimal

import streamlit as st

from citelens.app import budget
from citelens.app.context import Context
from citelens.i18n import _
from citelens.model.budget import Cap, CapPeriod
from citelens.pricing.money import to_usd
from citelens.ui import say
from citelens.ui.cost.page import Coverage
from citelens.ui.edits import EditedForm
from citelens.ui.session import Visit


def _form(
    visit: Visit, name: str, caps: Sequence[Cap], save: Callable[[Context, budget.NewCaps], None], *, locked: bool
) -> None:
    form, limits = EditedForm(name), {cap.period: to_usd(cap.limit) for cap in caps}
    labels = {CapPeriod.MONTH: _("Monthly cap (USD)"), CapPeriod.DAY: _("Daily cap (USD)")}
    # Only a number input made with no value can be emptied.
    field = {"min_value": 0.0, "max_value": float(budget.MAX_CAP_USD), "value": None, "step": 10.0, "width": 200}
    with st.form(name, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for period, label in labels.items():
            key = f"{name}:{period}"
            form.field(
                st.number_input, key, limits.get(period), label, **field, placeholder=_("No cap"), disabled=locked
            )
        is_sent = st.form_submit_button(_("Save"), type="primary", disabled=locked)
    if is_sent:
        edited = {period: form.edited[key] for period in labels if (key := f"{name}:{period}") in form.edited}
        with say.errors():
            save(visit.context, {period: None if usd is None else Decimal(str(usd)) for period, usd in edited.items()})
            form.finish(_("Saved."))


def _use(visit: Visit, caps: Sequence[Cap]) -> None:
    for cap in caps:
        st.progress(
            min(cap.used / cap.limit, 1.0) if cap.limit else 1.0, say.plain(cap.describe(visit.preferences.currency))
        )


def caps_forms(visit: Visit, covers: Coverage) -> None:
    context, caps = visit.context, budget.caps(visit.context)
    own, shared = [cap for cap in caps if cap.project is not None], [cap for cap in caps if cap.project is None]
    say.heading(_("Budget"))
    say.caption(
        _(
            "A call reserves its estimate before it starts, and is refused if a cap would be "
            "passed. You are warned at 80%. Leave a field empty for no cap."
        )
    )
    # The only project may still have a cap of its own, which must stay within reach.
    if covers.project is None and not own and not context.is_limited:
        _form(visit, "caps", shared, budget.set_workspace_caps, locked=not context.is_admin)
        return
    left, right = st.columns(2, gap="medium")
    with left.container(border=True, height="stretch"):
        if covers.whole_workspace:
            st.markdown(f"**{say.plain(_('Projects with their own caps'))}**")
            _use(visit, found := [cap for cap in budget.every_cap(context) if cap.project is not None])
            say.caption(
                _("Open a project to change its caps.") if found else _("None yet. Open a project to give it one.")
            )
        else:
            st.markdown(f"**{say.plain(_('Only “{name}”', name=context.project.name))}**")
            locked = not (context.is_admin and context.can_change)
            _form(visit, "project_caps", own, budget.set_project_caps, locked=locked)
            _use(visit, own)
    if not context.is_limited:
        with right.container(border=True, height="stretch"):
            st.markdown(f"**{say.plain(_('All projects together'))}**")
            _form(visit, "caps", shared, budget.set_workspace_caps, locked=not context.is_admin)
            _use(visit, shared)
    for text in budget.overruled_caps(context) if context.is_admin else ():
        say.warning(text)

"""Editing the caps and the prices."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from fnmatch import fnmatchcase
from unicodedata import normalize

import streamlit as st

from citelens import clock
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import ENGINES, engine_label
from citelens.pricing.prices import Override
from citelens.render import table as cells
from citelens.store.ledger import reprice
from citelens.store.preferences import add_override, remove_override, set_preferences
from citelens.ui import components, say
from citelens.ui.edits import EditedForm
from citelens.ui.session import Visit

_MOST = 10_000_000.0


def _decimal(value: float | None) -> Decimal | None:
    return None if value is None else Decimal(str(value))


def caps_form(visit: Visit) -> None:
    say.heading(_("Budget"))
    say.caption(
        _(
            "A call reserves its estimate before it starts, and is refused if a cap would be "
            "passed. You are warned at 80%. Leave a field empty for no cap."
        )
    )
    locked = not visit.is_admin
    form = EditedForm("caps")
    with st.form("caps", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for name, label in (("monthly_cap", _("Monthly cap (USD)")), ("daily_cap", _("Daily cap (USD)"))):
            current = getattr(visit.preferences, name)
            stored = None if current is None else float(current)
            # Only a number input made with no value can be emptied.
            limits = {"min_value": 0.0, "max_value": _MOST, "value": None, "step": 10.0}
            form.field(
                st.number_input, name, stored, label, **limits, placeholder=_("No cap"), width=200, disabled=locked
            )
        if st.form_submit_button(_("Save"), type="primary", disabled=locked) and not locked:
            set_preferences(visit.db, **{name: _decimal(typed) for name, typed in form.edited.items()})
            form.finish(_("Saved."))


def _price_labels() -> tuple[str, ...]:
    return _("Input, $ a million"), _("Cached, $ a million"), _("Output, $ a million"), _("Search, $ a thousand")


def _unmatched(overrides: Sequence[Override], models: Sequence[str]) -> Iterator[str]:
    """A price for a model that is yet to be used is fine, but it may be a slip that silently changes nothing."""
    names = sorted({model.lower().rpartition("/")[2] for model in models})
    for typed in dict.fromkeys(each.model for each in overrides):
        if not any(fnmatchcase(name, typed.lower().rpartition("/")[2]) for name in names):
            text = _("The price for “{model}” matches no model of any call so far.", model=typed)
            close = get_close_matches(typed.lower(), names, 1)
            yield f"{text} {_('Did you mean {model}?', model=close[0])}" if close else text


def _override_form(visit: Visit) -> None:
    with st.expander(_("Add a price or allowance"), icon=":material/add:"), st.form("override", border=False):
        with st.container(horizontal=True):
            model = st.text_input(
                _("Model"),
                placeholder="gemini-3*",
                help=_("A name, or a pattern in which * stands for anything.").replace("*", r"\*"),
            ).strip()
            engine = st.selectbox(
                _("Engine"), list(ENGINES), None, engine_label, placeholder=_("All"), filter_mode=None
            )
            effective = st.date_input(
                _("From this day (Pacific time)"),
                clock.billing_day(clock.now()).replace(day=1),
                date(2015, 1, 1),
                format="YYYY-MM-DD",
            )
        with st.container(horizontal=True):
            prices = [
                _decimal(
                    st.number_input(say.plain(label), 0.0, 100_000.0, None, format="%.4f", placeholder=_("Unchanged"))
                )
                for label in _price_labels()
            ]
            allowance = st.number_input(
                _("Free searches"),
                0,
                10**9,
                None,
                placeholder=_("Unchanged"),
                help=_("For the model's own period: a month on Gemini 3 and later, a day before that."),
            )
        if st.form_submit_button(_("Add")):
            with say.errors():
                if not model or all(value is None for value in (*prices, allowance)):
                    raise CitelensError(_("Give a model, and at least one price or allowance."))
                added = Override(
                    normalize("NFKC", model), effective, engine, prices[0], prices[1], prices[2], prices[3], allowance
                )
                add_override(visit.db, added)
                say.done(_("Saved. It applies to new calls; reprice to apply it to past ones."))


def price_list(visit: Visit, models: Sequence[str]) -> None:
    say.heading(_("Your own prices"))
    say.caption(
        _(
            "For a gateway, a contract, an unpriced model, or an allowance that other apps "
            "share. Everything else is priced from published list prices."
        )
    )
    overrides = visit.preferences.overrides
    if overrides:
        remove = [cells.Cell(None, _("Remove"), pick=True)] * visit.is_admin
        columns = [
            *map(cells.words, (_("Model"), _("Engine"), _("From"))),
            *map(cells.Column, (*_price_labels(), _("Free searches"), *[_("Action")] * visit.is_admin)),
        ]
        rows = []
        for each in overrides:
            prices = (
                each.input_per_million,
                each.cached_per_million,
                each.output_per_million,
                each.search_per_thousand,
            )
            names = (
                each.model,
                engine_label(each.engine) if each.engine else _("All"),
                each.effective.isoformat(),
            )
            rows.append(
                [
                    *map(cells.text, names),
                    *(cells.number(None if price is None else float(price), 4) for price in prices),
                    cells.number(each.allowance),
                    *remove,
                ]
            )
        picked = components.table(cells.Table(columns, rows, ids=overrides), "prices", _("Your own prices"))
        if picked and visit.is_admin:
            remove_override(visit.db, overrides[picked[0]])
            say.done(_("Saved. It applies to new calls; reprice to apply it to past ones."))
        for text in _unmatched(overrides, models):
            say.warning(text)
    if not visit.is_admin:
        say.caption(_("Only an admin can change this."))
        return
    _override_form(visit)
    if st.button(
        _("Reprice past calls"),
        icon=":material/refresh:",
        help=_("Prices every stored call again, each at its own date."),
    ):
        with st.spinner(_("Repricing…")):
            changed = reprice(visit.db, visit.workspace.prices())
        say.done(_("Repriced. Calls whose cost changed: {n:,}.", n=changed))


def budget_and_prices(visit: Visit, models: Sequence[str]) -> None:
    caps_form(visit)
    price_list(visit, models)

"""Editing the workspace's own prices, and repricing what is stored."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

import streamlit as st

from citelens import clock
from citelens.app import prices
from citelens.i18n import _
from citelens.model.engines import ENGINES, engine_label
from citelens.model.selection import Edition
from citelens.pricing.prices import Override
from citelens.render import table as cells
from citelens.ui import components, say
from citelens.ui.cost.page import Coverage
from citelens.ui.session import Visit, on_its_own

_AWAITED = "awaits_repricing"


def _price_labels() -> tuple[str, ...]:
    return _("Input, $ a million"), _("Cached, $ a million"), _("Output, $ a million"), _("Search, $ a thousand")


def _price_input(label: str) -> Decimal | None:
    most = float(prices.MAX_PRICE_USD)
    typed = st.number_input(say.plain(label), 0.0, most, None, format="%.4f", placeholder=_("Unchanged"))
    return None if typed is None else Decimal(str(typed))


def _saved() -> None:
    say.done(_("Saved. It applies to new calls; reprice to apply it to past ones."))


def _new_price(visit: Visit) -> None:
    with st.expander(_("Add a price or allowance"), icon=":material/add:"), st.form("override", border=False):
        with st.container(horizontal=True):
            model = st.text_input(
                _("Model"),
                placeholder="gemini-3*",
                help=_("A name, or a pattern in which * stands for anything.").replace("*", r"\*"),
            )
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
            per_input, per_cached, per_output, per_search = map(_price_input, _price_labels())
            allowance = st.number_input(
                _("Free searches"),
                0,
                prices.MAX_ALLOWANCE,
                None,
                placeholder=_("Unchanged"),
                help=_("For the model's own period: a month on Gemini 3 and later, a day before that."),
            )
        if st.form_submit_button(_("Add")):
            with say.errors():
                added = Override(model, effective, engine, per_input, per_cached, per_output, per_search, allowance)
                prices.add_price(visit.context, added)
                _saved()


def _table(visit: Visit, own: Sequence[Override]) -> None:
    columns = [*map(cells.words, (_("Model"), _("Engine"), _("From"))), *map(cells.Column, _price_labels())]
    rows = [
        [
            *map(cells.text, (each.model, engine_label(each.engine) if each.engine else _("All"), str(each.effective))),
            *(cells.number(None if price is None else float(price), 4) for price in each.prices),
        ]
        for each in own
    ]
    if not visit.context.is_limited:
        columns.append(cells.Column(_("Free searches")))
        rows = [[*row, cells.number(each.allowance)] for row, each in zip(rows, own, strict=True)]
    if visit.context.is_admin:
        columns.append(cells.Column(_("Action")))
        rows = [[*row, cells.Cell(None, _("Remove"), pick=True)] for row in rows]
    if picked := components.table(cells.Table(columns, rows, ids=own), "prices", _("Your own prices")):
        prices.remove_price(visit.context, own[picked[0]])
        _saved()


@st.fragment(run_every=1)
@on_its_own
def _repricing_progress(visit: Visit) -> None:
    state = prices.repricing_state(visit.context)
    if not state.is_running:
        st.rerun()
    st.progress(state.so_far.part if state.so_far else 0.0, _("Repricing… It carries on if you leave this page."))


def _repricing(visit: Visit) -> None:
    meaning = _("Prices every stored call again, each at its own date.")
    if st.button(_("Reprice past calls"), icon=":material/refresh:", help=meaning):
        prices.start_repricing(visit.context)
        st.session_state[_AWAITED] = True
    state = prices.repricing_state(visit.context)
    if state.is_running:
        _repricing_progress(visit)
    elif state.error:
        say.error(_("Repricing stopped before the end; start it again. {cause}", cause=state.error))
    elif st.session_state.pop(_AWAITED, False) and state.so_far:
        say.done(_("Repriced. Calls whose cost changed: {n:,}.", n=state.so_far.changed))


def price_list(visit: Visit, covers: Coverage, edition: Edition | None) -> None:
    """There is no edition while the figures are being prepared."""
    say.heading(_("Your own prices"))
    purpose = _(
        "For a gateway, a contract, an unpriced model, or an allowance that other apps "
        "share. Everything else is priced from published list prices."
    )
    is_shared = covers.project is not None and not visit.context.is_limited
    say.caption(f"{purpose} {_('They apply to every project.')}" if is_shared else purpose)
    if own := prices.own_prices(visit.context):
        _table(visit, own)
    if not visit.context.is_admin:
        say.caption(_("Only an admin can change this."))
        return
    for unused in prices.unused_prices(visit.context, edition) if own and edition else ():
        text = _("The price for “{model}” matches no model of any call so far.", model=unused.model)
        say.warning(f"{text} {_('Did you mean {model}?', model=unused.similar)}" if unused.similar else text)
    _new_price(visit)
    _repricing(visit)

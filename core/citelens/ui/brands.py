"""Editing brands and domain categories."""

import re
import threading
from contextlib import suppress
from pathlib import Path

import streamlit as st

from citelens.analytics.findings import rescan
from citelens.errors import StorageError
from citelens.i18n import _
from citelens.render import table as cells
from citelens.render.pieces import badge, colour, unwanted_badge
from citelens.store import brands
from citelens.store.tables import Brand
from citelens.ui import components, say
from citelens.ui.session import Visit, on_its_own
from citelens.workspace import Workspace

_rescanning: dict[Path, threading.Lock] = {}


def rescan_in_background(workspace: Workspace) -> None:
    lock = _rescanning.setdefault(workspace.home, threading.Lock())

    def work() -> None:
        if lock.acquire(blocking=False):
            try:
                with suppress(StorageError):
                    rescan(workspace.db)
            finally:
                lock.release()

    threading.Thread(target=work, daemon=True).start()


@on_its_own
def _editor(visit: Visit, brand: Brand) -> None:
    with st.form("brand", border=False):
        name = st.text_input(_("Name"), brand.name, max_chars=100)
        sites = st.text_area(
            _("Domains, one a line"),
            "\n".join(brand.sites),
            placeholder="example.com\nnote.com/acme",
            help=_("A subdomain or path can be judged only where the full address is known."),
        )
        aliases = st.text_area(
            _("Aliases, one a line"),
            "\n".join(brand.aliases),
            help=_("Other spellings to count as mentions. Case and width do not matter."),
        )
        own = st.toggle(_("This brand is ours"), brand.own)
        saved = st.form_submit_button(_("Save"), type="primary")
    if saved:
        brands.save_brand(
            visit.db, name, re.split(r"[\s,、]+", sites), aliases.splitlines(), own=own, replacing=brand.id
        )
        rescan_in_background(visit.workspace)
        say.done(_("Saved. It applies to all history."))
    if brand.id and st.button(_("Stop tracking"), type="tertiary", icon=":material/delete:"):
        brands.remove_brand(visit.db, brand.name)
        say.done(_("No longer tracking {name}.", name=brand.name))


def brand_list(visit: Visit) -> None:
    tracked = brands.tracked_brands(visit.db)
    edited = (
        Brand(name="", own=not tracked)
        if st.button(_("Add a brand"), type="primary", icon=":material/add:", disabled=not visit.can_spend)
        else None
    )
    if tracked:
        rows = [
            [
                cells.text(
                    each.name,
                    pick=visit.can_spend,
                    before=cells.swatch(colour(each.colour)),
                    after=badge(_("ours"), "strong") * each.own,
                ),
                cells.text(", ".join(each.sites)),
                cells.text(", ".join(each.aliases)),
            ]
            for each in tracked
        ]
        if picked := components.table(
            cells.Table([*map(cells.words, (_("Brand"), _("Domains"), _("Aliases")))], rows),
            "tracked-brands",
            _("Brands"),
        ):
            edited = tracked[picked[0]]
    else:
        say.info(
            _("Start with your own brand, then add its competitors. Answers that are already stored count at once.")
        )
    if edited and visit.can_spend:
        st.dialog(_("Brand"))(_editor)(visit, edited)


def category_list(visit: Visit) -> None:
    say.heading(_("Domain categories"))
    say.caption(_("A category is shown beside its domains. “Unwanted” flags them in every view."))
    known = brands.categories(visit.db)
    if visit.can_spend:
        with (
            st.form("category", border=False, clear_on_submit=True),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            domain = st.text_input(_("Domain"), placeholder="example.com", width=280)
            labels = {name: name for name in known.values()} | {brands.UNWANTED: _("unwanted")}
            name = st.selectbox(
                _("Category"),
                sorted(labels),
                None,
                lambda each: labels.get(each, each),
                accept_new_options=True,
                placeholder=_("Choose, or type a new name"),
                width=280,
            )
            saved = st.form_submit_button(_("Save"))
        if saved and name:
            with say.errors():
                brands.set_category(visit.db, domain, name)
                say.done(_("Saved."))
    if known:
        remove = [cells.Cell(None, _("Remove"), pick=True)] * visit.can_spend
        columns = [cells.words(_("Domain")), cells.words(_("Category")), *[cells.Column(_("Action"))] * visit.can_spend]
        rows = [
            [
                cells.text(domain),
                cells.Cell(name, unwanted_badge() if name == brands.UNWANTED else badge(name)),
                *remove,
            ]
            for domain, name in known.items()
        ]
        if (
            picked := components.table(cells.Table(columns, rows), "categories", _("Domain categories"))
        ) and visit.can_spend:
            brands.set_category(visit.db, list(known)[picked[0]], None)
            say.done(_("Saved."))

"""Editing brands and domain categories."""

import secrets
from html import escape

import streamlit as st

from citelens.app import brands
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.monitoring import UNWANTED, Brand
from citelens.render import table as cells
from citelens.render.pieces import badge, colour, unwanted_badge
from citelens.text.domains import Site, explain_part, parts_of_domains
from citelens.ui import components, say
from citelens.ui.matches import EXCLUSION_HELP, show_matches
from citelens.ui.session import Visit, on_its_own


def _parts_in(typed: str) -> list[Site]:
    try:
        return parts_of_domains(brands.split_sites([typed]))
    except CitelensError:
        return []  # saving says what is wrong


def _offer_domain(site: Site, key: str) -> str:
    """The site to track: this part of a domain, or all of it."""
    say.warning(explain_part(site))
    labels = {
        str(site): _("Keep {site}, as others publish on this domain too", site=site),
        site.domain: _("Track all of {domain}, for an exact rate", domain=site.domain),
    }
    label = say.plain(_("What to track for {site}", site=site))
    return st.radio(
        label, list(labels), format_func=lambda each: say.plain(labels[each]), key=key, label_visibility="collapsed"
    )


@on_its_own
def _editor(visit: Visit, brand: Brand, opening: str) -> None:
    """`brand` is as it was when the dialog opened. `opening` keeps its fields apart from an earlier dialog's."""
    with st.form(f"brand:{opening}", border=False):
        name = st.text_input(_("Name"), brand.name, max_chars=100)
        typed_sites = st.text_area(
            _("Domains, one a line"),
            "\n".join(brand.sites),
            placeholder="example.com",
            help=_("A subdomain or a path such as note.com/acme works too, but makes Gemini's rate a range."),
        )
        chosen = {str(site): _offer_domain(site, f"{opening}:{site}") for site in _parts_in(typed_sites)}
        aliases = st.text_area(
            _("Aliases"),
            "\n".join(brand.aliases),
            placeholder=_("One a line, or with commas"),
            help=_("Other names to count as mentions. Width, accents, hyphens and legal forms do not matter."),
        )
        exclusions = st.text_area(
            _("Not a mention in"),
            "\n".join(brand.exclusions),
            height=68,
            placeholder=_("Phrases such as “Zoom in”"),
            help=_(EXCLUSION_HELP),
        )
        own = st.toggle(_("This brand is ours"), brand.own)
        # A new path is saved only once its cost has been on screen.
        unexplained = chosen.keys() - {*brand.sites, *st.session_state.get(f"{opening}:explained", ())}
        st.session_state[f"{opening}:explained"] = list(chosen)
        if unexplained:
            say.info(_("Not saved yet. Choose what to track above, then save."))
        saved = st.form_submit_button(_("Save"), type="primary")
    if saved and not unexplained:
        with say.errors():
            sites = [chosen.get(site, site) for site in brands.split_sites([typed_sites])]
            if not brand.id:
                brands.add_brand(visit.context, name, sites, [aliases], own=own, exclusions=[exclusions])
            else:
                brands.edit_brand(
                    visit.context,
                    brand,
                    name=name,
                    sites=sites,
                    aliases=[aliases],
                    exclusions=[exclusions],
                    own=own,
                )
            say.done(_("Saved. It applies to all history."))
    if brand.id and components.confirmed(_("Stop tracking"), brands.removal_warning(brand), f"{opening}:remove"):
        brands.remove_brand(visit.context, brand.id)
        say.done(_("No longer tracking {name}.", name=brand.name))


def _listed(items: list[str]) -> cells.Cell:
    """Lines break between the items, as a narrow column would break a Japanese name after every letter."""
    if not items:
        return cells.text(None)
    return cells.Cell(", ".join(items), ", ".join(cells.term(item).html for item in items))


def _brand_row(brand: Brand, *, editable: bool) -> list[cells.Cell]:
    ours = badge(_("ours"), "strong") if brand.own else ""
    name = cells.text(brand.name, pick=editable, before=cells.swatch(colour(brand.colour)), after=ours)
    name.extras = (_("ours") if brand.own else None,)
    return [
        name,
        *map(_listed, (brand.sites, brand.aliases, brand.exclusions)),
        cells.Cell(None, escape(_("See matches")), pick=True),
    ]


def _edit(visit: Visit, brand: Brand) -> None:
    if visit.context.can_change:
        st.dialog(_("Brand"))(_editor)(visit, brand, secrets.token_hex(4))


def brand_list(visit: Visit) -> None:
    tracked = brands.tracked_brands(visit.context)
    if st.button(_("Add a brand"), type="primary", icon=":material/add:", disabled=not visit.context.can_change):
        _edit(visit, Brand(name="", own=not tracked))
    if not tracked:
        say.info(
            _("Start with your own brand, then add its competitors. Answers that are already stored count at once.")
        )
        return
    name = cells.Column(_("Brand"), numeric=False, extras=(_("Our brand"),))
    columns = [name, *map(cells.words, (_("Domains"), _("Aliases"), _("Excluded"))), cells.Column(_("Mentions"))]
    rows = [_brand_row(each, editable=visit.context.can_change) for each in tracked]
    table = cells.Table(columns, rows, ids=[each.name for each in tracked])
    if picked := components.table(table, "tracked-brands", _("Brands")):
        row, column = picked
        if column == 0:
            _edit(visit, tracked[row])
        else:
            show_matches(visit, tracked[row])


def category_list(visit: Visit) -> None:
    say.heading(_("Domain categories"))
    say.caption(_("A category is shown beside its domains. “Unwanted” flags them in every view."))
    known = brands.categories(visit.context)
    if visit.context.can_change:
        with (
            st.form("category", border=False, clear_on_submit=True),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            domain = st.text_input(_("Domain"), placeholder="example.com", width=280)
            labels = {name: name for name in known.values()} | {UNWANTED: _("unwanted")}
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
                brands.set_category(visit.context, domain, name)
                say.done(_("Saved."))
    if known:
        _category_table(visit, known)


def _category_table(visit: Visit, known: dict[str, str]) -> None:
    columns = [cells.words(_("Domain")), cells.words(_("Category"))]
    rows = [
        [cells.text(domain), cells.Cell(name, unwanted_badge() if name == UNWANTED else badge(name))]
        for domain, name in known.items()
    ]
    if visit.context.can_change:
        columns.append(cells.Column(_("Action")))
        rows = [[*row, cells.Cell(None, _("Remove"), pick=True)] for row in rows]
    if picked := components.table(cells.Table(columns, rows), "categories", _("Domain categories")):
        with say.errors():
            brands.set_category(visit.context, list(known)[picked[0]], None)
            say.done(_("Saved."))

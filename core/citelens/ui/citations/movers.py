"""Domains that rise, fall, or deserve to be tracked."""

from html import escape

import streamlit as st

from citelens.domains import parse_site
from citelens.i18n import _
from citelens.render import table as cells
from citelens.store.brands import save_brand
from citelens.ui import components, say
from citelens.ui.citations import tables
from citelens.ui.citations.board import Board
from citelens.ui.citations.overview import show_citing

_SHOWN = 8


def _untracked(board: Board) -> None:
    say.heading(_("Often cited, and not tracked"))
    tracked = {parse_site(site).domain for brand in board.brands.values() for site in brand.sites}
    ranking = board.remembered("ranking", lambda: board.scope("domain").ranking(len(tracked) + 2 * _SHOWN))
    found = [(name, rate) for name, rate in ranking if name and name not in tracked][:_SHOWN]
    if not found:
        say.caption(_("Every cited domain is tracked."))
        return
    action = [cells.Cell(None, escape(_("Track this")), pick=True)] * board.visit.can_spend
    columns = [
        cells.words(_("Domain")),
        cells.Column(_("Citation rate")),
        *[cells.Column(_("Action"))] * board.visit.can_spend,
    ]
    table = cells.Table(
        columns, [[tables.name_cell(board, "domain", name), cells.percent(rate), *action] for name, rate in found]
    )
    if picked := components.table(table, "untracked", _("Often cited, and not tracked")):
        domain = found[picked[0]][0]
        if picked[1] and board.visit.can_spend:
            save_brand(board.visit.db, domain, [domain])
            say.done(_("Tracking {name}. Give it a name and aliases in Brands.", name=domain))
        show_citing(board, "domain", domain)


def movers(board: Board) -> None:
    changes = board.remembered(
        "movers", lambda: comparison.movers(_SHOWN) if (comparison := board.comparison("domain")) else {}
    )
    if not changes:
        say.caption(_("Rising and falling domains take prompts that were also asked in the period before."))
    for column, (label, sign) in zip(st.columns(2, gap="medium"), ((_("Rising"), 1), (_("Falling"), -1)), strict=True):
        names = sorted(
            (name for name in changes if changes[name].difference * sign > 0),
            key=lambda name: -changes[name].difference * sign,
        )
        if names:
            with column:
                say.heading(label)
                rows = [[tables.name_cell(board, "domain", name), cells.change(changes[name])] for name in names]
                if picked := components.table(
                    cells.Table([cells.words(_("Domain")), tables.change_column()], rows), f"movers{sign}", label
                ):
                    show_citing(board, "domain", names[picked[0]])
    _untracked(board)

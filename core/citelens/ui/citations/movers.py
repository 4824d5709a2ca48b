"""Domains that rise, fall, or deserve to be tracked."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from citelens.app import brands, citations
from citelens.i18n import _
from citelens.model.citations import Change
from citelens.render import citations as tables
from citelens.render import table as cells
from citelens.ui import say
from citelens.ui.citations.board import Board
from citelens.ui.long_tables import first_rows

_SHOWN = 8


def _untracked_table(board: Board, found: Sequence[tuple[str, float]], *, with_action: bool) -> cells.Table:
    columns = [cells.words(_("Domain")), cells.Column(_("Citation rate"))]
    rows = [[tables.name_cell(board.legend, "domain", name), cells.percent(rate)] for name, rate in found]
    if with_action:
        columns.append(cells.Column(_("Action")))
        rows = [[*row, cells.Cell(None, escape(_("Track this")), pick=True)] for row in rows]
    return cells.Table(columns, rows, ids=[name for name, _rate in found])


def _untracked(board: Board) -> None:
    say.heading(title := _("Often cited, and not tracked"))
    if not (found := board.get(citations.untracked_domains, _SHOWN + 1)):
        say.caption(_("Every cited domain is tracked."))
        return
    table = _untracked_table(board, found, with_action=board.visit.context.can_change)
    everything = board.download(
        lambda now: _untracked_table(now, now.get(citations.untracked_domains, None), with_action=False).csv()
    )
    if picked := first_rows(table, _SHOWN, "untracked", title, everything):
        domain = found[picked[0]][0]
        if picked[1] and board.visit.context.can_change:
            brands.add_brand(board.visit.context, domain, [domain])
            say.done(_("Tracking {name}. Give it a name and aliases in Brands.", name=domain))
        board.show_citing("domain", domain)


def _moved_one_way(board: Board, changes: dict[str, Change], label: str, *, rising: bool) -> None:
    def going_this_way(changes: dict[str, Change]) -> list[str]:
        return [name for name, change in changes.items() if (change.difference > 0) == rising]

    def table_of(board: Board, changes: dict[str, Change]) -> cells.Table:
        names = going_this_way(changes)
        rows = [[tables.name_cell(board.legend, "domain", name), cells.change(changes[name])] for name in names]
        return cells.Table([cells.words(_("Domain")), tables.change_column()], rows, ids=names)

    if names := going_this_way(changes):
        say.heading(label)
        everything = board.download(lambda now: table_of(now, now.get(citations.movers, None)).csv())
        if picked := first_rows(table_of(board, changes), _SHOWN, "rising" if rising else "falling", label, everything):
            board.show_citing("domain", names[picked[0]])


def movers(board: Board) -> None:
    changes = board.get(citations.movers, _SHOWN + 1)
    if not changes:
        say.caption(_("No domain rose or fell, among the prompts and models that both periods have."))
    left, right = st.columns(2, gap="medium")
    with left:
        _moved_one_way(board, changes, _("Rising"), rising=True)
    with right:
        _moved_one_way(board, changes, _("Falling"), rising=False)
    _untracked(board)

"""Domains that rise, fall, or deserve to be tracked."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from citelens.analytics.intervals import Change
from citelens.i18n import _
from citelens.model.projects import TODO_PROJECT
from citelens.render import table as cells
from citelens.store.brands import add_brand
from citelens.text.domains import parse_site
from citelens.ui import say
from citelens.ui.citations import tables
from citelens.ui.citations.board import Board
from citelens.ui.citations.overview import show_citing
from citelens.ui.long_tables import first_rows

_SHOWN = 8


def _untracked_domains(board: Board, limit: int | None) -> list[tuple[str, float]]:
    tracked = {parse_site(site).domain for brand in board.brands.values() for site in brand.sites}
    ranking = board.scope("domain").ranking(limit and limit + len(tracked) + 1)
    return [(name, rate) for name, rate in ranking if name and name not in tracked][:limit]


def _untracked_table(board: Board, found: Sequence[tuple[str, float]], *, with_action: bool) -> cells.Table:
    columns = [cells.words(_("Domain")), cells.Column(_("Citation rate"))]
    rows = [[tables.name_cell(board, "domain", name), cells.percent(rate)] for name, rate in found]
    if with_action:
        columns.append(cells.Column(_("Action")))
        rows = [[*row, cells.Cell(None, escape(_("Track this")), pick=True)] for row in rows]
    return cells.Table(columns, rows, ids=[name for name, _rate in found])


def _untracked(board: Board) -> None:
    say.heading(title := _("Often cited, and not tracked"))
    if not (found := board.remembered("untracked", lambda: _untracked_domains(board, _SHOWN + 1))):
        say.caption(_("Every cited domain is tracked."))
        return
    table = _untracked_table(board, found, with_action=board.visit.can_spend)
    everything = board.later(lambda now: _untracked_table(now, _untracked_domains(now, None), with_action=False).csv())
    if picked := first_rows(table, _SHOWN, "untracked", title, everything):
        domain = found[picked[0]][0]
        if picked[1] and board.visit.can_spend:
            add_brand(board.visit.db, TODO_PROJECT, domain, [domain])
            say.done(_("Tracking {name}. Give it a name and aliases in Brands.", name=domain))
        show_citing(board, "domain", domain)


def _changes(board: Board, limit: int | None) -> dict[str, Change]:
    comparison = board.comparison("domain")
    return comparison.movers(limit) if comparison else {}


def _moved_one_way(board: Board, changes: dict[str, Change], label: str, *, rising: bool) -> None:
    def going_this_way(changes: dict[str, Change]) -> list[str]:
        return [name for name, change in changes.items() if (change.difference > 0) == rising]

    def table_of(changes: dict[str, Change]) -> cells.Table:
        names = going_this_way(changes)
        rows = [[tables.name_cell(board, "domain", name), cells.change(changes[name])] for name in names]
        return cells.Table([cells.words(_("Domain")), tables.change_column()], rows, ids=names)

    if names := going_this_way(changes):
        say.heading(label)
        everything = board.later(lambda now: table_of(_changes(now, None)).csv())
        if picked := first_rows(table_of(changes), _SHOWN, "rising" if rising else "falling", label, everything):
            show_citing(board, "domain", names[picked[0]])


def movers(board: Board) -> None:
    changes = board.remembered("movers", lambda: _changes(board, _SHOWN + 1))
    if not changes:
        say.caption(_("No domain rose or fell, among the prompts and models that both periods have."))
    left, right = st.columns(2, gap="medium")
    with left:
        _moved_one_way(board, changes, _("Rising"), rising=True)
    with right:
        _moved_one_way(board, changes, _("Falling"), rising=False)
    _untracked(board)

"""Prompt by prompt: the gaps, what was won and lost, and the heat map."""

from collections.abc import Sequence

import streamlit as st
from msgspec.structs import replace

from citelens.app import citations
from citelens.i18n import _
from citelens.model.citations import Flip, Gap, PromptRates
from citelens.render import citations as tables
from citelens.render import table as cells
from citelens.render.pieces import badge
from citelens.ui import components, say
from citelens.ui.calls import prompt_labels
from citelens.ui.citations.board import Board
from citelens.ui.citations.overview import our_brand
from citelens.ui.long_tables import first_rows

_PAGE = 40


def _show_prompt(board: Board, prompt: int, brand: str | None = None) -> None:
    subject = prompt_labels(board.visit, [prompt])[prompt][:200]
    board.through(replace(board.selection, prompt=prompt)).show_citing("brand", brand, subject)


def _gap_table(board: Board, gaps: Sequence[Gap]) -> cells.Table:
    return tables.gap_table(board.legend, gaps, prompt_labels(board.visit, [gap.prompt for gap in gaps]))


def _heat_map(board: Board, rates: PromptRates) -> cells.Table:
    return tables.heat_map(board.legend, rates, prompt_labels(board.visit, rates))


def _flip_table(board: Board, flips: Sequence[Flip]) -> cells.Table:
    ids = [flip.prompt for flip in flips]
    labels = prompt_labels(board.visit, ids)
    won, lost = badge(_("won"), "strong"), badge(_("lost"), "warn")
    rows = [
        [
            cells.text(labels[flip.prompt], pick=True, after=won if flip.now else lost),
            cells.percent(flip.before, 0),
            cells.percent(flip.now, 0),
        ]
        for flip in flips
    ]
    return cells.Table([cells.words(_("Prompt")), cells.Column(_("Before")), cells.Column(_("Now"))], rows, ids=ids)


def _gaps(board: Board) -> None:
    say.heading(_("Gaps"), _("Prompts where a competitor is cited and we never are."))
    found = board.get(citations.gaps)
    if not found:
        say.caption(_("None: wherever a competitor is cited, we are too."))
        return
    everything = board.download(lambda now: _gap_table(now, now.get(citations.gaps)).csv())
    if picked := first_rows(_gap_table(board, found[: _PAGE + 1]), _PAGE, "gaps", _("Gaps"), everything):
        _show_prompt(board, found[picked[0]].prompt)


def _won_and_lost(board: Board) -> None:
    name = our_brand(board)
    say.heading(
        _("Won and lost") if len(board.legend.own) == 1 else f"{_('Won and lost')} · {name}",
        _(
            "Prompts that cite us now and did not in the period before, or the reverse. With "
            "few repeats, one prompt can flip by luck."
        ),
    )
    found = board.get(citations.won_and_lost, name)
    if not found:
        say.caption(_("None, among the prompts that both periods have."))
        return
    everything = board.download(lambda now: _flip_table(now, now.get(citations.won_and_lost, name)).csv())
    if picked := first_rows(
        _flip_table(board, found[: _PAGE + 1]), _PAGE, "won-and-lost", _("Won and lost"), everything
    ):
        _show_prompt(board, found[picked[0]].prompt)


def by_prompt(board: Board) -> None:
    if board.legend.own:
        left, right = st.columns(2, gap="medium")
        with left:
            _gaps(board)
        with right:
            _won_and_lost(board)
    say.heading(_("Prompts by brand"), _("Each cell is the citation rate on that prompt. Click one for its answers."))
    rates = board.get(citations.prompt_rates)
    place = st.container()
    page = st.pagination(-(-len(rates) // _PAGE), key=f"heat:{len(rates)}") if len(rates) > _PAGE else 1
    shown = list(rates)[(page - 1) * _PAGE : page * _PAGE]
    with place:
        table = _heat_map(board, {prompt: rates[prompt] for prompt in shown})
        everything = board.download(lambda now: _heat_map(now, now.get(citations.prompt_rates)).csv())
        picked = components.table(table, "prompts-by-brand", _("Prompts by brand"), csv=everything)
    if picked:
        prompt, brand = shown[picked[0]], [None, *board.legend.brands][picked[1]]
        _show_prompt(board, prompt, brand if brand in rates[prompt] else None)

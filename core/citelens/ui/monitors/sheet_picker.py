"""Lets the user say where in a sheet the prompts are."""

import streamlit as st

from citelens.i18n import _
from citelens.readers.prompt_files import PromptFile, guess_layout, likely_sheets, prompts_of
from citelens.readers.sheets import HEADER_WITHIN, Sheet, header_at
from citelens.ui import say

_LABEL_LENGTH = 40


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LABEL_LENGTH else f"{text[:_LABEL_LENGTH]}…"


def _column_labels(sheet: Sheet, header: int) -> dict[int, str]:
    """Each column by its heading, or else by its first cell."""
    first: dict[int, str] = {}
    for number, cells in sheet.rows:
        if number >= header:
            first = {column: cell for column, cell in enumerate(cells) if cell} | first
    return {column: f"{column + 1}: {_short(first[column])}" for column in sorted(first)}


def pick_prompts(sheets: list[Sheet], key: str) -> PromptFile | None:
    """None until the user has settled what is in doubt. `key` names the content, so that no choice outlives it."""
    notice, choices = st.empty(), st.container(horizontal=True, vertical_alignment="bottom")
    sheet = likely_sheets(sheets)[0]
    if len(sheets) > 1:
        names = [each.name for each in sheets]
        name = choices.selectbox(_("Sheet"), names, names.index(sheet.name), key=f"{key}:sheet")
        sheet, key = sheets[names.index(name)], f"{key}:{name}"
    may_be_prose = sheet.may_be_prose or header_at(sheet.rows) is None
    if sheet.lines and may_be_prose and st.checkbox(_("Each whole line is a prompt"), key=f"{key}:whole"):
        sheet, key = Sheet(sheet.lines), f"{key}:lines"

    guess = guess_layout(sheet)
    headers = {0: _("None: the first line is a prompt")} | {
        number: f"{number}: {_short(', '.join(filter(None, cells)))}" for number, cells in sheet.rows[:HEADER_WITHIN]
    }
    # What is in doubt starts empty, so that a click on Add cannot accept a guess unread.
    header = choices.selectbox(
        _("Header line"),
        list(headers),
        None if guess_layout(sheet, column=guess.column).doubt else list(headers).index(guess.header),
        headers.__getitem__,
        f"{key}:header",
        placeholder=_("Choose"),
        help=_("This line and those above it are not prompts."),
    )
    layout = None if header is None else guess_layout(sheet, header=header)
    if layout and len(columns := _column_labels(sheet, layout.header)) > 1:
        column = choices.selectbox(
            _("Column of prompts"),
            list(columns),
            list(columns).index(layout.column) if layout.column in columns and not layout.doubt else None,
            columns.__getitem__,
            f"{key}:{header}:column",
            placeholder=_("Choose"),
        )
        guess, layout = layout, None if column is None else guess_layout(sheet, header=header, column=column)
        if layout:
            others = [each for each in columns if each != column]
            layout.tag_columns = choices.multiselect(
                _("Columns of tags"),
                others,
                [each for each in layout.tag_columns if each in others],
                columns.__getitem__,
                f"{key}:{header}:{column}:tags",
                placeholder=_("No tags"),
            )
    if layout is None:
        with notice:
            say.warning(guess.doubt or _("It is not clear which column holds the prompts."))
        st.code("\n".join(f"{number}  {' | '.join(map(_short, cells))}" for number, cells in sheet.rows[:6]), None)
        return None
    return prompts_of(sheet, layout)

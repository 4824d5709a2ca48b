"""Finds the prompts in a sheet. Where the header or the column is in doubt, the user decides."""

import re
from itertools import pairwise

from msgspec import Struct

from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.monitoring import TaggedPrompt
from citelens.readers.headings import (
    describes_a_list,
    folded,
    is_figure,
    is_sentence,
    may_be_heading,
    names_prompts,
    names_something_else,
    names_tags,
    names_total,
)
from citelens.readers.prompt_text import clean_prompt, merge_duplicates
from citelens.readers.sheets import HEADER_WITHIN, Rows, Sheet, header_at, sheets_of_file
from citelens.text.formulas import FORMULA

TAG_SEPARATOR = re.compile(r"[,;|、，；\n]")
_SAMPLE = 200
_MAX_TITLE_LINES = 2


class DoubtError(UnreadableError):
    """The file can be read in more than one way. Each interface adds how to choose."""


class Layout(Struct):
    header: int  # the number of the header's row, or 0 for none; the prompts are below it
    column: int  # from 0
    tag_columns: list[int]
    doubt: str | None = None  # why this is only a guess


class PromptFile(Struct):
    prompts: list[TaggedPrompt]
    duplicates: int


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _columns(rows: Rows) -> dict[int, list[str]]:
    """The first filled cells of each column that has any."""
    filled: dict[int, list[str]] = {}
    for _number, cells in rows[:_SAMPLE]:
        for column, cell in enumerate(cells):
            if cell:
                filled.setdefault(column, []).append(cell)
    return dict(sorted(filled.items()))


def _wordy_columns(rows: Rows) -> dict[int, list[str]]:
    return {column: cells for column, cells in _columns(rows).items() if not all(map(is_figure, cells))}


def _width(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _guess_header(rows: Rows, column: int | None) -> tuple[int, str | None]:
    """The header's row number, and any doubt about it."""
    named = header_at(rows)
    # Titles are the rows above the first that is as full as the table's rows usually are.
    usual = sorted(_width(cells) for _number, cells in rows[:_SAMPLE])[min(len(rows), _SAMPLE) // 2]
    full = next((at for at, (_number, cells) in enumerate(rows[:HEADER_WITHIN]) if _width(cells) >= min(usual, 2)), 0)
    if named is not None and (named >= full or (len(rows[named][1]) > 1 and is_sentence(rows[full][1][0]))):
        number, cells = rows[named]
        above = [each[0] for _number, each in rows[:named]]
        if len(cells) == 1 and (len(above) > _MAX_TITLE_LINES or any(each.endswith(("?", "？")) for each in above)):
            return number, _("Line {line} looks like a header, with prompts above it.", line=number)
        return number, None

    def doubted(at: int) -> tuple[int, str]:
        number, cells = rows[at]
        text = ", ".join(filter(None, cells))[:60]
        return number, _("Line {line} (“{text}”) may be a header or a title, not a prompt.", line=number, text=text)

    for at in dict.fromkeys((full, 0)):
        (number, cells), below = rows[at], _columns(rows[at + 1 :])
        wordy = _wordy_columns(rows[at + 1 :])
        over_figures = any(_cell(cells, each) and not is_figure(cells[each]) for each in below.keys() - wordy.keys())
        if any(map(names_tags, cells)) or (over_figures and not any(map(is_sentence, cells))):
            return (number, None) if _width(cells) > 1 else doubted(at)
        likeliest = max(wordy, key=lambda each: sum(map(len, wordy[each])), default=0) if column is None else column
        if may_be_heading(_cell(cells, likeliest), below.get(likeliest, [])):
            return doubted(at)
        # A tag would come up again; a heading would not.
        if any(
            describes_a_list(cell) and cell not in below.get(each, [cell]) for each, cell in enumerate(cells[1:], 1)
        ):
            return doubted(at)
    gaps = [at for at, (before, after) in enumerate(pairwise(rows)) if after[0] - before[0] > 1]
    if gaps == [0] and len(rows) > 2 and not is_sentence(rows[0][1][0]):
        return doubted(0)
    return (0, None) if named is None else doubted(named)


def _guess_column(headings: list[str], wordy: dict[int, list[str]]) -> tuple[int, bool]:
    """The prompts' column, and whether that is clear."""
    named = [column for column, heading in enumerate(headings) if names_prompts(heading)]
    named = [column for column in named if re.search("prompt|プロンプト", folded(headings[column]))] or named
    others = {column: cells for column, cells in wordy.items() if not names_tags(_cell(headings, column))}
    asking = [
        column for column, cells in others.items() if sum(cell.endswith(("?", "？")) for cell in cells) > len(cells) / 2
    ]
    longest = max(others, key=lambda column: sum(map(len, others[column])), default=0)
    if len(named) == 1:
        # "Keyword" may head a topic, and "Question" a number, while the questions stand beside them.
        misleading = (asking and named[0] not in asking) or (others and named[0] not in others)
        return named[0], not misleading
    if named:
        return next((column for column in named if column in asking), named[0]), False
    if len(others) == 2 and not headings:  # prompts, then tags
        return longest, longest == min(others)
    return longest, len(others) == 1 or (not wordy and len(headings) <= 1)


def guess_layout(sheet: Sheet, *, header: int | None = None, column: int | None = None) -> Layout:
    """Works out whichever of the header and the column is not given."""
    doubt, is_clear = None, True
    if header is None:
        header, doubt = _guess_header(sheet.rows, column) if sheet.rows else (0, None)
    headings = dict(sheet.rows).get(header, [])
    wordy = _wordy_columns([row for row in sheet.rows if row[0] > header])
    if column is None:
        column, is_clear = _guess_column(headings, wordy)
        is_clear &= not sheet.may_be_prose and not names_something_else(_cell(headings, column))
    if not is_clear:
        doubt = " ".join(filter(None, [_("It is not clear which column holds the prompts."), doubt]))
    if headings:
        tags = [each for each, heading in enumerate(headings) if names_tags(heading)]
    else:
        tags = [each for each in wordy if each > column] if len(wordy) == 2 else []
    return Layout(header, column, [each for each in tags if each != column], doubt)


def _unguarded(cell: str) -> str:
    """Undoes the apostrophe with which an export keeps a formula as text."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell


def prompts_of(sheet: Sheet, layout: Layout) -> PromptFile:
    headings = list(map(folded, dict(sheet.rows).get(layout.header, [])))
    # In text, a cell too many is a separator that was not quoted. In a workbook, it is only a note at the side.
    heads_columns = len(headings) > 1 or (sheet.may_be_prose and any(map(names_prompts, headings)))
    heads_columns &= sheet.lines is not None
    found = []
    for number, cells in sheet.rows:
        # Files that were joined repeat their header.
        if number <= layout.header or (headings and list(map(folded, cells)) == headings):
            continue
        # The header again, in a second language.
        if number == layout.header + 1 and len(headings) > 1 and names_prompts(_cell(cells, layout.column)):
            continue
        if heads_columns and any(cells[len(headings) :]) and not names_total(cells[-1]):
            message = _("Line {line} has more cells than the header; put quotes around text with a separator in it.")
            raise UnreadableError(message.format(line=number))
        text, *tags = (_unguarded(_cell(cells, column)) for column in (layout.column, *layout.tag_columns))
        is_total = len(cells) > 1 and names_total(text) and any(map(is_figure, cells))
        if clean_prompt(text) and not is_total:
            found.append(TaggedPrompt(text, TAG_SEPARATOR.split(",".join(tags))))
    if not found:
        raise UnreadableError(_("There are no prompts in this file."))
    merged = merge_duplicates(found)
    return PromptFile(merged, len(found) - len(merged))


def likely_sheets(sheets: list[Sheet]) -> list[Sheet]:
    return [sheet for sheet in sheets if header_at(sheet.rows) is not None] or sheets


def _only_sheet(candidates: list[Sheet]) -> Sheet:
    if len(candidates) > 1:
        names = ", ".join(sheet.name for sheet in candidates)
        raise DoubtError(_("Several sheets could hold the prompts: {names}.", names=names))
    return candidates[0]


def _no_such_column(column: str, sheet: Sheet) -> UnreadableError:
    cells = max((cells for _number, cells in sheet.rows[:HEADER_WITHIN]), key=_width, default=[])
    listed = ", ".join(f"{number} “{cell[:40]}”" for number, cell in enumerate(cells, 1) if cell)
    return UnreadableError(_("There is no column “{name}”. The columns are: {names}.", name=column, names=listed))


def read_prompt_file(
    name: str,
    data: bytes,
    *,
    column: str | None = None,
    header: int | None = None,
    sheet_name: str | None = None,
    whole_lines: bool = False,
) -> PromptFile:
    """`column` is a heading, or a number from 1. Raises `DoubtError` rather than guess."""
    wanted = folded(column or "")
    by_heading = bool(wanted) and not wanted.isdecimal()
    is_heading = (lambda cell: folded(cell) == wanted) if by_heading else names_prompts
    sheets = sheets_of_file(name, data, is_heading)
    if sheet_name is not None:
        names = ", ".join(each.name for each in sheets) or "–"
        if not (sheets := [each for each in sheets if folded(each.name) == folded(sheet_name)]):
            raise UnreadableError(
                _("There is no sheet “{name}”. The sheets are: {names}.", name=sheet_name, names=names)
            )
    sheet = _only_sheet([each for each in sheets if header_at(each.rows, is_heading) is not None] or sheets)
    if whole_lines and sheet.lines:
        sheet = Sheet(sheet.lines)

    position = None
    if by_heading:
        rows = [row for row in sheet.rows if header in (None, row[0])]
        if (at := header_at(rows, is_heading)) is None:
            raise _no_such_column(column or "", sheet)
        header, cells = rows[at]
        if len(positions := [each for each, cell in enumerate(cells) if is_heading(cell)]) > 1:
            raise DoubtError(_("It is not clear which column holds the prompts."))
        position = positions[0]
    elif wanted and (position := int(wanted) - 1) not in _columns(sheet.rows):
        raise _no_such_column(wanted, sheet)
    layout = guess_layout(sheet, header=header, column=position)
    if layout.doubt:
        raise DoubtError(layout.doubt)
    return prompts_of(sheet, layout)

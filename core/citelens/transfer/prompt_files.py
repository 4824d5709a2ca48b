"""Reads prompts from text, CSV, TSV and xlsx, as people save them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import PurePath
from unicodedata import normalize

import chardet
from msgspec import Struct

from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.render.spreadsheet import FORMULA
from citelens.store.prompts import MAX_SET_SIZE, TaggedPrompt, clean_prompt, merge_duplicates

MAX_FILE_BYTES = 20 * 2**20
MAX_UNZIPPED_BYTES = 200 * 2**20
_MAX_ROWS = 10 * MAX_SET_SIZE
_MAX_COLUMNS = 100
_HEADER_WITHIN = 10
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "euc_jp", "cp1252"]
_DELIMITERS = "\t;,|"
_PROMPT_HEADER = re.compile(
    r"(search |user )?(prompts?|questions?|query|queries|keywords?)( text)?|text"
    r"|(検索)?(プロンプト|質問|クエリ|キーワード)(文|内容|本文)?|テキスト|設問|本文"
)
_TAG_HEADER = re.compile(r"(tags?|labels?|category|categories|topics?|タグ|ラベル|カテゴリー?|分類|トピック) ?\d*")
TAG_SEPARATOR = re.compile(r"[,;|、，；\n]")
# A byte order mark, Excel's separator hint, the fence of a pasted code block, and padding.
_NOT_CONTENT = re.compile(r"\A\ufeff?(?:(?:sep=.|```\w*)(?=[\r\n]))?|```\s*\Z|[\0\x1a]")

Rows = list[tuple[int, list[str]]]


class PromptFile(Struct):
    prompts: list[TaggedPrompt]
    duplicates: int


def _heading(cell: str) -> str:
    return " ".join(normalize("NFKC", cell).casefold().replace("_", " ").strip(' :*"').split())


def _rows(cells: Iterable[Iterable[object]]) -> Rows:
    rows: Rows = []
    for number, row in enumerate(cells, 1):
        if any(texts := ["" if cell is None else str(cell).strip() for cell in islice(row, _MAX_COLUMNS)]):
            rows.append((number, texts))
            if len(rows) > _MAX_ROWS:
                raise UnreadableError(_("A prompt set holds at most {limit:,} prompts.", limit=MAX_SET_SIZE))
    return rows


def _header_at(rows: Rows) -> int | None:
    """The fullest of the first rows that names a prompt column: a title above it may say “Prompts” too."""
    found = [
        (sum(map(bool, cells)), -position)
        for position, (_number, cells) in enumerate(rows[:_HEADER_WITHIN])
        if any(_PROMPT_HEADER.fullmatch(_heading(cell)) for cell in cells)
    ]
    return -max(found)[1] if found else None


def _sheet_rows(data: bytes) -> Rows:
    from openpyxl import load_workbook

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNZIPPED_BYTES:
            raise UnreadableError(_("The workbook unpacks to over {limit} MB.", limit=MAX_UNZIPPED_BYTES // 2**20))
        sheets = []
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            if sheet.sheet_state == "visible" and (rows := _rows(sheet.iter_rows(values_only=True))):
                sheets.append(rows)
    except (zipfile.BadZipFile, LookupError, ValueError, OSError, SyntaxError) as error:
        raise UnreadableError(_("This is not a workbook that can be read; save it as .xlsx or CSV.")) from error
    candidates = [rows for rows in sheets if _header_at(rows) is not None] or sheets
    if len(candidates) > 1:
        raise UnreadableError(
            _("Several sheets could hold the prompts; head only one column “prompt”, or save one sheet.")
        )
    return candidates[0] if candidates else []


def _text_rows(text: str, suffix: str) -> Rows:
    text = _NOT_CONTENT.sub("", text)

    def split(delimiter: str, *, strict: bool = False) -> Iterable[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)

    def width(delimiter: str) -> int:
        head = _rows(islice(split(delimiter), 100))
        return 0 if (at := _header_at(head)) is None else len(head[at][1])

    def table(delimiter: str) -> Rows:
        # Strict reading finds a quote that is never closed, which would swallow the rows after it.
        try:
            return _rows(split(delimiter, strict=True))
        except csv.Error as error:
            if "expected after" not in str(error):
                raise
            return _rows(split(delimiter))

    lines = _rows([line] for line in re.split(r"\r\n?|\n", text))
    try:
        if suffix in (".csv", ".tsv") or _header_at(lines) is None:
            delimiter = max(_DELIMITERS, key=width)
            if width(delimiter) > 1:
                return table(delimiter)
        if suffix not in (".csv", ".tsv"):
            return table("\t") if text.count("\t") >= len(lines) > 0 else lines
        # With no header, a delimiter is one only if it gives every row the same number of cells.
        for delimiter in _DELIMITERS:
            rows = _rows(split(delimiter))
            widths = {len(cells) for _number, cells in rows}
            in_prose = delimiter == "," and all(", " in cells[0] and '"' not in cells[0] for _number, cells in lines)
            if len(widths) == 1 and widths != {1}:
                if in_prose:
                    raise _no_prompt_column()
                return table(delimiter)
            if delimiter != "," and sum(len(cells) > 1 for _number, cells in rows) > len(rows) / 2:
                raise _no_prompt_column()
        if (
            sum(bool(re.search(r",(?![ \d])", re.sub(r'"[^"]*"', "", cells[0]))) for _number, cells in lines)
            > len(lines) / 2
        ):
            raise _no_prompt_column()
        return table("\0")
    except csv.Error as error:
        raise UnreadableError(
            _("The file is not valid CSV ({cause}); look for an unclosed quote.", cause=error)
        ) from error


def _no_prompt_column() -> UnreadableError:
    return UnreadableError(
        _("It is not clear which column holds the prompts; add a header row with “prompt” and “tags”.")
    )


def _refuse_stray_heading(rows: Rows) -> None:
    """With no header to start from, a title could not be told from a prompt."""
    if rows and any(_TAG_HEADER.fullmatch(_heading(cell)) for cell in rows[0][1]):
        raise _no_prompt_column()
    gaps = [position for position, (before, after) in enumerate(pairwise(rows), 1) if after[0] - before[0] > 1]
    if gaps == [1] and len(rows) > 2 and not "".join(rows[0][1][:1]).endswith(("?", "？", ".", "。")):
        message = _("Line {line} stands apart, like a title; remove it, or put a header “prompt” above the prompts.")
        raise UnreadableError(message.format(line=rows[0][0]))


def _columns(rows: Rows) -> tuple[Rows, int, list[int]]:
    """The data rows, the prompt's column and the tags' columns."""
    if (at := _header_at(rows)) is not None:
        headings = [_heading(cell) for cell in rows[at][1]]
        named = [column for column, heading in enumerate(headings) if _PROMPT_HEADER.fullmatch(heading)]
        named = [column for column in named if re.search("prompt|プロンプト", headings[column])] or named
        if len(named) > 1:
            raise _no_prompt_column()
        if at and len(headings) == 1 and at > 2:
            raise UnreadableError(
                _("Line {line} looks like a header, with prompts above it; move or reword it.", line=rows[at][0])
            )
        data = [(number, cells) for number, cells in rows[at + 1 :] if list(map(_heading, cells)) != headings]
        for number, cells in data:
            if any(cells[len(headings) :]):
                raise UnreadableError(
                    _(
                        "Line {line} has more cells than the header; put quotes around text with a separator in it.",
                        line=number,
                    )
                )
        return data, named[0], [column for column, heading in enumerate(headings) if _TAG_HEADER.fullmatch(heading)]
    _refuse_stray_heading(rows)
    filled: dict[int, list[str]] = {}
    for _number, cells in rows:
        for column, cell in enumerate(cells):
            if cell:
                filled.setdefault(column, []).append(cell)
    wordy = sorted(column for column, cells in filled.items() if not all(cell.isdigit() for cell in cells))
    if len(wordy) <= 1:
        return rows, wordy[0] if wordy else 0, []
    lengths = [sum(map(len, filled[column])) for column in wordy]
    first_row = rows[0][1]
    # Prompt, then tags; a short first cell over long ones is a header that we do not know.
    unknown_header = len(first_row[wordy[0]]) * 3 < lengths[0] / len(rows) if wordy[0] < len(first_row) else True
    if len(wordy) > 2 or lengths[0] <= lengths[1] or unknown_header:
        raise _no_prompt_column()
    return rows, wordy[0], wordy[1:]


def _unguarded(cell: str) -> str:
    """Undoes the apostrophe with which an export keeps a formula as text."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell


def read_prompt_text(text: str, suffix: str = ".txt") -> PromptFile:
    return _prompts(_text_rows(text, suffix))


def _prompts(rows: Rows) -> PromptFile:
    rows, prompt_column, tag_columns = _columns(rows)
    found = []
    for _number, cells in rows:
        text, *tags = (_unguarded(cells[at]) if at < len(cells) else "" for at in (prompt_column, *tag_columns))
        if clean_prompt(text):
            found.append(TaggedPrompt(text, TAG_SEPARATOR.split(",".join(tags))))
    if not found:
        raise UnreadableError(_("There are no prompts in this file."))
    merged = merge_duplicates(found)
    return PromptFile(merged, len(found) - len(merged))


def read_prompt_file(name: str, data: bytes) -> PromptFile:
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableError(_("The file is over the limit of {limit} MB.", limit=MAX_FILE_BYTES // 2**20))
    suffix = PurePath(name).suffix.lower()
    if data.startswith(b"PK\x03\x04") or suffix in (".xlsx", ".xls"):
        return _prompts(_sheet_rows(data))
    if suffix in (".json", ".jsonl"):
        raise UnreadableError(_("Prompts are read from text, CSV, TSV or xlsx, not from JSON."))
    try:
        text = data.decode(
            chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_FILE_BYTES)["encoding"] or ""
        )
    except (LookupError, UnicodeError) as error:
        raise UnreadableError(_("The file is not text in an encoding that can be told; save it as UTF-8.")) from error
    return read_prompt_text(text, suffix)

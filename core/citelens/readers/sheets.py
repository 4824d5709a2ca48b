"""Turns text, CSV, TSV and xlsx, as people save them, into rows of cells."""

import csv
import io
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import PurePath

import chardet
from msgspec import Struct

from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.monitoring import MAX_SET_SIZE
from citelens.readers.headings import names_prompts

MAX_FILE_BYTES = 20 * 2**20
MAX_UNZIPPED_BYTES = 200 * 2**20
HEADER_WITHIN = 10
_MAX_ROWS = 10 * MAX_SET_SIZE
_MAX_COLUMNS = 100
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "euc_jp", "cp1252"]
_DELIMITERS = "\t;,|"
# A byte order mark, Excel's separator hint, the fence of a pasted code block, and padding.
_NOT_CONTENT = re.compile(r"\A\ufeff?(?:(?:sep=.|```\w*)(?=[\r\n]))?|```\s*\Z|[\0\x1a]")
_QUOTED = re.compile(r'"[^"]*"')
# Quoted text, and the separators that belong to prose: before a space, or within a number such as 1,000.
_PROSE = re.compile(r'"[^"]*"|[,;|] |(?<=\d),(?=\d{3}\b)')
# Google Analytics puts a block of such lines above each table.
_COMMENTS = re.compile(r"^# ?-{3,}.*\n(?:(?:#.*|[,\s]*)\n)*", re.MULTILINE)
# Google Trends lists related queries under these, each with a score.
_TRENDS_SECTIONS = ("TOP", "RISING", "人気", "注目")
_TRENDS_SECTION = re.compile(
    rf"^(?:{'|'.join(_TRENDS_SECTIONS)}),?\n.+,(?:\d+|\"?\+[\d,]+%\"?|Breakout|急激増加)$", re.MULTILINE
)
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')

Rows = list[tuple[int, list[str]]]  # the rows that are not blank, each with its number
IsHeading = Callable[[str], bool]


class Sheet(Struct):
    rows: Rows
    name: str = ""
    lines: Rows | None = None  # of text that was split into cells: the same text, a whole line to a row
    may_be_prose: bool = False  # what it was split at may only be punctuation


def _rows(cells: Iterable[Iterable[object]]) -> Rows:
    rows: Rows = []
    for number, row in enumerate(cells, 1):
        if any(texts := ["" if cell is None else str(cell).strip() for cell in islice(row, _MAX_COLUMNS)]):
            rows.append((number, texts))
            if len(rows) > _MAX_ROWS:
                raise UnreadableError(_("A prompt set holds at most {limit:,} prompts.", limit=MAX_SET_SIZE))
    return rows


def header_at(rows: Rows, is_heading: IsHeading = names_prompts) -> int | None:
    """The fullest of the first rows that names a prompt column: a title above it may say “Prompts” too."""
    widths = {
        position: sum(map(bool, cells))
        for position, (_number, cells) in enumerate(rows[:HEADER_WITHIN])
        if any(map(is_heading, cells))
    }
    if not widths:
        return None
    at = max(widths, key=widths.__getitem__)
    return at + 1 if widths.get(at + 1) == widths[at] == 1 else at


def _fill_merged(rows: Rows, xml: bytes) -> None:
    """A cell that is merged downwards belongs to each of its rows."""
    from openpyxl.utils import range_boundaries

    numbers = [number for number, _cells in rows]
    for merged in _MERGED.findall(xml):
        column, top, _right, bottom = range_boundaries(merged.decode())
        spanned = rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if spanned and spanned[0][0] == top and column <= len(first := spanned[0][1]):
            for _number, cells in spanned[1:]:
                cells += [""] * (column - len(cells))
                cells[column - 1] = first[column - 1]


def _workbook_sheets(data: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise UnreadableError(_("The workbook unpacks to over {limit} MB.", limit=MAX_UNZIPPED_BYTES // 2**20))
        sheets = []
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            if sheet.sheet_state == "visible" and (rows := _rows(sheet.iter_rows(values_only=True))):
                # Only a workbook that is loaded whole, which is far slower, lists its merged cells.
                _fill_merged(rows, archive.read(sheet._worksheet_path))
                sheets.append(Sheet(rows, sheet.title))
    except (zipfile.BadZipFile, LookupError, ValueError, OSError, SyntaxError) as error:
        raise UnreadableError(_("This is not a workbook that can be read; save it as .xlsx or CSV.")) from error
    return sheets or [Sheet([])]


def _split(text: str, delimiter: str, *, strict: bool = False) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _table(text: str, delimiter: str) -> Rows:
    # Strict reading finds a quote that is never closed, which would swallow the rows after it.
    try:
        return _rows(_split(text, delimiter, strict=True))
    except csv.Error as error:
        if "expected after" not in str(error):
            raise
        return _rows(_split(text, delimiter))


def _split_text(text: str, lines: Rows, is_table: bool, is_heading: IsHeading) -> Sheet:
    heads = {each: _rows(islice(_split(text, each), 100)) for each in _DELIMITERS if each in text}
    texts = [cells[0] for _number, cells in lines[:100]]

    def header_width(delimiter: str) -> int:
        at = header_at(heads[delimiter], is_heading)
        return 0 if at is None else len(heads[delimiter][at][1])

    if heads and (is_table or header_at(lines, is_heading) is None):
        delimiter = max(heads, key=header_width)
        if header_width(delimiter) > 1:
            return Sheet(_table(text, delimiter), lines=lines)
    # With no header to go by, a delimiter is one if most rows have it.
    for delimiter, head in heads.items():
        widths = Counter(len(cells) for _number, cells in head)
        is_even = len(widths) == 1 and 1 not in widths
        separated = sum(delimiter in _PROSE.sub("", line) for line in texts)
        if delimiter == "\t" and widths[1] <= len(head) / 2:
            return Sheet(_table(text, delimiter), lines=lines)
        if is_table and is_even:
            in_prose = all(f"{delimiter} " in line and not _QUOTED.search(line) for line in texts)
            return Sheet(_table(text, delimiter), lines=lines, may_be_prose=in_prose)
        if separated > max(len(texts) / 2, 1):
            return Sheet(_table(text, delimiter), lines=lines, may_be_prose=True)
    return Sheet(_table(text, "\0") if is_table else lines)


def _related_queries(text: str) -> Sheet:
    rows = _table(text, ",")
    start = next(at for at, (_number, cells) in enumerate(rows) if cells[0] in _TRENDS_SECTIONS)
    queries = [(number, cells[:1]) for number, cells in rows[start:] if any(cells[1:])]
    return Sheet([(rows[start][0], ["query"]), *queries])


def _first_table(text: str, is_heading: IsHeading) -> str:
    """Of the tables under blocks of comments, the first about queries. Its lines keep their numbers."""
    blocks = list(_COMMENTS.finditer(text))
    ends = [*(block.start() for block in blocks[1:]), len(text)]
    tables = [(block.end(), text[block.end() : end]) for block, end in zip(blocks, ends, strict=True)]

    def is_wanted(table: str) -> bool:
        return any(is_heading(cell) for cell in table.partition("\n")[0].split(","))

    start, table = next((each for each in tables if is_wanted(each[1])), tables[0])
    return "\n" * text.count("\n", 0, start) + table


def sheet_of_text(text: str, suffix: str = ".txt", is_heading: IsHeading = names_prompts) -> Sheet:
    text = re.sub(r"\r\n?", "\n", _NOT_CONTENT.sub("", text))
    if suffix == ".csv" and _COMMENTS.match(text):
        text = _first_table(text, is_heading)
    lines = _rows([line] for line in text.split("\n"))
    try:
        if _TRENDS_SECTION.search(text):
            return _related_queries(text)
        return _split_text(text, lines, suffix in (".csv", ".tsv"), is_heading)
    except csv.Error as error:
        raise UnreadableError(
            _("The file is not valid CSV ({cause}); look for an unclosed quote.", cause=error)
        ) from error


def sheets_of_file(name: str, data: bytes, is_heading: IsHeading = names_prompts) -> list[Sheet]:
    """At least one. `is_heading` knows the heading of the prompts, whose row shows what the delimiter is."""
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableError(_("The file is over the limit of {limit} MB.", limit=MAX_FILE_BYTES // 2**20))
    suffix = PurePath(name).suffix.lower()
    if suffix == ".zip":
        raise UnreadableError(_("This is a zip archive; unpack it, and choose the file that holds the prompts."))
    if data.startswith(b"PK\x03\x04") or suffix in (".xlsx", ".xls"):
        return _workbook_sheets(data)
    if suffix in (".json", ".jsonl"):
        raise UnreadableError(_("Prompts are read from text, CSV, TSV or xlsx, not from JSON."))
    try:
        text = data.decode(
            chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_FILE_BYTES)["encoding"] or ""
        )
    except (LookupError, UnicodeError) as error:
        raise UnreadableError(_("The file is not text in an encoding that can be told; save it as UTF-8.")) from error
    return [sheet_of_text(text, suffix, is_heading)]

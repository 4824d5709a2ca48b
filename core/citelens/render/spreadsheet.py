"""CSV that opens correctly in Excel, Japanese Excel too, with formulas kept as text."""

import csv
import io
from collections.abc import Iterable, Sequence

from citelens.text.formulas import FORMULA


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in (header, *rows):
        writer.writerow("'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row)
    # Without the byte order mark, Japanese Excel assumes Shift_JIS.
    return text.getvalue().encode("utf-8-sig")

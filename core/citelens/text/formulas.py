"""The start of a cell that a spreadsheet would run as a formula."""

import re

# Excel reads the full-width signs as formulas too.
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")

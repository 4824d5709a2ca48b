"""Reads a list as people type one: a line each, or with commas, 、, ／ or semicolons between."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from citelens.text.legal_forms import is_legal_form

# Double quotes keep a comma in an item, and so do digits on both sides, as in 1,000.
_ITEM = re.compile(r'\s*"[^"]+"\s*(?=[,，、､;；／]|$)|(?:[^,，、､;；／]|(?<=\d),(?=\d{3}))+')


def split_list(typed: Iterable[str]) -> list[str]:
    """Without blanks or repeats. "Acme, Inc." is one item. Splitting the result again changes nothing."""
    items: list[str] = []
    for line in (line for text in typed for line in text.splitlines()):
        start = None
        for found in _ITEM.finditer(line):
            if start is not None and is_legal_form(normalize("NFKC", found[0]).strip()):
                items[-1] = line[start : found.end()].strip()
            elif item := found[0].strip():
                items.append(item)
                start = found.start()
    return list(dict.fromkeys(items))


def unquoted(item: str) -> str:
    return item[1:-1] if len(item) > 2 and item[0] == item[-1] == '"' else item


def same_name(one: str, other: str) -> bool:
    """Case, width and spacing do not tell names apart."""
    return normalize("NFKC", one).casefold().split() == normalize("NFKC", other).casefold().split()

"""Finds web and mail addresses in running text."""

import re

from citelens.text.domains import has_known_ending

_LABEL = r"[a-z0-9][a-z0-9_-]*+"
# Japanese puts no space after an address. Its letters belong to one only straight after a separator, and up to the
# first hiragana: 楽天 is in the address in /wiki/楽天, and not in /wiki/Foo楽天 or /wiki/を見ると楽天.
_REST = r"(?:[!#-'*-;=?-Z\\^-z~]|(?<=[/=_#+-])[^\W\u3041-\u309f]+|(?<=_)\(\w*\))*"
_ADDRESS = re.compile(
    rf"(?<![a-z0-9_-])(?:https?://{_REST}"
    rf"|(?:[a-z0-9._+-]{{1,64}}+@)?(?P<host>{_LABEL}(?:\.{_LABEL}){{1,8}}+)(?::\d+)?(?P<path>/{_REST})?)"
)
_HINT = re.compile(r"\.[a-z]{2}|://")


def _is_host(written: str) -> bool:
    """Node.js is not, and nor are two sentences with no space between them: "Try Acme.It works"."""
    may_start_sentence = written.rpartition(".")[2].istitle() and not written.lower().startswith("www.")
    return not may_start_sentence and has_known_ending(written)


def address_spans(written: str, lowered: str) -> list[tuple[int, int]]:
    """`lowered` is the text in lower case, character for character."""
    if not _HINT.search(lowered):
        return []
    return [
        found.span()
        for found in _ADDRESS.finditer(lowered)
        if not found["host"] or _is_host(written[slice(*found.span("host"))])
    ]

"""Characters that JSON can carry and a database cannot: NUL, and half of a surrogate pair.

Readers count offsets over the text as it came, and it is mended last. U+FFFD is one code point too, so offsets hold.
"""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from citelens.model.answer import Answer

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def join_pieces(pieces: Sequence[str]) -> str:
    """A stream may send the two halves of an emoji in different events."""
    text = "".join(pieces)
    if len(pieces) < 2 or text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def mend(value: Any) -> Any:
    """A copy of a JSON value that can be stored."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {mend(key): mend(each) for key, each in value.items()}
    return [mend(each) for each in value] if isinstance(value, list | tuple) else value


def mend_answer(answer: Answer) -> Answer:
    # Every string that comes from the response. Joining them is much quicker than a look at each.
    strings = [answer.text, answer.model, answer.id, answer.finish_reason, *answer.queries]
    for source in answer.sources:
        strings += source.title, source.uri
    for segment in answer.unplaced:
        strings.append(segment.text)
    if _is_storable("".join(filter(None, strings))) and _is_storable(answer.suggestions or ""):
        return answer
    return msgspec.convert(mend(msgspec.to_builtins(answer)), Answer)


def _is_storable(text: str) -> bool:
    try:
        return "\0" not in text and (text.isascii() or bool(text.encode("utf-16")))
    except UnicodeEncodeError:
        return False

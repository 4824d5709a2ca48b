"""Hashes by which an answer is known again, in a file that has since been edited, zipped or added to.

They are stored, so what goes into them must never change. Calls that release 0.1 imported have *early* fingerprints,
made of whatever was still stored of them. Those are negative.
"""

import secrets
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import PurePath

import msgspec

from citelens.model.answer import Answer

# So that any program can pass an export's numbers on unchanged.
_BITS = 52
_encode = msgspec.json.Encoder().encode


def _hash(*parts: object) -> int:
    return int.from_bytes(blake2b(_encode(parts), digest_size=8).digest()) >> (64 - _BITS)


def of_answer(answer: Answer, text: str) -> int:
    usage = answer.usage and (answer.usage.input, answer.usage.output)
    sources = [(source.uri, source.title) for source in answer.sources]
    return _hash(text, answer.finish_reason, usage, answer.queries, sources)


def early(text: str | None, uris: Sequence[str | None], output_tokens: int | None, response_id: str | None) -> int:
    """An erased answer has no text, and one stored without its sources has None for each."""
    # Release 0.1 could give an answer the token counts of the line after it.
    return ~_hash(text, uris, None if text else output_tokens, response_id or None)


def is_early(fingerprint: int | None) -> bool:
    return fingerprint is not None and fingerprint < 0


def early_forms(answer: Answer, text: str, *, has_time: bool) -> list[int]:
    """Each early fingerprint that this record may have been given when it had no id."""
    uris, tokens = [source.uri for source in answer.sources], answer.usage.output if answer.usage else None
    blank = [None] * len(uris)
    forms = [early(text, uris, tokens, None), early(text, blank, tokens, None)]
    # Too little is left of an erased or deleted answer to know it by, without its time.
    return [*forms, early(None, blank, tokens, None)] if has_time else forms


def new_log(file_name: str) -> int:
    """A number for a file's calls to share. Its upper half stands for the name, wherever the file is."""
    return _hash(PurePath(file_name).name.removesuffix(".gz")) % 2**31 << 32 | secrets.randbits(32)


def same_name(log: int, other: int) -> bool:
    return log >> 32 == other >> 32

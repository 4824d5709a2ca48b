"""Whole numbers with a meaning. Each needs 64 bits in a database."""

from hashlib import blake2b
from typing import Annotated

WIDE = "64 bits"

Time = Annotated[int, WIDE]  # milliseconds since 1970
Nano = Annotated[int, WIDE]  # billionths of a US dollar
Hash = Annotated[int, WIDE]


def text_id(text: str) -> Hash:
    """A positive 63-bit hash, so that no writer has to look an id up."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1 or 1

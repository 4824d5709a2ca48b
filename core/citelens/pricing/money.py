"""Nano-dollars to and from what people type and read."""

from decimal import Decimal

from msgspec import Struct

NANO = 10**9
_SYMBOLS = {"USD": "$", "JPY": "¥", "EUR": "€", "GBP": "£", "KRW": "₩"}


def to_nano(usd: Decimal | float) -> int:
    return round(Decimal(str(usd)) * NANO)


def to_usd(nano: float | None) -> float | None:
    return None if nano is None else nano / NANO


class Currency(Struct, frozen=True):
    """How amounts are shown. They are always stored in dollars."""

    code: str = "USD"
    per_usd: float = 1.0

    @property
    def symbol(self) -> str:
        return _SYMBOLS.get(self.code, self.code + " ")

    def amount(self, nano: float) -> float:
        return nano / NANO * self.per_usd

    def show(self, nano: float | None, *, part_of: float = 0) -> str:
        """A part of a larger amount has no more digits than that has, unless it would read as nothing."""
        if nano is None:
            return "–"
        amount = self.amount(nano)
        digits = 0 if self.code in ("JPY", "KRW") else 2
        # One call costs less than a coin, and must not read as free.
        is_small = max(abs(amount), self.amount(part_of)) < 10 ** (1 - digits) or abs(amount) < 10**-digits
        if amount and is_small:
            digits += 2
            if abs(amount) < 10**-digits:
                return f"<{self.symbol}{10**-digits:.{digits}f}"
        return f"{'−' if amount < 0 else ''}{self.symbol}{abs(amount):,.{digits}f}"

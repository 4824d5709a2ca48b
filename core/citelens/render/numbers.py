"""Numbers as people read them. A dash stands for what cannot be measured."""

DASH = "–"


def percent(value: float | None, digits: int = 1) -> str:
    if value is None:
        return DASH
    smallest = 10 ** -(digits + 2)
    return f"<{smallest:.{digits}%}" if 0 < value < smallest / 2 else f"{value:.{digits}%}"


def percent_range(low: float | None, high: float | None, digits: int = 1) -> str:
    if low is None or high is None or low == high:
        return percent(low, digits)
    return f"{low * 100:.{digits}f}–{high:.{digits}%}"


def points(difference: float) -> str:
    return f"{round(difference * 100, 1) + 0:+.1f}".replace("-", "−")


def number(value: float | None, digits: int = 0) -> str:
    return DASH if value is None else f"{value:,.{digits}f}"


def seconds(milliseconds: float | None) -> str:
    return DASH if milliseconds is None else f"{milliseconds / 1000:.1f} s"

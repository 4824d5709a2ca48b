"""One table model for the page, the report and the CSV."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2s
from html import escape

from msgspec import Struct

from citelens.i18n import _
from citelens.model.citations import Change
from citelens.pricing.money import Currency
from citelens.render import numbers, pieces
from citelens.render.spreadsheet import to_csv

_SHOWN_LENGTH = 160


class Cell(Struct):
    value: str | float | None  # for sorting and the CSV
    html: str
    extras: tuple[str | float | None, ...] = ()  # for the column's further CSV columns
    pick: bool = False  # it can be clicked
    written: str = ""  # for the CSV, where the value is not what is shown: a range, a dash, "unpriced"


class Column(Struct):
    label: str
    help: str = ""
    numeric: bool = True
    extras: tuple[str, ...] = ()


def _tokens(identities: Sequence[object], context: object) -> list[str]:
    """A short name for each identity. Equal ones are told apart by position, and only within an equal `context`."""
    names = [repr(each) for each in identities]
    counts = Counter(names)
    whole = _digest(repr(context)) if len(counts) < len(names) else ""
    return [_digest(name if counts[name] == 1 else f"{position} {whole}") for position, name in enumerate(names)]


def _digest(text: str) -> str:
    return blake2s(text.encode(), digest_size=8).hexdigest()


class Table(Struct):
    """A click names its row and column by what they are, because the table may have changed since it was drawn."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    ids: Sequence[object] | None = None  # what each row stands for; by default, the values of its text columns

    def row_tokens(self) -> list[str]:
        identities = self.ids or [
            [cell.value for column, cell in zip(self.columns, row, strict=True) if not column.numeric]
            for row in self.rows
        ]
        return _tokens(identities, self.rows)

    def column_tokens(self) -> list[str]:
        labels = [column.label for column in self.columns]
        return _tokens(labels, labels)

    def find(self, click: str) -> tuple[int, int] | None:
        """Where the clicked cell is now, if it is still here and can still be clicked."""
        row_token, _space, column_token = click.partition(" ")
        try:
            row, column = self.row_tokens().index(row_token), self.column_tokens().index(column_token)
        except ValueError:
            return None
        return (row, column) if self.rows[row][column].pick else None

    def csv_header(self) -> list[str]:
        return [name for column in self.columns for name in (column.label, *column.extras)]

    def csv_rows(self) -> Iterator[list[object]]:
        for row in self.rows:
            yield [
                value
                for column, cell in zip(self.columns, row, strict=True)
                for value in (cell.written or cell.value, *(cell.extras or [None] * len(column.extras)))
            ]

    def csv(self) -> bytes:
        return to_csv(self.csv_header(), self.csv_rows())

    def html(self, label: str, *, interactive: bool = True) -> str:
        def head(column: Column) -> str:
            title = f' title="{escape(column.help)}"' if column.help else ""
            name = f"<button{title}>{escape(column.label)}</button>" if interactive else escape(column.label)
            return f'<th scope="col" class="{"n" * column.numeric}">{name}</th>'

        row_tokens, column_tokens = self.row_tokens(), self.column_tokens()

        def body(cell: Cell, row: int, column: int) -> str:
            content = cell.html
            if cell.pick and interactive:
                content = f'<button data-pick="{row_tokens[row]} {column_tokens[column]}">{content}</button>'
            order = f' data-order="{cell.value}"' if isinstance(cell.value, int | float) else ""
            return f'<td class="{"n" * self.columns[column].numeric}"{order}>{content}</td>'

        rows = "".join(
            f"<tr>{''.join(body(cell, row, column) for column, cell in enumerate(cells))}</tr>"
            for row, cells in enumerate(self.rows)
        )
        explained = "".join(
            f"<dt>{escape(each.label)}</dt><dd>{escape(each.help)}</dd>" for each in self.columns if each.help
        )
        summary = f"<summary>{escape(_('What the columns mean'))}</summary>"
        meanings = f"<details{' open' * (not interactive)}>{summary}<dl>{explained}</dl></details>"
        return (
            f'<div class="table"><div class="scroll" tabindex="0" role="group" aria-label="{escape(label)}"><table>'
            f"<thead><tr>{''.join(map(head, self.columns))}</tr></thead><tbody>{rows}</tbody>"
            f"</table></div>{meanings if explained else ''}</div>"
        )


def words(label: str, help: str = "") -> Column:
    return Column(label, help, numeric=False)


def text(value: str | None, *, pick: bool = False, before: str = "", after: str = "") -> Cell:
    """`before` and `after` are markup."""
    shown = value or numbers.DASH
    shown = shown if len(shown) <= _SHOWN_LENGTH else shown[:_SHOWN_LENGTH] + "…"
    return Cell(value, f'{before}<span class="words">{escape(shown)}</span>{after}', pick=pick)


def term(value: str | None) -> Cell:
    """A short text that reads badly when broken, such as a time or a model's name."""
    return text(value, before='<span class="whole">', after="</span>")


def swatch(colour: str) -> str:
    return f'<span class="swatch" style="background:{colour}"></span>'


def web_link(url: str) -> Cell:
    return Cell(url, pieces.link(url, url.partition("://")[2][:_SHOWN_LENGTH]))


def unknown(label: str = "") -> Cell:
    """What could not be measured: a dash, or a word that says why."""
    return Cell(None, pieces.badge(label) if label else numbers.DASH, written=label or numbers.DASH)


def number(value: float | None, digits: int = 0, *, pick: bool = False) -> Cell:
    if value is None:
        return unknown()
    return Cell(value, numbers.number(value, digits), pick=pick)


def percent(value: float | None, digits: int = 1) -> Cell:
    return unknown() if value is None else Cell(value, escape(numbers.percent(value, digits)))


def seconds(milliseconds: float | None) -> Cell:
    return unknown() if milliseconds is None else Cell(milliseconds / 1000, numbers.seconds(milliseconds))


def money(nano: float | None, currency: Currency) -> Cell:
    if nano is None:
        return unknown(_("unpriced"))
    return Cell(round(currency.amount(nano), 9), escape(currency.show(nano)))


def money_column(label: str, currency: Currency, help: str = "") -> Column:
    return Column(f"{label} ({currency.code})", help)


def _written_range(least: float, most: float) -> str:
    return "" if least == most else numbers.percent_range(least, most)


def rate(least: float, most: float, low: float | None, high: float | None, colour: str, scale: float) -> Cell:
    """A rate with its interval, drawn on an axis from 0 to `scale`."""
    drawing = f'<b style="left:{least / scale:.1%}"></b>' * (least == most)
    if low is not None and high is not None:
        drawing = f'<i style="left:{low / scale:.1%};width:{(high - low) / scale:.1%}"></i>{drawing}'
    return Cell(
        least,
        f'<span class="rate"><strong>{escape(numbers.percent_range(least, most))}</strong>'
        f'<span class="interval" aria-hidden="true" style="--tint:{colour}">{drawing}</span>'
        f"<small>{escape(numbers.percent_range(low, high, 0))}</small></span>",
        (low, high),
        written=_written_range(least, most),
    )


def verdict(found: Change) -> str:
    return _("real") if found.is_real else _("too few to judge") if found.low is None else _("within noise")


def change(found: Change | None) -> Cell:
    if found is None:
        return unknown()
    arrow = ("▲ " if found.difference > 0 else "▼ ") * found.is_real
    label = pieces.badge(arrow + verdict(found), "strong" * found.is_real)
    span = (
        "" if found.low is None or found.high is None else f"{numbers.points(found.low)} … {numbers.points(found.high)}"
    )
    html = f'<span class="change" title="{span}">{numbers.points(found.difference)} {label}</span>'
    return Cell(found.difference, html, (found.low, found.high, verdict(found)))


def heat(least: float, most: float, colour: str) -> Cell:
    shown = escape(numbers.percent_range(least, most, 0))
    html = f'<span class="heat{" zero" * (not most)}" style="--tint:{colour};--heat:{least * 55:.0f}%">{shown}</span>'
    return Cell(least, html, pick=True, written=_written_range(least, most))


def presence(found: bool) -> Cell:
    label = escape(_("yes") if found else _("no"))
    return Cell(int(found), f'<span class="dot{" on" * found}" role="img" aria-label="{label}"></span>')

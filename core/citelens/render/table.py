"""One table model for the page, the report and the CSV."""

from collections.abc import Sequence
from html import escape

from msgspec import Struct

from citelens.analytics.intervals import Change
from citelens.cost.money import Currency
from citelens.i18n import _
from citelens.render import numbers, pieces
from citelens.render.spreadsheet import to_csv

_SHOWN_LENGTH = 160


class Cell(Struct):
    value: str | float | None  # for sorting and the CSV
    html: str
    extras: tuple[str | float | None, ...] = ()  # for the column's further CSV columns
    pick: bool = False  # it can be clicked


class Column(Struct):
    label: str
    help: str = ""
    numeric: bool = True
    extras: tuple[str, ...] = ()


class Table(Struct):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]

    def csv(self) -> bytes:
        header = [name for column in self.columns for name in (column.label, *column.extras)]
        return to_csv(
            header,
            (
                [
                    value
                    for column, cell in zip(self.columns, row, strict=True)
                    for value in (cell.value, *(cell.extras or [None] * len(column.extras)))
                ]
                for row in self.rows
            ),
        )

    def html(self, label: str, *, interactive: bool = True) -> str:
        def head(column: Column) -> str:
            title = f' title="{escape(column.help)}"' if column.help else ""
            name = f"<button{title}>{escape(column.label)}</button>" if interactive else escape(column.label)
            return f'<th scope="col" class="{"n" * column.numeric}">{name}</th>'

        def body(cell: Cell, row: int, column: int) -> str:
            content = (
                f'<button data-pick="{row} {column}">{cell.html}</button>' if cell.pick and interactive else cell.html
            )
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


def number(value: float | None, digits: int = 0, *, pick: bool = False) -> Cell:
    return Cell(value, numbers.number(value, digits), pick=pick)


def percent(value: float | None, digits: int = 1) -> Cell:
    return Cell(value, escape(numbers.percent(value, digits)))


def seconds(milliseconds: float | None) -> Cell:
    return Cell(milliseconds and milliseconds / 1000, numbers.seconds(milliseconds))


def money(nano: float | None, currency: Currency) -> Cell:
    if nano is None:
        return Cell(None, pieces.badge(_("unpriced")))
    return Cell(round(currency.amount(nano), 9), escape(currency.show(nano)))


def money_column(label: str, currency: Currency, help: str = "") -> Column:
    return Column(f"{label} ({currency.code})", help)


def rate(least: float, most: float, low: float | None, high: float | None, colour: str, scale: float) -> Cell:
    """A rate with its interval, drawn on an axis from 0 to `scale`."""
    drawing = f'<b style="left:{least / scale:.1%}"></b>' * (least == most)
    if low is not None and high is not None:
        drawing = f'<i style="left:{low / scale:.1%};width:{(high - low) / scale:.1%}"></i>{drawing}'
    return Cell(
        least if least == most else None,
        f'<span class="rate"><strong>{escape(numbers.percent_range(least, most))}</strong>'
        f'<span class="interval" aria-hidden="true" style="--tint:{colour}">{drawing}</span>'
        f"<small>{escape(numbers.percent_range(low, high, 0))}</small></span>",
        (low, high),
    )


def verdict(found: Change) -> str:
    return _("real") if found.is_real else _("too few to judge") if found.low is None else _("within noise")


def change(found: Change | None) -> Cell:
    if found is None:
        return Cell(None, numbers.DASH)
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
    return Cell(least if least == most else None, html, pick=True)


def presence(found: bool) -> Cell:
    label = escape(_("yes") if found else _("no"))
    return Cell(int(found), f'<span class="dot{" on" * found}" role="img" aria-label="{label}"></span>')

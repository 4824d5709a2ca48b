"""Tables of what holds across repeats, and of what differs between variants."""

from collections.abc import Callable, Collection, Mapping, Sequence
from html import escape

from citelens.analytics.repeats import Contrast, Trial, contrast, domains_of, presence
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.model.citations import Change
from citelens.pricing.money import Currency
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.pieces import badge, unwanted_badge

_STEADY_SHARE = 0.8


def citing_counts(answers: Sequence[Answer]) -> dict[str, int]:
    """For each domain, how many of the answers cite it."""
    return {domain: sum(found) for domain, found in presence(answers, domains_of).items()}


def _steadiness(
    found: Mapping[str, list[bool]], repeats: Sequence[int], label: str, unwanted: Collection[str]
) -> cells.Table:
    def verdict(hits: int) -> cells.Cell:
        is_steady = hits >= _STEADY_SHARE * len(repeats)
        word = _("steady") if is_steady else _("luck") if hits == 1 else _("sometimes")
        count = _("{k} of {n}", k=hits, n=len(repeats))
        return cells.Cell(hits, count + badge(word, "strong" if is_steady else ""), written=f"{count} {word}")

    return cells.Table(
        [cells.words(label), *(cells.Column(str(number)) for number in repeats), cells.Column(_("Repeat agreement"))],
        [
            [
                cells.text(name, after=unwanted_badge() if name in unwanted else ""),
                *map(cells.presence, hits),
                verdict(sum(hits)),
            ]
            for name, hits in found.items()
        ],
    )


def steadiness_tables(answers: Mapping[int, Answer], unwanted: Collection[str]) -> dict[str, cells.Table]:
    """Of domains and of queries, by their labels. The answers come by the numbers of their repeats."""
    grids = {
        _("Domain"): presence(list(answers.values()), domains_of),
        _("Query"): presence(list(answers.values()), lambda answer: answer.queries),
    }
    return {label: _steadiness(found, list(answers), label, unwanted) for label, found in grids.items()}


def _means(found: Contrast, letters: Sequence[str], currency: Currency) -> cells.Table:
    formats: dict[str, tuple[str, Callable[[float | None], str]]] = {
        "coverage": (_("Coverage"), lambda value: numbers.percent(value, 0)),
        "searches": (_("Searches"), lambda value: numbers.number(value, 1)),
        "latency": (_("Latency"), numbers.seconds),
        "cost": (_("Cost at list price"), currency.show),
    }

    def cell(shown: str, change: Change | None) -> cells.Cell:
        if change is None:
            return cells.Cell(shown, escape(shown))
        verdict = cells.verdict(change)
        return cells.Cell(f"{shown} {verdict}", escape(shown) + badge(verdict, "strong" if change.is_real else ""))

    rows = [
        [
            cells.text(label),
            *(cell(show(mean), change) for mean, change in zip(found.means[name], found.changes[name], strict=True)),
        ]
        for name, (label, show) in formats.items()
    ]
    columns = [cells.words(_("Mean")), *map(cells.Column, letters)]
    return cells.Table(columns, [*rows, [cells.text(_("Answers")), *map(cells.number, found.sizes)]])


def _count(hits: int, size: int, differs: bool) -> cells.Cell:
    count = _("{k} of {n}", k=hits, n=size)
    if differs:
        return cells.Cell(hits, count + badge(_("real"), "strong"), written=f"{count} {_('real')}")
    return cells.Cell(hits, count, written=count)


def _sources(found: Contrast, letters: Sequence[str], unwanted: Collection[str]) -> cells.Table:
    rows = []
    for domain, hits in found.cited.items():
        having = [letter for letter, hit in zip(letters, hits, strict=True) if hit]
        note = badge(_("shared")) if len(having) == len(hits) else ""
        # A variant with no whole answer says nothing of what it would cite.
        if not note and all(found.sizes):
            note = badge(_("only {letters}", letters=", ".join(having)), "strong")
        counts = map(_count, hits, found.sizes, found.cited_differs[domain])
        rows.append([cells.text(domain, after=note + (unwanted_badge() if domain in unwanted else "")), *counts])
    return cells.Table([cells.words(_("Domain")), *map(cells.Column, letters)], rows)


def contrast_tables(
    variants: Mapping[str, Sequence[Trial]], unwanted: Collection[str], currency: Currency
) -> tuple[cells.Table, cells.Table]:
    """Of means and of sources. The variants come by their letters, and each is judged against the first."""
    found = contrast(list(variants.values()))
    return _means(found, list(variants), currency), _sources(found, list(variants), unwanted)

"""Commands that print the pages' numbers."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from citelens.cli.terminal import AsJson, progress_bar, say, say_json, say_table, workspace
from citelens.errors import CitelensError
from citelens.i18n import _

if TYPE_CHECKING:
    from citelens.analytics.snapshot import Snapshot

app = typer.Typer(help="Print the pages' numbers, for all time unless days are given.")

_DAY_FORMATS = ["%Y-%m-%d", "%Y/%m/%d"]
First = Annotated[datetime | None, typer.Option("--from", formats=_DAY_FORMATS, metavar="DAY", help="The first day.")]
Last = Annotated[
    datetime | None, typer.Option("--to", formats=_DAY_FORMATS, metavar="DAY", help="The last day, included.")
]
Origin = Annotated[Literal["playground", "monitor", "import", "all"] | None, typer.Option(help="Only calls from here.")]
_SHOWN_ROWS = 50


def _days(first: datetime | None, last: datetime | None) -> tuple[date | None, date | None]:
    if first and last and first > last:
        raise CitelensError(_("The day of --from is after the day of --to."))
    return (first.date() if first else None), (min(last.date(), date(2400, 1, 1)) if last else None)


def _snapshot(*, with_brands: bool, with_mentions: bool = False) -> "Snapshot":
    from citelens.analytics.findings import rescan
    from citelens.analytics.snapshot import Snapshot

    space = workspace()
    with progress_bar(_("Preparing the figures")) as show:
        if with_mentions:
            rescan(space.db, show)
        return Snapshot(space, show, with_brands=with_brands)


@app.command()
def share(
    by: Literal["domain", "brand"] = "domain",
    origin: Origin = None,
    include_branded: Annotated[
        bool, typer.Option("--include-branded", help="Count prompts that name a brand.")
    ] = False,
    first: First = None,
    last: Last = None,
    as_json: AsJson = False,
) -> None:
    """Who gets cited: the citation rate with its 95% interval, and the citation share."""
    from citelens.analytics.citations import Citations
    from citelens.analytics.reports import share_report
    from citelens.analytics.selection import Selection, facets
    from citelens.render.numbers import percent, percent_range

    days = _days(first, last)
    snapshot = _snapshot(with_brands=True, with_mentions=by == "brand")
    origins = facets(snapshot).citation_origins if origin is None else () if origin == "all" else (origin,)
    selection = Selection(*days, origins, branded="include" if include_branded else "auto")
    report = share_report(Citations(snapshot, selection, by))
    if as_json:
        say_json(report)
        return
    say(_("Answers: {answers:,}. Prompts: {prompts:,}.", answers=report["answers"], prompts=report["prompts"]))
    if origins and origin is None:
        say(_("Playground trials are left out; --origin all counts them."))
    if hidden := report["left_out"]["branded"]:
        say(_("Answers to prompts that name a brand are left out ({n:,}); --include-branded counts them.", n=hidden))
    if hidden := report["left_out"]["without_sources"]:
        say(_("Answers stored without their sources cannot be counted ({n:,}); see CITELENS_KEEP_SOURCES.", n=hidden))
    if by == "brand" and not snapshot.brands:
        say(_("No brand is tracked yet; add one with “citelens brands add”."))
    if rows := report["rows"]:
        say()
        say_table(
            (_("Name"), _("Cited in"), _("Citation rate"), _("95% interval"), _("Citation share")),
            (
                (
                    row["name"],
                    f"{row['cited']:,}",
                    percent_range(row["rate_min"], row["rate_max"]),
                    percent_range(row["low"], row["high"]),
                    percent(row["share"]),
                )
                for row in rows[:_SHOWN_ROWS]
            ),
        )
    if len(rows) > _SHOWN_ROWS:
        say(_("{n:,} more; --json lists them all.", n=len(rows) - _SHOWN_ROWS))


@app.command()
def cost(origin: Origin = None, first: First = None, last: Last = None, as_json: AsJson = False) -> None:
    """What searches and tokens cost, as an estimate in US dollars."""
    from citelens.analytics.reports import cost_report
    from citelens.analytics.selection import Selection
    from citelens.analytics.spend import Spending

    selection = Selection(*_days(first, last), (origin,) if origin and origin != "all" else ())
    report = cost_report(Spending(_snapshot(with_brands=False), selection))
    if as_json:
        say_json(report)
        return
    labels = {
        "calls": _("Calls"),
        "searches": _("Billable searches"),
        "tokens_usd": _("Tokens"),
        "search_usd": _("Search, after allowance"),
        "search_list_usd": _("Search, at list price"),
        "unpriced_calls": _("Unpriced calls"),
        "unknown_outcomes": _("Unknown outcomes"),
        "assumed_usd": _("Assumed for unknown costs"),
    }

    def shown(name: str) -> str:
        value = report[name]
        return _("unpriced") if value is None else f"${value:,.4f}" if name.endswith("_usd") else f"{value:,}"

    first_row, *rest = [(label, shown(name)) for name, label in labels.items()]
    say_table(first_row, rest)

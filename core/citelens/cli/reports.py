"""Commands that print the pages' numbers."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Any, Literal

import typer

from citelens.cli.terminal import AsJson, InProject, announced_context, progress_bar, say, say_json, say_table
from citelens.errors import CitelensError
from citelens.i18n import _

app = typer.Typer(help="Print the pages' numbers, for all time unless days are given.")

_DAY_FORMATS = ["%Y-%m-%d", "%Y/%m/%d"]
First = Annotated[datetime | None, typer.Option("--from", formats=_DAY_FORMATS, metavar="DAY", help="The first day.")]
Last = Annotated[
    datetime | None, typer.Option("--to", formats=_DAY_FORMATS, metavar="DAY", help="The last day, included.")
]
Origin = Annotated[Literal["playground", "monitor", "import", "all"] | None, typer.Option(help="Only calls from here.")]
_SHOWN_ROWS = 50


def days(first: datetime | None, last: datetime | None) -> tuple[date | None, date | None]:
    if first and last and first > last:
        raise CitelensError(_("The day of --from is after the day of --to."))
    return (first.date() if first else None), (min(last.date(), date(2400, 1, 1)) if last else None)


def _say_rows(rows: list[dict[str, Any]]) -> None:
    from citelens.model.citations import Change
    from citelens.render.numbers import DASH, percent, percent_range, points
    from citelens.render.table import verdict

    def cited_in(row: dict[str, Any]) -> str:
        return f"{row['cited']:,}–{row['cited'] + row['may_cite']:,}" if row["may_cite"] else f"{row['cited']:,}"

    def change(row: dict[str, Any]) -> str:
        if (found := row["change"]) is None:
            return DASH
        return f"{points(found['delta'])} ({verdict(Change(found['delta'], found['low'], found['high'], 0))})"

    columns: dict[str, Callable[[dict[str, Any]], str]] = {
        _("Name"): lambda row: row["name"],
        _("Cited in"): cited_in,
        _("Citation rate"): lambda row: percent_range(row["rate_min"], row["rate_max"]),
        _("95% interval"): lambda row: percent_range(row["low"], row["high"]),
        _("Citation share"): lambda row: percent(row["share"]),
    }
    if any(row["change"] for row in rows):
        columns[_("Change, in points")] = change
    say(_("Rates are averages over prompts, so they may differ from a share of the answers."))
    say()
    say_table(list(columns), ([cell(row) for cell in columns.values()] for row in rows[:_SHOWN_ROWS]))
    if len(rows) > _SHOWN_ROWS:
        say(_("{n:,} more; --json lists them all.", n=len(rows) - _SHOWN_ROWS))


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
    project: InProject = None,
) -> None:
    """Who gets cited: the citation rate with its 95% interval, and the citation share.

    With --from and --to, also the change on the period of the same length just before.
    """
    from citelens.app import analysis, brands, citations
    from citelens.model.selection import Edition, Selection, Subject

    period, context = days(first, last), announced_context(project)

    def work_out(edition: Edition) -> dict[str, Any]:
        origins: tuple[str, ...] = (origin,) if origin and origin != "all" else ()
        if origin is None:
            origins = analysis.facets(context, edition).citation_origins
        selection = Selection(*period, origins, branded="include" if include_branded else "auto")
        return citations.share(context, edition, selection, by)

    with progress_bar(_("Preparing the figures")) as show:
        report = analysis.work_out(context, Subject.CITATIONS, work_out, show)
    if as_json:
        say_json(report)
        return
    say(_("Answers: {answers:,}. Prompts: {prompts:,}.", answers=report["answers"], prompts=report["prompts"]))
    if report["origins"] and origin is None:
        say(_("Playground trials are left out; --origin all counts them."))
    if hidden := report["left_out"]["branded"]:
        say(_("Answers to prompts that name a brand are left out ({n:,}); --include-branded counts them.", n=hidden))
    if hidden := report["left_out"]["without_sources"]:
        say(_("Answers stored without their sources cannot be counted ({n:,}); see CITELENS_KEEP_SOURCES.", n=hidden))
    if by == "brand" and not brands.tracked_brands(context):
        say(_("No brand is tracked yet; add one with “citelens brands add”."))
    if report["rows"]:
        _say_rows(report["rows"])

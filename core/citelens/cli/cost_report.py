"""The command that prints what was spent."""

from typing import Annotated, Any, Literal

import typer

from citelens.cli.reports import First, Last, Origin, days
from citelens.cli.terminal import (
    AsJson,
    InProject,
    context_for,
    leading_project,
    progress_bar,
    say,
    say_json,
    say_table,
    upkeep_context,
)
from citelens.errors import CitelensError
from citelens.i18n import _

By = Annotated[Literal["project"] | None, typer.Option(help="The whole workspace, with a row for each project.")]


def _shown(data: dict[str, Any], name: str) -> str:
    from citelens.render.numbers import number

    if not name.endswith("_usd"):
        return number(data[name])
    return _("unpriced") if data[name] is None else f"${data[name]:,.4f}"


def _say_report(data: dict[str, Any]) -> None:
    labels = {
        "calls": _("Calls"),
        "searches": _("Billable searches"),
        "tokens_usd": _("Tokens"),
        "search_usd": _("Search, after allowance"),
        "search_list_usd": _("Search, at list price"),
        "unpriced_calls": _("Unpriced calls"),
        "unknown_outcomes": _("Unknown outcomes"),
        "assumed_usd": _("Assumed for unknown costs"),
        "total_usd": _("Total, after allowance"),
        "total_list_usd": _("Total, at list price"),
    }
    first_row, *rest = [(label, _shown(data, name)) for name, label in labels.items()]
    say_table(first_row, rest)
    if data.get("rows"):
        columns = ["calls", "searches", "total_usd", "total_list_usd"]
        if data["copied_calls"]:
            columns.append("copied_calls")
            labels["copied_calls"] = _("Copies left out")
        say()
        say_table(
            [_("Project"), *(labels[name] for name in columns)],
            ([row["name"], *(_shown(row, name) for name in columns)] for row in data["rows"]),
        )


def cost(
    by: By = None,
    origin: Origin = None,
    first: First = None,
    last: Last = None,
    project: InProject = None,
    as_json: AsJson = False,
) -> None:
    """What a project's searches and tokens cost, as an estimate in US dollars."""
    from citelens.app import analysis
    from citelens.app import cost as use
    from citelens.model.cost import CostQuery, Dimension
    from citelens.model.selection import Selection, Subject
    from citelens.render.cost import report_data

    selection = Selection(*days(first, last), (origin,) if origin and origin != "all" else ())
    if by and (project is not None or leading_project.get() is not None):
        raise CitelensError(_("--by project covers the whole workspace, so leave out --project."))
    context = upkeep_context() if by else context_for(project)
    with progress_bar(_("Preparing the figures")) as show:
        report = analysis.work_out(
            context,
            Subject.COST,
            lambda edition: use.report(context, CostQuery(edition, selection, bool(by)), Dimension(by) if by else None),
            show,
        )
    if as_json:
        say_json(report_data(report))
        return
    if use.offers_whole_workspace(context):
        only = _("Only “{name}”; --by project covers them all.", name=context.project.name)
        say(f"{_('All projects together.') if by else only}\n")
    _say_report(report_data(report))
    for each in report.shared:
        say(each.describe())
    if by and report.copies:
        say(
            _(
                "Calls imported into more than one project count once. Copies left out: {n:,}.",
                n=report.copies,
            )
        )

"""How often a project's live calls fail, and how long they take."""

from citelens.app import cost
from citelens.i18n import _
from citelens.model.cost import CallKind, CallsBehind, CostQuery, Dimension
from citelens.model.problems import LABELS
from citelens.render import table as cells
from citelens.ui import components, say
from citelens.ui.cost.page import filtered, show_behind
from citelens.ui.session import Visit


def reliability(visit: Visit, unfiltered: CostQuery) -> None:
    if (chosen := filtered(visit, unfiltered)) is None:
        return
    query = chosen[0]
    found = cost.reliability(visit.context, query)
    if not found.models:
        say.info(_("No live calls match this filter. Imports have no latency or failures."))
        return
    columns = [
        cells.words(_("Model")),
        *map(cells.Column, (_("Calls"), _("Failed"), _("Failure rate"), _("Median latency"), _("95th percentile"))),
    ]
    rows = [
        [
            cells.text(each.model, pick=True),
            cells.number(each.calls),
            cells.number(each.failed, pick=True),
            cells.percent(each.failed / each.calls),
            cells.seconds(each.median_ms),
            cells.seconds(each.slow_ms),
        ]
        for each in found.models
    ]
    if picked := components.table(cells.Table(columns, rows), "reliability", _("Reliability")):
        row, column = picked
        model = found.models[row].model
        show_behind(
            visit, model, query, CallsBehind(CallKind.FAILED if column else CallKind.LIVE, (Dimension.MODEL, model))
        )
    if found.problems:
        say.heading(_("Calls with no whole answer, by cause"))
        table = cells.Table(
            [cells.words(_("Cause")), cells.Column(_("Calls"))],
            [[cells.text(_(LABELS[kind]), pick=True), cells.number(n)] for kind, n in found.problems],
            ids=[kind for kind, _n in found.problems],
        )
        if picked := components.table(table, "causes", _("Cause")):
            kind = found.problems[picked[0]][0]
            show_behind(visit, _(LABELS[kind]), query, CallsBehind(problem=kind))

"""Who gets cited in a project."""

from typing import Any

from citelens.analytics.citations import By, Citations
from citelens.analytics.reports import share_report
from citelens.app.context import Context, reads
from citelens.jobs.analysis import snapshot_of
from citelens.model.selection import Edition, Selection


@reads()
def share(context: Context, edition: Edition, selection: Selection, by: By) -> dict[str, Any]:
    snapshot = snapshot_of(context.workspace, context.project.id, edition)
    return share_report(Citations(snapshot, selection, by, context.viewpoint))

"""What the parts of the Cost page share."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from unicodedata import east_asian_width

import streamlit as st
from msgspec.structs import replace

from citelens.app import analysis, cost, projects
from citelens.i18n import _
from citelens.model.cost import CallsBehind, CostQuery
from citelens.model.selection import Edition, Facets, Subject
from citelens.render.table import Table
from citelens.ui import filters, say, url
from citelens.ui.calls import MOST_BEHIND, show_calls
from citelens.ui.session import Visit

_WIDEST_NAME, _LONGEST_SUBJECT = 24, 200
Tag = tuple[str, str]  # a badge's text and colour


@dataclass(frozen=True)
class Coverage:
    """Whose spend the page shows."""

    project: str | None  # the current one's name, shortened; None where nobody need think about projects
    whole_workspace: bool

    @property
    def tag(self) -> Tag | None:
        return self.workspace_tag if self.whole_workspace else self.project_tag

    @property
    def project_tag(self) -> Tag | None:
        return None if self.project is None else (self.project, "blue")

    @property
    def workspace_tag(self) -> Tag | None:
        return None if self.project is None else (_("All projects"), "gray")


def short(name: str) -> str:
    """Japanese letters take twice the room."""
    widths = accumulate(2 if east_asian_width(letter) in "WF" else 1 for letter in name)
    fitting = sum(width <= _WIDEST_NAME for width in widths)
    return name if fitting == len(name) else name[: fitting - 1] + "…"


def choose_coverage(visit: Visit) -> Coverage:
    name = short(visit.context.project.name)
    if not cost.offers_whole_workspace(visit.context):
        url.put("covers", None)
        return Coverage(name if len(projects.list_projects(visit.context)) > 1 else None, whole_workspace=False)
    options = {"project": say.plain(name), "all": _("All projects")}
    return Coverage(name, url.segments(_("Whose spend"), options, "covers", "project") == "all")


def filtered(visit: Visit, query: CostQuery) -> tuple[CostQuery, Facets] | None:
    """Draws the filter bar, unless there is nothing to filter."""
    facets = analysis.facets(visit.context, query.edition, whole_workspace=query.whole_workspace)
    if facets.first_at is None:
        say.info(_("Nothing has been spent yet. Every call, failed ones too, will be costed here."))
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        selection = filters.filter_bar(visit, facets, for_citations=False, whole_workspace=query.whole_workspace)
    return replace(query, selection=selection), facets


def tell_of_copies(visit: Visit, query: CostQuery) -> None:
    for each in cost.shared_calls(visit.context, query):
        say.info(each.describe())
    if query.whole_workspace and (copies := cost.copied_calls(visit.context, query)):
        say.info(_("Calls imported into more than one project count once. Copies left out: {n:,}.", n=copies))


def whole_csv(
    visit: Visit, query: CostQuery, table_of: Callable[[CostQuery], Table], subject: Subject = Subject.COST
) -> Callable[[], bytes]:
    """A download is made later, perhaps after the page's own edition has gone."""
    return filters.download(visit, subject, lambda edition: table_of(replace(query, edition=edition)).csv())


def show_behind(visit: Visit, title: str, query: CostQuery, group: CallsBehind) -> None:
    context, subject = visit.context, Subject.COST if group.search_query is None else Subject.CITATIONS

    def every_id(edition: Edition) -> list[int]:
        return cost.calls_behind(context, replace(query, edition=edition), group, None)[1]

    total, ids = cost.calls_behind(context, query, group, MOST_BEHIND)
    show_calls(
        visit, title[:_LONGEST_SUBJECT], total, ids, lambda: analysis.with_complete_figures(context, subject, every_id)
    )

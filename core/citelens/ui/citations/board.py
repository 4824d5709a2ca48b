"""What every part of the Citations page draws from."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from citelens.app import citations
from citelens.app.context import Context
from citelens.i18n import _
from citelens.model.citations import By, Having
from citelens.model.selection import Edition, Selection, Subject
from citelens.render.citations import Legend
from citelens.ui import filters
from citelens.ui.calls import MOST_BEHIND, show_calls
from citelens.ui.session import Visit

P = ParamSpec("P")
T = TypeVar("T")


class Board:
    """One edition of the figures, through one filter."""

    def __init__(self, visit: Visit, edition: Edition, selection: Selection, legend: Legend | None = None) -> None:
        self.visit = visit
        self.edition = edition
        self.selection = selection
        self.legend = legend or Legend(citations.tracked(visit.context, edition))

    def get(
        self,
        use_case: Callable[Concatenate[Context, Edition, Selection, P], T],
        *arguments: P.args,
        **options: P.kwargs,
    ) -> T:
        return use_case(self.visit.context, self.edition, self.selection, *arguments, **options)

    def through(self, selection: Selection) -> "Board":
        return Board(self.visit, self.edition, selection, self.legend)

    def download(self, make: Callable[["Board"], T]) -> Callable[[], T]:
        """`make` is given a board of the figures as they are at the click, and must use no other."""
        return filters.download(self.visit, Subject.CITATIONS, lambda now: make(Board(self.visit, now, self.selection)))

    def show_citing(self, by: By, name: str | None, subject: str = "", having: Having | None = None) -> None:
        """Opens the answers behind a figure."""
        found = self.get(citations.citing_answers, by, name, having=having, limit=MOST_BEHIND)
        if name is None:
            cited = ""
        elif found.in_doubt:
            cited = _("Answers that may cite {name}", name=name)
        else:
            cited = _("Answers that cite {name}", name=self.legend.label(by, name))
        all_ids = self.download(lambda now: now.get(citations.citing_answers, by, name, having=having, limit=None).ids)
        show_calls(self.visit, " · ".join(filter(None, (cited, subject))), found.total, found.ids, all_ids)

"""Works out each stored answer's findings once, and again when its project's brands get new names to look for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date

from citelens.analytics.findings import find
from citelens.model.monitoring import Brand
from citelens.store import calls, findings
from citelens.store.brands import tracked_brands
from citelens.store.database import Database
from citelens.text.mentions import Scanner

_AT_ONCE = 2_000


class Analyst:
    """Makes one project's findings, for its brands."""

    def __init__(self, database: Database, project_id: int, brands: Sequence[Brand]) -> None:
        self._database = database
        self._project_id = project_id
        self._scanner = Scanner(brands)
        self._good_scans = {self._scanner.id}

    def outdated(self, scan_ids: Iterable[int | None]) -> set[int | None]:
        """Those that did not look for every name. None, which stands for no finding, is always among them."""
        wanted = set(scan_ids)
        if unknown := [each for each in wanted - self._good_scans if each is not None]:
            scans = findings.scans(self._database, unknown)
            self._good_scans |= {scan_id for scan_id, terms in scans.items() if terms.issuperset(self._scanner.terms)}
        return wanted - self._good_scans

    def waiting_among(self, found: Sequence[tuple[int, int, int | None]]) -> list[int]:
        outdated = self.outdated(scan_id for _call, _project, scan_id in found)
        return [call_id for call_id, _project, scan_id in found if scan_id in outdated]

    def waiting_on(self, day: date) -> list[int]:
        """The answers of a Pacific day that have no finding, or an outdated one."""
        found = findings.scans_of_day(self._database, self._project_id, day, other_than=self._good_scans)
        return self.waiting_among(found)

    def analyse(self, call_ids: Sequence[int], on_progress: Callable[[int], None] = lambda _done: None) -> None:
        for start in range(0, len(call_ids), _AT_ONCE):
            answers = findings.stored_answers(self._database, call_ids[start : start + _AT_ONCE])
            bodies = {}
            for each in answers:
                found = find(calls.unpack(each.answer, each.text), self._scanner, sources_kept=each.sources_kept)
                bodies[each.id] = calls.to_json(found)
            findings.save_findings(self._database, self._scanner.id, self._scanner.terms, answers, bodies)
            on_progress(min(start + _AT_ONCE, len(call_ids)))


def complete_findings(database: Database, call_ids: Sequence[int]) -> None:
    """For calls, of any projects, whose text is about to be erased or left out of an export."""
    by_project = defaultdict(list)
    for start in range(0, len(call_ids), _AT_ONCE):
        for row in findings.scans_of_calls(database, call_ids[start : start + _AT_ONCE]):
            by_project[row[1]].append(row)
    for project_id, found in by_project.items():
        analyst = Analyst(database, project_id, tracked_brands(database, project_id))
        analyst.analyse(analyst.waiting_among(found))

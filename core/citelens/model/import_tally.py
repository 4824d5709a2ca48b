"""What an import did, for people and for programs."""

import re
from collections import Counter
from dataclasses import dataclass, field

from citelens.i18n import _

MAX_LISTED_REJECTIONS = 1_000
_MAX_REASONS = 100
_PLACES_A_REASON = 5
# What differs between two rejections for one reason: a quoted value, an offset, an id.
_PARTICULARS = re.compile(r"“.*?”|「.*?」|[\w-]*\d[\w-]*", re.ASCII)


@dataclass
class Rejection:
    file: str
    line: int | None
    reason: str


@dataclass
class Reason:
    """The rejections that have one cause."""

    text: str  # of the first
    count: int = 0
    first: list[Rejection] = field(default_factory=list)

    def places(self) -> str:
        lines: dict[str, list[str]] = {}
        for each in self.first:
            lines.setdefault(each.file, []).extend([str(each.line)] if each.line else [])
        listed = "; ".join(f"{file}:{', '.join(numbers)}" if numbers else file for file, numbers in lines.items())
        more = self.count - len(self.first)
        return _("{places} and {n:,} more", places=listed, n=more) if more else listed


@dataclass
class ImportTally:
    number: int | None = None  # by which it can be undone; None if it added nothing
    stored: int = 0
    duplicates: int = 0
    completed: int = 0  # stored before without sources, and now with them
    corrected: int = 0  # stored before, and now with its model, prompt or time, or read better
    rejected: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _reasons: dict[str, Reason] = field(default_factory=dict)

    def reject(self, file: str, line: int | None, error: Exception) -> None:
        rejection = Rejection(file, line, str(error))
        self.rejected += 1
        if len(self.rejections) < MAX_LISTED_REJECTIONS:
            self.rejections.append(rejection)
        cause = _PARTICULARS.sub("", rejection.reason)
        if cause in self._reasons:
            reason = self._reasons[cause]
        elif len(self._reasons) < _MAX_REASONS:
            reason = self._reasons[cause] = Reason(rejection.reason)
        else:
            reason = self._reasons.setdefault("", Reason(_("Other reasons.")))
        reason.count += 1
        if len(reason.first) < _PLACES_A_REASON:
            reason.first.append(rejection)

    def reasons(self) -> list[Reason]:
        """The commonest first."""
        return sorted(self._reasons.values(), key=lambda reason: -reason.count)

    def add(self, counts: Counter[str]) -> None:
        for name, count in counts.items():
            setattr(self, name, getattr(self, name) + count)

    def describe(self) -> str:
        counts = {"stored": self.stored, "duplicates": self.duplicates, "rejected": self.rejected}
        sentences = [_("Stored {stored:,}, duplicates {duplicates:,}, rejected {rejected:,}.", **counts)]
        if self.completed:
            sentences.append(_("Sources filled in: {n:,}.", n=self.completed))
        if self.corrected:
            sentences.append(_("Stored before, and now filled in or corrected: {n:,}.", n=self.corrected))
        return " ".join(sentences)

    def as_json(self) -> dict[str, object]:
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {"import_id": public.pop("number"), **public}

"""An import of saved responses."""

from msgspec import Struct

from citelens.i18n import _, ngettext
from citelens.model.units import Time


class Import(Struct, kw_only=True):
    """It can be undone. The row then stays, so that its number is never another's."""

    id: int = 0
    project_id: int
    number: int = 0  # what users know it by; each project counts from 1
    at: Time
    author: str
    first_file: str  # empty for all that was imported before imports were listed
    files: int


class PastImport(Struct):
    """An import that has something to undo."""

    number: int
    at: Time
    author: str
    first_file: str
    files: int
    calls: int
    shared: int  # those of its calls that another import had too
    configured: bool  # it was an export, and added brands, sets or the like

    @property
    def name(self) -> str:
        if not self.files:
            return _("Everything imported or recorded before the upgrade")
        more = self.files - 1
        return _("{places} and {n:,} more", places=self.first_file, n=more) if more else self.first_file

    def warning(self) -> str:
        removed = ngettext(
            "Undoing “{name}” removes the {n:,} call that it added from every figure.",
            "Undoing “{name}” removes the {n:,} calls that it added from every figure.",
            self.calls - self.shared,
            name=self.name,
        )
        if self.shared:
            removed += " " + _("Calls that stay, as another import has them too: {n:,}.", n=self.shared)
        also = _("The brands, categories, prompts, schedules and prices that it added go too.")
        return f"{removed} {also}" if self.configured else removed


class Undone(Struct):
    removed: int  # calls
    scrubbed: bool  # whether every copy of them on disk is gone yet

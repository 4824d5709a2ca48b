"""An import of saved responses."""

from msgspec import Struct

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

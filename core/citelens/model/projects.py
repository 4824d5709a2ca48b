"""A project: one client's or product's brands, prompts, runs, calls and alerts."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from citelens.i18n import _
from citelens.model.units import Nano

DEFAULT_PROJECT_ID = 1  # the one that every workspace starts with
MAX_NAME_LENGTH = 60


class ProjectState(StrEnum):
    ACTIVE = "active"
    ARCHIVED = "archived"  # can be read, but not changed, and spends nothing
    DELETED = "deleted"  # nothing is left but what its calls cost


class Project(Struct, kw_only=True):
    id: int = 0
    key: str  # names it in URLs, also after a rename
    name: str
    state: ProjectState = ProjectState.ACTIVE
    # Its own caps, inside the workspace's.
    monthly_cap_nano: Nano | None = None
    daily_cap_nano: Nano | None = None


def quoted_names(projects: Iterable[Project]) -> str:
    return ", ".join(_("“{name}”", name=each.name) for each in projects)

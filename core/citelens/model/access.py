"""Who is asking, and what that lets them see."""

from enum import IntEnum

from msgspec import Struct

LOCAL_AUTHOR = "local"  # whoever uses the command line, the library, or a dashboard with no sign-in


class Role(IntEnum):
    VIEWER = 1  # reads
    MEMBER = 2  # spends, and edits a project
    ADMIN = 3  # changes the workspace


class Actor(Struct, frozen=True):
    name: str  # a verified email address, or `LOCAL_AUTHOR`
    role: Role

    @property
    def is_signed_in(self) -> bool:
        return self.name != LOCAL_AUTHOR


# Someone with a shell on the machine, who could read the database anyway.
OPERATOR = Actor(LOCAL_AUTHOR, Role.ADMIN)


class Viewpoint(Struct, frozen=True):
    """The calls whose content may be read: one project's shared calls, and some authors' Playground calls in it."""

    project_id: int
    authors: tuple[str, ...] = ()
    sees_every_author: bool = False
    # A provider's refusal may quote the workspace's account and its billing. Viewers and limited people are not shown
    # it, except for what they asked themselves.
    hides_account: bool = False


def domain_of(address: str) -> str:
    """With its @, as limits and the allow-list have it."""
    return f"@{address.rpartition('@')[2]}"

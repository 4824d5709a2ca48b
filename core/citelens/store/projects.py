"""Projects, and who is limited to which."""

from sqlalchemy import Connection, select

from citelens.model.access import Actor, Role
from citelens.model.projects import Project, ProjectState
from citelens.store.database import load
from citelens.store.tables import ACCESS_LIMIT, PROJECT


def limit_of(connection: Connection, actor: Actor) -> set[int] | None:
    """The ids of the only projects that the actor may see, or None if there is no limit.

    A limit on the address itself outranks one on its domain.
    """
    if actor.role is Role.ADMIN:
        return None
    address, domain = actor.name, f"@{actor.name.rpartition('@')[2]}"
    rows = connection.execute(select(ACCESS_LIMIT).where(ACCESS_LIMIT.c.who.in_([address, domain]))).all()
    for who in (address, domain):
        if ids := {row.project_id for row in rows if row.who == who}:
            return ids
    return None


def living_projects(connection: Connection) -> list[Project]:
    """Oldest first, archived ones too."""
    return load(connection, Project, PROJECT.c.state != ProjectState.DELETED, order=PROJECT.c.id)

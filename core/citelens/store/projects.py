"""Projects, and who is limited to which."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from citelens.model.access import Actor, Role
from citelens.model.projects import Project, ProjectState
from citelens.store.database import load, save
from citelens.store.tables import ACCESS_LIMIT, PROJECT, SCHEDULE, AccessLimit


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


def limits(connection: Connection) -> dict[str, set[int]]:
    """For each address or domain that is limited, its projects' ids. Those of deleted projects are among them."""
    found: dict[str, set[int]] = {}
    for who, project_id in connection.execute(select(ACCESS_LIMIT).order_by(ACCESS_LIMIT.c.who)):
        found.setdefault(who, set()).add(project_id)
    return found


def set_limit(transaction: Connection, who: str, project_ids: Collection[int]) -> None:
    """With no projects, the limit is lifted."""
    transaction.execute(ACCESS_LIMIT.delete().where(ACCESS_LIMIT.c.who == who))
    for project_id in project_ids:
        save(transaction, AccessLimit(who, project_id))


def stop_schedules(transaction: Connection, project_id: int) -> None:
    transaction.execute(SCHEDULE.update().where(SCHEDULE.c.project_id == project_id).values(enabled=False))

"""Projects, and who is limited to which."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select

from citelens.errors import NotAllowedError, NotFoundError
from citelens.i18n import _
from citelens.model.access import Actor, Role, domain_of
from citelens.model.projects import Project, ProjectState
from citelens.store.database import Database, load, save
from citelens.store.tables import ACCESS_LIMIT, PROJECT, SCHEDULE, AccessLimit


def limit_of(connection: Connection, actor: Actor) -> set[int] | None:
    """The ids of the only projects that the actor may see, or None if there is no limit.

    A limit on the address itself outranks one on its domain.
    """
    if actor.role is Role.ADMIN:
        return None
    address, domain = actor.name, domain_of(actor.name)
    rows = connection.execute(select(ACCESS_LIMIT).where(ACCESS_LIMIT.c.who.in_([address, domain]))).all()
    for who in (address, domain):
        if ids := {row.project_id for row in rows if row.who == who}:
            return ids
    return None


def living_projects(connection: Connection) -> list[Project]:
    """Oldest first, archived ones too."""
    return load(connection, Project, PROJECT.c.state != ProjectState.DELETED, order=PROJECT.c.id)


def no_such_project() -> NotFoundError:
    """The same words whether it exists or not."""
    return NotFoundError(_("There is no such project, or it is not open to you."))


def require_changeable(project: Project) -> None:
    if project.state is ProjectState.ARCHIVED:
        raise NotAllowedError(_("“{name}” is archived. Restore it to change it.", name=project.name))
    if project.state is ProjectState.DELETED:
        raise no_such_project()


@contextmanager
def changing(database: Database, project_id: int) -> Iterator[Connection]:
    """A transaction in a project that is still active, which it may have ceased to be while this waited its turn."""
    with database.write() as transaction:
        (project,) = load(transaction, Project, PROJECT.c.id == project_id)
        require_changeable(project)
        yield transaction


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

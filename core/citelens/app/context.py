"""Who is asking and in which project, and the check that every use case makes of it.

A use case is a function that takes a `Context` first, and is marked `@reads`, `@changes` or `@manages`. The mark checks
the role and the project against the database as it is now, since a page may have been open for hours. What the function
then looks up by id or key, it must look up within `context.project`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from itertools import chain
from typing import Concatenate, ParamSpec, TypeVar

from citelens.errors import NotAllowedError, NotFoundError, StorageError
from citelens.i18n import _
from citelens.model.access import LOCAL_AUTHOR, Actor, Role, Viewpoint
from citelens.model.projects import DEFAULT_PROJECT_ID, Project, ProjectState, quoted_names
from citelens.store.database import Database
from citelens.store.projects import limit_of, living_projects, no_such_project, require_changeable
from citelens.text.lists import same_name
from citelens.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")
UseCase = Callable[Concatenate["Context", P], T]

# Each use case that has been imported, by module and name.
USE_CASES: dict[str, Callable[..., object]] = {}


@dataclass(frozen=True)
class Context:
    workspace: Workspace  # for this layer only: an interface passes its context on, and never looks in here
    actor: Actor
    project: Project
    is_limited: bool  # to some projects, so that the actor must learn nothing of the workspace's totals either

    @property
    def db(self) -> Database:
        return self.workspace.db

    @property
    def is_demo(self) -> bool:
        return self.workspace.settings.demo

    @property
    def can_change(self) -> bool:
        """For a page to leave out what would be refused."""
        return self.actor.role >= Role.MEMBER and self.project.state is ProjectState.ACTIVE

    @property
    def is_admin(self) -> bool:
        return self.actor.role is Role.ADMIN

    @property
    def viewpoint(self) -> Viewpoint:
        """Calls from the command line have no signed-in author, so they are the admins'."""
        if not self.actor.is_signed_in:
            return Viewpoint(self.project.id, sees_every_author=True)
        authors = (self.actor.name, LOCAL_AUTHOR) if self.is_admin else (self.actor.name,)
        return Viewpoint(self.project.id, authors, hides_account=self.is_limited or self.actor.role < Role.MEMBER)


def projects_open_to(workspace: Workspace, actor: Actor) -> tuple[list[Project], bool]:
    """The projects that the actor may see, and whether a limit chose them."""
    with workspace.db.read() as connection:
        limit = limit_of(connection, actor)
        return [each for each in living_projects(connection) if limit is None or each.id in limit], limit is not None


def named_among(projects: Sequence[Project], name_or_key: str) -> Project | None:
    by_key = (each for each in projects if each.key == name_or_key)
    by_name = (each for each in projects if same_name(each.name, name_or_key))
    return next(chain(by_key, by_name), None)


def default_among(projects: Sequence[Project]) -> Project | None:
    """The workspace's first project, whatever it is called now, or the only one. Never a guess between clients."""
    return next((each for each in projects if each.id == DEFAULT_PROJECT_ID or len(projects) == 1), None)


def open_context(workspace: Workspace, actor: Actor, project: str | None) -> Context:
    """`project` is a name or a key, or None for the default."""
    projects, is_limited = projects_open_to(workspace, actor)
    if found := default_among(projects) if project is None else named_among(projects, project):
        return Context(workspace, actor, found, is_limited)
    if actor.is_signed_in:
        raise no_such_project()
    names = quoted_names(projects)
    if project is None:
        raise NotFoundError(_("Name a project with --project or CITELENS_PROJECT. There are: {names}.", names=names))
    raise NotFoundError(_("There is no project called “{name}”. There are: {names}.", name=project, names=names))


def _as_it_is_now(context: Context) -> Context:
    projects, is_limited = projects_open_to(context.workspace, context.actor)
    for project in projects:
        if project.id == context.project.id:
            return Context(context.workspace, context.actor, project, is_limited)
    raise no_such_project()


def is_still_open(context: Context) -> bool:
    """Whether all that was shown in this context may stay on screen. While the database is away, it may."""
    try:
        return _as_it_is_now(context).is_limited == context.is_limited
    except NotFoundError:
        return False
    except StorageError:
        return True


def require(context: Context, role: Role) -> None:
    if context.actor.role < role:
        if role is Role.ADMIN:
            raise NotAllowedError(_("Only an admin can do this."))
        raise NotAllowedError(_("Viewers cannot change anything. Ask an admin for the member role."))


def _checked_by(check: Callable[[Context], Context], function: UseCase[P, T]) -> UseCase[P, T]:
    @wraps(function)
    def checked(context: Context, /, *arguments: P.args, **options: P.kwargs) -> T:
        return function(check(context), *arguments, **options)

    USE_CASES[f"{function.__module__.removeprefix('citelens.app.')}.{function.__name__}"] = checked
    return checked


def reads(role: Role = Role.VIEWER) -> Callable[[UseCase[P, T]], UseCase[P, T]]:
    """Changes nothing in the project, or only stops its spending or marks alerts seen. Works in an archived one too."""

    def check(context: Context) -> Context:
        require(context, role)
        if not context.is_admin:
            # While the database is away, only what is in memory can be read, such as a paid answer that is on screen.
            with suppress(StorageError):
                return _as_it_is_now(context)
        return context

    return lambda function: _checked_by(check, function)


def changes(role: Role = Role.MEMBER) -> Callable[[UseCase[P, T]], UseCase[P, T]]:
    """Changes the project, or spends in it. What writes checks again, inside: see `store.projects.changing`."""

    def check(context: Context) -> Context:
        require(context, role)
        context = _as_it_is_now(context)
        require_changeable(context.project)
        return context

    return lambda function: _checked_by(check, function)


def manages(function: UseCase[P, T]) -> UseCase[P, T]:
    """Acts on the whole workspace, which only an admin may."""

    def check(context: Context) -> Context:
        require(context, Role.ADMIN)
        return context

    return _checked_by(check, function)

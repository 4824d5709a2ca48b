"""Where an interface or the library gets its `Context`."""

from citelens.app.context import Context, default_among, named_among, open_context, projects_open_to
from citelens.demo.opening import configured_workspace, open_demo
from citelens.errors import NotFoundError
from citelens.i18n import _
from citelens.model.access import OPERATOR, Actor
from citelens.model.projects import Project, ProjectState
from citelens.settings import Settings, load_settings
from citelens.store.projects import no_such_project
from citelens.workspace import Workspace


def open_for_operator(project: str | None, settings: Settings | None = None) -> Context:
    """For commands and the library. `project` is a name or a key; with none, CITELENS_PROJECT is heeded."""
    settings = settings or load_settings()
    return open_context(configured_workspace(settings), OPERATOR, settings.project if project is None else project)


def open_for_upkeep(settings: Settings | None = None) -> Context:
    """For commands about the whole workspace, to which it does not matter which project is open."""
    return _any_project(configured_workspace(settings or load_settings()), OPERATOR, None)


def open_for_visitor(settings: Settings, actor: Actor, key: str | None, *, demo: bool) -> Context:
    """For the dashboard. It shows which project is open, so with no `key`, any of the visitor's will do."""
    workspace = open_demo(settings) if demo else configured_workspace(settings)
    workspace.is_served = True
    if key is None:
        return _any_project(workspace, actor, settings.project)
    projects, is_limited = _at_least_one(workspace, actor)
    if project := named_among(projects, key):
        return Context(workspace, actor, project, is_limited)
    raise no_such_project()


def _at_least_one(workspace: Workspace, actor: Actor) -> tuple[list[Project], bool]:
    projects, is_limited = projects_open_to(workspace, actor)
    if not projects:
        raise NotFoundError(_("No project is open to you. Ask an admin."))
    return projects, is_limited


def _any_project(workspace: Workspace, actor: Actor, preferred: str | None) -> Context:
    projects, is_limited = _at_least_one(workspace, actor)
    first_active = min(projects, key=lambda each: each.state is not ProjectState.ACTIVE)
    project = named_among(projects, preferred or "") or default_among(projects) or first_active
    return Context(workspace, actor, project, is_limited)

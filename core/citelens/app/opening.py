"""Where an interface or the library gets its `Context`."""

from citelens.app.context import Context, default_among, named_among, open_context, projects_open_to
from citelens.demo.opening import configured_workspace, open_demo
from citelens.errors import NotFoundError
from citelens.i18n import _
from citelens.model.access import OPERATOR, Actor
from citelens.model.projects import ProjectState
from citelens.settings import Settings, load_settings


def open_for_operator(project: str | None, settings: Settings | None = None) -> Context:
    """For commands and the library. `project` is a name or a key; with none, CITELENS_PROJECT is heeded."""
    settings = settings or load_settings()
    return open_context(configured_workspace(settings), OPERATOR, settings.project if project is None else project)


def open_for_visitor(settings: Settings, actor: Actor, project: str | None, *, demo: bool) -> Context:
    """For the dashboard. It shows which project is open, so with none named, any of the visitor's will do."""
    workspace = open_demo(settings) if demo else configured_workspace(settings)
    if project is not None:
        return open_context(workspace, actor, project)
    projects, is_limited = projects_open_to(workspace, actor)
    if not projects:
        raise NotFoundError(_("No project is open to you. Ask an admin."))
    first = min(projects, key=lambda each: each.state is not ProjectState.ACTIVE)
    chosen = (settings.project and named_among(projects, settings.project)) or default_among(projects) or first
    return Context(workspace, actor, chosen, is_limited)

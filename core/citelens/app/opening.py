"""Where an interface or the library gets its `Context`."""

from citelens.app.context import Context, default_among, named_among, no_such_project, open_context, projects_open_to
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


def open_for_upkeep(settings: Settings | None = None) -> Context:
    """For commands about the whole workspace, to which it does not matter which project is open."""
    return open_for_visitor(settings or load_settings(), OPERATOR, None, demo=False)


def open_for_visitor(settings: Settings, actor: Actor, key: str | None, *, demo: bool) -> Context:
    """For the dashboard. It shows which project is open, so with no `key`, any of the visitor's will do."""
    workspace = open_demo(settings) if demo else configured_workspace(settings)
    projects, is_limited = projects_open_to(workspace, actor)
    if not projects:
        raise NotFoundError(_("No project is open to you. Ask an admin."))
    if key is None:
        first = min(projects, key=lambda each: each.state is not ProjectState.ACTIVE)
        chosen = named_among(projects, settings.project or "") or default_among(projects) or first
    elif found := named_among(projects, key):
        chosen = found
    else:
        raise no_such_project()
    return Context(workspace, actor, chosen, is_limited)

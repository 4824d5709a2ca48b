"""Checking the connections with a few real calls, which are charged to the project."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct

from citelens import engines
from citelens.app.connections import TypedKeys
from citelens.app.context import Context, changes, reads
from citelens.doctor.plan import CheckPlan, make_plan, usual_model
from citelens.doctor.report import examine
from citelens.errors import CitelensError
from citelens.i18n import _, language
from citelens.jobs import local
from citelens.model.access import Role
from citelens.model.engines import split_model
from citelens.render.checkup import Report
from citelens.workspace import Workspace


class LatestCheck(Struct):
    number: int  # how many this person has started in this project, since the server did
    is_running: bool
    report: Report | None
    error: str | None


@dataclass
class _Started:
    number: int
    plan: CheckPlan | None  # dropped once used, as its keys may have been typed
    language: str
    report: Report | None = None


# By workspace, project and author, not by browser session, so that a reload neither loses a paid report nor pays again.
_started: dict[tuple[Workspace, int, str], _Started] = {}
_starting = threading.Lock()


def _owner(context: Context) -> tuple[Workspace, int, str]:
    return context.workspace, context.project.id, context.actor.name


def _plan(context: Context, models: Sequence[str], typed_keys: TypedKeys) -> CheckPlan:
    settings = context.workspace.settings
    wanted = list(dict.fromkeys(map(split_model, models))) or [
        (engine, usual_model(settings, engine))
        for engine in engines.usable_engines(settings, typed_keys) or engines.connected_engines(settings)
    ]
    if not wanted:
        raise CitelensError(_("There is no connection to check; set GEMINI_API_KEY, or another engine's key."))
    connected = [
        (engines.connect_as(settings, engine, context.actor.name, typed_keys), name) for engine, name in wanted
    ]
    return make_plan(context.workspace, connected)


@reads(Role.MEMBER)
def describe_check(context: Context, models: Sequence[str], typed_keys: TypedKeys) -> str:
    """What it would call and cost. With no `models`, each connected engine's usual one is checked."""
    return _plan(context, models, typed_keys).describe(context.workspace.preferences().currency)


@changes()
def run_check(context: Context, models: Sequence[str]) -> Report:
    return examine(context.workspace, context.project.id, context.actor.name, _plan(context, models, {}))


@local.local_job
def _check_connections(workspace: Workspace, project_id: int, author: str) -> None:
    started = _started[workspace, project_id, author]
    if plan := started.plan:
        started.plan = None
        language.set(started.language)
        started.report = examine(workspace, project_id, author, plan)


@changes()
def start_check(context: Context, models: Sequence[str], typed_keys: TypedKeys) -> None:
    """In the background. While one is under way, another is not started."""
    plan, owner = _plan(context, models, typed_keys), _owner(context)
    with _starting:
        if not local.is_running(_check_connections, *owner):
            _started[owner] = _Started(_started[owner].number + 1 if owner in _started else 1, plan, language.get())
            local.start(_check_connections, *owner)


@reads(Role.MEMBER)
def latest_check(context: Context) -> LatestCheck:
    owner = _owner(context)
    is_running, started = local.is_running(_check_connections, *owner), _started.get(owner)
    error = local.last_error(_check_connections, *owner)
    return LatestCheck(started.number if started else 0, is_running, started.report if started else None, error)

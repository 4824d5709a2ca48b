"""Contexts in a workspace with two projects."""

from msgspec.structs import replace

from citelens.app.context import open_context
from citelens.app.projects import create_project
from citelens.model.access import OPERATOR, Actor, Role
from citelens.model.projects import ProjectState
from citelens.store.database import save
from citelens.store.tables import AccessLimit


def two_projects(workspace):
    first = open_context(workspace, OPERATOR, None)
    return first, open_context(workspace, OPERATOR, create_project(first, "Second").key)


def member_limited_to(context):
    with context.db.write() as transaction:
        save(transaction, AccessLimit("client@x.example", context.project.id))
    return open_context(context.workspace, Actor("client@x.example", Role.MEMBER), context.project.key)


def archive(context):
    with context.db.write() as transaction:
        save(transaction, replace(context.project, state=ProjectState.ARCHIVED))

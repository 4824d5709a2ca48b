from citelens.app import projects
from tests.access.table import ADMIN, VIEWER, Case

CLIENT = "@client.example"


def as_admin(use):
    """Prepares only for an admin, so that the others are refused by the use case itself."""
    return use.args[0] if use.args[0].is_admin else None


def restore(use, things):
    if admin := as_admin(use):
        projects.archive_project(admin, things.project.key)
    return use(things.project.key)


def lift(use, things):
    if admin := as_admin(use):
        projects.set_limit(admin, CLIENT, [things.project.key])
    return use(CLIENT)


CASES = [
    Case(projects.list_projects, VIEWER, sweeping=True),
    Case(projects.name_to_show, VIEWER),
    Case(projects.create_project, ADMIN, lambda use, things: use("New"), sweeping=True),
    Case(projects.rename_project, ADMIN, lambda use, things: use(things.project.key, "Renamed"), sweeping=True),
    Case(projects.archive_project, ADMIN, lambda use, things: use(things.project.key), sweeping=True),
    Case(projects.restore_project, ADMIN, restore, sweeping=True),
    Case(projects.plan_deletion, ADMIN, lambda use, things: use(things.project.key), sweeping=True),
    Case(projects.delete_project, ADMIN, lambda use, things: use(things.project.key), sweeping=True),
    Case(projects.list_limits, ADMIN, sweeping=True),
    Case(projects.set_limit, ADMIN, lambda use, things: use(CLIENT, [things.project.key]), sweeping=True),
    Case(projects.unlimited_people, ADMIN, sweeping=True),
    Case(projects.lifting_warning, ADMIN, lift, sweeping=True),
    Case(projects.lift_limit, ADMIN, lift, sweeping=True),
]

"""`citelens projects`."""

from typing import Annotated

import typer

from citelens.cli.confirming import Yes, confirm
from citelens.cli.terminal import AsJson, context_for, say, say_json, say_table, upkeep_context, warn
from citelens.i18n import _

app = typer.Typer(help="Keep each client's or product's work apart.", no_args_is_help=True, rich_markup_mode=None)
Name = Annotated[str, typer.Argument(metavar="NAME")]
Who = Annotated[str, typer.Argument(metavar="WHO", help="An email address, or @ and a domain.")]


def _key(name: str) -> str:
    return context_for(name).project.key


@app.command()
def add(name: Name) -> None:
    """Create a project."""
    from citelens.app.projects import create_project

    say(_("Created “{name}”. Work in it with --project.", name=create_project(upkeep_context(), name).name))


@app.command("list")
def list_projects(as_json: AsJson = False) -> None:
    """List the projects, and who is limited to each."""
    from citelens.app import projects
    from citelens.app.context import default_among
    from citelens.model.projects import ProjectState

    context = upkeep_context()
    found, limits = projects.list_projects(context), projects.list_limits(context)
    default = default_among(found)
    limited = {each.key: [limit.who for limit in limits if each in (limit.projects or ())] for each in found}
    if as_json:
        say_json(
            [
                {
                    "name": each.name,
                    "key": each.key,
                    "archived": each.state is ProjectState.ARCHIVED,
                    "default": each is default,
                    "limited": limited[each.key],
                }
                for each in found
            ]
        )
        return

    def notes(is_default: bool, state: ProjectState) -> str:
        return ", ".join(
            note
            for note, holds in ((_("default"), is_default), (_("archived"), state is ProjectState.ARCHIVED))
            if holds
        )

    rows = [(each.name, each.key, notes(each is default, each.state), ", ".join(limited[each.key])) for each in found]
    say_table((_("Project"), _("In URLs"), _("Notes"), _("Limited people")), rows, text_columns=4)
    for limit in limits:
        if not limit.projects:
            say(limit.describe())
        if caution := limit.caution():
            warn(caution)
    if len(found) > 1 and (unlimited := projects.unlimited_people(context)):
        say(_(projects.UNLIMITED, people=", ".join(unlimited)))


@app.command()
def rename(name: Name, new_name: Annotated[str, typer.Argument(metavar="NEW_NAME")]) -> None:
    """Rename a project. Links to it keep working."""
    from citelens.app.projects import rename_project

    say(_("Renamed to “{name}”.", name=rename_project(upkeep_context(), _key(name), new_name).name))


@app.command()
def archive(name: Name) -> None:
    """Make a project read-only, and stop its runs and schedules."""
    from citelens.app.projects import ARCHIVED, archive_project

    say(_(ARCHIVED, name=archive_project(upkeep_context(), _key(name)).name))


@app.command()
def restore(name: Name) -> None:
    """Bring back an archived project. Its runs and schedules stay stopped."""
    from citelens.app.projects import RESTORED, restore_project

    say(_(RESTORED, name=restore_project(upkeep_context(), _key(name)).name))


@app.command()
def delete(name: Name, yes: Yes = False) -> None:
    """Erase a project for good. What its calls cost stays in the workspace's totals."""
    from citelens.app.projects import delete_project, plan_deletion
    from citelens.app.settings import told_truly

    context = context_for(name)
    plan = plan_deletion(context, context.project.key)
    confirm(plan.warning(), yes)
    is_scrubbed = delete_project(context, plan.project.key)
    say(told_truly(_("Deleted “{name}”.", name=plan.project.name), is_scrubbed))


@app.command()
def limit(who: Who, names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> None:
    """Let a viewer or member see only these projects. It replaces any earlier limit of theirs."""
    from citelens.app.projects import set_limit

    saved = set_limit(upkeep_context(), who, [_key(name) for name in names])
    say(saved.describe())
    if caution := saved.caution():
        warn(caution)


@app.command()
def unlimit(who: Who, yes: Yes = False) -> None:
    """Lift a limit, which opens other projects to them."""
    from citelens.app.projects import lift_limit, lifting_warning

    context = upkeep_context()
    confirm(lifting_warning(context, who), yes)
    say(lift_limit(context, who).describe())

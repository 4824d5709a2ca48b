"""Commands about prompt sets."""

from pathlib import Path
from typing import Annotated

import typer

from citelens.cli.confirming import Yes, confirm
from citelens.cli.terminal import AsJson, InProject, announced_context, say, say_json, say_table
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.readers.files import open_file

app = typer.Typer(help="Keep sets of prompts to monitor.")


@app.command()
def add(
    file: Path,
    set_name: Annotated[str, typer.Option("--set", help="The set; it is made if need be.")],
    column: Annotated[str | None, typer.Option(help="The prompts' column: its heading, or its number from 1.")] = None,
    header: Annotated[int | None, typer.Option(min=0, help="The header's line number; 0 if there is none.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The name of the sheet, in a workbook.")] = None,
    whole_lines: Annotated[bool, typer.Option("--whole-lines", help="Do not split lines into columns.")] = False,
    project: InProject = None,
) -> None:
    """Add prompts from a text, CSV, TSV or xlsx file. Stops if it is not clear where they are."""
    from citelens.app.prompts import add_prompts
    from citelens.readers.prompt_files import DoubtError, read_prompt_file
    from citelens.readers.sheets import MAX_FILE_BYTES

    with open_file(file) as opened:
        data = opened.read(MAX_FILE_BYTES + 1)
    try:
        found = read_prompt_file(
            file.name, data, column=column, header=header, sheet_name=sheet, whole_lines=whole_lines
        )
    except DoubtError as doubt:
        how = _("Say which with --column HEADING, --header LINE (0 for none), --sheet NAME or --whole-lines.")
        raise CitelensError(f"{doubt} {how}") from doubt
    added = add_prompts(announced_context(project), set_name, found.prompts).new
    duplicates = found.duplicates + len(found.prompts) - added
    say(
        _("Added {added:,} to “{name}”; duplicates: {duplicates:,}.", added=added, name=set_name, duplicates=duplicates)
    )


@app.command()
def remove(name: str, yes: Yes = False, project: InProject = None) -> None:
    """Delete a set, with its schedules, and stop its run. Past answers stay."""
    from citelens.app import prompts

    context = announced_context(project)
    set_id = prompts.find_set(context, name)
    confirm(prompts.plan_deletion(context, set_id).warning, yes)
    prompts.delete_set(context, set_id)
    say(_("Deleted."))


@app.command("list")
def list_prompts(
    set_name: Annotated[str | None, typer.Option("--set", help="Without it, lists the sets.")] = None,
    as_json: AsJson = False,
    project: InProject = None,
) -> None:
    """List a set's prompts."""
    from citelens.app import prompts

    context = announced_context(project)
    if set_name is None:
        sets = [{"name": each.name, "prompts": each.size} for each in prompts.list_sets(context)]
        if as_json:
            say_json(sets)
        else:
            say_table((_("Prompt set"), _("Prompts")), ([str(value) for value in each.values()] for each in sets))
        return
    found = prompts.prompts_in(context, prompts.find_set(context, set_name))
    if as_json:
        say_json(found)
    else:
        say("\n".join(" ".join([*each.text.split(), *(f"[{tag}]" for tag in each.tags)]) for each in found))

"""Commands about tracked brands."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from citelens.cli.terminal import AsJson, InProject, announced_context, say, say_json, say_table, warn
from citelens.errors import NotFoundError
from citelens.i18n import _

if TYPE_CHECKING:
    from citelens.model.monitoring import Brand

app = typer.Typer(help="Track your own and competitors' brands.")


def _additions(before: "Brand", after: "Brand") -> str:
    added = [each for each in after.sites if each not in before.sites]
    added += [each for each in after.aliases if each not in before.aliases]
    if after.own and not before.own:
        added.append(_("ours"))
    if not added:
        return _("{name} was already tracked, and nothing was added to it.", name=after.name)
    return _("{name} was already tracked. Added to it: {added}", name=after.name, added=", ".join(added))


@app.command()
def add(
    name: str,
    domain: Annotated[list[str] | None, typer.Option(help="A domain, subdomain or path. Repeat for more.")] = None,
    alias: Annotated[list[str] | None, typer.Option(help="Another name it goes by. Repeat, or use commas.")] = None,
    own: Annotated[bool, typer.Option("--own", help="It is ours.")] = False,
    project: InProject = None,
) -> None:
    """Track a brand, or add domains and aliases to one. It applies to all history."""
    from citelens.app.brands import add_or_extend_brand, find_brand, split_sites
    from citelens.text.domains import explain_part, parts_of_domains

    context = announced_context(project)
    try:
        before = find_brand(context, name)
    except NotFoundError:
        before = None
    if not (before or domain):
        raise typer.BadParameter(_("a new brand needs one"), param_hint="--domain")
    brand = add_or_extend_brand(context, name, domain or (), alias or (), own=own)
    if before:
        say(_additions(before, brand))
    say(_("Tracking {name}: {sites}", name=brand.name, sites=", ".join(brand.sites)))
    for site in parts_of_domains(brand.sites):
        if str(site) in split_sites(domain or ()):
            command = shlex.join(
                [
                    "citelens",
                    "brands",
                    "add",
                    brand.name,
                    "--domain",
                    site.domain,
                    *(["--project", project] if project else []),
                ]
            )
            warn(explain_part(site))
            warn(_("If all of {domain} is this brand's, run: {command}", domain=site.domain, command=command))


@app.command("list")
def list_brands(as_json: AsJson = False, project: InProject = None) -> None:
    """List the tracked brands."""
    from citelens.app.brands import tracked_brands

    brands = tracked_brands(announced_context(project))
    if as_json:
        say_json(
            [
                {
                    "name": each.name,
                    "own": each.own,
                    "domains": each.sites,
                    "aliases": each.aliases,
                    "exclusions": each.exclusions,
                }
                for each in brands
            ]
        )
        return
    rows = [
        (each.name, _("ours") if each.own else "", *map(", ".join, (each.sites, each.aliases, each.exclusions)))
        for each in brands
    ]
    say_table((_("Brand"), "", _("Domains"), _("Aliases"), _("Excluded")), rows, text_columns=5)


@app.command("matches")
def show_matches(
    name: str,
    latest: Annotated[int, typer.Option(min=1, max=10**6, help="How many of the latest answers to search.")] = 1_000,
    as_json: AsJson = False,
    project: InProject = None,
) -> None:
    """Show which spellings count as mentions of a brand, with examples, and which prompts name it."""
    from citelens.app.brands import find_brand, find_matches

    context = announced_context(project)
    found = find_matches(context, find_brand(context, name).id, latest=latest)
    if as_json:
        spellings = [
            {"text": each.text, "answers": each.answers, "examples": list(map(str, each.examples))}
            for each in found.spellings
        ]
        counts = {"searched": found.searched, "mentioning": found.mentioning}
        say_json(counts | {"spellings": spellings, "branded_prompts": found.branded_prompts})
        return
    say(found.describe())
    for spelling in found.spellings:
        say(f"\n{spelling.text} ({spelling.answers:,})")
        for example in spelling.examples:
            say(f"  {example}")
    if found.branded_prompts:
        say(f"\n{_('Prompts that name it')} ({len(found.branded_prompts):,})")
        for prompt in found.branded_prompts:
            say(f"  {' '.join(prompt.split())}")


@app.command()
def exclude(
    name: str,
    phrases: Annotated[list[str], typer.Argument(help='Such as "Zoom in", or one spelling exactly as it is written.')],
    undo: Annotated[bool, typer.Option("--undo", help="Count them again.")] = False,
    project: InProject = None,
) -> None:
    """Stop counting a brand's name as a mention in these phrases. It applies to all history."""
    from citelens.app.brands import exclude_phrases, find_brand

    context = announced_context(project)
    brand = exclude_phrases(context, find_brand(context, name).id, phrases, undo=undo)
    if brand.exclusions:
        say(_("Excluded for {name}: {phrases}", name=brand.name, phrases=", ".join(brand.exclusions)))
    else:
        say(_("Nothing is excluded for {name}.", name=brand.name))


@app.command()
def remove(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even on a terminal.")] = False,
    project: InProject = None,
) -> None:
    """Stop tracking a brand. No answer is deleted."""
    from citelens.app.brands import find_brand, removal_warning, remove_brand

    context = announced_context(project)
    brand = find_brand(context, name)
    if sys.stdin.isatty() and not yes:
        warn(removal_warning(brand))
        typer.confirm(_("Stop tracking it?"), abort=True, err=True)
    remove_brand(context, brand.id)
    say(_("No longer tracking {name}.", name=brand.name))

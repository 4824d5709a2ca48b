"""Commands about tracked brands."""

from typing import Annotated

import typer

from citelens.cli.terminal import AsJson, say, say_json, say_table, workspace
from citelens.i18n import _

app = typer.Typer(help="Track your own and competitors' brands.")


@app.command()
def add(
    name: str,
    domain: Annotated[list[str], typer.Option(help="A domain, subdomain or path. Repeat for more.")],
    alias: Annotated[list[str] | None, typer.Option(help="Another name it goes by. Repeat for more.")] = None,
    own: Annotated[bool, typer.Option("--own", help="It is ours.")] = False,
) -> None:
    """Track a brand, or add domains and aliases to one. It applies to all history."""
    from citelens.store.brands import save_brand

    brand = save_brand(workspace().db, name, domain, alias or (), own=own)
    say(_("Tracking {name}: {sites}", name=brand.name, sites=", ".join(brand.sites)))


@app.command("list")
def list_brands(as_json: AsJson = False) -> None:
    """List the tracked brands."""
    from citelens.store.brands import tracked_brands

    brands = tracked_brands(workspace().db)
    if as_json:
        say_json(
            [{"name": each.name, "own": each.own, "domains": each.sites, "aliases": each.aliases} for each in brands]
        )
        return
    rows = [(each.name, _("ours") * each.own, ", ".join(each.sites), ", ".join(each.aliases)) for each in brands]
    say_table((_("Brand"), "", _("Domains"), _("Aliases")), rows, text_columns=4)


@app.command()
def remove(name: str) -> None:
    """Stop tracking a brand. No answer is deleted."""
    from citelens.store.brands import remove_brand

    remove_brand(workspace().db, name)
    say(_("No longer tracking {name}.", name=name))

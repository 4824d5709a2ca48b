"""A project's brands and domain categories.

An edit to a brand applies to all of the project's history, so it starts the job that searches stored answers again.
"""

from collections.abc import Sequence

from citelens.analytics.matches import Example as Example
from citelens.analytics.matches import Matches as Matches
from citelens.analytics.matches import Spelling as Spelling
from citelens.analytics.matches import matches
from citelens.app.context import Context, changes, reads
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs.analysis import analyse_soon
from citelens.model.monitoring import Brand
from citelens.store import brands
from citelens.store.brands import split_sites as split_sites
from citelens.text.lists import split_list


@reads()
def tracked_brands(context: Context) -> list[Brand]:
    """Our own first."""
    return brands.tracked_brands(context.db, context.project.id)


@reads()
def find_brand(context: Context, name: str) -> Brand:
    """Case and width do not matter."""
    return brands.find_brand(context.db, context.project.id, name)


@reads()
def find_matches(context: Context, brand_id: int, *, latest: int = 1_000) -> Matches:
    """What counts as the brand's mentions, in the latest answers that the actor may read."""
    brand = brands.with_id(brands.tracked_brands(context.db, context.project.id), brand_id)
    return matches(context.db, brand, context.viewpoint, latest)


@changes()
def add_brand(
    context: Context,
    name: str,
    sites: Sequence[str],
    aliases: Sequence[str] = (),
    *,
    own: bool = False,
    exclusions: Sequence[str] = (),
) -> Brand:
    """Track a new brand. A name or site that the project has already is refused."""
    saved = brands.add_brand(context.db, context.project.id, name, sites, aliases, own=own, exclusions=exclusions)
    analyse_soon(context.workspace, context.project.id)
    return saved


@changes()
def add_or_extend_brand(
    context: Context, name: str, sites: Sequence[str], aliases: Sequence[str] = (), *, own: bool = False
) -> Brand:
    """Track a new brand, or add to the one of that name."""
    saved = brands.save_brand(context.db, context.project.id, name, sites, aliases, own=own)
    analyse_soon(context.workspace, context.project.id)
    return saved


@changes()
def edit_brand(
    context: Context,
    seen: Brand,
    *,
    name: str | None = None,
    sites: Sequence[str] | None = None,
    aliases: Sequence[str] | None = None,
    exclusions: Sequence[str] | None = None,
    own: bool | None = None,
) -> Brand:
    """Saves only what differs from `seen`, the brand as its editor saw it, so that others' edits since then stand."""
    saved = brands.edit_brand(
        context.db, context.project.id, seen, name=name, sites=sites, aliases=aliases, exclusions=exclusions, own=own
    )
    analyse_soon(context.workspace, context.project.id)
    return saved


@changes()
def exclude_phrases(context: Context, brand_id: int, phrases: Sequence[str], *, undo: bool = False) -> Brand:
    """Stop counting the brand's name as a mention in these phrases; or, with `undo`, count it again."""
    brand = brands.with_id(brands.tracked_brands(context.db, context.project.id), brand_id)
    phrases = split_list(phrases)
    if undo and (unknown := [each for each in phrases if each not in brand.exclusions]):
        raise CitelensError(_("“{phrase}” is not excluded for {name}.", phrase=unknown[0], name=brand.name))
    wanted = [each for each in brand.exclusions if each not in phrases] if undo else [*brand.exclusions, *phrases]
    saved = brands.edit_brand(context.db, context.project.id, brand, exclusions=wanted)
    analyse_soon(context.workspace, context.project.id)
    return saved


def removal_warning(brand: Brand) -> str:
    return _(
        "{name} will leave every figure, and its domains, aliases and exclusions will be forgotten. "
        "No answer is deleted.",
        name=brand.name,
    )


@changes()
def remove_brand(context: Context, brand_id: int) -> None:
    brands.remove_brand(context.db, context.project.id, brand_id)
    analyse_soon(context.workspace, context.project.id)


@reads()
def categories(context: Context) -> dict[str, str]:
    """The category of each domain that has one."""
    return brands.categories(context.db, context.project.id)


@changes()
def set_category(context: Context, domain: str, name: str | None) -> None:
    """With no name, the domain loses its category."""
    brands.set_category(context.db, context.project.id, domain, name)

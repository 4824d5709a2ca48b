"""Tracked brands and domain categories."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from unicodedata import normalize

from sqlalchemy import Connection, select

from citelens.errors import CitelensError, NotFoundError
from citelens.i18n import _
from citelens.model.access import Viewpoint
from citelens.model.calls import CallStatus
from citelens.model.monitoring import UNWANTED, Brand
from citelens.store.database import Database, load, save, storable
from citelens.store.history import visible
from citelens.store.projects import changing
from citelens.store.tables import BRAND, CALL, CATEGORY, PROMPT, Category
from citelens.text.domains import parse_site
from citelens.text.lists import split_list, unquoted
from citelens.text.names import Name

MAX_BRANDS = 100
# A path may hold a space or a comma, so they divide only before another host, or at the end.
_BETWEEN_SITES = re.compile(r"[\s,，、､]+(?=[^\s,/]*[.．。:]|$)|\n")


def _brands_of(connection: Connection, project_id: int) -> list[Brand]:
    return load(connection, Brand, BRAND.c.project_id == project_id, order=BRAND.c.id)


def tracked_brands(database: Database, project_id: int) -> list[Brand]:
    """Our own first."""
    with database.read() as connection:
        return sorted(_brands_of(connection, project_id), key=lambda brand: not brand.own)


def _named(brands: Iterable[Brand], name: str) -> Brand | None:
    """Case and width do not tell brands apart, though the very same spelling wins."""

    def plain(text: str) -> list[str]:
        return normalize("NFKC", text).casefold().split()

    namesakes = [brand for brand in brands if plain(brand.name) == plain(name)]
    return min(namesakes, key=lambda brand: brand.name != name, default=None)


def brand_named(database: Database, project_id: int, name: str) -> Brand | None:
    return _named(tracked_brands(database, project_id), name)


def find_brand(database: Database, project_id: int, name: str) -> Brand:
    if brand := brand_named(database, project_id, name):
        return brand
    raise NotFoundError(_("There is no brand named “{name}”.", name=name))


def split_sites(typed: Iterable[str]) -> list[str]:
    """Sites in their stored form, from text that has spaces or commas between them."""
    sites = (site for text in typed for each in _BETWEEN_SITES.split(storable(text)) if (site := each.strip()))
    return list(dict.fromkeys(str(parse_site(site)) for site in sites))


def _phrases(typed: Iterable[str]) -> list[str]:
    return split_list(map(storable, typed))


def _check_exclusions(brand: Brand, exclusions: Iterable[str]) -> None:
    """One that holds none of the names would do nothing, unnoticed."""
    names = [Name(unquoted(name)) for name in (brand.name, *brand.aliases)]
    for phrase in exclusions:
        if not any(name.occurs_in(unquoted(phrase)) for name in names):
            message = _(
                "“{phrase}” does not contain {name} or an alias as a word of its own, so there is nothing to exclude.",
                phrase=phrase,
                name=brand.name,
            )
            raise CitelensError(message)


def _store(connection: Connection, brand: Brand, others: Sequence[Brand]) -> Brand:
    if not brand.name or not brand.sites:
        raise CitelensError(_("A brand needs a name and at least one domain."))
    for other in others:
        if shared := set(brand.sites) & set(other.sites):
            raise CitelensError(_("{site} already belongs to “{name}”.", site=min(shared), name=other.name))
    if not brand.id:
        if len(others) >= MAX_BRANDS:
            raise CitelensError(_("A project tracks at most {limit} brands.", limit=MAX_BRANDS))
        # The first colour is kept for our own brand.
        taken = {other.colour for other in others}
        brand.colour = next(each for each in count(0 if brand.own else 1) if each not in taken)
    return save(connection, brand)


def _refuse_namesake(brands: Iterable[Brand], name: str) -> None:
    if namesake := _named(brands, name):
        raise CitelensError(
            _("There is already a brand named “{name}”. Edit that one, or choose another name.", name=namesake.name)
        )


def _as_typed(
    project_id: int, name: str, sites: Sequence[str], aliases: Sequence[str], exclusions: Sequence[str], own: bool
) -> Brand:
    return Brand(
        project_id=project_id,
        name=storable(name).strip(),
        sites=split_sites(sites),
        aliases=_phrases(aliases),
        exclusions=_phrases(exclusions),
        own=own,
    )


def add_brand(
    database: Database,
    project_id: int,
    name: str,
    sites: Sequence[str],
    aliases: Sequence[str] = (),
    *,
    own: bool = False,
    exclusions: Sequence[str] = (),
) -> Brand:
    """Track a new brand. A name that is taken is refused."""
    brand = _as_typed(project_id, name, sites, aliases, exclusions, own)
    with changing(database, project_id) as connection:
        others = _brands_of(connection, project_id)
        _refuse_namesake(others, brand.name)
        _check_exclusions(brand, brand.exclusions)
        return _store(connection, brand, others)


def save_brand(
    database: Database,
    project_id: int,
    name: str,
    sites: Sequence[str],
    aliases: Sequence[str] = (),
    *,
    own: bool = False,
    exclusions: Sequence[str] = (),
) -> Brand:
    """Track a new brand, or add to the one of that name."""
    typed = _as_typed(project_id, name, sites, aliases, exclusions, own)
    with changing(database, project_id) as connection:
        brands = _brands_of(connection, project_id)
        brand = _named(brands, typed.name) or typed
        brand.own = brand.own or own
        brand.sites = list(dict.fromkeys([*brand.sites, *typed.sites]))
        brand.aliases = _phrases([*brand.aliases, *typed.aliases])
        brand.exclusions = _phrases([*brand.exclusions, *typed.exclusions])
        return _store(connection, brand, [other for other in brands if other is not brand])


def with_id(brands: Iterable[Brand], brand_id: int) -> Brand:
    for brand in brands:
        if brand.id == brand_id:
            return brand
    raise NotFoundError(_("This brand is no longer tracked."))


def _with_changes(current: Sequence[str], seen: Sequence[str], typed: Sequence[str]) -> list[str]:
    """What was typed, less what others have removed since it was seen, and with what they have added."""
    kept = [item for item in typed if item in current or item not in seen]
    return list(dict.fromkeys([*kept, *(item for item in current if item not in seen)]))


def edit_brand(
    database: Database,
    project_id: int,
    seen: Brand,
    *,
    name: str | None = None,
    sites: Sequence[str] | None = None,
    aliases: Sequence[str] | None = None,
    exclusions: Sequence[str] | None = None,
    own: bool | None = None,
) -> Brand:
    """Saves only what differs from the brand as its editor saw it, so that others' edits since then stand."""
    with changing(database, project_id) as connection:
        brands = _brands_of(connection, project_id)
        brand = with_id(brands, seen.id)
        others = [other for other in brands if other is not brand]
        if name is not None and (name := storable(name).strip()) != seen.name:
            if brand.name not in (seen.name, name):
                raise CitelensError(
                    _("Someone has renamed this brand to “{name}” meanwhile, so nothing was changed.", name=brand.name)
                )
            _refuse_namesake(others, name)
            brand.name = name
        if own is not None and own != seen.own:
            brand.own = own
        if sites is not None:
            brand.sites = _with_changes(brand.sites, seen.sites, split_sites(sites))
        if aliases is not None:
            brand.aliases = _with_changes(_phrases(brand.aliases), _phrases(seen.aliases), _phrases(aliases))
        if exclusions is not None:
            brand.exclusions = _with_changes(brand.exclusions, seen.exclusions, _phrases(exclusions))
            _check_exclusions(brand, (each for each in _phrases(exclusions) if each not in seen.exclusions))
        return _store(connection, brand, others)


def remove_brand(database: Database, project_id: int, brand_id: int) -> None:
    with changing(database, project_id) as connection:
        connection.execute(BRAND.delete().where(BRAND.c.id == with_id(_brands_of(connection, project_id), brand_id).id))


def latest_answers(database: Database, viewpoint: Viewpoint, limit: int) -> list[tuple[str | None, str]]:
    """The prompt and text of complete answers, newest first, to try a brand's names on."""
    query = (
        select(PROMPT.c.text, CALL.c.text)
        .outerjoin_from(CALL, PROMPT)
        .where(visible(viewpoint), CALL.c.status == CallStatus.COMPLETE, CALL.c.removed.is_(None))
        .where(CALL.c.text.is_not(None))
        .order_by(CALL.c.at.desc(), CALL.c.id.desc())
    )
    return [(prompt, text) for prompt, text in database.rows(query.limit(limit))]


def categories(database: Database, project_id: int) -> dict[str, str]:
    return {
        row.domain: row.name
        for row in database.rows(
            select(CATEGORY).where(CATEGORY.c.project_id == project_id).order_by(CATEGORY.c.domain)
        )
    }


def unwanted_domains(database: Database, project_id: int) -> set[str]:
    return {domain for domain, name in categories(database, project_id).items() if name == UNWANTED}


def set_category(database: Database, project_id: int, typed_domain: str, name: str | None) -> None:
    domain = parse_site(typed_domain).domain
    name = storable(name or "").strip()
    with changing(database, project_id) as connection:
        if name:
            save(
                connection,
                Category(project_id=project_id, domain=domain, name=UNWANTED if name.casefold() == UNWANTED else name),
            )
        else:
            connection.execute(
                CATEGORY.delete().where(CATEGORY.c.project_id == project_id, CATEGORY.c.domain == domain)
            )

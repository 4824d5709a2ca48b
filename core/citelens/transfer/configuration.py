"""A workspace's brands, categories, prompt sets, schedules, prices and caps, as an export carries them.

An import only adds: what is here stays as it is. Each item that passes through an export or an import is noted, and is
never added again, so whatever has been removed since stays removed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import Connection, exists, select

from citelens.errors import CitelensError, StorageError
from citelens.i18n import _
from citelens.model.monitoring import MAX_REPEATS, Brand, Schedule, TaggedPrompt
from citelens.model.projects import TODO_PROJECT
from citelens.model.units import text_id
from citelens.pricing.prices import Override
from citelens.store import brands, prompts
from citelens.store.database import Database, insert_many, load, save
from citelens.store.preferences import Preferences, add_override, read_preferences, write_preferences
from citelens.store.schedules import add_schedule, set_time_zone
from citelens.store.tables import BRAND, CALL, CATEGORY, EXCHANGED, PREFERENCE, PROMPT, PROMPT_SET, SCHEDULE, SET_ITEM

# Not retention, nor what is kept or followed: each of those takes an admin's own decision.
_PREFERENCES = ("time_zone", "currency", "monthly_cap", "daily_cap")
_BRAND_LISTS = ("sites", "aliases", "exclusions")


class _Brand(Struct):
    name: str
    sites: list[str]
    aliases: list[str]
    own: bool
    exclusions: list[str] = []


class _Prompt(Struct):
    text: str
    tags: list[str]
    retired: bool


class _Schedule(Struct):
    set: str
    models: list[str]
    repeats: Annotated[int, Meta(ge=1, le=MAX_REPEATS)]
    frequency: Literal["daily", "weekly", "monthly"]
    day: Annotated[int, Meta(ge=0, le=31)]
    hour: Annotated[int, Meta(ge=0, le=23)]
    minute: Annotated[int, Meta(ge=0, le=59)]
    author: str
    enabled: bool


class Configuration(Struct):
    brands: list[_Brand]
    categories: dict[str, str]
    sets: dict[str, list[_Prompt]]
    schedules: list[_Schedule] = []
    prices: list[Override] = []
    preferences: dict[str, Any] = {}  # those that have been set


def _id(*parts: object) -> int:
    return text_id(msgspec.json.encode(parts).decode())


def _brand_id(brand: _Brand | Brand, *part: str) -> int:
    return _id("brand", brand.name.casefold(), *part)


def _schedule_id(schedule: _Schedule | Schedule, set_name: str) -> int:
    when = (schedule.frequency, schedule.day, schedule.hour, schedule.minute)
    return _id("schedule", set_name, schedule.models, schedule.repeats, *when)


def _price_id(price: Override) -> int:
    return _id("price", price.model, price.engine, price.effective)


def _ids(described: Configuration) -> Iterator[int]:
    for brand in described.brands:
        yield _brand_id(brand)
        yield from (_brand_id(brand, name, each) for name in _BRAND_LISTS for each in getattr(brand, name))
    yield from (_id("category", domain) for domain in described.categories)
    for name, items in described.sets.items():
        yield from (_id("prompt", name, text_id(item.text)) for item in items)
    yield from (_schedule_id(schedule, schedule.set) for schedule in described.schedules)
    yield from map(_price_id, described.prices)
    for name, value in described.preferences.items():
        yield from (_id("preference", name), _id("preference", name, value))


def _set_names(connection: Connection) -> dict[int, str]:
    return {row.id: row.name for row in connection.execute(select(PROMPT_SET))}


def describe(connection: Connection) -> Configuration:
    names, preferences = _set_names(connection), read_preferences(connection)
    sets: dict[str, list[_Prompt]] = defaultdict(list)
    items = select(SET_ITEM, PROMPT.c.text).join(PROMPT, PROMPT.c.id == SET_ITEM.c.prompt_id)
    for item in connection.execute(items.order_by(SET_ITEM.c.set_id, SET_ITEM.c.position)):
        sets[names[item.set_id]].append(_Prompt(item.text, item.tags, item.position is None))
    schedules = [msgspec.structs.asdict(each) | {"set": names[each.set_id]} for each in load(connection, Schedule)]
    chosen = connection.scalars(select(PREFERENCE.c.name).where(PREFERENCE.c.name.in_(_PREFERENCES)))
    return Configuration(
        msgspec.convert(load(connection, Brand, order=BRAND.c.id), list[_Brand], from_attributes=True),
        {row.domain: row.name for row in connection.execute(select(CATEGORY).order_by(CATEGORY.c.domain))},
        sets,
        msgspec.convert(schedules, list[_Schedule]),
        list(preferences.overrides),
        {name: getattr(preferences, name) for name in chosen},
    )


def _note(connection: Connection, ids: set[int], import_id: int | None = None) -> None:
    insert_many(
        connection, EXCHANGED, ("project_id", "id", "import_id"), [(TODO_PROJECT, each, import_id) for each in ids]
    )


def note_exported(database: Database, described: Configuration) -> None:
    # A full disk must not stop anyone from taking their data elsewhere.
    with suppress(StorageError), database.write() as connection:
        _note(connection, set(_ids(described)))


class _Restoring:
    def __init__(self, database: Database, new: set[int]) -> None:
        self.database = database
        self.new = new
        self.notes: list[str] = []
        self.problems: list[CitelensError] = []

    def attempt(self, name: str, add: Callable[..., object], *arguments: Any, **options: Any) -> bool:
        """One item that does not fit costs only itself."""
        try:
            add(
                self.database,
                *[TODO_PROJECT] * (add in (brands.save_brand, brands.set_category)),
                *arguments,
                **options,
            )
        except StorageError:
            raise
        except (CitelensError, ValueError, LookupError) as error:
            self._leave_out(name, error if isinstance(error, CitelensError) else _("Its value is not valid."))
            return False
        return True

    def _leave_out(self, name: str, cause: object) -> None:
        self.problems.append(CitelensError(_("“{name}” was left out. {cause}", name=name, cause=cause)))

    def add_brands(self, offered: list[_Brand], here: set[int]) -> None:
        for brand in offered:
            sites, aliases, exclusions = (
                [each for each in getattr(brand, name) if _brand_id(brand, name, each) in self.new]
                for name in _BRAND_LISTS
            )
            is_new, is_here = _brand_id(brand) in self.new, _brand_id(brand) in here
            if is_new or (is_here and (sites or aliases or exclusions)):
                options = {"own": is_new and brand.own, "exclusions": exclusions}
                self.attempt(brand.name, brands.save_brand, brand.name, sites, aliases, **options)
            elif not is_here:
                self.notes.append(_("The brand “{name}” was not added, as it has been removed here.", name=brand.name))

    def add_sets(self, offered: dict[str, list[_Prompt]]) -> None:
        for name, items in offered.items():
            if new := [item for item in items if _id("prompt", name, text_id(item.text)) in self.new]:
                self.attempt(name, _add_to_set, name, new)

    def add_schedules(self, offered: list[_Schedule]) -> None:
        new = [each for each in offered if _schedule_id(each, each.set) in self.new]
        if [each for each in new if self.attempt(each.set, _add_schedule, each) and each.enabled]:
            self.notes.append(_("Its schedules are switched off, so that nothing is spent. Turn them on in Monitors."))

    def add_preferences(self, offered: dict[str, Any]) -> None:
        """Only a workspace with no calls takes them, and no cap is ever raised or removed."""
        with self.database.read() as connection:
            here, in_use = read_preferences(connection), connection.scalar(select(exists().select_from(CALL)))
        applied, left = [], []
        for name in _PREFERENCES:
            if name not in offered or _id("preference", name) not in self.new:
                continue
            own = getattr(here, name)
            try:
                value = getattr(msgspec.convert({name: offered[name]}, Preferences), name)
                is_looser = name.endswith("_cap") and own is not None and (value is None or value > own)
            except (ValueError, ArithmeticError):
                self._leave_out(name, _("Its value is not valid."))
                continue
            if in_use or is_looser:
                left += [name] if value != own else []
            elif self.attempt(name, _set_preference, name, value) and value != own:
                applied.append(name)
        with self.database.read() as connection:
            now = read_preferences(connection)
        if applied:
            self.notes.append(_("Settings taken from the export: {settings}.", settings=_listed(applied, now)))
        if left:
            self.notes.append(_("Settings kept, though the export's differ: {settings}.", settings=_listed(left, now)))


def _listed(names: list[str], preferences: Preferences) -> str:
    def cap(usd: Decimal | None) -> str:
        return "–" if usd is None else f"${usd:,.2f}"

    described = {
        "time_zone": _("time zone {name}", name=preferences.zone.key),
        "currency": _("currency {name}", name=preferences.currency.code),
        "monthly_cap": _("monthly cap {amount}", amount=cap(preferences.monthly_cap)),
        "daily_cap": _("daily cap {amount}", amount=cap(preferences.daily_cap)),
    }
    return ", ".join(described[name] for name in names)


def _add_to_set(database: Database, name: str, items: list[_Prompt]) -> None:
    prompts.save_set(
        database, TODO_PROJECT, name, [TaggedPrompt(item.text, item.tags) for item in items if not item.retired]
    )
    retired = prompts.merge_duplicates(TaggedPrompt(item.text, item.tags) for item in items if item.retired)
    if retired:
        with database.write() as connection:
            prompts.store_prompts(connection, (item.text for item in retired))
            set_id = prompts.ensure_set(connection, TODO_PROJECT, name)
            rows = [(set_id, text_id(each.text), msgspec.json.encode(each.tags).decode()) for each in retired]
            insert_many(connection, SET_ITEM, ("set_id", "prompt_id", "tags"), rows)


def _add_schedule(database: Database, schedule: _Schedule) -> None:
    """Switched off: the workspace that it came from may still be running it."""
    plan: dict[str, Any] = msgspec.structs.asdict(schedule) | {"enabled": False}
    add_schedule(
        database,
        Schedule(project_id=TODO_PROJECT, set_id=prompts.find_set(database, TODO_PROJECT, plan.pop("set")), **plan),
    )


def _set_preference(database: Database, name: str, value: object) -> None:
    if name == "time_zone":
        set_time_zone(database, str(value))
        return
    with database.write() as connection:
        write_preferences(connection, **{name: value})


def restore(
    database: Database, offered: Configuration, import_id: Callable[[Connection], int | None], *, been_here: bool
) -> tuple[list[str], list[CitelensError]]:
    """Adds what is new to this workspace. Returns what the user should know, and what could not be added."""
    with database.read() as connection:
        here, noted = set(_ids(describe(connection))), set(connection.scalars(select(EXCHANGED.c.id)))
    ids = set(_ids(offered))
    restoring = _Restoring(database, set() if been_here else ids - here - noted)
    restoring.add_preferences(offered.preferences)
    restoring.add_brands(offered.brands, here)
    for domain, category in offered.categories.items():
        if _id("category", domain) in restoring.new:
            restoring.attempt(domain, brands.set_category, domain, category)
    restoring.add_sets(offered.sets)
    restoring.add_schedules(offered.schedules)
    for price in offered.prices:
        if _price_id(price) in restoring.new:
            restoring.attempt(price.model, add_override, price)
    with database.write() as connection:
        now_here = set(_ids(describe(connection)))
        # Brands are tidied as they are saved, so what was added is not always spelt as it was offered.
        if added := (now_here - here) if restoring.new else set():
            _note(connection, added, import_id(connection))
        _note(connection, ids if been_here else ids & now_here)
    return restoring.notes, restoring.problems


def remove_added(connection: Connection, import_id: int) -> None:
    """Removes what the import added, but for the time zone, by which later records and schedules have been read."""
    of_import = EXCHANGED.delete().where(EXCHANGED.c.import_id == import_id)
    if not (added := set(connection.scalars(of_import.returning(EXCHANGED.c.id)))):
        return
    for brand in load(connection, Brand):
        for name in _BRAND_LISTS:
            setattr(brand, name, [each for each in getattr(brand, name) if _brand_id(brand, name, each) not in added])
        if brand.sites:
            save(connection, brand)
        else:
            connection.execute(BRAND.delete().where(BRAND.c.id == brand.id))
    for domain in connection.scalars(select(CATEGORY.c.domain)).all():
        if _id("category", domain) in added:
            connection.execute(CATEGORY.delete().where(CATEGORY.c.domain == domain))
    names = _set_names(connection)
    for schedule in load(connection, Schedule):
        if _schedule_id(schedule, names[schedule.set_id]) in added:
            connection.execute(SCHEDULE.delete().where(SCHEDULE.c.id == schedule.id))
    for set_id, name in names.items():
        held = connection.scalars(select(SET_ITEM.c.prompt_id).where(SET_ITEM.c.set_id == set_id)).all()
        if gone := [each for each in held if _id("prompt", name, each) in added]:
            prompts.remove_prompts(connection, set_id, gone)
    preferences = read_preferences(connection)
    unchanged = [name for name in _PREFERENCES if _id("preference", name, getattr(preferences, name)) in added]
    connection.execute(PREFERENCE.delete().where(PREFERENCE.c.name.in_(unchanged), PREFERENCE.c.name != "time_zone"))
    write_preferences(connection, overrides=[each for each in preferences.overrides if _price_id(each) not in added])

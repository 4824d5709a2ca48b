"""What an export carries of its project, such as brands and caps, and of the workspace, such as prices.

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

from citelens.errors import CitelensError, StorageError
from citelens.i18n import _
from citelens.model.budget import CapPeriod
from citelens.model.monitoring import MAX_REPEATS, Brand, Schedule, TaggedPrompt
from citelens.model.projects import MAX_NAME_LENGTH, Project
from citelens.model.units import text_id
from citelens.pricing.money import Currency
from citelens.pricing.prices import Override
from citelens.readers.prompt_text import merge_duplicates
from citelens.store import brands, exchanged, prompts
from citelens.store.budget import set_project_caps
from citelens.store.database import Database, Transaction, save
from citelens.store.imports import require_active
from citelens.store.known_calls import KnownCalls
from citelens.store.preferences import Preferences, add_override, read_preferences, write_preferences
from citelens.store.projects import changing
from citelens.store.schedules import add_schedule, set_time_zone

_WORKSPACE_CAPS = ("monthly_cap", "daily_cap")
# Not retention, nor what is kept or followed: each of those takes an admin's own decision.
_PREFERENCES = ("time_zone", "currency", *_WORKSPACE_CAPS)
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


class _Project(Struct):
    name: str
    caps_nano: dict[CapPeriod, Annotated[int, Meta(ge=0, lt=2**62)]] = {}  # those that it has


class Configuration(Struct):
    brands: list[_Brand]
    categories: dict[str, str]
    sets: dict[str, list[_Prompt]]
    schedules: list[_Schedule] = []
    prices: list[Override] = []
    preferences: dict[str, Any] = {}  # those that have been set
    project: _Project | None = None  # since format 3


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
    for period, nano in described.project.caps_nano.items() if described.project else ():
        yield from (_id("project cap", period), _id("project cap", period, nano))
    yield from _workspace_ids(described)


def _workspace_ids(described: Configuration) -> Iterator[int]:
    yield from map(_price_id, described.prices)
    for name, value in described.preferences.items():
        yield from (_id("preference", name), _id("preference", name, value))


def _caps_of(project: Project) -> dict[CapPeriod, int]:
    caps = {CapPeriod.MONTH: project.monthly_cap_nano, CapPeriod.DAY: project.daily_cap_nano}
    return {period: nano for period, nano in caps.items() if nano is not None}


def describe(connection: Transaction, project_id: int) -> Configuration:
    rows, preferences = exchanged.rows_of(connection, project_id), read_preferences(connection)
    sets: dict[str, list[_Prompt]] = defaultdict(list)
    for entry in rows.set_entries:
        sets[rows.set_names[entry.set_id]].append(_Prompt(entry.text, entry.tags, entry.is_retired))
    schedules = [msgspec.structs.asdict(each) | {"set": rows.set_names[each.set_id]} for each in rows.schedules]
    return Configuration(
        brands=msgspec.convert(rows.brands, list[_Brand], from_attributes=True),
        categories=rows.categories,
        sets=sets,
        schedules=msgspec.convert(schedules, list[_Schedule]),
        prices=list(preferences.overrides),
        preferences={
            name: getattr(preferences, name) for name in exchanged.chosen_preferences(connection, _PREFERENCES)
        },
        project=_Project(rows.project.name, _caps_of(rows.project)),
    )


def without_workspace_money(described: Configuration) -> Configuration:
    """The workspace's caps and own prices speak of its other projects too."""
    preferences = {name: value for name, value in described.preferences.items() if name not in _WORKSPACE_CAPS}
    return msgspec.structs.replace(described, prices=[], preferences=preferences)


def note_exported(database: Database, project_id: int, described: Configuration) -> None:
    # A full disk must not stop anyone from taking their data elsewhere.
    with suppress(StorageError), database.write() as transaction:
        exchanged.note(transaction, project_id, set(_ids(described)))


class _Restoring:
    def __init__(self, database: Database, project_id: int, new: set[int]) -> None:
        self.database = database
        self.project_id = project_id
        self.new = new
        self.notes: list[str] = []
        self.taken: list[str] = []  # settings, in words
        self.kept: list[str] = []  # likewise, where the export's differ
        self.problems: list[CitelensError] = []

    def attempt(self, name: str, add: Callable[..., object], *arguments: Any, **options: Any) -> bool:
        """One item that does not fit costs only itself."""
        try:
            add(self.database, *arguments, **options)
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
                self.attempt(brand.name, brands.save_brand, self.project_id, brand.name, sites, aliases, **options)
            elif not is_here:
                self.notes.append(_("The brand “{name}” was not added, as it has been removed here.", name=brand.name))

    def add_sets(self, offered: dict[str, list[_Prompt]]) -> None:
        for name, items in offered.items():
            if new := [item for item in items if _id("prompt", name, text_id(item.text)) in self.new]:
                self.attempt(name, _add_to_set, self.project_id, name, new)

    def add_schedules(self, offered: list[_Schedule]) -> None:
        new = [each for each in offered if _schedule_id(each, each.set) in self.new]
        if [each for each in new if self.attempt(each.set, _add_schedule, self.project_id, each) and each.enabled]:
            self.notes.append(_("Its schedules are switched off, so that nothing is spent. Turn them on in Monitors."))

    def add_project(self, offered: _Project) -> None:
        """Only a project with no calls and no such cap takes one, so none is ever raised or removed."""
        with changing(self.database, self.project_id) as transaction:
            project = exchanged.project_of(transaction, self.project_id)
            own, in_use = _caps_of(project), KnownCalls(transaction, self.project_id).has_any()
            differing = {period: nano for period, nano in offered.caps_nano.items() if nano != own.get(period)}
            taken = {
                period: nano
                for period, nano in differing.items()
                if not in_use and _id("project cap", period) in self.new
            }
            if taken:
                set_project_caps(transaction, self.project_id, taken)
        if offered.name != project.name:
            note = _("The export is of the project “{source}”, and went into “{name}”.")
            self.notes.append(note.format(source=offered.name[:MAX_NAME_LENGTH], name=project.name))
        self.taken += [_project_cap(period, nano) for period, nano in taken.items()]
        self.kept += [_project_cap(period, own.get(period)) for period in differing if period not in taken]

    def add_preferences(self, offered: dict[str, Any]) -> None:
        """Only a workspace with no calls takes them, and no cap is ever raised or removed."""
        with self.database.read() as connection:
            here, in_use = read_preferences(connection), exchanged.workspace_has_calls(connection)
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
        self.taken += _in_words(applied, now)
        self.kept += _in_words(left, now)

    def report_settings(self) -> None:
        if self.taken:
            self.notes.append(_("Settings taken from the export: {settings}.", settings=", ".join(self.taken)))
        if self.kept:
            self.notes.append(
                _("Settings kept, though the export's differ: {settings}.", settings=", ".join(self.kept))
            )


def _project_cap(period: CapPeriod, nano: int | None) -> str:
    amount = "–" if nano is None else Currency().show(nano)
    if period is CapPeriod.MONTH:
        return _("the project's monthly cap {amount}", amount=amount)
    return _("the project's daily cap {amount}", amount=amount)


def _in_words(names: list[str], preferences: Preferences) -> list[str]:
    def cap(usd: Decimal | None) -> str:
        return "–" if usd is None else f"${usd:,.2f}"

    described = {
        "time_zone": _("time zone {name}", name=preferences.zone.key),
        "currency": _("currency {name}", name=preferences.currency.code),
        "monthly_cap": _("monthly cap {amount}", amount=cap(preferences.monthly_cap)),
        "daily_cap": _("daily cap {amount}", amount=cap(preferences.daily_cap)),
    }
    return [described[name] for name in names]


def _add_to_set(database: Database, project_id: int, name: str, items: list[_Prompt]) -> None:
    prompts.save_set(
        database, project_id, name, [TaggedPrompt(item.text, item.tags) for item in items if not item.retired]
    )
    retired = merge_duplicates(TaggedPrompt(item.text, item.tags) for item in items if item.retired)
    if retired:
        with changing(database, project_id) as transaction:
            exchanged.add_retired_prompts(transaction, prompts.ensure_set(transaction, project_id, name), retired)


def _add_schedule(database: Database, project_id: int, schedule: _Schedule) -> None:
    """Switched off: the workspace that it came from may still be running it."""
    plan: dict[str, Any] = msgspec.structs.asdict(schedule) | {"enabled": False}
    add_schedule(
        database,
        Schedule(project_id=project_id, set_id=prompts.find_set(database, project_id, plan.pop("set")), **plan),
    )


def _set_preference(database: Database, name: str, value: object) -> None:
    if name == "time_zone":
        set_time_zone(database, str(value))
        return
    with database.write() as connection:
        write_preferences(connection, **{name: value})


def restore(
    database: Database,
    project_id: int,
    offered: Configuration,
    import_id: Callable[[Transaction], int | None],
    *,
    been_here: bool,
) -> tuple[list[str], list[CitelensError]]:
    """Adds what is new to the project. Returns what the user should know, and what could not be added."""
    with database.read() as connection:
        require_active(connection, project_id)
        here = set(_ids(describe(connection, project_id)))
        noted = exchanged.noted(connection, project_id, in_any_project=set(_workspace_ids(offered)))
    ids = set(_ids(offered))
    restoring = _Restoring(database, project_id, set() if been_here else ids - here - noted)
    restoring.add_preferences(offered.preferences)
    if offered.project:
        restoring.add_project(offered.project)
    restoring.report_settings()
    restoring.add_brands(offered.brands, here)
    for domain, category in offered.categories.items():
        if _id("category", domain) in restoring.new:
            restoring.attempt(domain, brands.set_category, project_id, domain, category)
    restoring.add_sets(offered.sets)
    restoring.add_schedules(offered.schedules)
    for price in offered.prices:
        if _price_id(price) in restoring.new:
            restoring.attempt(price.model, add_override, price)
    with changing(database, project_id) as transaction:
        now_here = set(_ids(describe(transaction, project_id)))
        # Brands are tidied as they are saved, so what was added is not always spelt as it was offered.
        if added := (now_here - here) if restoring.new else set():
            exchanged.note(transaction, project_id, added, import_id(transaction))
        exchanged.note(transaction, project_id, ids if been_here else ids & now_here)
    return restoring.notes, restoring.problems


def remove_added(transaction: Transaction, project_id: int, import_id: int) -> None:
    """Removes what the import added, but for the time zone, by which later records and schedules have been read."""
    if not (added := exchanged.forget_added(transaction, import_id)):
        return
    rows = exchanged.rows_of(transaction, project_id)
    for brand in rows.brands:
        for name in _BRAND_LISTS:
            setattr(brand, name, [each for each in getattr(brand, name) if _brand_id(brand, name, each) not in added])
        save(transaction, brand)
    exchanged.remove_rows(
        transaction,
        project_id,
        brand_ids=[brand.id for brand in rows.brands if not brand.sites],
        domains=[domain for domain in rows.categories if _id("category", domain) in added],
        schedule_ids=[each.id for each in rows.schedules if _schedule_id(each, rows.set_names[each.set_id]) in added],
    )
    gone = defaultdict(list)
    for entry in rows.set_entries:
        if _id("prompt", rows.set_names[entry.set_id], text_id(entry.text)) in added:
            gone[entry.set_id].append(text_id(entry.text))
    for set_id, prompt_ids in gone.items():
        prompts.remove_prompts(transaction, set_id, prompt_ids)
    if caps := [period for period, nano in _caps_of(rows.project).items() if _id("project cap", period, nano) in added]:
        set_project_caps(transaction, project_id, dict.fromkeys(caps))
    preferences = read_preferences(transaction)
    unchanged = {name for name in _PREFERENCES if _id("preference", name, getattr(preferences, name)) in added}
    exchanged.unset_preferences(transaction, unchanged - {"time_zone"})
    write_preferences(transaction, overrides=[each for each in preferences.overrides if _price_id(each) not in added])

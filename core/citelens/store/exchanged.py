"""What an export carries besides calls, and the notes on which of it has been exported or imported."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, exists, select

from citelens.model.monitoring import Brand, PromptSet, Schedule, TaggedPrompt
from citelens.model.projects import Project
from citelens.model.units import text_id
from citelens.store.database import insert_many, load
from citelens.store.prompts import store_prompts
from citelens.store.tables import (
    BRAND,
    CALL,
    CATEGORY,
    EXCHANGED,
    PREFERENCE,
    PROJECT,
    PROMPT,
    PROMPT_SET,
    SCHEDULE,
    SET_ITEM,
)


class SetEntry(NamedTuple):
    set_id: int
    text: str
    tags: list[str]
    is_retired: bool


class ProjectRows(Struct):
    project: Project
    brands: list[Brand]
    categories: dict[str, str]  # by domain
    set_names: dict[int, str]
    set_entries: list[SetEntry]  # in each set's order
    schedules: list[Schedule]


def project_of(connection: Connection, project_id: int) -> Project:
    return load(connection, Project, PROJECT.c.id == project_id)[0]


def rows_of(connection: Connection, project_id: int) -> ProjectRows:
    categories = select(CATEGORY).where(CATEGORY.c.project_id == project_id).order_by(CATEGORY.c.domain)
    names = {each.id: each.name for each in load(connection, PromptSet, PROMPT_SET.c.project_id == project_id)}
    entries = (
        select(SET_ITEM.c.set_id, PROMPT.c.text, SET_ITEM.c.tags, SET_ITEM.c.position.is_(None))
        .join_from(SET_ITEM, PROMPT)
        .where(SET_ITEM.c.set_id.in_(names))
        .order_by(SET_ITEM.c.set_id, SET_ITEM.c.position)
    )
    return ProjectRows(
        project_of(connection, project_id),
        load(connection, Brand, BRAND.c.project_id == project_id, order=BRAND.c.id),
        {row.domain: row.name for row in connection.execute(categories)},
        names,
        list(map(SetEntry._make, connection.execute(entries))),
        load(connection, Schedule, SCHEDULE.c.project_id == project_id, order=SCHEDULE.c.id),
    )


def chosen_preferences(connection: Connection, names: Collection[str]) -> list[str]:
    """Those that someone has set."""
    return list(connection.scalars(select(PREFERENCE.c.name).where(PREFERENCE.c.name.in_(names))))


def unset_preferences(connection: Connection, names: Collection[str]) -> None:
    connection.execute(PREFERENCE.delete().where(PREFERENCE.c.name.in_(names)))


def workspace_has_calls(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().select_from(CALL))))


def add_retired_prompts(connection: Connection, set_id: int, retired: Collection[TaggedPrompt]) -> None:
    store_prompts(connection, (each.text for each in retired))
    rows = [(set_id, text_id(each.text), msgspec.json.encode(each.tags).decode()) for each in retired]
    insert_many(connection, SET_ITEM, ("set_id", "prompt_id", "tags"), rows)


def remove_rows(
    connection: Connection, project_id: int, *, brand_ids: list[int], domains: list[str], schedule_ids: list[int]
) -> None:
    connection.execute(BRAND.delete().where(BRAND.c.project_id == project_id, BRAND.c.id.in_(brand_ids)))
    connection.execute(SCHEDULE.delete().where(SCHEDULE.c.project_id == project_id, SCHEDULE.c.id.in_(schedule_ids)))
    for domain in domains:
        connection.execute(CATEGORY.delete().where(CATEGORY.c.project_id == project_id, CATEGORY.c.domain == domain))


def note(connection: Connection, project_id: int, ids: Iterable[int], import_id: int | None = None) -> None:
    rows = [(project_id, each, import_id) for each in ids]
    insert_many(connection, EXCHANGED, ("project_id", "id", "import_id"), rows)


def noted(connection: Connection, project_id: int, *, in_any_project: Collection[int]) -> set[int]:
    """All of the project's notes, and those of `in_any_project` that any project has."""
    wanted = (EXCHANGED.c.project_id == project_id) | EXCHANGED.c.id.in_(in_any_project)
    return set(connection.scalars(select(EXCHANGED.c.id).where(wanted)))


def forget_added(connection: Connection, import_id: int) -> set[int]:
    """Returns what the import added."""
    return set(
        connection.scalars(EXCHANGED.delete().where(EXCHANGED.c.import_id == import_id).returning(EXCHANGED.c.id))
    )

"""Finds stored calls, as far as the viewer may see them."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, or_, select

from citelens.model.access import Viewpoint
from citelens.model.calls import CallDetails, Origin
from citelens.store.database import Database
from citelens.store.prompts import prompt_texts
from citelens.store.setups import unpack_setup
from citelens.store.tables import CALL, PROMPT, PROMPT_SET, RUN, SET_ITEM, SETUP, VARIANT

_WITH_WHAT_WAS_ASKED = (
    select(CALL, PROMPT.c.text.label("prompt"), SETUP.c.body.label("setup"), RUN.c.key.label("run_key"))
    .outerjoin(PROMPT, PROMPT.c.id == CALL.c.prompt_id)
    .outerjoin(RUN, RUN.c.id == CALL.c.run_id)
    .outerjoin(VARIANT, (VARIANT.c.run_id == CALL.c.run_id) & (VARIANT.c.position == CALL.c.variant))
    .outerjoin(SETUP, SETUP.c.id == VARIANT.c.setup_id)
)


def visible(viewpoint: Viewpoint) -> ColumnElement[bool]:
    in_project = CALL.c.project_id == viewpoint.project_id
    if viewpoint.sees_every_author:
        return in_project
    return in_project & or_(CALL.c.origin != Origin.PLAYGROUND, CALL.c.author.in_(viewpoint.authors))


def with_prompts(viewpoint: Viewpoint) -> Select[Any]:
    return _WITH_WHAT_WAS_ASKED.where(visible(viewpoint))


def _details(database: Database, query: Select[Any]) -> list[CallDetails]:
    rows = database.rows(query)
    return [CallDetails(**row._asdict() | {"setup": row.setup and unpack_setup(row.setup)}) for row in rows]


def call_by_key(database: Database, key: str, viewpoint: Viewpoint) -> CallDetails | None:
    return next(iter(_details(database, with_prompts(viewpoint).where(CALL.c.key == key))), None)


def calls_in_run(database: Database, run_key: str, viewpoint: Viewpoint) -> list[CallDetails]:
    """Repeats start together, so they are stored in any order."""
    query = with_prompts(viewpoint).where(RUN.c.key == run_key)
    return _details(database, query.order_by(*CALL.c["variant", "repeat", "id"]))


def calls_by_id(database: Database, ids: Sequence[int], viewpoint: Viewpoint) -> list[CallDetails]:
    """In the order given."""
    found = {call.id: call for call in _details(database, with_prompts(viewpoint).where(CALL.c.id.in_(ids)))}
    return [found[call_id] for call_id in ids if call_id in found]


def _matching(
    database: Database, viewpoint: Viewpoint, words: str, origin: str | None, status: str | None
) -> Select[Any]:
    """Newest first. Plain matching of every word, so that a two-character Japanese word is found."""
    query = with_prompts(viewpoint).where(func.coalesce(CALL.c.removed, "") != "deleted")
    for word in words.replace("\0", " ").split():
        # SQLite's LIKE ignores case already, and is much faster without lower().
        match = "contains" if database.is_sqlite else "icontains"
        query = query.where(
            or_(*(getattr(text, match)(word, autoescape=True) for text in (PROMPT.c.text, CALL.c.text)))
        )
    if origin:
        query = query.where(CALL.c.origin == origin)
    if status:
        query = query.where(CALL.c.status == status)
    return query.order_by(CALL.c.at.desc(), CALL.c.id.desc())


def search(
    database: Database,
    viewpoint: Viewpoint,
    *,
    words: str = "",
    origin: str | None = None,
    status: str | None = None,
    offset: int = 0,
    limit: int = 25,
) -> list[CallDetails]:
    return _details(database, _matching(database, viewpoint, words, origin, status).offset(offset).limit(limit))


def matching_ids(
    database: Database, viewpoint: Viewpoint, *, words: str = "", origin: str | None = None, status: str | None = None
) -> list[int]:
    """Of every call that `search` finds, on any page."""
    query = _matching(database, viewpoint, words, origin, status).with_only_columns(CALL.c.id)
    return [row.id for row in database.rows(query)]


def visible_prompts(database: Database, ids: Collection[int], viewpoint: Viewpoint) -> dict[int, str]:
    """Leaves out prompts that only other projects, or other people's Playground calls, have used."""
    in_a_set = exists().where(
        SET_ITEM.c.prompt_id == PROMPT.c.id,
        SET_ITEM.c.set_id == PROMPT_SET.c.id,
        PROMPT_SET.c.project_id == viewpoint.project_id,
    )
    return prompt_texts(database, ids, in_a_set | exists().where(CALL.c.prompt_id == PROMPT.c.id, visible(viewpoint)))

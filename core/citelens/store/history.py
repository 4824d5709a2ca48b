"""Finds stored calls, as far as the viewer may see them."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, or_, select, true

from citelens.store.database import Database
from citelens.store.prompts import prompt_texts
from citelens.store.tables import CALL, PROMPT, SET_ITEM

# The authors whose Playground answers a viewer may see. None is everyone's: there is no sign-in.
Authors = tuple[str, ...] | None

_WITH_PROMPT = CALL.outerjoin(PROMPT, PROMPT.c.id == CALL.c.prompt_id)


def visible(authors: Authors) -> ColumnElement[bool]:
    return true() if authors is None else or_(CALL.c.origin != "playground", CALL.c.author.in_(authors))


def with_prompts(authors: Authors) -> Select[Any]:
    return select(CALL, PROMPT.c.text.label("prompt")).select_from(_WITH_PROMPT).where(visible(authors))


def call_by_key(database: Database, key: str, authors: Authors) -> Any | None:
    return next(iter(database.rows(with_prompts(authors).where(CALL.c.key == key))), None)


def calls_in_batch(database: Database, batch: str, authors: Authors) -> Sequence[Any]:
    return database.rows(with_prompts(authors).where(CALL.c.batch == batch).order_by(CALL.c.id))


def calls_by_id(database: Database, ids: Sequence[int], authors: Authors) -> list[Any]:
    """In the order given."""
    found = {row.id: row for row in database.rows(with_prompts(authors).where(CALL.c.id.in_(ids)))}
    return [found[call_id] for call_id in ids if call_id in found]


def search(
    database: Database,
    authors: Authors,
    *,
    words: str = "",
    origin: str | None = None,
    status: str | None = None,
    offset: int = 0,
    limit: int = 25,
) -> Sequence[Any]:
    """Newest first. Plain matching of every word, so that a two-character Japanese word is found."""
    query = with_prompts(authors).where(func.coalesce(CALL.c.removed, "") != "deleted")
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
    return database.rows(query.order_by(CALL.c.at.desc(), CALL.c.id.desc()).offset(offset).limit(limit))


def visible_prompts(database: Database, ids: Collection[int], authors: Authors) -> dict[int, str]:
    """Leaves out prompts that only other people's Playground calls have used."""
    if authors is None:
        return prompt_texts(database, ids)
    in_a_set = exists().where(SET_ITEM.c.prompt_id == PROMPT.c.id)
    return prompt_texts(database, ids, in_a_set | exists().where(CALL.c.prompt_id == PROMPT.c.id, visible(authors)))

"""Prompts and prompt sets. A prompt is its text, so an edited prompt is a new one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select

from citelens.errors import CitelensError, NotFoundError
from citelens.i18n import _
from citelens.model.monitoring import MAX_SET_NAME_LENGTH, MAX_SET_SIZE, ListedSet, PromptSet, TaggedPrompt
from citelens.model.runs import OPEN_STATES, RunState
from citelens.model.units import text_id
from citelens.readers.prompt_text import merge_duplicates
from citelens.store.database import Database, insert_many, load, save, storable
from citelens.store.projects import changing
from citelens.store.tables import CALL, PROMPT, PROMPT_SET, RUN, SCHEDULE, SET_ITEM, SLOT

MAX_MONITORED_LENGTH = 20_000
_CHUNK = 5_000
_RUN_IS_OPEN = RUN.c.state.in_(OPEN_STATES)
_HAS_PROMPTS = exists().where(SET_ITEM.c.set_id == PROMPT_SET.c.id, SET_ITEM.c.position.is_not(None))


def store_prompts(connection: Connection, texts: Iterable[str]) -> None:
    insert_many(connection, PROMPT, ("id", "text"), [(text_id(text), text) for text in texts])


def drop_if_unused(connection: Connection, *prompt_ids: int) -> None:
    for start in range(0, len(prompt_ids), _CHUNK):
        ids = prompt_ids[start : start + _CHUNK]
        uses = (select(table.c.prompt_id).where(table.c.prompt_id.in_(ids)) for table in (SET_ITEM, SLOT))
        asked = exists().where(CALL.c.prompt_id == PROMPT.c.id)
        connection.execute(PROMPT.delete().where(PROMPT.c.id.in_(ids), ~asked, *map(PROMPT.c.id.not_in, uses)))


def prompt_texts(database: Database, ids: Collection[int], *where: ColumnElement[bool]) -> dict[int, str]:
    ids = list(ids)
    texts: dict[int, str] = {}
    for start in range(0, len(ids), _CHUNK):
        query = select(PROMPT).where(PROMPT.c.id.in_(ids[start : start + _CHUNK]), *where)
        texts |= {row.id: row.text for row in database.rows(query)}
    return texts


def _sets_of(project_id: int) -> Select[int]:
    return select(PROMPT_SET.c.id).where(PROMPT_SET.c.project_id == project_id)


def set_names(database: Database, project_id: int) -> dict[int, str]:
    found = database.load(PromptSet, PROMPT_SET.c.project_id == project_id, order=PROMPT_SET.c.name)
    return {each.id: each.name for each in found}


def set_sizes(database: Database, project_id: int) -> dict[int, int]:
    query = select(SET_ITEM.c.set_id, func.count(SET_ITEM.c.position)).group_by(SET_ITEM.c.set_id)
    return {
        set_id: size for set_id, size in database.rows(query.where(SET_ITEM.c.set_id.in_(_sets_of(project_id)))) if size
    }


def listed_sets(database: Database, project_id: int) -> list[ListedSet]:
    """By name, without the deleted sets."""
    sizes, names = set_sizes(database, project_id), set_names(database, project_id)
    return [ListedSet(set_id, name, sizes[set_id]) for set_id, name in names.items() if set_id in sizes]


def _require_own(connection: Connection, project_id: int, set_id: int, *where: ColumnElement[bool]) -> None:
    if set_id not in connection.scalars(_sets_of(project_id).where(*where)).all():
        raise NotFoundError(_("This set has been deleted."))


def require_set(connection: Connection, project_id: int, set_id: int) -> None:
    """Refuses a set that is deleted, or another project's."""
    _require_own(connection, project_id, set_id, _HAS_PROMPTS)


def size_of(database: Database, project_id: int, set_id: int) -> int:
    with database.read() as connection:
        require_set(connection, project_id, set_id)
        return connection.scalar(select(func.count(SET_ITEM.c.position)).where(SET_ITEM.c.set_id == set_id)) or 0


def find_set(database: Database, project_id: int, name: str) -> int:
    names = set_names(database, project_id)
    for set_id, known in names.items():
        if known == storable(name).strip():
            return set_id
    raise NotFoundError(
        _(
            "There is no prompt set named “{name}”. The sets are: {names}.",
            name=name,
            names=", ".join(names.values()) or "–",
        )
    )


def ensure_set(connection: Connection, project_id: int, name: str) -> int:
    name = storable(name).strip()
    if not 0 < len(name) <= MAX_SET_NAME_LENGTH:
        raise CitelensError(_("A prompt set needs a name of at most 100 characters."))
    found = load(connection, PromptSet, PROMPT_SET.c.project_id == project_id, PROMPT_SET.c.name == name)
    return (found[0] if found else save(connection, PromptSet(project_id=project_id, name=name))).id


def _prompts_in(connection: Connection, set_id: int) -> list[TaggedPrompt]:
    query = (
        select(PROMPT.c.text, SET_ITEM.c.tags)
        .join_from(SET_ITEM, PROMPT, PROMPT.c.id == SET_ITEM.c.prompt_id)
        .where(SET_ITEM.c.set_id == set_id, SET_ITEM.c.position.is_not(None))
        .order_by(SET_ITEM.c.position)
    )
    return [TaggedPrompt(text, tags) for text, tags in connection.execute(query)]


def prompts_in(database: Database, project_id: int, set_id: int) -> list[TaggedPrompt]:
    with database.read() as connection:
        _require_own(connection, project_id, set_id)
        return _prompts_in(connection, set_id)


def _write_set(connection: Connection, set_id: int, prompts: Sequence[TaggedPrompt]) -> None:
    if len(prompts) > MAX_SET_SIZE:
        raise CitelensError(_("A prompt set holds at most {limit:,} prompts.", limit=MAX_SET_SIZE))
    if any(len(prompt.text) > MAX_MONITORED_LENGTH for prompt in prompts):
        raise CitelensError(_("A prompt in a set has at most {limit:,} characters.", limit=MAX_MONITORED_LENGTH))
    store_prompts(connection, (prompt.text for prompt in prompts))
    in_set = SET_ITEM.c.set_id == set_id
    items = {row.prompt_id: (None, row.tags) for row in connection.execute(select(SET_ITEM).where(in_set))}
    current = {text_id(prompt.text): (position, prompt.tags) for position, prompt in enumerate(prompts)}
    connection.execute(SET_ITEM.delete().where(in_set))
    if rows := [
        {"set_id": set_id, "prompt_id": prompt_id, "position": position, "tags": tags}
        for prompt_id, (position, tags) in (items | current).items()
    ]:
        connection.execute(SET_ITEM.insert(), rows)


def save_set(database: Database, project_id: int, name: str, prompts: Sequence[TaggedPrompt]) -> int:
    """Add to a set, creating it if need be. Returns how many were new to it."""
    with changing(database, project_id) as connection:
        set_id = ensure_set(connection, project_id, name)
        before = _prompts_in(connection, set_id)
        after = merge_duplicates([*before, *prompts])
        _write_set(connection, set_id, after)
    return len({prompt.text for prompt in after} - {prompt.text for prompt in before})


def edit_set(
    database: Database, project_id: int, set_id: int, *, shown: Sequence[TaggedPrompt], edited: Sequence[TaggedPrompt]
) -> None:
    """Saves what differs from what the user was shown, so that another's changes meanwhile stay."""
    was = {prompt.text: prompt for prompt in shown}
    with changing(database, project_id) as connection:
        require_set(connection, project_id, set_id)
        now = {prompt.text: prompt for prompt in _prompts_in(connection, set_id)}
        mine = [now.get(each.text) if each == was.get(each.text) else each for each in merge_duplicates(edited)]
        after = merge_duplicates([*filter(None, mine), *(each for text, each in now.items() if text not in was)])
        if not after:
            # An empty set is not shown, and its runs and schedules would spend on unseen.
            raise CitelensError(_("A set needs at least one prompt. To remove them all, delete the set."))
        _write_set(connection, set_id, after)


def open_run_keys(database: Database, project_id: int, set_id: int) -> list[str]:
    query = select(RUN.c.key).where(RUN.c.set_id == set_id, _RUN_IS_OPEN).order_by(RUN.c.id)
    with database.read() as connection:
        _require_own(connection, project_id, set_id)
        return list(connection.scalars(query))


def remove_set(connection: Connection, set_id: int) -> None:
    """With its schedules, and its open runs are cancelled.

    A set that has been run is emptied instead, since past figures go by its name and tags.
    """
    connection.execute(SCHEDULE.delete().where(SCHEDULE.c.set_id == set_id))
    connection.execute(RUN.update().where(RUN.c.set_id == set_id, _RUN_IS_OPEN).values(state=RunState.CANCELLED))
    in_set = SET_ITEM.c.set_id == set_id
    if any(connection.scalar(select(exists().where(table.c.set_id == set_id))) for table in (RUN, CALL)):
        connection.execute(SET_ITEM.update().where(in_set).values(position=None))
    else:
        removed = connection.scalars(SET_ITEM.delete().where(in_set).returning(SET_ITEM.c.prompt_id)).all()
        connection.execute(PROMPT_SET.delete().where(PROMPT_SET.c.id == set_id))
        drop_if_unused(connection, *removed)


def remove_prompts(connection: Connection, set_id: int, prompt_ids: Sequence[int]) -> None:
    """As if they had never been in the set. A set that this leaves empty is removed."""
    for start in range(0, len(prompt_ids), _CHUNK):
        chosen = SET_ITEM.c.prompt_id.in_(prompt_ids[start : start + _CHUNK])
        connection.execute(SET_ITEM.delete().where(SET_ITEM.c.set_id == set_id, chosen))
    drop_if_unused(connection, *prompt_ids)
    if not _prompts_in(connection, set_id):
        remove_set(connection, set_id)


def delete_set(database: Database, project_id: int, set_id: int) -> None:
    with changing(database, project_id) as connection:
        _require_own(connection, project_id, set_id)
        remove_set(connection, set_id)


def prompts_by_tag(database: Database, project_id: int) -> dict[str, set[int]]:
    tagged: dict[str, set[int]] = defaultdict(set)
    query = select(SET_ITEM.c.prompt_id, SET_ITEM.c.tags).where(SET_ITEM.c.set_id.in_(_sets_of(project_id)))
    for prompt_id, tags in database.rows(query):
        for tag in tags:
            tagged[tag].add(prompt_id)
    return dict(sorted(tagged.items()))

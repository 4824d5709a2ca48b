"""Finds stored calls, as far as the viewer may see them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Row,
    Select,
    bindparam,
    case,
    exists,
    false,
    func,
    or_,
    select,
    true,
    tuple_,
    union_all,
)

from citelens.model.access import Viewpoint
from citelens.model.calls import CallDetails, CallFilter, CallGroup, CallRecord, ListPosition, Origin, Removal
from citelens.model.problems import ABOUT_THE_ANSWER
from citelens.model.runs import RunKind
from citelens.store.database import Database, load, storable
from citelens.store.prompts import prompt_texts
from citelens.store.setups import unpack_setup
from citelens.store.tables import CALL, PROMPT, PROMPT_SET, RUN, SET_ITEM, SETUP, VARIANT

_RECENT_CALLS = 500
_GROUP = ("run_id", "prompt_id", "variant")  # calls that are alike in these are repeats of each other
_WITH_WHAT_WAS_ASKED = (
    select(CALL, PROMPT.c.text.label("prompt"), SETUP.c.body.label("setup"), RUN.c.key.label("run_key"))
    .add_columns(func.coalesce(RUN.c.image_count, 0).label("image_count"))
    .add_columns(func.coalesce(RUN.c.kind == RunKind.COMPARISON, false()).label("is_compared"))
    .outerjoin(PROMPT, PROMPT.c.id == CALL.c.prompt_id)
    .outerjoin(RUN, RUN.c.id == CALL.c.run_id)
    .outerjoin(VARIANT, (VARIANT.c.run_id == CALL.c.run_id) & (VARIANT.c.position == CALL.c.variant))
    .outerjoin(SETUP, SETUP.c.id == VARIANT.c.setup_id)
)
_IS_HARMLESS = (CALL.c.origin == Origin.PLAYGROUND) | CALL.c.problem.in_(sorted(ABOUT_THE_ANSWER))
_WITHOUT_ACCOUNT = _WITH_WHAT_WAS_ASKED.with_only_columns(
    *(each for each in _WITH_WHAT_WAS_ASKED.selected_columns if each is not CALL.c.detail),
    case((_IS_HARMLESS, CALL.c.detail)).label("detail"),
)


def visible(viewpoint: Viewpoint) -> ColumnElement[bool]:
    in_project = CALL.c.project_id == viewpoint.project_id
    if viewpoint.sees_every_author:
        return in_project
    return in_project & or_(CALL.c.origin != Origin.PLAYGROUND, CALL.c.author.in_(viewpoint.authors))


def with_prompts(viewpoint: Viewpoint) -> Select[Any]:
    return (_WITHOUT_ACCOUNT if viewpoint.hides_account else _WITH_WHAT_WAS_ASKED).where(visible(viewpoint))


def details(database: Database, query: Select[Any]) -> list[CallDetails]:
    rows = database.rows(query)
    return [CallDetails(**row._asdict() | {"setup": row.setup and unpack_setup(row.setup)}) for row in rows]


def call_by_key(database: Database, key: str, viewpoint: Viewpoint) -> CallDetails | None:
    return next(iter(details(database, with_prompts(viewpoint).where(CALL.c.key == storable(key)))), None)


def call_to_change(transaction: Connection, key: str, viewpoint: Viewpoint) -> CallRecord | None:
    return next(iter(load(transaction, CallRecord, CALL.c.key == storable(key), visible(viewpoint))), None)


def repeats_to_change(transaction: Connection, call: CallRecord) -> list[CallRecord]:
    """Every try of every repeat, with this one."""
    if not _is_in_run(call):
        return [call]
    return load(transaction, CallRecord, *(CALL.c[name] == getattr(call, name) for name in _GROUP))


def calls_by_id(database: Database, ids: Sequence[int], viewpoint: Viewpoint) -> list[CallDetails]:
    """In the order given."""
    found = {call.id: call for call in details(database, with_prompts(viewpoint).where(CALL.c.id.in_(ids)))}
    return [found[call_id] for call_id in ids if call_id in found]


def _variants_instructed(database: Database, word: str) -> Select[Any] | None:
    """The variants whose instruction has the word, or None if there are none."""
    as_json = msgspec.json.encode(word).decode()[1:-1]
    likely = database.rows(select(SETUP).where(SETUP.c.body.icontains(as_json, autoescape=True)))
    ids = [row.id for row in likely if word.lower() in (unpack_setup(row.body).system or "").lower()]
    # Written into the statement, as there may be more of them than a statement takes parameters.
    chosen = VARIANT.c.setup_id.in_(bindparam(None, ids, expanding=True, literal_execute=True))
    return select(*VARIANT.c["run_id", "position"]).where(chosen).correlate(None) if ids else None


class _Search:
    """A filter, as conditions on `call` or on an alias of it."""

    def __init__(self, database: Database, wanted: CallFilter) -> None:
        self._wanted = wanted
        # SQLite's LIKE ignores case already, and is much faster without lower().
        self._match = "contains" if database.is_sqlite else "icontains"
        words = storable(wanted.words.replace("\0", " ")).split()
        self._words = {word: _variants_instructed(database, word) for word in words}

    def conditions(self, call: FromClause) -> list[ColumnElement[bool]]:
        """Plain matching of every word, so that a two-character Japanese word is found. `prompt` must be joined."""
        found = [func.coalesce(call.c.removed, "") != Removal.DELETED.value]
        if self._wanted.origin:
            found.append(call.c.origin == self._wanted.origin)
        if self._wanted.status:
            found.append(call.c.status == self._wanted.status)
        for word, variants in self._words.items():
            places = [getattr(text, self._match)(word, autoescape=True) for text in (PROMPT.c.text, call.c.text)]
            if variants is not None:
                places.append(tuple_(call.c.run_id, call.c.variant).in_(variants))
            found.append(or_(*places))
        return found

    def newest_first(self, viewpoint: Viewpoint, *columns: str) -> Select[Any]:
        query = select(*CALL.c[columns])
        if self._words:
            query = query.outerjoin(PROMPT, PROMPT.c.id == CALL.c.prompt_id)
        return query.where(visible(viewpoint), *self.conditions(CALL)).order_by(CALL.c.at.desc(), CALL.c.id.desc())


def grouped(
    database: Database, viewpoint: Viewpoint, wanted: CallFilter, after: ListPosition | None, limit: int
) -> list[CallGroup]:
    """Each group stands where its last call does, so a page is found by walking the index on time."""
    search, later = _Search(database, wanted), CALL.alias("later")
    is_repeated = exists().where(
        *(later.c[name] == CALL.c[name] for name in _GROUP), later.c.id > CALL.c.id, *search.conditions(later)
    )
    # As a CASE, PostgreSQL looks this up for each call that it meets, and never joins the whole table to itself.
    is_last = case((CALL.c.run_id.is_(None), true()), else_=~is_repeated.correlate_except(later))
    query = search.newest_first(viewpoint, "id", "at", *_GROUP).where(is_last)
    if after:
        query = query.where(CALL.c.at <= after.at, or_(CALL.c.at < after.at, CALL.c.id < after.id))
    with database.read() as connection:
        if not database.is_sqlite:
            # PostgreSQL takes any word for a rare one. It would sort every call that has a common one, and spend
            # longer on compiling the query than on running it.
            connection.exec_driver_sql("SELECT set_config('enable_sort', 'off', true), set_config('jit', 'off', true)")
        lasts = connection.execute(query.limit(limit)).all()
    if not lasts:
        return []

    def members(last: Row[Any]) -> Select[Any]:
        names = _GROUP if _is_in_run(last) else ["id"]
        return select(CALL.c.id).where(*(CALL.c[name] == getattr(last, name) for name in names)).correlate(None)

    theirs = with_prompts(viewpoint).where(CALL.c.id.in_(union_all(*map(members, lasts))), *search.conditions(CALL))
    found: defaultdict[object, list[CallDetails]] = defaultdict(list)
    for call in details(database, theirs.order_by(*CALL.c["repeat", "id"])):
        found[_group_of(call)].append(call)
    return [
        CallGroup(ListPosition(last.at, last.id), found[_group_of(last)]) for last in lasts if found[_group_of(last)]
    ]


def _is_in_run(call: CallRecord | Row[Any]) -> bool:
    return all(getattr(call, name) is not None for name in _GROUP)


def _group_of(call: CallDetails | Row[Any]) -> object:
    return (call.run_id, call.prompt_id, call.variant) if _is_in_run(call) else call.id


def matching_ids(database: Database, viewpoint: Viewpoint, wanted: CallFilter) -> list[int]:
    """Newest first."""
    return [row.id for row in database.rows(_Search(database, wanted).newest_first(viewpoint, "id"))]


def visible_prompts(database: Database, ids: Collection[int], viewpoint: Viewpoint) -> dict[int, str]:
    """Leaves out prompts that only other projects, or other people's Playground calls, have used."""
    in_a_set = exists().where(
        SET_ITEM.c.prompt_id == PROMPT.c.id,
        SET_ITEM.c.set_id == PROMPT_SET.c.id,
        PROMPT_SET.c.project_id == viewpoint.project_id,
    )
    return prompt_texts(database, ids, in_a_set | exists().where(CALL.c.prompt_id == PROMPT.c.id, visible(viewpoint)))


def lately_lacked_sources(database: Database, viewpoint: Viewpoint) -> bool:
    """Whether a recent Playground answer was stored without its sources."""
    recent = CALL.c.id > select(func.max(CALL.c.id)).correlate(None).scalar_subquery() - _RECENT_CALLS
    lacking = (CALL.c.origin == Origin.PLAYGROUND, ~CALL.c.sources_kept, CALL.c.text != "")
    return bool(database.value(select(exists().where(recent, visible(viewpoint), *lacking))))

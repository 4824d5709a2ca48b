"""How a call and its answer are written to a row, and read back."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import astuple, replace
from sqlalchemy import Connection, or_, select

from citelens import clock
from citelens.model.answer import Answer, Source
from citelens.model.calls import CallRecord
from citelens.pricing.prices import Price
from citelens.store.database import insert, insert_many, storable
from citelens.store.tables import CALL, DAY_REVISION, FINDING

QUARTER = clock.HOUR // 4
# `Answer.from_gemini`, as a condition on stored calls. Text cannot imitate the mark: JSON escapes its quotes.
FROM_GEMINI = or_(CALL.c.engine == "gemini", CALL.c.answer.contains('"google_grounded":true', autoescape=True))

_encode = msgspec.json.Encoder().encode
_decode_answer = msgspec.json.Decoder(Answer).decode


def new_key() -> str:
    return secrets.token_hex(12)


def to_json(value: object) -> str:
    return _encode(value).decode()


def without_sources(answer: Answer) -> Answer:
    """Highlights and source numbers stay; links, domains and queries go."""
    return replace(answer, sources=[Source(kind=source.kind) for source in answer.sources], queries=[])


def pack(answer: Answer) -> str:
    """The text has a column of its own, for searching. Search Suggestions are never stored."""
    return _encode(replace(answer, text="", suggestions=None)).decode()


def pack_for_pricing(answer: Answer) -> str:
    """All that stays of an erased or deleted answer."""
    return pack(replace(without_sources(answer), segments=[], unplaced=[]))


def unpack(packed: str, text: str | None) -> Answer:
    answer = _decode_answer(packed)
    answer.text = text or ""
    return answer


ANSWER_COLUMNS = (
    "model",
    "source_count",
    "searches_made",
    "input_tokens",
    "output_tokens",
    "sources_kept",
    "answer",
    "text",
)
PRICE_COLUMNS = ("searches", "tokens_nano", "search_nano", "pool", "allowance")


def answer_values(answer: Answer, keep_gemini_sources: bool | None) -> tuple[Any, ...]:
    """In the order of `ANSWER_COLUMNS`."""
    kept = bool(keep_gemini_sources) or not answer.from_gemini
    usage = answer.usage
    return (
        answer.model and storable(answer.model).removeprefix("models/"),
        len(answer.sources),
        answer.searches,
        usage and usage.input,
        usage and usage.output,
        kept,
        pack(answer if kept else without_sources(answer)),
        storable(answer.text),
    )


def price_values(price: Price) -> tuple[Any, ...]:
    """In the order of `PRICE_COLUMNS`."""
    return price.searches, price.tokens, price.search, price.pool, price.allowance


def add_calls(connection: Connection, records: Sequence[CallRecord]) -> None:
    """The one way that calls are stored. The database numbers them, in this order."""
    columns = dict(zip(CallRecord.__struct_fields__, zip(*map(astuple, records), strict=True), strict=False))
    # Drivers are slow to pass NULL, and most columns of an import hold nothing else.
    given = {name: values for name, values in columns.items() if name != "id" and values.count(None) < len(values)}
    insert_many(connection, CALL, list(given), list(zip(*given.values(), strict=True)))
    touch(connection, ((record.project_id, record.at) for record in records))


def with_answer(call: CallRecord, answer: Answer, keep_gemini_sources: bool | None) -> CallRecord:
    return replace(call, **dict(zip(ANSWER_COLUMNS, answer_values(answer, keep_gemini_sources), strict=True)))


def with_price(call: CallRecord, price: Price) -> CallRecord:
    return replace(call, **dict(zip(PRICE_COLUMNS, price_values(price), strict=True)))


def touch(connection: Connection, changed: Iterable[Sequence[int]]) -> None:
    """Every transaction that changes calls or their findings must give each one's project id and time."""
    revision = secrets.token_hex(6)
    days = {(project_id, clock.billing_day(at)) for project_id, at in changed}
    if rows := [{"project_id": project_id, "day": day.isoformat(), "revision": revision} for project_id, day in days]:
        statement = insert(connection, DAY_REVISION)
        key, update = list(DAY_REVISION.primary_key), {"revision": statement.excluded.revision}
        connection.execute(statement.on_conflict_do_update(index_elements=key, set_=update), rows)


def rewrite(connection: Connection, call_id: int, at: int, **values: object) -> None:
    """Change a call's answer; its finding will be worked out again."""
    update = CALL.update().where(CALL.c.id == call_id).returning(CALL.c.project_id)
    projects = connection.scalars(update, values).all()
    connection.execute(FINDING.delete().where(FINDING.c.call_id == call_id))
    touch(connection, [(project_id, at) for project_id in projects])


def add_sources(connection: Connection, key: str, packed: str) -> bool:
    """Fill in the sources of an answer that was stored without them."""
    lacking = (CALL.c.key == key, ~CALL.c.sources_kept, CALL.c.removed.is_(None), CALL.c.answer.is_not(None))
    row = connection.execute(select(CALL.c.id, CALL.c.at).where(*lacking)).first()
    if row:
        rewrite(connection, row.id, row.at, answer=packed, sources_kept=True, links_followed=False)
    return row is not None

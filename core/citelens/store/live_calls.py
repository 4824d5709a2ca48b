"""The rows of live calls: added as pending before a request goes out, and settled after."""

from collections.abc import Collection, Sequence

from sqlalchemy import bindparam, select

from citelens.model.calls import CallRecord
from citelens.store.calls import ANSWER_COLUMNS, PRICE_COLUMNS, add_calls
from citelens.store.database import Transaction
from citelens.store.tables import CALL

_SETTLED_COLUMNS = (
    *("status", "problem", "detail", "latency_ms", "assumed_nano", "alive_until", "removed"),
    *ANSWER_COLUMNS,
    *PRICE_COLUMNS,
)
_IDS = select(CALL.c.key, CALL.c.id).where(
    CALL.c.key.in_(bindparam("keys", expanding=True)), CALL.c.project_id == bindparam("project")
)
_ROWS = select(CALL).where(CALL.c.id.in_(bindparam("ids", expanding=True)))
_UPDATE = CALL.update().where(CALL.c.id == bindparam("call"))


def add_pending(transaction: Transaction, calls: Sequence[CallRecord]) -> list[int]:
    """Returns their ids, in order. They belong to one project."""
    add_calls(transaction, calls)
    found = transaction.execute(_IDS, {"keys": [call.key for call in calls], "project": calls[0].project_id})
    ids = dict(found.all())
    return [ids[call.key] for call in calls]


def calls_by_id(transaction: Transaction, ids: Collection[int]) -> dict[int, CallRecord]:
    rows = transaction.execute(_ROWS, {"ids": list(ids)}).all()
    return {row.id: CallRecord(**dict(zip(CallRecord.__struct_fields__, row, strict=True))) for row in rows}


def settle_calls(transaction: Transaction, calls: Collection[CallRecord]) -> None:
    """Writes how each ended: its status, its answer and its price."""
    rows = [{"call": call.id} | {name: getattr(call, name) for name in _SETTLED_COLUMNS} for call in calls]
    transaction.execute(_UPDATE, rows)


def renew_lease(transaction: Transaction, call_id: int, until: int) -> None:
    transaction.execute(_UPDATE, {"call": call_id, "alive_until": until})


def set_reservation(transaction: Transaction, call_id: int, nano: int) -> None:
    transaction.execute(_UPDATE, {"call": call_id, "assumed_nano": nano})

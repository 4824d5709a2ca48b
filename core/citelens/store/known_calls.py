"""The calls that a project has already, as an import looks them up and corrects them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select, true

from citelens.model.answer import Answer
from citelens.model.calls import Origin, Removal
from citelens.store import calls
from citelens.store.tables import CALL, FINDING

_CHUNK = 10_000


class KnownCall(NamedTuple):
    """As much of a call as tells whether a record is the same one, and whether it has changed."""

    id: int
    key: str
    at: int
    written_at: int | None
    model: str | None
    fingerprint: int | None
    prompt_id: int | None
    log: int | None
    requested_model: str | None = None
    sources_kept: bool = False
    removed: Removal | None = None
    author: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    searches_made: int | None = None
    source_count: int = 0


_KNOWN = select(*CALL.c[KnownCall._fields])


class KnownCalls:
    """One project's, within one transaction. Adding 0 to a column keeps the planner from choosing its index."""

    def __init__(self, connection: Connection, project_id: int) -> None:
        self._connection = connection
        self._project_id = project_id
        # Until it has statistics, PostgreSQL takes a project to be small, and would read all of it for each batch.
        self._in_project = CALL.c.project_id + 0 == project_id

    def _fetch(self, column: Any, values: Sequence[object], *where: ColumnElement[bool]) -> Iterator[KnownCall]:
        for start in range(0, len(values), _CHUNK):
            chosen = column.in_(values[start : start + _CHUNK])
            query = _KNOWN.where(chosen, column.is_not(None), self._in_project, *where)
            yield from map(KnownCall._make, self._connection.execute(query).all())

    def _any(self, *where: ColumnElement[bool]) -> bool:
        return bool(self._connection.scalar(select(exists().where(self._in_project, *where))))

    def _count(self, *where: ColumnElement[bool]) -> int:
        return self._connection.scalar(select(func.count()).where(self._in_project, *where)) or 0

    def has_any(self) -> bool:
        return bool(self._connection.scalar(select(exists().where(CALL.c.project_id == self._project_id))))

    def has_fingerprints(self) -> bool:
        return self._any(CALL.c.fingerprint.is_not(None))

    def has_early_fingerprints(self) -> bool:
        return self._any(CALL.c.fingerprint < 0)

    def highest_id(self) -> int:
        """In any project: whatever is stored next comes after it."""
        return self._connection.scalar(select(func.max(CALL.c.id))) or 0

    def by_key(self, keys: Sequence[str]) -> dict[str, KnownCall]:
        return {call.key: call for call in self._fetch(CALL.c.key, keys)}

    def with_fingerprints(
        self, fingerprints: Sequence[int], *, up_to_id: int, written_between: tuple[int, int] | None
    ) -> list[KnownCall]:
        """In the order of storing. A call with no time of its own is never too early or late."""
        near = CALL.c.written_at.between(*written_between) | CALL.c.written_at.is_(None) if written_between else true()
        return sorted(self._fetch(CALL.c.fingerprint, fingerprints, CALL.c.id + 0 <= up_to_id, near))

    def in_logs(
        self, logs: set[int | None], *, up_to_id: int, times: Sequence[int], fingerprints: Sequence[int]
    ) -> set[KnownCall]:
        """Those with any of the times or fingerprints. None is the log of imports that have no log."""
        in_logs: ColumnElement[bool] = (CALL.c.log + 0).in_(logs - {None})
        if None in logs:
            in_logs |= CALL.c.log.is_(None) & (CALL.c.origin == Origin.IMPORT)
        where = (in_logs, CALL.c.id + 0 <= up_to_id)
        return {*self._fetch(CALL.c.at, times, *where), *self._fetch(CALL.c.fingerprint, fingerprints, *where)}

    def size_of_log(self, log: int) -> int:
        return self._count(CALL.c.log == log)

    def count_without_log(self, times: Collection[int]) -> int:
        return self._count(CALL.c.at.in_(times), CALL.c.log.is_(None))

    def text_of(self, call: KnownCall) -> str:
        return self._connection.scalar(select(CALL.c.text).where(CALL.c.id == call.id)) or ""

    def answers_of(self, found: Sequence[KnownCall]) -> dict[int, Answer]:
        """By id, of those that have one."""
        chosen = CALL.c.id.in_([call.id for call in found])
        query = select(*CALL.c["id", "answer", "text"]).where(chosen, CALL.c.answer.is_not(None))
        return {row.id: calls.unpack(row.answer, row.text) for row in self._connection.execute(query)}

    def correct(self, changes: Sequence[tuple[KnownCall, Mapping[str, Any]]], *, reanalysed: Collection[int]) -> None:
        """Sets each call's changed columns. The calls in `reanalysed` lose their findings."""
        by_columns: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
        for call, values in changes:
            by_columns[tuple(values)].append({**values, "call_id": call.id})
        for rows in by_columns.values():
            self._connection.execute(CALL.update().where(CALL.c.id == bindparam("call_id")), rows)
        self._connection.execute(FINDING.delete().where(FINDING.c.call_id.in_(reanalysed)))
        times = (at for call, values in changes for at in (call.at, values.get("at", call.at)))
        calls.touch(self._connection, ((self._project_id, at) for at in times))

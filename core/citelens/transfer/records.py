"""A file's records, which an import compares with the calls that the project has."""

from collections.abc import Sequence
from hashlib import blake2b

from msgspec import Struct

from citelens.model.calls import CallRecord
from citelens.readers.characters import utf8
from citelens.store.known_calls import KnownCall
from citelens.transfer.export_format import Exported

_IDS_A_MASK = 1024


def key_of(*parts: str) -> str:
    return blake2b(utf8("\0".join(parts)), digest_size=12).hexdigest()


class Log:
    """How far the matching of one file has come."""

    def __init__(self, number: int | None = None) -> None:
        self.number = number  # what its new calls get as their `log`
        self.newest_before: int | None = None  # the calls after this one are the file's own
        self.copy_of: set[int | None] = set()  # the earlier logs that it has proved to be a version of
        self.last_known: KnownCall | None = None  # the latest of its records to be found, before this batch
        self._taken: dict[int, int] = {}  # a bit for each call, as there may be millions

    def has_taken(self, call_id: int) -> bool:
        group, bit = divmod(call_id, _IDS_A_MASK)
        return bool(self._taken.get(group, 0) >> bit & 1)

    def take(self, call_id: int) -> bool:
        """False if another record of the file has."""
        group, bit = divmod(call_id, _IDS_A_MASK)
        mask = self._taken.get(group, 0)
        self._taken[group] = mask | 1 << bit
        return not mask >> bit & 1


class Record(Struct, gc=False):
    """One response on its way to the database."""

    log: Log
    key: str
    row: CallRecord | Exported  # as it would be stored, or as an export has it
    at: int
    written_at: int | None  # None if its time is not its own
    model: str | None  # likewise
    prompt: str | None = None
    prompt_id: int | None = None
    fingerprints: Sequence[int] = ()  # its own, and then those that it may have been stored with
    id: str | None = None
    former_key: str | None = None  # its key before its envelope had an id
    has_offset: bool = False  # its time means the same in every time zone


def same_time(record: Record, call: KnownCall) -> bool:
    """The same moment, or the same reading of the clock with another offset."""
    return record.at == call.at or (record.written_at is not None and record.written_at == call.written_at)


def same_prompt_and_model(record: Record, call: KnownCall) -> bool:
    """What either side lacks matches anything."""
    return (not record.prompt_id or call.prompt_id in (None, record.prompt_id)) and (
        not record.model or call.model in (None, record.model)
    )

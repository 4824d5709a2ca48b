"""Finds the calls whose lines have been edited, in a file whose other lines are stored already.

As in a diff, an edited line stands where a stored call has gone missing: between the same neighbours. It also keeps
two of its answer, prompt and time.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from citelens import clock
from citelens.model.calls import CallRecord
from citelens.store import fingerprints
from citelens.store.known_calls import KnownCall, KnownCalls
from citelens.transfer.records import Record, key_of, same_time

_MOST_TRIED = 50
_ID = attrgetter("id")
_Index = dict[tuple[object, ...], list[KnownCall]]  # each list is in the order of storing


class _Gap(NamedTuple):
    """A record that was not found, and the calls of the nearest lines that were."""

    record: Record
    before: KnownCall | None
    after: KnownCall | None

    def among(self, index: _Index, key: tuple[object, ...]) -> Iterator[KnownCall]:
        """The calls with this key that stood here."""
        for log in dict.fromkeys(each.log for each in (self.before, self.after) if each):
            calls = index.get((log, *key), [])
            start = bisect(calls, self.before.id, key=_ID) if self.before and self.before.log == log else 0
            end = bisect(calls, self.after.id, key=_ID) if self.after and self.after.log == log else len(calls)
            yield from calls[start : min(end, start + _MOST_TRIED)]

    @property
    def is_closed(self) -> bool:
        return bool(self.before and self.after)


def _gaps(records: Sequence[Record], found: dict[str, KnownCall]) -> Iterator[_Gap]:
    log = records[0].log
    waiting: list[Record] = []
    # A log that lists its newest lines first was stored out of order, so its ends lie beyond all of its known calls.
    known = [call for record in records if (call := found.get(record.key))]
    for record in records:
        if call := found.get(record.key):
            if waiting:
                after = call if log.last_known else min(known, key=_ID)
                yield from (_Gap(each, log.last_known, after) for each in waiting)
            log.last_known, waiting = call, []
        elif isinstance(record.row, CallRecord):
            waiting.append(record)
    if log.last_known:
        before = max([log.last_known, *known], key=_ID)
        yield from (_Gap(each, before, None) for each in waiting)


def _missing_calls(stored: KnownCalls, gaps: Sequence[_Gap]) -> list[KnownCall]:
    """Those with a record's time or answer that no line of the file accounts for."""
    log = gaps[0].record.log
    logs = {call.log for gap in gaps for call in (gap.before, gap.after) if call}
    times = list({gap.record.at for gap in gaps})
    answers = list({form for gap in gaps for form in gap.record.fingerprints})
    calls = stored.in_logs(logs, up_to_id=log.newest_before or 0, times=times, fingerprints=answers)
    return sorted(call for call in calls if not log.has_taken(call.id))


def _is_edit(gap: _Gap, call: KnownCall, *, is_only_ask: bool) -> bool:
    record = gap.record
    if call.fingerprint in record.fingerprints:
        if same_time(record, call):
            return True
        # A later time at the top may be a new call; and with no note of where a log ended, so may one at either end.
        is_newest_first = gap.after is not None and record.at > gap.after.at
        return bool(record.written_at) and (gap.is_closed or (call.log is not None and not is_newest_first))
    # A date alone, or a time that repeats share, does not single out one call.
    has_clock_time = bool(record.written_at and record.written_at % clock.DAY)
    is_same_model = not record.model or call.model in (None, record.model)
    return is_same_model and (gap.is_closed or (has_clock_time and is_only_ask))


def _may_have_id(stored: KnownCalls, record: Record, call: KnownCall) -> bool:
    """Whether the call had no id, or this record's."""
    if call.fingerprint is not None and not (record.id and fingerprints.is_early(call.fingerprint)):
        return True
    return bool(record.id) and key_of(record.id or "", stored.text_of(call)) == call.key


def match_edited(stored: KnownCalls, records: Sequence[Record], found: dict[str, KnownCall]) -> None:
    """Adds to `found`. `records` are all that the batch has of one file."""
    if not (gaps := list(_gaps(records, found))):
        return
    index: _Index = defaultdict(list)
    for call in _missing_calls(stored, gaps):
        index[call.log, "answer, time", call.fingerprint, call.at].append(call)
        index[call.log, "answer, prompt", call.fingerprint, call.prompt_id].append(call)
        index[call.log, "prompt, time", call.prompt_id, call.at].append(call)
    asks = Counter((record.prompt_id, record.at) for record in records)
    edits: dict[int, tuple[Record, KnownCall]] = {}
    for gap in gaps if index else ():
        record = gap.record
        keys: list[tuple[object, ...]] = [("answer, time", form, record.at) for form in record.fingerprints]
        keys += [("answer, prompt", form, record.prompt_id) for form in record.fingerprints]
        keys += [("prompt, time", record.prompt_id, record.at)] if record.prompt_id else []
        for call in (call for key in keys for call in gap.among(index, key) if call.id not in edits):
            is_only_ask = asks[record.prompt_id, record.at] == 1
            if _is_edit(gap, call, is_only_ask=is_only_ask) and _may_have_id(stored, record, call):
                edits[call.id] = record, call
                break
    # Unless most lines agree, it is another run of the same prompts.
    if len(edits) <= max(len(records) - len(gaps) - 1, 1):
        for record, call in edits.values():
            record.log.take(call.id)
            found[record.key] = call

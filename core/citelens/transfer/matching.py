"""Finds which of the project's calls each imported record is, if it is one.

Each stored call answers for only one record of a file, so three identical lines are three calls. The evidence is tried
from the strongest down:

1. The key: the record's id and text, or else its file's hash and line.
2. The same answer, prompt, model and time of its own.
3. The same answer, in a file that as a whole repeats an earlier one.
4. A line that was edited, among lines that were not; see `edited_lines`.

Two real calls can give one answer, so whatever falls short of these is a new call.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import groupby, islice

from citelens import clock
from citelens.model.calls import CallRecord
from citelens.store import fingerprints
from citelens.store.known_calls import KnownCall, KnownCalls
from citelens.transfer.edited_lines import match_edited
from citelens.transfer.export_format import Exported
from citelens.transfer.records import Log, Record, same_prompt_and_model, same_time

_NEARLY_ALL = 0.9
# A stock answer, such as a refusal, may be in every log. Rarer answers say which logs are worth comparing.
_LOGS_AN_ANSWER = 20
_LOGS_A_FILE = 20
_Pairs = list[tuple[Record, KnownCall]]
_Found = dict[str, KnownCall]
_Index = dict[tuple[object, ...], deque[KnownCall]]


def _times(side: Record | KnownCall) -> list[tuple[str, int | None]]:
    return [("at", side.at), ("written", side.written_at)] if side.written_at else [("given", side.at)]


class _Lookalikes:
    """Stored calls that have the answer of some record."""

    def __init__(self, stored: KnownCalls) -> None:
        self._stored = stored
        self._by_time: dict[tuple[object, ...], list[KnownCall]] = defaultdict(list)
        self._by_log: dict[int | None, dict[int | None, list[KnownCall]]] = defaultdict(dict)
        self._sizes: dict[int | None, int] = {}
        self.unsaved: Counter[int | None] = Counter()  # calls that earlier files of this batch will add to each log

    def add(self, call: KnownCall) -> None:
        for time in _times(call):
            self._by_time[call.fingerprint, time, call.prompt_id].append(call)
            if call.prompt_id:
                self._by_time[call.fingerprint, time, "any"].append(call)
        self._by_log[call.fingerprint].setdefault(call.log, []).append(call)

    def match_identical(self, records: Sequence[Record], found: _Found) -> None:
        untried: _Index = {}
        for record in records:
            if not (record.written_at or isinstance(record.row, Exported)):
                continue
            # Release 0.1 did not note whether a record had an id, so it may have had another.
            forms = record.fingerprints[:1] if record.id else record.fingerprints
            prompts = (record.prompt_id, None if record.prompt_id else "any")
            for key in ((form, time, prompt) for prompt in prompts for form in forms for time in _times(record)):
                if key in self._by_time:
                    if (*key, record.model) not in untried:
                        alike = (call for call in self._by_time[key] if same_prompt_and_model(record, call))
                        untried[*key, record.model] = deque(alike)
                    queue = untried[*key, record.model]
                    while queue and record.log.has_taken(queue[0].id):
                        queue.popleft()
                    if queue:
                        record.log.take(queue[0].id)
                        found[record.key] = queue[0]
                        break

    def match_copies(self, records: Sequence[Record], found: _Found) -> None:
        """`records` are all that the batch has of one file."""
        log = records[0].log
        unknown = [each for each in records if each.key not in found and isinstance(each.row, CallRecord)]
        votes = Counter(
            number
            for form in {form for record in unknown for form in record.fingerprints if form in self._by_log}
            for number in islice(reversed(self._by_log[form]), _LOGS_AN_ANSWER)
        )
        for number, _votes in votes.most_common(_LOGS_A_FILE):
            pairs = self._pair([each for each in unknown if each.key not in found], number)
            known = [(each, call) for each in records if (call := found.get(each.key)) and call.log == number]
            if pairs and (number in log.copy_of or self._is_copy(log, len(records), pairs, known)):
                if number is not None:
                    log.copy_of.add(number)
                for record, call in pairs:
                    log.take(call.id)
                    found[record.key] = call

    def _pair(self, records: Sequence[Record], number: int | None) -> _Pairs:
        """With the calls of one log that have the same answer, unless both state a time and the times differ."""
        index: _Index = defaultdict(deque)
        for form in {form for record in records for form in record.fingerprints if form in self._by_log}:
            for call in self._by_log[form].get(number, ()):
                if not records[0].log.has_taken(call.id):
                    for time in (("at", call.at), ("written", call.written_at), "any"):
                        index[form, time, call.prompt_id].append(call)
                        index[form, time, "any"].append(call)
        paired: dict[str, tuple[Record, KnownCall]] = {}
        used: set[int] = set()
        for by_prompt in (True, False):
            for record in records if index else ():
                own = [("written", record.written_at), ("written", None)] if record.written_at else ["any"]
                prompt = record.prompt_id if by_prompt else "any"
                for key in ((form, time, prompt) for time in [("at", record.at), *own] for form in record.fingerprints):
                    queue = index.get(key)
                    while queue and queue[0].id in used:
                        queue.popleft()
                    if record.key in paired or not queue:
                        continue
                    if same_time(record, queue[0]) or same_prompt_and_model(record, queue[0]):
                        paired[record.key] = record, queue[0]
                        used.add(queue[0].id)
        return list(paired.values())

    def _is_copy(self, log: Log, length: int, pairs: _Pairs, known: _Pairs) -> bool:
        """Whether the file and an earlier log share most of the shorter one; at another time, nearly all of it."""
        number, shared = pairs[0][1].log, len(pairs) + len(known)
        is_varied = len({call.fingerprint or call.key for _record, call in (*pairs, *known)}) > 1
        is_edited = any(
            not same_prompt_and_model(record, call) or (record.id and fingerprints.is_early(call.fingerprint))
            for record, call in pairs
        )
        if is_edited and not is_varied:
            return False
        if all(same_time(*pair) for pair in pairs):
            return (number is None and is_varied) or shared > min(length, self._size(pairs)) / 2
        size = self._size([*pairs, *known])
        if len(known) > min(length, size) / 2:
            return True
        has_its_name = number is not None and fingerprints.same_name(number, log.number or 0)
        return shared >= _NEARLY_ALL * min(length, size) and (is_varied or has_its_name or length == size)

    def _size(self, pairs: _Pairs) -> int:
        number = pairs[0][1].log
        if number is None:  # the calls of release 0.1 or of an export: those of one file were given one time
            return self._stored.count_without_log({call.at for _record, call in pairs})
        if number not in self._sizes:
            self._sizes[number] = self._stored.size_of_log(number)
        return self._sizes[number] + self.unsaved[number]


def _stored_lookalikes(stored: KnownCalls, records: Sequence[Record], newest: int) -> list[KnownCall]:
    if not (newest and records):
        return []
    wanted = list({fingerprint for record in records for fingerprint in record.fingerprints})
    times = [record.written_at or 0 for record in records]
    # No two time zones are two days apart.
    margin = 2 * clock.DAY
    near = (min(times) - margin, max(times) + margin) if all(times) else None
    return stored.with_fingerprints(wanted, up_to_id=newest, written_between=near)


def _match_keys(stored: KnownCalls, records: Sequence[Record]) -> tuple[_Found, set[str]]:
    """Also returns the keys that an earlier part of the same file had."""
    found = stored.by_key([record.key for record in records])
    repeats = set()
    for record in records if found else ():
        if (call := found.get(record.key)) and (
            not record.log.take(call.id) or call.id > (record.log.newest_before or 0)
        ):
            repeats.add(record.key)
    renamed = [record for record in records if record.former_key and record.key not in found]
    former = stored.by_key([record.former_key or "" for record in renamed])
    for record in renamed:
        call = former.get(record.former_key or "")
        if call and (same_time(record, call) or not record.written_at) and record.log.take(call.id):
            found[record.key] = call
    return found, repeats


def match(stored: KnownCalls, records: Sequence[Record]) -> tuple[list[Record], _Pairs]:
    """The new records, and those that are stored already. The records are whole files, or a part of one file."""
    newest = stored.highest_id()
    files = [(log, list(of_file)) for log, of_file in groupby(records, lambda record: record.log)]
    for log, _records in files:
        log.newest_before = newest if log.newest_before is None else log.newest_before
    found, repeats = _match_keys(stored, records)
    unknown = [record for record in records if record.fingerprints and record.key not in found]
    alike = _stored_lookalikes(stored, unknown, files[0][0].newest_before or 0)
    if not (found or alike or (unknown and len(files) > 1)):
        return list(records), []
    lookalikes, next_id = _Lookalikes(stored), newest + 1
    for each in alike:
        lookalikes.add(each)
    for log, of_file in files:
        lookalikes.match_identical([each for each in of_file if each.key not in found], found)
        lookalikes.match_copies(of_file, found)
        match_edited(stored, of_file, found)
        # What a log has gained belongs with the rest of it.
        if log.number is not None and log.last_known and log.last_known.log is not None:
            log.number = log.last_known.log
        for record in of_file if log is not files[-1][0] else ():
            if record.key not in found and record.fingerprints and not record.id:
                known_by = (record.model, record.fingerprints[0], record.prompt_id, log.number)
                lookalikes.add(KnownCall(next_id, record.key, record.at, record.written_at, *known_by))
                lookalikes.unsaved[log.number] += 1
                next_id += 1
    return (
        [record for record in records if record.key not in found],
        [
            (record, call)
            for record in records
            if (call := found.get(record.key)) and call.id <= newest and record.key not in repeats
        ],
    )

"""Writes an import's records: adds the new ones, and gives stored calls what they lacked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from citelens import clock
from citelens.model.answer import Answer
from citelens.model.calls import CallStatus
from citelens.model.imports import Import
from citelens.pricing.estimate import assumed
from citelens.store import calls, fingerprints, imports
from citelens.store.database import Transaction
from citelens.store.known_calls import KnownCall, KnownCalls
from citelens.store.prompts import drop_if_unused, store_prompts
from citelens.store.scrubs import owe_scrub
from citelens.transfer.export_format import Exported
from citelens.transfer.matching import match
from citelens.transfer.records import Record
from citelens.transfer.restoring import restore_calls
from citelens.workspace import Workspace

_counts_of = attrgetter("input_tokens", "output_tokens", "searches_made", "source_count")
_Changes = dict[str, Any]  # by column


def status_and_problem(answer: Answer) -> tuple[CallStatus, str | None]:
    return CallStatus(answer.status), None if answer.finish == "complete" else answer.finish


def _answer_of(record: Record) -> Answer | None:
    row = record.row
    return row.answer if isinstance(row, Exported) else calls.unpack(row.answer or "", row.text)


def _has_sources(record: Record) -> bool:
    row = record.row
    return row.call.sources_kept and not row.call.removed if isinstance(row, Exported) else row.sources_kept


def _may_read_again(record: Record, call: KnownCall, is_edit: bool) -> bool:
    """Whether its response has been edited, or is one that release 0.1 may have misread."""
    if isinstance(record.row, Exported) or call.removed:
        return False
    if fingerprints.is_early(call.fingerprint):
        return is_edit or record.key == call.key
    if not is_edit or call.fingerprint in record.fingerprints:
        return False
    return record.key != call.key or _counts_of(record.row) != _counts_of(call)


def _reading(answer: Answer) -> tuple[object, ...]:
    """Without the sources' details, which following their links may have changed."""
    cost = (answer.engine, answer.searches, answer.searched_in, answer.usage, answer.stated_cost)
    return answer.text, answer.finish, answer.segments, len(answer.sources), *cost


def _envelope_changes(record: Record, call: KnownCall, is_edit: bool) -> _Changes:
    """The prompt and time that the call lacked, or that have been corrected."""
    if call.removed or isinstance(record.row, Exported):
        return {}
    changes: _Changes = {}
    if record.prompt_id not in (None, call.prompt_id) and (is_edit or not call.prompt_id):
        changes["prompt_id"] = record.prompt_id
    # A time with no offset also moves when the workspace's time zone does, which is no correction.
    is_rewritten = record.written_at != call.written_at and not fingerprints.is_early(call.fingerprint)
    is_far = abs(record.at - call.at) >= clock.DAY
    if is_edit and record.written_at and record.at != call.at and (record.has_offset or is_rewritten or is_far):
        changes |= {"at": record.at, "written_at": record.written_at}
    return changes


def _better_model(record: Record, call: KnownCall, is_edit: bool, may_edit: bool) -> str | None:
    if isinstance(record.row, Exported):
        return None if call.model else record.model
    model = record.row.model
    # The model given for a whole import replaces one given before, but not one that the record has had.
    replaces = is_edit if record.model else may_edit and not call.requested_model
    return model if model != call.model and (replaces or not call.model) else None


def _ranges(ids: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each range of consecutive numbers."""
    for _offset, consecutive in groupby(enumerate(sorted(ids)), lambda each: each[1] - each[0]):
        numbers = [number for _position, number in consecutive]
        yield numbers[0], numbers[-1]


class Writer:
    """One for each import. With `only_author`, other people's calls are filled in but not corrected."""

    def __init__(self, workspace: Workspace, project_id: int, only_author: str | None = None) -> None:
        preferences = workspace.preferences()
        self.listed: Import | None = None  # its entry among the imports, saved with the first thing that it adds
        self.prices = workspace.prices(preferences)
        self.keep = workspace.keeps_sources(preferences)
        self.has_added = False
        self._database = workspace.db
        self._project_id = project_id
        self._only_author = only_author
        self._held: list[tuple[int, int]] = []  # not yet saved

    def import_id(self, transaction: Transaction) -> int | None:
        """For what it adds."""
        self.has_added = True
        if self.listed is None:
            return None
        imports.save_import(transaction, self.listed)
        return self.listed.id

    def write(self, records: Sequence[Record]) -> Counter[str]:
        """One transaction. Counts the records by what became of them, in the words of `ImportTally`."""
        if not records:
            return Counter()
        with self._database.write() as transaction:
            imports.require_active(transaction, self._project_id)
            new, known = match(KnownCalls(transaction, self._project_id), records)
            counts = self._improve(transaction, known)
            if new:
                self._add(transaction, new)
            self._held += _ranges(call.id for _record, call in known)
            # An import that changes nothing is not listed, so it must not keep calls from being undone.
            if self._held and self.listed and (counts or self.listed.id):
                imports.save_import(transaction, self.listed)
                imports.hold(transaction, self.listed.id, self._held)
                self._held = []
        counts["stored"] = len(new)
        counts["duplicates"] = len(records) - counts.total()
        return counts

    def _add(self, transaction: Transaction, records: Sequence[Record]) -> None:
        import_id = self.import_id(transaction)
        store_prompts(transaction, {record.prompt for record in records if record.prompt})
        responses, exported = [], []
        for record in records:
            if isinstance(row := record.row, Exported):
                exported.append(row)
            else:
                row.log, row.import_id = record.log.number, import_id
                responses.append(row)
        calls.add_calls(transaction, responses)
        restore_calls(transaction, self._project_id, exported, self.keep, import_id)

    def _gains_sources(self, record: Record, call: KnownCall) -> bool:
        return bool(self.keep) and not call.sources_kept and not call.removed and _has_sources(record)

    def _improve(self, transaction: Transaction, known: Sequence[tuple[Record, KnownCall]]) -> Counter[str]:
        open_to_change = []
        for record, call in known:
            may_edit = self._only_author in (None, call.author)
            # A key that is not an id's is that of the very file that added the call, which has nothing new to say.
            is_edit = may_edit and (bool(record.id) or record.key != call.key)
            changes = _envelope_changes(record, call, is_edit)
            model, reads_again = _better_model(record, call, is_edit, may_edit), _may_read_again(record, call, is_edit)
            if changes or model or reads_again or self._gains_sources(record, call):
                open_to_change.append((record, call, changes, model, reads_again))
        if not open_to_change:
            return Counter()
        answers = KnownCalls(transaction, self._project_id).answers_of(
            [call for _record, call, *_rest in open_to_change]
        )
        changed = []
        for record, call, changes, model, reads_again in open_to_change:
            if call.id in answers and (given := _answer_of(record)):
                at = changes.get("at", call.at)
                changes |= self._answer_changes(record, call, answers[call.id], given, at, model, reads_again)
            if changes:
                changed.append((record, call, changes))
        _update(transaction, self._project_id, changed)
        return Counter("completed" if self._gains_sources(*each[:2]) else "corrected" for each in changed)

    def _answer_changes(
        self,
        record: Record,
        call: KnownCall,
        stored: Answer,
        given: Answer,
        at: int,
        model: str | None,
        reads_again: bool,
    ) -> _Changes:
        # Sources that were kept under an earlier decision stay.
        keep = self.keep or (call.sources_kept and stored.from_gemini)
        is_misread = reads_again and _reading(given) != _reading(stored)
        # Its fingerprint shows what `_reading` leaves out, such as an edited source.
        is_misread |= reads_again and (call.fingerprint or 0) > 0
        if self._gains_sources(record, call) or (
            is_misread and (_has_sources(record) or not keep or given.text != stored.text)
        ):
            if call.sources_kept and [each.uri for each in given.sources] == [each.uri for each in stored.sources]:
                given.sources = stored.sources
            answer, changes, keep = given, {"links_followed": False}, keep and _has_sources(record)
        elif model or at != call.at:
            answer, changes, keep = stored, {}, keep and call.sources_kept
        else:
            return {}
        answer.model = model or stored.model
        answer.name_model(answer.model)
        values: _Changes = changes | dict(zip(calls.ANSWER_COLUMNS, calls.answer_values(answer, keep), strict=True))
        values["text"] = None if call.removed else values["text"]
        if is_misread and answer is given:
            values |= dict(zip(("status", "problem"), status_and_problem(answer), strict=True), engine=answer.engine)
            if record.id:
                values |= {"key": record.key, "fingerprint": None}
            else:
                values["fingerprint"] = record.fingerprints[0]
        if model and record.model:
            values["requested_model"] = model
        if model or at != call.at or (is_misread and answer is given):
            price = self.prices.price(answer, at)
            values |= dict(zip(calls.PRICE_COLUMNS, calls.price_values(price), strict=True))
            values["assumed_nano"] = assumed(price)
        return values


def _update(transaction: Transaction, project_id: int, changed: Sequence[tuple[Record, KnownCall, _Changes]]) -> None:
    reprompted, outdated, lost_sources = [], [], False
    for record, call, changes in changed:
        if "prompt_id" in changes:
            reprompted.append((record.prompt or "", call.prompt_id or 0))
        # A model's name can reveal that the sources are Google's.
        loses_sources = call.sources_kept and changes.get("sources_kept") is False
        lost_sources |= loses_sources
        if loses_sources or "links_followed" in changes:
            outdated.append(call.id)
    store_prompts(transaction, {text for text, _old in reprompted})
    corrections = [(call, changes) for _record, call, changes in changed]
    KnownCalls(transaction, project_id).correct(corrections, reanalysed=outdated)
    drop_if_unused(transaction, *{old for _text, old in reprompted})
    if lost_sources:
        owe_scrub(transaction)

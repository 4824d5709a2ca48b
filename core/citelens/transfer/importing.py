"""Stores saved responses in a project: read, price, store. Importing again adds nothing twice."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from citelens import clock
from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.access import LOCAL_AUTHOR
from citelens.model.calls import CallRecord, Origin
from citelens.model.import_tally import ImportTally
from citelens.model.imports import Import
from citelens.model.units import text_id
from citelens.pricing.estimate import assumed
from citelens.readers import files, framing
from citelens.readers.checks import check_model
from citelens.readers.prompt_text import clean_prompt
from citelens.readers.saved import EXPORT_MARKER, Saved, saved_responses
from citelens.readers.times import parse_time, read_time, stated_time
from citelens.store import calls, fingerprints
from citelens.store.database import storable
from citelens.store.known_calls import KnownCalls
from citelens.transfer import configuration, export_format
from citelens.transfer.records import Log, Record, key_of
from citelens.transfer.storing import Writer, status_and_problem
from citelens.workspace import Workspace

_BATCH_ROWS = 3_000
_BATCH_CHARACTERS = 8_000_000
# No real call comes near, and sums of such amounts still fit in 64 bits.
_MAX_NANO = 2**53


def _responses_in(file: BinaryIO) -> Iterator[tuple[int, Saved | UnreadableError]]:
    return saved_responses(export_format.joined_lines(framing.values(files.lines(file))))


def holds_gemini(file: BinaryIO) -> bool:
    """Whether importing the file needs the decision on what is kept."""
    with suppress(UnreadableError):
        return any(isinstance(saved, Saved) and saved.answer.from_gemini for _line, saved in _responses_in(file))
    return False


def exported_from(file: BinaryIO) -> str | None:
    """The name of the project that the file is an export of, if it is one and says so."""
    with suppress(UnreadableError):
        _line, first = next(_responses_in(file), (0, None))
        if isinstance(first, Saved) and first.exported and "workspace" in first.exported:
            described = export_format.read_heading(first.exported).configuration
            return described.project.name if described and described.project else None
    return None


class _File:
    """A file that is being read, and where in it we are."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self.log = Log(fingerprints.new_log(name))
        self.line = 0
        self.spans_batches = False
        self.export: export_format.Contents | None = None
        self._file = file
        self._on_line = 0

    def move_to(self, line: int) -> None:
        self._on_line = self._on_line + 1 if line == self.line else 0
        self.line = line

    @cached_property
    def _digest(self) -> str:
        position = self._file.tell()
        self._file.seek(0)
        digest: str = hashlib.file_digest(self._file, "sha256").hexdigest()  # type: ignore[call-overload]
        self._file.seek(position)
        return digest

    def key(self) -> str:
        return key_of(f"{self._digest}:{self.line}:{self._on_line}")


class Importer:
    """`time` and `model` apply to the records that have none. `no_time_advice` says how to give `time`."""

    def __init__(
        self,
        workspace: Workspace,
        project_id: int,
        *,
        author: str = LOCAL_AUTHOR,
        time: object = None,
        model: str | None = None,
        restores: bool = True,
        no_time_advice: str = "",
    ) -> None:
        check_model(model)
        self.tally = ImportTally()
        self._workspace = workspace
        self._project_id = project_id
        self._author = author
        self._restores = restores  # whether a Citelens export may bring its own authors, brands and costs
        self._zone = workspace.preferences().zone
        self._now = clock.now()
        self._time = None if time is None else parse_time(time, self._zone, self._now)
        self._model = model
        self._no_time_advice = no_time_advice
        self._writer = Writer(workspace, project_id, None if restores else author)
        self._batch: dict[str, Record] = {}
        self._characters = 0
        self._writing: Future[Counter[str]] | None = None

    @cached_property
    def _has_early_calls(self) -> bool:
        with self._workspace.db.read() as connection:
            return KnownCalls(connection, self._project_id).has_early_fingerprints()

    @cached_property
    def _has_calls_without_ids(self) -> bool:
        with self._workspace.db.read() as connection:
            return KnownCalls(connection, self._project_id).has_fingerprints()

    def add_file(self, name: str, file: BinaryIO, on_progress: Callable[[int], object] | None = None) -> None:
        """`on_progress` is told how many of the file's bytes have been read."""
        reading = _File(storable(name), file)
        if self._writer.listed is None:
            self._writer.listed = Import(
                project_id=self._project_id,
                at=self._now,
                author=self._author,
                first_file=Path(reading.name).name,
                files=0,
            )
        self._writer.listed.files += 1
        try:
            for line, saved in _responses_in(file):
                reading.move_to(line)
                try:
                    if isinstance(saved, UnreadableError):
                        raise saved
                    if saved.exported is None:
                        self.add(saved, reading)
                    else:
                        self._add_exported(saved, saved.exported, reading)
                except UnreadableError as error:
                    self.tally.reject(reading.name, line, error)
                if len(self._batch) >= _BATCH_ROWS or self._characters >= _BATCH_CHARACTERS:
                    self._hand_over_within(reading)
                    if on_progress:
                        on_progress(file.tell())
            if not reading.line:
                raise UnreadableError(_("There is no response to read: the input is empty."))
        except UnreadableError as error:
            self.tally.reject(reading.name, None, error)
        self._end_export(reading)
        if reading.spans_batches:
            self._hand_over()

    def add(self, saved: Saved, file: _File | None = None) -> None:
        """With no file and no id, nothing says that it is a repeat, so it is always stored."""
        answer = saved.answer
        at, written_at, has_offset = self._time_of(saved)
        own_model = answer.model and answer.model.removeprefix("models/")
        answer.name_model(self._model)
        price = self._writer.prices.price(answer, at)
        if price.known >= _MAX_NANO:
            raise UnreadableError(_("The cost is not plausible; check the token counts and your own prices."))
        prompt = clean_prompt(saved.prompt) or None if saved.prompt else None
        prompt_id = text_id(prompt) if prompt else None
        # With the text, so that ids that a log has blanked or reused do not swallow other calls.
        if identity := saved.id or answer.id:
            key, known_by = key_of(identity, saved.identity_text), []
            if file and self._has_calls_without_ids:
                known_by = self._fingerprints(saved, file, has_time=written_at is not None)
        else:
            key = file.key() if file else calls.new_key()
            known_by = self._fingerprints(saved, file, has_time=written_at is not None)
            self._has_calls_without_ids = True
        status, problem = status_and_problem(answer)
        row = CallRecord(
            key=key,
            project_id=self._project_id,
            at=at,
            origin=Origin.IMPORT,
            author=self._author,
            engine=answer.engine,
            connection="import",
            requested_model=saved.model,
            prompt_id=prompt_id,
            status=status,
            problem=problem,
            assumed_nano=assumed(price),
            fingerprint=None if identity else known_by[0],
            written_at=written_at,
        )
        row = calls.with_price(calls.with_answer(row, answer, self._writer.keep), price)
        log = file.log if file else Log()
        record = Record(log, key, row, at, written_at, own_model, prompt, prompt_id, known_by if file else (), identity)
        record.has_offset = has_offset
        if file and saved.id and answer.id:
            record.former_key = key_of(answer.id, saved.identity_text)
        self._queue(record, len(answer.text) + len(prompt or ""))

    def _fingerprints(self, saved: Saved, file: _File | None, *, has_time: bool) -> list[int]:
        text = storable(saved.identity_text)
        found = [fingerprints.of_answer(saved.answer, text)]
        if file and self._has_early_calls:
            found += fingerprints.early_forms(saved.answer, text, has_time=has_time)
        return found

    def _time_of(self, saved: Saved) -> tuple[int, int | None, bool]:
        if (stated := stated_time(saved)) is not None:
            return read_time(stated, self._zone, self._now)
        if self._time is None:
            problem = _("The response has no time; add a “time” to its envelope.")
            raise UnreadableError(f"{problem} {self._no_time_advice}".strip())
        return self._time, None, False

    def _add_exported(self, saved: Saved, line: dict[str, object], file: _File) -> None:
        if not self._restores:
            raise UnreadableError(_("Only an admin can import a Citelens export."))
        if "workspace" in line:
            self._end_export(file)
            file.export = export_format.read_heading(line)
            return
        file.export = file.export or export_format.Contents(None, lacks_heading=line[EXPORT_MARKER] != 1)
        file.export.found += 1
        exported = export_format.read_line(saved, self._time_of(saved)[0], file.export)
        call = exported.call
        self._restore_configuration(file, call.key)
        known_by = [] if call.fingerprint is None else [call.fingerprint]
        record = Record(file.log, call.key, exported, exported.at, call.written_at, call.model, fingerprints=known_by)
        record.prompt_id = text_id(prompt) if (prompt := clean_prompt(exported.prompt or "")) else None
        self._queue(record, len(saved.answer.text) + len(saved.prompt or ""))

    def _restore_configuration(self, file: _File, first_key: str | None) -> None:
        if file.export is None or (offered := file.export.configuration) is None:
            return
        file.export.configuration = None
        self._await_writing()
        database = self._workspace.db
        # Release 0.1 kept no note of what it had exported or imported, but the calls show that it has been here.
        with database.read() as connection:
            known = KnownCalls(connection, self._project_id)
            been_here = file.export.calls is None and first_key is not None and bool(known.by_key([first_key]))
        notes, problems = configuration.restore(
            database, self._project_id, offered, self._writer.import_id, been_here=been_here
        )
        self.tally.notes += notes
        for problem in problems:
            self.tally.reject(file.name, None, problem)
        self._writer.prices = self._workspace.prices()

    def _end_export(self, file: _File) -> None:
        self._restore_configuration(file, None)
        if file.export and (problem := file.export.shortfall()):
            self.tally.reject(file.name, None, problem)
        file.export = None

    def _queue(self, record: Record, characters: int) -> None:
        if record.key in self._batch:
            self.tally.duplicates += 1
        else:
            self._batch[record.key] = record
            self._characters += characters

    def _hand_over_within(self, file: _File) -> None:
        """A batch is whole files, or a part of one file."""
        own = {key: record for key, record in self._batch.items() if record.log is file.log}
        if len(own) < len(self._batch):
            self._batch = {key: record for key, record in self._batch.items() if key not in own}
            self._hand_over()
            self._batch = own
        else:
            file.spans_batches = True
            self._hand_over()

    def _hand_over(self) -> None:
        """The database writes one batch while the next is being read."""
        self._await_writing()
        thread = ThreadPoolExecutor(1)
        self._writing = thread.submit(copy_context().run, self._writer.write, list(self._batch.values()))
        thread.shutdown(wait=False)
        self._batch, self._characters = {}, 0

    def _await_writing(self) -> None:
        if self._writing:
            writing, self._writing = self._writing, None
            self.tally.add(writing.result())

    def flush(self) -> ImportTally:
        self._await_writing()
        self.tally.add(self._writer.write(list(self._batch.values())))
        self._batch, self._characters = {}, 0
        self.tally.number = self._writer.listed.number if self._writer.listed and self._writer.has_added else None
        return self.tally

"""Stores saved responses: read, price, store. Importing again adds nothing twice."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import select

from citelens import clock
from citelens.answer import Answer
from citelens.cost.estimate import assumed
from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.readers import files, framing
from citelens.readers.saved import Saved, saved_responses
from citelens.readers.times import parse_time, time_of
from citelens.settings import load_settings
from citelens.store import calls
from citelens.store.database import Database, insert_many
from citelens.store.prompts import clean_prompt, store_prompts, text_id
from citelens.store.tables import CALL
from citelens.transfer import exporting
from citelens.workspace import Workspace, open_workspace

SUFFIXES = (".json", ".jsonl", ".ndjson", ".sse", ".gz", ".txt", ".log")
MAX_LISTED_REJECTIONS = 1_000
_BATCH_ROWS = 3_000
_BATCH_CHARACTERS = 8_000_000
COLUMNS = (
    *("key", "at", "origin", "author", "engine", "connection", "requested_model", "prompt_id", "status", "problem"),
    *("assumed_nano", "budgeted", "links_followed", *calls.PRICE_COLUMNS, *calls.ANSWER_COLUMNS),
)
_Row = tuple[Any, ...] | exporting.Exported
_Batch = dict[str, tuple[str | None, _Row]]  # by key: the prompt, and the row


@dataclass
class Rejection:
    file: str
    line: int | None
    reason: str


@dataclass
class Tally:
    stored: int = 0
    duplicates: int = 0
    completed: int = 0  # stored before without sources, and now with them
    rejected: int = 0
    rejections: list[Rejection] = field(default_factory=list)

    def reject(self, file: str, line: int | None, error: Exception) -> None:
        self.rejected += 1
        if len(self.rejections) < MAX_LISTED_REJECTIONS:
            self.rejections.append(Rejection(file, line, str(error)))

    def add(self, written: "Tally") -> None:
        self.stored += written.stored
        self.duplicates += written.duplicates
        self.completed += written.completed

    def describe(self) -> str:
        counts = {"stored": self.stored, "duplicates": self.duplicates, "rejected": self.rejected}
        text = _("Stored {stored:,}, duplicates {duplicates:,}, rejected {rejected:,}.", **counts)
        return f"{text} {_('Sources filled in: {n:,}.', n=self.completed)}" if self.completed else text


def files_under(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for each in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in each.relative_to(path).parts)
            if each.suffix.lower() in SUFFIXES and each.is_file() and not hidden:
                yield each


def holds_gemini(file: BinaryIO) -> bool:
    """Whether importing the file needs the decision on what is kept."""
    with suppress(UnreadableError):
        for _line, saved in saved_responses(framing.values(files.lines(file))):
            if isinstance(saved, Saved) and saved.answer.from_gemini:
                return True
    return False


def _key(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


class Importer:
    """`time` and `model` apply to the records that have none."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        author: str = calls.LOCAL_AUTHOR,
        time: object = None,
        model: str | None = None,
        restores: bool = True,
    ) -> None:
        preferences = workspace.preferences()
        self.tally = Tally()
        self._workspace = workspace
        self._author = author
        self._restores = restores  # whether a Citelens export may bring its own authors, brands and costs
        self._zone = preferences.zone
        self._prices = workspace.prices(preferences)
        self._keep = workspace.keeps_sources(preferences)
        self._now = clock.now()
        self._time = None if time is None else parse_time(time, self._zone, self._now)
        self._model = model
        self._batch: _Batch = {}
        self._writing: Future[Tally] | None = None
        self._characters = 0

    def add_file(self, name: str, file: BinaryIO, on_progress: Callable[[int], object] | None = None) -> None:
        """`on_progress` is told how many of the file's bytes have been read."""

        @cache
        def digest() -> str:
            position = file.tell()
            file.seek(0)
            found: str = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            file.seek(position)
            return found

        line = previous = on_line = 0
        try:
            for line, saved in saved_responses(framing.values(files.lines(file))):
                on_line, previous = on_line + 1 if line == previous else 0, line
                try:
                    if isinstance(saved, UnreadableError):
                        raise saved
                    self.add(saved, lambda: f"{digest()}:{line}:{on_line}")  # noqa: B023 (called at once)
                except UnreadableError as error:
                    self.tally.reject(name, line, error)
                if len(self._batch) >= _BATCH_ROWS or self._characters >= _BATCH_CHARACTERS:
                    self._hand_over()
                    if on_progress:
                        on_progress(file.tell())
            if not line:
                raise UnreadableError(_("There is no response to read: the input is empty."))
        except UnreadableError as error:
            self.tally.reject(name, None, error)

    def add(self, saved: Saved, place: Callable[[], str]) -> None:
        answer = saved.answer
        prompt = clean_prompt(saved.prompt) or None if saved.prompt else None
        if saved.exported is not None:
            if not self._restores:
                raise UnreadableError(_("Only an admin can import a Citelens export."))
            if "workspace" in saved.exported:
                exporting.restore_workspace(self._workspace.db, saved.exported["workspace"])
                return
            exported = exporting.read_line(saved, self._time_of(saved))
            self._queue(exported.call.key, None, exported, len(answer.text))
            return
        at = self._time_of(saved)
        answer.model = answer.model or self._model
        # With the text, so that ids that a log has blanked or reused do not swallow other calls.
        identity = saved.id or answer.id
        key = _key(identity, answer.text) if identity else _key(place())
        price = self._prices.price(answer, at)
        problem = None if answer.finish == "complete" else answer.finish
        call = (key, at, "import", self._author, answer.engine, "import", saved.model, prompt and text_id(prompt))
        rest = (answer.finish, problem, assumed(price), False, False)
        row = (*call, *rest, *calls.price_values(price), *calls.answer_values(answer, self._keep))
        self._queue(key, prompt, row, len(answer.text))

    def _time_of(self, saved: Saved) -> int:
        at = time_of(saved, self._zone, self._now) or self._time
        if at is None:
            raise UnreadableError(_("The response has no time; add a “time” to its envelope, or give one with --time."))
        return at

    def _queue(self, key: str, prompt: str | None, row: _Row, characters: int) -> None:
        if key in self._batch:
            self.tally.duplicates += 1
        else:
            self._batch[key] = prompt, row
            self._characters += characters

    def _hand_over(self) -> None:
        """The database writes one batch while the next is being read."""
        self._await_writing()
        writer = ThreadPoolExecutor(1)
        self._writing = writer.submit(copy_context().run, _write, self._workspace.db, self._batch, self._keep)
        writer.shutdown(wait=False)
        self._batch, self._characters = {}, 0

    def _await_writing(self) -> None:
        if self._writing:
            writing, self._writing = self._writing, None
            self.tally.add(writing.result())

    def flush(self) -> Tally:
        self._await_writing()
        self.tally.add(_write(self._workspace.db, self._batch, self._keep))
        self._batch, self._characters = {}, 0
        return self.tally


def _sources_of(row: _Row) -> str | None:
    """The packed answer, if it has its sources."""
    if isinstance(row, tuple):
        return row[COLUMNS.index("answer")] if row[COLUMNS.index("sources_kept")] else None
    return calls.pack(row.answer) if row.answer and row.call.sources_kept and not row.call.removed else None


def _write(database: Database, batch: _Batch, keep: bool | None) -> Tally:
    tally = Tally()
    with database.write() as connection:
        for key, kept in connection.execute(select(*CALL.c["key", "sources_kept"]).where(CALL.c.key.in_(batch))).all():
            _prompt, row = batch.pop(key)
            if keep and not kept and (packed := _sources_of(row)) and calls.add_sources(connection, key, packed):
                tally.completed += 1
            else:
                tally.duplicates += 1
        store_prompts(connection, {prompt for prompt, _row in batch.values() if prompt})
        rows = [row for _prompt, row in batch.values() if isinstance(row, tuple)]
        insert_many(connection, CALL, COLUMNS, rows)
        calls.touch(connection, (row[1] for row in rows))
        exporting.restore_calls(
            connection, [row for _prompt, row in batch.values() if not isinstance(row, tuple)], keep
        )
    tally.stored = len(batch)
    return tally


def record_response(
    saved: Saved, *, prompt: str | None, time: datetime | None, model: str | None, identity: str | None
) -> Answer:
    saved.prompt, saved.id, saved.model = prompt or saved.prompt, identity or saved.id, model or saved.model
    saved.time = time.astimezone() if time else saved.time
    importer = Importer(open_workspace(load_settings()), time=clock.now() / clock.SECOND, model=model)
    importer.add(saved, calls.new_key)
    importer.flush()
    return saved.answer

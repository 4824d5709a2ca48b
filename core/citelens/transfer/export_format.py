"""The lines of an export, and reading them back.

The first line has the project's configuration and the number of calls; then each call has a line. Format 3 added
projects and runs. In formats 1 and 2, the repeats of a Playground question share a `batch`, and each has its `options`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from citelens.analytics.findings import Findings
from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.model.calls import CallStatus, Origin, Removal
from citelens.model.monitoring import MAX_SET_NAME_LENGTH
from citelens.model.runs import RunKind
from citelens.model.setup import Setup
from citelens.readers import framing
from citelens.readers.characters import mend, mend_answer
from citelens.readers.saved import EXPORT_MARKER, EXPORT_VERSION, Saved
from citelens.store import fingerprints
from citelens.transfer.configuration import Configuration

# Far above what any run has. A page lays out a place for each repeat and setup.
_MOST_IN_A_RUN = 1_000
_Count = Annotated[int, Meta(ge=0, lt=2**31)]
_Nano = Annotated[int, Meta(ge=0, lt=2**53)]
_Position = Annotated[int, Meta(ge=0, lt=_MOST_IN_A_RUN)]
_RunKey = Annotated[str, Meta(pattern=r"^[0-9a-f]{1,64}\Z")]


class LedgerRow(Struct, omit_defaults=True):
    """The fields of a `CallRecord` that mean the same in any workspace, with the limits that a file is held to."""

    key: Annotated[str, Meta(pattern=r"^[0-9a-f]{24}\Z")]
    origin: Origin
    author: str
    engine: str
    connection: str
    status: CallStatus
    requested_model: str | None = None
    model: str | None = None
    problem: str | None = None
    latency_ms: _Count | None = None
    source_count: _Count = 0
    searches: _Count | None = None
    searches_made: _Count | None = None
    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    tokens_nano: _Nano | None = None
    search_nano: _Nano | None = None
    assumed_nano: _Nano = 0
    pool: str | None = None
    allowance: _Count = 0
    sources_kept: bool = False
    removed: Removal | None = None
    detail: str | None = None
    fingerprint: Annotated[int, Meta(gt=-(2**53), lt=2**53)] | None = None
    written_at: Annotated[int, Meta(gt=0, lt=2**53)] | None = None


class ExportedRun(Struct, omit_defaults=True):
    """Each of a run's calls carries it, so that a damaged line costs only itself."""

    key: _RunKey
    kind: RunKind
    # By variant; None where one has been deleted.
    setups: Annotated[list[Setup | None], Meta(max_length=_MOST_IN_A_RUN)]
    repeats: Annotated[int, Meta(ge=1, le=_MOST_IN_A_RUN)] = 1
    image_count: _Count = 0
    unfinished: bool = False  # it was cancelled, paused or under way
    started_at: Annotated[int, Meta(gt=0, lt=2**53)] | None = None


class Exported(Struct):
    """A call's line."""

    call: LedgerRow
    answer: Answer | None = None
    prompt: str | None = None
    set: str | None = None
    # Only for erased answers, whose findings cannot be worked out again.
    findings: Findings | None = None
    scanned_for: list[str] = []
    at: int = 0
    run: ExportedRun | None = None
    variant: _Position = 0
    repeat: _Position = 0


class _Heading(Struct):
    workspace: Configuration
    calls: int | None = None


class Contents(Struct):
    """What an export's first line announces, and how much of it has been read."""

    configuration: Configuration | None  # None once it has been restored
    calls: int | None = None  # format 1 does not say
    found: int = 0
    lacks_heading: bool = False
    repeats_read: Counter[str] = msgspec.field(default_factory=Counter)  # by run, where the format does not number them

    def shortfall(self) -> UnreadableError | None:
        if self.lacks_heading:
            return UnreadableError(_("The export's first line is missing, so this is only a part of it."))
        if self.calls is None or self.found >= self.calls:
            return None
        message = _("The export is cut short or damaged: it has {found:,} of its {total:,} calls. Export it again.")
        return UnreadableError(message.format(found=self.found, total=self.calls))


def lines_of(**values: object) -> Iterator[bytes]:
    """One line; or, if an import would refuse so long a line, its parts."""
    present = {name: value for name, value in values.items() if value is not None}
    line = msgspec.json.encode({EXPORT_MARKER: EXPORT_VERSION, **present}) + b"\n"
    if len(line) <= framing.MAX_DOCUMENT_BYTES:
        yield line
        return
    size = framing.MAX_DOCUMENT_BYTES // 2
    for start in range(0, len(line), size):
        yield from lines_of(part=line[start : start + size], last=start + size >= len(line))


def joined_lines(values: Iterable[framing.Located]) -> Iterator[framing.Located]:
    """Puts together the lines that `lines_of` has split."""
    parts = bytearray()
    for number, value in values:
        if not (type(value) is dict and "part" in value and EXPORT_MARKER in value):
            yield number, value
            continue
        with suppress(ValueError):  # a damaged part spoils the whole, which is then reported
            parts += msgspec.convert(value["part"], bytes)
        if value.get("last"):
            yield number, framing.decode(bytes(parts))
            parts.clear()
    if parts:
        yield number, framing.decode(bytes(parts))


def _damaged(field: str) -> UnreadableError:
    return UnreadableError(_("This line of the export is damaged, at “{field}”.", field=field))


def _invalid(error: ValueError) -> UnreadableError:
    return _damaged(str(error).partition("`$.")[2].strip("`") or "call")


def read_heading(line: dict[str, Any]) -> Contents:
    try:
        heading = msgspec.convert(mend(line), _Heading)
    except ValueError as error:
        raise _invalid(error) from error
    return Contents(heading.workspace, heading.calls)


def read_line(saved: Saved, at: int, contents: Contents) -> Exported:
    assert saved.exported is not None
    try:
        line = msgspec.convert(mend(saved.exported | {"answer": None, "at": at}), Exported)
    except ValueError as error:
        raise _invalid(error) from error
    call, version = line.call, saved.exported[EXPORT_MARKER]
    if call.status is CallStatus.PENDING:
        raise _damaged("call.status")
    if line.set and not 0 < len(line.set.strip()) <= MAX_SET_NAME_LENGTH:
        raise _damaged("set")
    if "answer" not in saved.exported and call.status not in (CallStatus.FAILED, CallStatus.UNKNOWN):
        raise _damaged("answer")
    line.answer = mend_answer(saved.answer) if "answer" in saved.exported else None
    if version == 1 and line.answer:
        _upgrade_first_format(line, line.answer)
    if version < 3 and call.origin is Origin.PLAYGROUND and call.removed is not Removal.DELETED:
        _give_run(line, saved.exported["call"], contents)
    if run := line.run:
        # A monitor's run is the whole project's to see, and any other only its author's.
        if call.origin is not (Origin.MONITOR if run.kind is RunKind.MONITOR else Origin.PLAYGROUND):
            raise _damaged("run.kind")
        if line.variant >= len(run.setups):
            raise _damaged("variant")
    return line


def _upgrade_first_format(line: Exported, answer: Answer) -> None:
    """As the upgrade of a database does."""
    call = line.call
    if call.status is CallStatus.COMPLETE and not (answer.text or call.removed):
        call.status, call.problem = CallStatus.FAILED, "empty"
    if call.origin is Origin.IMPORT:
        text, uris = None if call.removed else answer.text, [source.uri for source in answer.sources]
        call.fingerprint, call.written_at = fingerprints.early(text, uris, call.output_tokens, answer.id), line.at


class _OldOptions(Struct):
    repeat: Annotated[int, Meta(ge=1, le=_MOST_IN_A_RUN)] | None = None  # counted from 1
    image_count: _Count = 0


def _give_run(line: Exported, old: dict[str, Any], contents: Contents) -> None:
    """Makes a question of a call's `batch` and `options`, as the upgrade of a database does."""
    call = line.call
    try:
        key = msgspec.convert(old.get("batch") or call.key, _RunKey)
    except ValueError as error:
        raise _damaged("call.batch") from error
    try:
        options = mend(msgspec.json.decode(old.get("options") or "{}", type=dict[str, Any]))
        asked = {"model": call.requested_model or call.model or "", "engine": call.engine}
        setup, more = msgspec.convert(options | asked, Setup), msgspec.convert(options, _OldOptions)
    except (ValueError, TypeError, RecursionError) as error:
        raise _damaged("call.options") from error
    contents.repeats_read[key] += 1
    line.run = ExportedRun(key, RunKind.QUESTION, [setup], image_count=more.image_count)
    line.variant, line.repeat = 0, min(more.repeat or contents.repeats_read[key], _MOST_IN_A_RUN) - 1

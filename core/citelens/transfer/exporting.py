"""The full JSON Lines export, and reading it back to the same figures.

The first line has the workspace's configuration and the number of calls; then each call has a line.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, false, func, select

from citelens import clock
from citelens.analytics.findings import Findings
from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.access import Viewpoint
from citelens.model.answer import Answer
from citelens.model.calls import CallRecord, Origin
from citelens.model.projects import TODO_PROJECT
from citelens.model.runs import Run, RunKind, RunState
from citelens.model.setup import Setup
from citelens.model.units import text_id
from citelens.readers import framing
from citelens.readers.characters import mend, mend_answer
from citelens.readers.saved import EXPORT_MARKER, EXPORT_VERSION, Saved
from citelens.store import calls, fingerprints, history, imported_runs, prompts
from citelens.store.database import Database, save
from citelens.store.tables import CALL, FINDING, PROMPT_SET, SCAN, Finding, Scan
from citelens.transfer.configuration import Configuration, describe, note_exported
from citelens.transfer.withholding import Withholder

_BATCH = 2_000
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Nano = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class LedgerRow(Struct, omit_defaults=True):
    """The ledger's columns, as they are stored."""

    key: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{24}$")]
    origin: Origin
    author: str
    engine: str
    connection: str
    status: Literal["complete", "cut_off", "blocked", "failed", "unknown"]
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
    removed: Literal["erased", "deleted"] | None = None
    detail: str | None = None
    fingerprint: Annotated[int, msgspec.Meta(gt=-(2**53), lt=2**53)] | None = None
    written_at: Annotated[int, msgspec.Meta(gt=0, lt=2**53)] | None = None


class ExportedRun(Struct, omit_defaults=True):
    """Each of a run's calls carries it, so that a damaged line costs only itself."""

    key: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{1,64}$")]
    kind: RunKind
    setups: list[Setup]
    repeats: _Count = 1
    image_count: _Count = 0


class Exported(Struct):
    call: LedgerRow
    answer: Answer | None = None
    prompt: str | None = None
    set: str | None = None
    # Only for erased answers, whose findings cannot be worked out again.
    findings: Findings | None = None
    scanned_for: list[str] = []
    at: int = 0
    run: ExportedRun | None = None
    variant: _Count = 0
    repeat: _Count = 0


class Contents(Struct):
    """What an export's first line announces, and how much of it has been read."""

    configuration: Configuration | None  # None once it has been restored
    calls: int | None = None  # format 1 does not say
    found: int = 0
    lacks_heading: bool = False

    def shortfall(self) -> UnreadableError | None:
        if self.lacks_heading:
            return UnreadableError(_("The export's first line is missing, so this is only a part of it."))
        if self.calls is None or self.found >= self.calls:
            return None
        message = _("The export is cut short or damaged: it has {found:,} of its {total:,} calls. Export it again.")
        return UnreadableError(message.format(found=self.found, total=self.calls))


def _lines(**values: Any) -> Iterator[bytes]:
    """One line; or, if an import would refuse so long a line, its parts."""
    present = {name: value for name, value in values.items() if value is not None}
    line = msgspec.json.encode({EXPORT_MARKER: EXPORT_VERSION, **present}) + b"\n"
    if len(line) <= framing.MAX_DOCUMENT_BYTES:
        yield line
        return
    size = framing.MAX_DOCUMENT_BYTES // 2
    for start in range(0, len(line), size):
        yield from _lines(part=line[start : start + size], last=start + size >= len(line))


def joined_lines(values: Iterable[framing.Located]) -> Iterator[framing.Located]:
    """Puts together the lines that `_lines` has split."""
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


def export_lines(
    database: Database, authors: tuple[str, ...] | None = None, *, everyones: bool = False
) -> Iterator[bytes]:
    """The calls that `authors` may see. With `everyones`, the others' too, without their text."""
    withholder = Withholder(database, authors) if everyones and authors is not None else None
    included = history.visible(Viewpoint(TODO_PROJECT, authors or (), bool(withholder) or authors is None))
    is_private = withholder.private if withholder else false()
    has_findings = (FINDING.c.call_id == CALL.c.id) & ((CALL.c.removed == "erased") | is_private)
    query = (
        history.with_prompts(Viewpoint(TODO_PROJECT, (), True))
        .add_columns(*FINDING.c["scan_id", "body"], is_private.label("is_private"))
        .outerjoin(FINDING, has_findings)
        .where(included)
        .order_by(CALL.c.id)
    )
    # One moment throughout, so that the count in the first line holds.
    with database.consistent_read() as connection:
        described = describe(connection)
        note_exported(database, described)
        yield from _lines(workspace=described, calls=connection.scalar(select(func.count(CALL.c.id)).where(included)))
        names = {row.id: row.name for row in connection.execute(select(PROMPT_SET))}
        scans = {row.id: row.terms for row in connection.execute(select(SCAN))}
        last_id = 0
        while rows := connection.execute(query.where(CALL.c.id > last_id).limit(_BATCH)).all():
            for row in rows:
                yield from _lines(
                    time=clock.to_datetime(row.at),
                    set=names.get(row.set_id),
                    **_call_fields(row, withholder if row.is_private else None),
                    scanned_for=row.body and sorted(scans[row.scan_id]),
                )
            last_id = rows[-1].id


def _call_fields(row: Any, withholder: Withholder | None) -> dict[str, object]:
    call = LedgerRow(**{name: getattr(row, name, None) for name in LedgerRow.__struct_fields__})
    if row.status == "pending":
        call.status, call.problem = "unknown", "lost"
    if withholder is None:
        prompt, answer = row.prompt, row.answer and calls.unpack(row.answer, row.text)
        found = row.body and msgspec.Raw(row.body)
    else:
        call.removed, call.detail = call.removed or "erased", None
        prompt, answer = withholder.prompt(row.prompt_id), row.answer and withholder.answer(row.answer)
        found = row.body and withholder.findings(row.body)
    return {"prompt": prompt, "call": call, "answer": answer, "findings": found}


def _damaged(field: str) -> UnreadableError:
    return UnreadableError(_("This line of the export is damaged, at “{field}”.", field=field))


def _invalid(error: ValueError) -> UnreadableError:
    return _damaged(str(error).partition("`$.")[2].strip("`") or "call")


def read_heading(line: dict[str, Any]) -> Contents:
    try:
        return msgspec.convert(mend({"configuration": line["workspace"], "calls": line.get("calls")}), Contents)
    except ValueError as error:
        raise _invalid(error) from error


def read_line(saved: Saved, at: int) -> Exported:
    assert saved.exported is not None
    try:
        line = msgspec.convert(mend(saved.exported | {"answer": None, "at": at}), Exported)
    except ValueError as error:
        raise _invalid(error) from error
    call = line.call
    if "answer" not in saved.exported and call.status not in ("failed", "unknown"):
        raise _damaged("answer")
    line.answer = answer = mend_answer(saved.answer) if "answer" in saved.exported else None
    if (
        answer
        and call.status == "complete"
        and not (answer.text or call.removed)
        and saved.exported[EXPORT_MARKER] == 1
    ):
        call.status, call.problem = "failed", "empty"  # as the upgrade of a database does
    if answer and saved.exported[EXPORT_MARKER] == 1 and call.origin == "import":
        text, uris = None if call.removed else answer.text, [source.uri for source in answer.sources]
        call.fingerprint, call.written_at = fingerprints.early(text, uris, call.output_tokens, answer.id), at
    return line


def restore_calls(
    connection: Connection,
    project_id: int,
    lines: Sequence[Exported],
    keep_gemini_sources: bool | None,
    import_id: int | None = None,
) -> None:
    """As they were, with their runs, except that they use up none of this workspace's budget."""
    if not lines:
        return
    set_ids = {name: prompts.ensure_set(connection, project_id, name) for name in {line.set for line in lines} if name}
    prompts.store_prompts(connection, {prompts.clean_prompt(line.prompt or "") for line in lines} - {""})
    offered = {}
    for line in lines:
        if (run := line.run) and run.key not in offered:
            offered[run.key] = (
                Run(
                    key=run.key,
                    project_id=project_id,
                    kind=run.kind,
                    set_id=set_ids.get(line.set or ""),
                    repeats=run.repeats,
                    image_count=run.image_count,
                    concurrency=1,
                    author=line.call.author,
                    state=RunState.FINISHED,
                    started_at=line.at,
                    imported=import_id is not None,
                ),
                run.setups,
            )
    runs = imported_runs.add_runs(connection, project_id, list(offered.values()))
    records = []
    for line in lines:
        prompt = prompts.clean_prompt(line.prompt or "")
        record = CallRecord(**msgspec.structs.asdict(line.call), project_id=project_id, at=line.at, import_id=import_id)
        record.prompt_id, record.set_id = text_id(prompt) if prompt else None, set_ids.get(line.set or "")
        if line.run:
            record.run_id, record.variant, record.repeat = runs[line.run.key].id, line.variant, line.repeat
        if line.answer:
            stored = dict(zip(calls.ANSWER_COLUMNS, calls.answer_values(line.answer, keep_gemini_sources), strict=True))
            record.answer, record.text = stored["answer"], None if line.call.removed else stored["text"]
            record.sources_kept &= stored["sources_kept"]
        records.append(record)
    calls.add_calls(connection, records)
    ids = {
        row.key: row.id
        for row in connection.execute(select(CALL.c.key, CALL.c.id).where(CALL.c.project_id == project_id))
    }
    for line, record in zip(lines, records, strict=True):
        record.id = ids[record.key]
        if line.findings and record.sources_kept:
            scan = save(connection, Scan(id=text_id("\n".join(line.scanned_for)), terms=line.scanned_for))
            save(connection, Finding(call_id=record.id, scan_id=scan.id, body=calls.to_json(line.findings)))
    imported_runs.fill_slots(connection, [each for each in records if each.run_id and each.prompt_id])
    imported_runs.sum_up(connection, [run.id for run in runs.values()])

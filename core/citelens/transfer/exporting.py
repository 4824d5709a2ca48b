"""The full JSON Lines export, and reading it back to the same figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from citelens import clock
from citelens.analytics import findings
from citelens.analytics.findings import Findings
from citelens.answer import Answer
from citelens.errors import CitelensError, UnreadableError
from citelens.i18n import _
from citelens.readers.saved import EXPORT_MARKER, EXPORT_VERSION, Saved
from citelens.store import brands, calls, history, prompts
from citelens.store.database import Database, insert, save
from citelens.store.tables import CALL, FINDING, PROMPT, SET_ITEM, Finding, Scan

_BATCH = 2_000
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Nano = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class LedgerRow(Struct, omit_defaults=True):
    """The ledger's columns, as they are stored."""

    key: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{24}$")]
    origin: calls.Origin
    author: str
    engine: str
    connection: str
    status: Literal["complete", "cut_off", "blocked", "failed", "unknown"]
    requested_model: str | None = None
    model: str | None = None
    batch: str | None = None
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
    options: str | None = None


class Exported(Struct):
    call: LedgerRow
    answer: Answer | None = None
    prompt: str | None = None
    set: str | None = None
    # Only for erased answers, whose findings cannot be worked out again.
    findings: Findings | None = None
    scanned_for: list[str] = []
    at: int = 0


class _Brand(Struct):
    name: str
    sites: list[str]
    aliases: list[str]
    own: bool


class _Item(Struct):
    text: str
    tags: list[str]
    retired: bool


class _Workspace(Struct):
    brands: list[_Brand]
    categories: dict[str, str]
    sets: dict[str, list[_Item]]


def _line(**values: Any) -> bytes:
    present = {name: value for name, value in values.items() if value is not None}
    return msgspec.json.encode({EXPORT_MARKER: EXPORT_VERSION, **present}) + b"\n"


def export_lines(database: Database, authors: history.Authors = None) -> Iterator[bytes]:
    names, scans = prompts.set_names(database), findings.scans(database)
    sets: dict[str, list[_Item]] = defaultdict(list)
    items = (
        select(SET_ITEM, PROMPT.c.text).join(PROMPT, PROMPT.c.id == SET_ITEM.c.prompt_id).order_by(SET_ITEM.c.position)
    )
    for item in database.rows(items):
        sets[names[item.set_id]].append(_Item(item.text, item.tags, item.position is None))
    tracked = [_Brand(each.name, each.sites, each.aliases, each.own) for each in brands.tracked_brands(database)]
    yield _line(workspace=_Workspace(tracked, brands.categories(database), sets))

    of_erased = (FINDING.c.call_id == CALL.c.id) & (CALL.c.removed == "erased")
    query = history.with_prompts(authors).add_columns(*FINDING.c["scan_id", "body"]).outerjoin(FINDING, of_erased)
    last_id = 0
    while rows := database.rows(query.where(CALL.c.id > last_id).order_by(CALL.c.id).limit(_BATCH)):
        for row in rows:
            call = LedgerRow(**{name: getattr(row, name) for name in LedgerRow.__struct_fields__})
            if row.status == "pending":
                call.status, call.problem = "unknown", "lost"
            yield _line(
                time=clock.to_datetime(row.at),
                prompt=row.prompt,
                set=names.get(row.set_id),
                call=call,
                answer=row.answer and calls.unpack(row.answer, row.text),
                findings=row.body and msgspec.Raw(row.body),
                scanned_for=row.body and sorted(scans[row.scan_id]),
            )
        last_id = rows[-1].id


def _invalid(error: Exception) -> UnreadableError:
    return UnreadableError(_("The envelope has a field of the wrong form ({cause}).", cause=error))


def read_line(saved: Saved, at: int) -> Exported:
    assert saved.exported is not None
    try:
        line = msgspec.convert(saved.exported | {"answer": None, "at": at}, Exported)
        if "answer" not in saved.exported and line.call.status not in ("failed", "unknown"):
            raise ValueError("the answer is missing")
    except ValueError as error:
        raise _invalid(error) from error
    line.answer = saved.answer if "answer" in saved.exported else None
    return line


def restore_workspace(database: Database, described: object) -> None:
    try:
        workspace = msgspec.convert(described, _Workspace)
        for brand in workspace.brands:
            brands.save_brand(database, brand.name, brand.sites, brand.aliases, own=brand.own)
        for domain, category in (workspace.categories | brands.categories(database)).items():
            brands.set_category(database, domain, category)
        for name, items in workspace.sets.items():
            current = [prompts.TaggedPrompt(item.text, item.tags) for item in items if not item.retired]
            prompts.save_set(database, name, current)
            with database.write() as connection:
                for item in (item for item in items if item.retired):
                    prompts.store_prompts(connection, [item.text])
                    row = {"set_id": prompts.ensure_set(connection, name), "prompt_id": prompts.text_id(item.text)}
                    connection.execute(insert(connection, SET_ITEM).on_conflict_do_nothing(), row | {"tags": item.tags})
    except (ValueError, CitelensError) as error:
        raise _invalid(error) from error


def restore_calls(connection: Connection, lines: Sequence[Exported], keep_gemini_sources: bool | None) -> None:
    """As they were, except that they use up none of this workspace's budget."""
    if not lines:
        return
    set_ids = {name: prompts.ensure_set(connection, name) for name in {line.set for line in lines} if name}
    prompts.store_prompts(connection, {prompts.clean_prompt(line.prompt or "") for line in lines} - {""})
    rows = []
    for line in lines:
        prompt = prompts.clean_prompt(line.prompt or "")
        row = msgspec.structs.asdict(line.call) | {"at": line.at, "answer": None, "text": None}
        row |= {"prompt_id": prompts.text_id(prompt) if prompt else None, "set_id": set_ids.get(line.set or "")}
        if line.answer:
            stored = dict(zip(calls.ANSWER_COLUMNS, calls.answer_values(line.answer, keep_gemini_sources), strict=True))
            row["answer"], row["text"] = stored["answer"], None if line.call.removed else stored["text"]
            row["sources_kept"] &= stored["sources_kept"]
        rows.append(row)
    connection.execute(CALL.insert(), rows)
    for line, row in zip(lines, rows, strict=True):
        if line.findings and row["sources_kept"]:
            scan = save(connection, Scan(id=prompts.text_id("\n".join(line.scanned_for)), terms=line.scanned_for))
            call_id = connection.scalar(select(CALL.c.id).where(CALL.c.key == line.call.key))
            save(connection, Finding(call_id=call_id, scan_id=scan.id, body=calls.to_json(line.findings)))
    calls.touch(connection, (line.at for line in lines))

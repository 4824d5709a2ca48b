"""Stores the calls of an export as they were, with their runs. They use up none of this workspace's budget."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import asdict

from citelens.model.calls import CallRecord
from citelens.model.runs import Run, RunState
from citelens.model.units import text_id
from citelens.readers.prompt_text import clean_prompt
from citelens.store import calls, imported_runs, prompts
from citelens.store.database import Transaction
from citelens.store.exported_calls import add_findings
from citelens.store.known_calls import KnownCalls
from citelens.transfer.export_format import Exported, ExportedRun

_Pairs = Sequence[tuple[Exported, CallRecord]]


def restore_calls(
    transaction: Transaction,
    project_id: int,
    lines: Sequence[Exported],
    keep_gemini_sources: bool | None,
    import_id: int | None = None,
) -> None:
    """The project has none of these calls yet."""
    if not lines:
        return
    names = dict.fromkeys(line.set for line in lines if line.set)
    set_ids = {name: prompts.ensure_set(transaction, project_id, name) for name in names}
    prompts.store_prompts(transaction, {clean_prompt(line.prompt or "") for line in lines} - {""})
    pairs = [(line, _record(line, project_id, keep_gemini_sources)) for line in lines]
    for line, record in pairs:
        record.set_id, record.import_id = set_ids.get(line.set or ""), import_id
    slotted = _join_runs(transaction, project_id, pairs, is_import=import_id is not None)
    calls.add_calls(transaction, [record for _line, record in pairs])

    analysed = [(line, record) for line, record in pairs if line.findings and record.sources_kept]
    referred_to = [*slotted, *(record for _line, record in analysed)]
    stored = KnownCalls(transaction, project_id).by_key([record.key for record in referred_to])
    for record in referred_to:
        record.id = stored[record.key].id
    imported_runs.fill_slots(transaction, slotted)
    add_findings(
        transaction, [(record.id, line.scanned_for, calls.to_json(line.findings)) for line, record in analysed]
    )


def _record(line: Exported, project_id: int, keep_gemini_sources: bool | None) -> CallRecord:
    prompt = clean_prompt(line.prompt or "")
    record = CallRecord(
        **asdict(line.call), project_id=project_id, at=line.at, prompt_id=text_id(prompt) if prompt else None
    )
    if line.answer:
        stored = dict(zip(calls.ANSWER_COLUMNS, calls.answer_values(line.answer, keep_gemini_sources), strict=True))
        record.answer, record.text = stored["answer"], None if record.removed else stored["text"]
        record.sources_kept &= stored["sources_kept"]
    return record


def _join_runs(transaction: Transaction, project_id: int, pairs: _Pairs, *, is_import: bool) -> list[CallRecord]:
    """Puts each record in its run, which is added if need be. Returns those that are to fill slots."""
    by_key: dict[str, list[tuple[ExportedRun, Exported, CallRecord]]] = defaultdict(list)
    for line, record in pairs:
        if line.run:
            by_key[line.run.key].append((line.run, line, record))
    here, slotted = imported_runs.runs_by_key(transaction, project_id, by_key), []
    for key, members in by_key.items():
        offered, _line, first = members[0]
        run = here.get(key) or _new_run(offered, first, is_import)
        records = []
        for its_run, line, record in members:
            # Whoever sees a call sees its run's setup, so a line must not be able to name someone else's run.
            if its_run.kind == run.kind and record.author == run.author:
                record.variant, record.repeat = line.variant, line.repeat
                records.append(record)
        # A run that was started here keeps its own slots and sums.
        if records and (run.imported or key not in here):
            run.state = RunState.CANCELLED if offered.unfinished else RunState.FINISHED
            run = imported_runs.save_run(transaction, run, offered.setups, records)
            slotted += records
        for record in records:
            record.run_id = run.id
    return slotted


def _new_run(offered: ExportedRun, first: CallRecord, is_import: bool) -> Run:
    return Run(
        key=offered.key,
        project_id=first.project_id,
        kind=offered.kind,
        set_id=first.set_id,
        repeats=offered.repeats,
        image_count=offered.image_count,
        concurrency=1,
        author=first.author,
        started_at=offered.started_at or first.at,
        imported=is_import,
    )

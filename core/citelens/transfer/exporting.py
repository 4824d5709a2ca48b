"""Writes one project as an export; see `export_format`."""

from collections.abc import Iterator
from operator import attrgetter

import msgspec

from citelens import clock
from citelens.model.access import Viewpoint
from citelens.model.calls import CallStatus, Origin, Removal
from citelens.model.problems import ABOUT_THE_ANSWER
from citelens.model.runs import RunState
from citelens.model.setup import Setup
from citelens.store import calls
from citelens.store.database import Database
from citelens.store.exported_calls import CallToExport, calls_to_export, ids_to_export
from citelens.transfer import configuration
from citelens.transfer.export_format import ExportedRun, LedgerRow, lines_of
from citelens.transfer.withholding import Withholder

_ledger_values = attrgetter(*LedgerRow.__struct_fields__)


def export_lines(
    database: Database, viewpoint: Viewpoint, *, withholds_private: bool, with_workspace_money: bool
) -> Iterator[bytes]:
    """The calls that `viewpoint` may see. With `withholds_private`, the project's others too, without their text."""
    withholder = Withholder(database, viewpoint) if withholds_private else None
    # One moment throughout, so that the count in the first line holds.
    with database.consistent_read() as connection:
        described = configuration.describe(connection, viewpoint.project_id)
        if not with_workspace_money:
            described = configuration.without_workspace_money(described)
        configuration.note_exported(database, viewpoint.project_id, described)
        ids = ids_to_export(connection, viewpoint, with_private=withholds_private)
        yield from lines_of(workspace=described, calls=len(ids))
        for found in calls_to_export(connection, viewpoint, ids):
            call = found.call
            if (
                viewpoint.hides_account
                and call.origin is not Origin.PLAYGROUND
                and call.problem not in ABOUT_THE_ANSWER
            ):
                call.detail = None
            yield from lines_of(
                time=clock.to_datetime(call.at),
                set=found.set_name,
                **_call_fields(found, withholder if found.is_private else None),
                scanned_for=found.scanned_for,
                **_run_fields(found),
            )


def _call_fields(found: CallToExport, withholder: Withholder | None) -> dict[str, object]:
    stored, call = found.call, LedgerRow(*_ledger_values(found.call))
    if call.status is CallStatus.PENDING:
        call.status, call.problem = CallStatus.UNKNOWN, "lost"
    findings: object
    if withholder is None:
        prompt, answer = found.prompt, stored.answer and calls.unpack(stored.answer, stored.text)
        findings = found.findings and msgspec.Raw(found.findings)
    else:
        call.removed, call.detail = call.removed or Removal.ERASED, None
        prompt, answer = withholder.prompt(stored.prompt_id), stored.answer and withholder.answer(stored.answer)
        findings = found.findings and withholder.findings(found.findings)
    return {"prompt": prompt, "call": call, "answer": answer, "findings": findings}


def _run_fields(found: CallToExport) -> dict[str, object]:
    if (run := found.run) is None:
        return {}
    setups = [found.setups.get(variant) for variant in range(max([found.call.variant or 0, *found.setups]) + 1)]
    if found.is_private:
        setups = [setup and Setup(model=setup.model, engine=setup.engine) for setup in setups]
    exported = ExportedRun(
        key=run.key,
        kind=run.kind,
        setups=setups,
        repeats=run.repeats,
        image_count=0 if found.is_private else run.image_count,
        unfinished=run.state is not RunState.FINISHED,
        started_at=run.started_at,
    )
    return {"run": exported, "variant": found.call.variant, "repeat": found.call.repeat}

"""Deleting answers, and who may."""

from collections.abc import Sequence

from citelens.app.answers import existing, existing_run
from citelens.app.context import Context, changes, reads
from citelens.errors import CitelensError, NotAllowedError
from citelens.i18n import _
from citelens.jobs import questions
from citelens.jobs.scrubbing import scrub_briefly
from citelens.model.calls import CallRecord, CallStatus, Origin
from citelens.model.runs import Run, RunKind, RunState
from citelens.store import history, pruning, results
from citelens.store.database import Transaction
from citelens.store.scrubs import owe_scrub


def _under_way() -> CitelensError:
    return CitelensError(_("This call is still under way; delete it once it has ended."))


def _refusal(context: Context, call: CallRecord) -> CitelensError | None:
    """A monitored or imported answer is in everyone's figures, so starting it does not make it one's own."""
    if not (context.is_admin or (call.origin is Origin.PLAYGROUND and call.author == context.actor.name)):
        return NotAllowedError(_("Only an admin can delete a shared answer."))
    if call.status is CallStatus.PENDING:
        return _under_way()
    return None


def _run_refusal(context: Context, run: Run) -> CitelensError | None:
    if run.kind is RunKind.MONITOR:
        return CitelensError(_("A monitor's run cannot be deleted as a whole. Delete its answers in History."))
    if not (context.is_admin or run.author == context.actor.name):
        return NotAllowedError(_("Only an admin can delete a shared answer."))
    if run.state is RunState.RUNNING:
        return _under_way()
    return None


def _delete(transaction: Transaction, context: Context, calls: Sequence[CallRecord]) -> None:
    for call in calls:
        if refusal := _refusal(context, call):
            raise refusal
        pruning.delete_answer(transaction, call)
    owe_scrub(transaction)


def _remove_copies(context: Context, calls: Sequence[CallRecord]) -> bool:
    """In memory and on disk, once the deletion is committed."""
    for call in calls:
        if call.run_id is not None:
            questions.forget_call(context.workspace, call.run_id, call.key)
    return scrub_briefly(context.workspace)


@reads()
def may_delete(context: Context, key: str) -> bool:
    """For a page to leave out what would be refused."""
    call = existing(history.call_by_key(context.db, key, context.viewpoint))
    return context.can_change and _refusal(context, call) is None


@reads()
def may_delete_run(context: Context, key: str) -> bool:
    run = existing_run(results.visible_run(context.db, key, context.viewpoint))
    return context.can_change and _run_refusal(context, run) is None


@changes()
def delete_answer(context: Context, key: str) -> bool:
    """The text and sources go, and the prompt and instruction if nothing else uses them; the cost stays.

    Returns whether every copy on disk is gone yet.
    """
    with context.db.write() as transaction:
        calls = [existing(history.call_to_change(transaction, key, context.viewpoint))]
        _delete(transaction, context, calls)
    return _remove_copies(context, calls)


@changes()
def delete_repeats(context: Context, key: str) -> bool:
    """Like `delete_answer`, for this answer and all of its repeats, or for none of them."""
    with context.db.write() as transaction:
        call = existing(history.call_to_change(transaction, key, context.viewpoint))
        calls = history.repeats_to_change(transaction, call)
        _delete(transaction, context, calls)
    return _remove_copies(context, calls)


@changes()
def delete_run(context: Context, key: str) -> bool:
    """Like `delete_answer`, for a whole question or comparison."""
    with context.db.write() as transaction:
        run = existing_run(results.run_to_change(transaction, key, context.viewpoint))
        if refusal := _run_refusal(context, run):
            raise refusal
        calls = results.calls_to_change(transaction, run.id)
        _delete(transaction, context, calls)
        pruning.drop_question(transaction, run.id)
    questions.forget_run(context.workspace, run.id)
    return _remove_copies(context, calls)

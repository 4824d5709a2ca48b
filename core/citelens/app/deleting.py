"""Deleting one answer, and who may."""

from citelens.app.answers import existing
from citelens.app.context import Context, changes, reads
from citelens.errors import CitelensError, NotAllowedError
from citelens.i18n import _
from citelens.jobs import questions
from citelens.jobs.scrubbing import scrub_briefly
from citelens.model.calls import CallRecord, CallStatus, Origin
from citelens.store import history, pruning
from citelens.store.scrubs import owe_scrub


def _refusal(context: Context, call: CallRecord) -> CitelensError | None:
    """A monitored or imported answer is in everyone's figures, so starting it does not make it one's own."""
    if not (context.is_admin or (call.origin is Origin.PLAYGROUND and call.author == context.actor.name)):
        return NotAllowedError(_("Only an admin can delete a shared answer."))
    if call.status is CallStatus.PENDING:
        return CitelensError(_("This call is still under way; delete it once it has ended."))
    return None


@reads()
def may_delete(context: Context, key: str) -> bool:
    """For a page to leave out what would be refused."""
    call = existing(history.call_by_key(context.db, key, context.viewpoint))
    return context.can_change and _refusal(context, call) is None


@changes()
def delete_answer(context: Context, key: str) -> bool:
    """The prompt, instruction, text and sources go; the cost stays. Returns whether every copy on disk is gone yet."""
    with context.db.write() as transaction:
        call = existing(history.call_to_change(transaction, key, context.viewpoint))
        if refusal := _refusal(context, call):
            raise refusal
        pruning.delete_answer(transaction, call)
        owe_scrub(transaction)
    if call.run_id is not None:
        questions.forget_call(context.workspace, call.run_id, call.key)
    return scrub_briefly(context.workspace)

"""Deleting one answer, and who may."""

from typing import Any

from sqlalchemy import select

from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs.scrubbing import scrub_briefly
from citelens.model.access import Role
from citelens.store import calls
from citelens.store.prompts import drop_if_unused
from citelens.store.scrubs import owe_scrub
from citelens.store.tables import CALL
from citelens.workspace import Workspace


def may_delete(call: Any, author: str, role: Role) -> bool:
    """A monitored or imported answer is in everyone's figures, so starting it does not make it one's own."""
    is_own = call.origin == "playground" and call.author == author
    return role is Role.ADMIN or (role is Role.MEMBER and is_own)


def delete_answer(workspace: Workspace, key: str, *, author: str, role: Role) -> bool:
    """The prompt, text and sources go; the cost stays. Returns whether every copy on disk is gone yet."""
    with workspace.db.write() as connection:
        call = connection.execute(select(CALL).where(CALL.c.key == key)).first()
        if call is None:
            raise CitelensError(_("There is no such answer, or it is private to its author."))
        if not may_delete(call, author, role):
            raise CitelensError(_("Only an admin can delete a shared answer."))
        if call.status == "pending":
            raise CitelensError(_("This call is still under way; delete it once it has ended."))
        answer = call.answer and calls.pack_for_pricing(calls.unpack(call.answer, None))
        gone = dict.fromkeys(("text", "prompt_id", "detail", "run_id", "variant", "repeat"))
        calls.rewrite(connection, call.id, call.at, removed="deleted", answer=answer, **gone)
        if call.prompt_id:
            drop_if_unused(connection, call.prompt_id)
        owe_scrub(connection)
    return scrub_briefly(workspace)

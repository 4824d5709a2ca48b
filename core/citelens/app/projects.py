"""Projects, and who is limited to which."""

import secrets
import unicodedata

from citelens.app.context import Context, manages, projects_open_to, reads
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.projects import MAX_NAME_LENGTH, Project
from citelens.store.database import Transaction, save
from citelens.store.projects import living_projects
from citelens.text.lists import same_name


@reads()
def list_projects(context: Context) -> list[Project]:
    """Those that the actor may see, oldest first, archived ones too."""
    return projects_open_to(context.workspace, context.actor)[0]


def _free_name(transaction: Transaction, typed: str, project_id: int | None = None) -> str:
    """The name as it is stored, if no project but `project_id` has it."""
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise CitelensError(_("A project's name needs 1 to {n} characters.", n=MAX_NAME_LENGTH))
    # With these, two names could look alike.
    if any(unicodedata.category(character) in ("Cc", "Cf", "Cs") for character in name):
        raise CitelensError(_("A project's name cannot have invisible or control characters."))
    for other in living_projects(transaction):
        if other.id != project_id and same_name(other.name, name):
            raise CitelensError(_("There is already a project called “{name}”.", name=other.name))
    return name


@manages
def create_project(context: Context, name: str) -> Project:
    with context.db.write() as transaction:
        return save(transaction, Project(key=secrets.token_hex(5), name=_free_name(transaction, name)))

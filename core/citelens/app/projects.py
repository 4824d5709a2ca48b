"""Projects, and who is limited to which."""

import re
import secrets
import unicodedata
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import asdict, replace

from citelens.app.access import allow_list, role_of
from citelens.app.context import Context, manages, projects_open_to, reads
from citelens.errors import CitelensError, NotFoundError
from citelens.i18n import N_, _
from citelens.jobs import scrubbing
from citelens.model.access import Role, domain_of
from citelens.model.projects import MAX_NAME_LENGTH, Project, ProjectState, quoted_names
from citelens.store import project_erasure, projects, runs
from citelens.store.database import Transaction, save
from citelens.store.project_erasure import ProjectContents
from citelens.store.projects import living_projects, no_such_project
from citelens.text.lists import same_name

ARCHIVED = N_("Archived “{name}”. Its runs and schedules are stopped.")
RESTORED = N_("Restored “{name}”. Its runs and schedules stay stopped until you start them.")
UNLIMITED = N_("Not limited, so they see every project: {people}")
_ADDRESS_OR_DOMAIN = re.compile(r"[a-z0-9.!#$%&'+/=^_`{|}~-]{0,64}@[a-z0-9][a-z0-9.-]{0,252}")


class Deletion(Struct, frozen=True):
    project: Project
    contents: ProjectContents

    def warning(self) -> str:
        erased = _(
            "This erases “{name}” for good: answers {answers:,}, prompt sets {prompt_sets:,}, brands {brands:,}, "
            "runs {runs:,}, schedules {schedules:,}, and its alerts and imports. What its calls cost stays in the "
            "workspace's totals and caps.",
            name=self.project.name,
            **asdict(self.contents),
        )
        imported = _(
            "So does the cost of its imported calls ({n:,}). If they belong in another project, undo their import "
            "first, in Data: that cannot be done afterwards.",
            n=self.contents.imported,
        )
        return f"{erased} {imported}" if self.contents.imported else erased


class Limit(Struct, frozen=True):
    who: str  # an email address, or @ and a domain
    projects: list[Project] | None  # all that they may see; None if they are not limited
    matches_nobody: bool = False  # on the allow-list, as after a slip of the finger

    def caution(self) -> str | None:
        message = _(
            "Nobody on the allow-list matches {who}. Check its spelling: whoever was meant is not limited by it.",
            who=self.who,
        )
        return message if self.matches_nobody else None

    def describe(self) -> str:
        if self.projects is None:
            return _("{who} is not limited.", who=self.who)
        if not self.projects:
            return _("{who} sees nothing: their projects were deleted.", who=self.who)
        return _("{who} sees only {names}.", who=self.who, names=quoted_names(self.projects))


@reads()
def list_projects(context: Context) -> list[Project]:
    """Those that the actor may see, oldest first, archived ones too."""
    return projects_open_to(context.workspace, context.actor)[0]


@reads()
def name_to_show(context: Context) -> str | None:
    """The open project's name, for titles and files. None where it is all that there is to the workspace."""
    open_to_them, is_limited = projects_open_to(context.workspace, context.actor)
    return context.project.name if is_limited or len(open_to_them) > 1 else None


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
        # Keys are looked up first, so the name would open the other project.
        if other.id != project_id and same_name(other.key, name):
            raise CitelensError(_("“{key}” stands for “{name}” in links and commands.", key=other.key, name=other.name))
    return name


@manages
def create_project(context: Context, name: str) -> Project:
    with context.db.write() as transaction:
        return save(transaction, Project(key=secrets.token_hex(5), name=_free_name(transaction, name)))


def _find(transaction: Transaction, key: str) -> Project:
    for project in living_projects(transaction):
        if project.key == key:
            return project
    raise no_such_project()


def _find_to_close(transaction: Transaction, key: str) -> Project:
    project = _find(transaction, key)
    if not any(each.state is ProjectState.ACTIVE and each != project for each in living_projects(transaction)):
        raise CitelensError(_("The last active project cannot be archived or deleted."))
    return project


@manages
def rename_project(context: Context, key: str, name: str) -> Project:
    with context.db.write() as transaction:
        project = _find(transaction, key)
        return save(transaction, replace(project, name=_free_name(transaction, name, project.id)))


@manages
def archive_project(context: Context, key: str) -> Project:
    """Pauses its runs and turns its schedules off. Answers in flight are still stored."""
    with context.db.write() as transaction:
        project = _find_to_close(transaction, key)
        runs.pause_project(transaction, project.id)
        projects.stop_schedules(transaction, project.id)
        return save(transaction, replace(project, state=ProjectState.ARCHIVED))


@manages
def restore_project(context: Context, key: str) -> Project:
    """It starts nothing again."""
    with context.db.write() as transaction:
        project = _find(transaction, key)
        if project.state is not ProjectState.ARCHIVED:
            raise CitelensError(_("“{name}” is not archived.", name=project.name))
        return save(transaction, replace(project, state=ProjectState.ACTIVE))


@manages
def plan_deletion(context: Context, key: str) -> Deletion:
    with context.db.read() as connection:
        project = _find_to_close(connection, key)
        return Deletion(project, project_erasure.contents_of(connection, project.id))


@manages
def delete_project(context: Context, key: str) -> bool:
    """It is gone for everyone at once. Returns whether every copy on disk is gone yet."""
    with context.db.write() as transaction:
        project_erasure.mark_deleted(transaction, _find_to_close(transaction, key).id)
    return scrubbing.scrub_briefly(context.workspace)


def _matches_nobody(context: Context, who: str) -> bool:
    """A command may be run without the server's allow-list, and then it cannot tell."""
    listed = allow_list(context.workspace.settings)
    return bool(listed) and not any(who in (each, domain_of(each)) or each == domain_of(who) for each in listed)


def _limits(context: Context, transaction: Transaction) -> dict[str, Limit]:
    living = living_projects(transaction)
    return {
        who: Limit(who, [each for each in living if each.id in ids], _matches_nobody(context, who))
        for who, ids in projects.limits(transaction).items()
    }


def _as_stored(typed: str) -> str:
    """Like the allow-list, it takes a domain with or without its @."""
    visible = "".join(each for each in typed if unicodedata.category(each) != "Cf")  # a copied address may hide some
    who = unicodedata.normalize("NFKC", visible).strip().lower()
    who = f"@{who}" if "@" not in who and "." in who else who
    if not _ADDRESS_OR_DOMAIN.fullmatch(who):
        raise CitelensError(_("Give one email address, like ann@client.example, or a domain, like @client.example."))
    return who


@manages
def list_limits(context: Context) -> list[Limit]:
    with context.db.read() as connection:
        return list(_limits(context, connection).values())


@manages
def unlimited_people(context: Context) -> list[str]:
    """The allow-list's viewers and members, and domains of them, who see every project."""
    with context.db.read() as connection:
        limited = set(projects.limits(connection))
    listed = allow_list(context.workspace.settings)
    return sorted(who for who, role in listed.items() if role < Role.ADMIN and not limited & {who, domain_of(who)})


@manages
def set_limit(context: Context, who: str, keys: Collection[str]) -> Limit:
    """Replaces any earlier limit of theirs. They need not be on the allow-list yet."""
    who = _as_stored(who)
    if role_of(context.workspace.settings, who, verified=True) is Role.ADMIN:
        raise CitelensError(_("{who} is in CITELENS_ADMINS, and admins cannot be limited.", who=who))
    if not keys:
        raise CitelensError(_("Choose at least one project."))
    with context.db.write() as transaction:
        projects.set_limit(transaction, who, {_find(transaction, key).id for key in keys})
        return _limits(context, transaction)[who]


def _before_and_after_lifting(context: Context, transaction: Transaction, who: str) -> tuple[Limit, Limit]:
    limits = _limits(context, transaction)
    if (before := limits.pop(who, None)) is None:
        raise NotFoundError(_("{who} has no limit to lift.", who=who))
    of_domain = limits.get(domain_of(who))
    return before, Limit(who, of_domain.projects if of_domain else None)


@manages
def lifting_warning(context: Context, who: str) -> str:
    """What they would come to see. Lifting a limit is easily taken for shutting someone out."""
    with context.db.read() as connection:
        before, after = _before_and_after_lifting(context, connection, _as_stored(who))
        open_after = living_projects(connection) if after.projects is None else after.projects
    said = []
    if opened := [each for each in open_after if each not in (before.projects or ())]:
        said.append(_("This opens {names} to {who}.", names=quoted_names(opened), who=after.who))
    if after.projects is None:
        said.append(_("They will see every project, future ones too, and the workspace's totals."))
    else:
        said.append(_("The limit on {domain} will apply to them instead.", domain=domain_of(after.who)))
    return " ".join([*said, _("To shut them out, keep the limit and take them off the allow-list.")])


@manages
def lift_limit(context: Context, who: str) -> Limit:
    """Returns what they may see now: their domain's limit still holds."""
    with context.db.write() as transaction:
        _before, after = _before_and_after_lifting(context, transaction, _as_stored(who))
        projects.set_limit(transaction, after.who, ())
        return after

"""The schema. Rows that users meet are described in `model`, and the rest here. Each change needs a migration."""

from msgspec import Struct
from sqlalchemy import ForeignKey, Index, UniqueConstraint, text

from citelens.model.calls import CallRecord
from citelens.model.imports import Import
from citelens.model.monitoring import Alert, Brand, PromptSet, Schedule
from citelens.model.projects import Project
from citelens.model.runs import Run, Slot, Variant
from citelens.model.units import Hash, Nano, Time
from citelens.store.columns import refers_to, table


def _partial(name: str, columns: str, where: str) -> Index:
    return Index(name, *columns.split(), sqlite_where=text(where), postgresql_where=text(where))


def _in_project(**others: ForeignKey) -> dict[str, ForeignKey]:
    return {"project_id": refers_to("project.id"), **others}


# The workspace


class Preference(Struct):
    name: str
    value: str  # JSON


class AccessLimit(Struct):
    """Whoever has any of these rows sees only the projects that they name."""

    who: str  # an email address, or @ and a domain
    project_id: int


class SignOut(Struct):
    """When someone last signed out, so that their other tabs follow."""

    author: str
    at: Time


class Spend(Struct):
    """Budgeted spend in each quarter of an hour, so that any time zone's day is a short sum."""

    quarter: int
    project_id: int
    nano: Nano


class Throttle(Struct):
    connection: str
    next_turn: Time = 0
    held_until: Time = 0


class Heartbeat(Struct):
    id: str  # the worker's
    alive_until: Time
    serves_schedules: bool


PROJECT = table("project", Project, UniqueConstraint("key", name="uq_project"))
PREFERENCE = table("preference", Preference, key="name")
ACCESS_LIMIT = table("access_limit", AccessLimit, key="who project_id", references=_in_project())
SIGN_OUT = table("sign_out", SignOut, key="author")
SPEND = table("spend", Spend, key="quarter project_id", references=_in_project())
THROTTLE = table("throttle", Throttle, key="connection")
WORKER = table("worker", Heartbeat, key="id")


# What is asked. Prompts and setups are stored once, by their hash, and are reached only through a project's rows.


class Prompt(Struct):
    id: Hash
    text: str


class StoredSetup(Struct):
    id: Hash
    body: str  # JSON of the Setup


class SetItem(Struct):
    set_id: int
    prompt_id: Hash
    position: int | None = None  # None once it has left the set; its tags still describe its past answers
    tags: list[str] = []


class Category(Struct):
    project_id: int
    domain: str
    name: str


PROMPT = table("prompt", Prompt, key="id")
SETUP = table("setup", StoredSetup, key="id")
PROMPT_SET = table(
    "prompt_set", PromptSet, UniqueConstraint("project_id", "name", name="uq_prompt_set"), references=_in_project()
)
SET_ITEM = table(
    "set_item",
    SetItem,
    Index("ix_set_item_prompt", "prompt_id"),
    key="set_id prompt_id",
    references={"set_id": refers_to("prompt_set.id", on_delete="CASCADE"), "prompt_id": refers_to("prompt.id")},
)
BRAND = table("brand", Brand, UniqueConstraint("project_id", "name", name="uq_brand"), references=_in_project())
CATEGORY = table("category", Category, key="project_id domain", references=_in_project())


# Runs and calls

RUN = table(
    "run",
    Run,
    UniqueConstraint("key", "project_id", name="uq_run"),
    Index("ix_run_state", "state"),
    Index("ix_run_set", "set_id"),
    references=_in_project(set_id=refers_to("prompt_set.id")),
)
VARIANT = table(
    "variant",
    Variant,
    Index("ix_variant_setup", "setup_id"),
    key="run_id position",
    references={"run_id": refers_to("run.id", on_delete="CASCADE"), "setup_id": refers_to("setup.id")},
)
SLOT = table(
    "slot",
    Slot,
    UniqueConstraint("run_id", "prompt_id", "variant", "repeat", name="uq_slot"),
    Index("ix_slot_run_state", "run_id", "state"),
    Index("ix_slot_prompt", "prompt_id"),
    _partial("ix_slot_call", "call_id", "call_id IS NOT NULL"),
    _partial("ix_slot_claimed", "worker", "state = 'claimed'"),
    references={
        "run_id": refers_to("run.id", on_delete="CASCADE"),
        "prompt_id": refers_to("prompt.id"),
        "call_id": refers_to("call.id", on_delete="SET NULL"),
    },
)
CALL = table(
    "call",
    CallRecord,
    UniqueConstraint("key", "project_id", name="uq_call"),
    # No index starts with the project: SQLite would prefer it to far better ones.
    Index("ix_call_at", "at", "project_id"),
    Index("ix_call_prompt_id", "prompt_id"),
    _partial("ix_call_pending", "at", "status = 'pending'"),
    _partial("ix_call_run", "run_id prompt_id variant", "run_id IS NOT NULL"),
    _partial("ix_call_import", "import_id", "import_id IS NOT NULL"),
    _partial("ix_call_log", "log", "log IS NOT NULL"),
    _partial("ix_call_fingerprint", "fingerprint written_at", "fingerprint IS NOT NULL"),
    references=_in_project(
        prompt_id=refers_to("prompt.id"),
        set_id=refers_to("prompt_set.id"),
        run_id=refers_to("run.id"),
        import_id=refers_to("import_log.id"),
    ),
)
SCHEDULE = table(
    "schedule",
    Schedule,
    references=_in_project(set_id=refers_to("prompt_set.id"), last_run_id=refers_to("run.id", on_delete="SET NULL")),
)
ALERT = table("alert", Alert, UniqueConstraint("key", name="uq_alert"), references=_in_project())


# Imports


class Held(Struct):
    """A range of calls that an import had too, but did not add. They pass to it if their own import is undone."""

    import_id: int
    first_call: int
    last_call: int


class Exchanged(Struct):
    """A brand, prompt, price or the like that has been in a project's export or import. No import adds it again."""

    project_id: int
    id: Hash  # of what it is
    import_id: int | None = None  # the import that added it, if one did


IMPORT = table("import_log", Import, references=_in_project())
HELD = table("held", Held, key="import_id first_call last_call", references={"import_id": refers_to("import_log.id")})
EXCHANGED = table(
    "exchanged", Exchanged, key="project_id id", references=_in_project(import_id=refers_to("import_log.id"))
)


# Analysis


class Finding(Struct):
    """What analytics need of one answer. It survives the erasure of the answer's text."""

    call_id: int
    scan_id: Hash
    body: str  # JSON


class Scan(Struct):
    """A set of brand names and aliases that answers were searched for."""

    id: Hash
    terms: list[str] = []


class DayRevision(Struct):
    """Changes in the same transaction as any call of that project and Pacific day, so that snapshots see it."""

    project_id: int
    day: str
    revision: str


FINDING = table(
    "finding",
    Finding,
    key="call_id",
    references={"call_id": refers_to("call.id", on_delete="CASCADE"), "scan_id": refers_to("scan.id")},
)
SCAN = table("scan", Scan, key="id")
DAY_REVISION = table("day_revision", DayRevision, key="project_id day", references=_in_project())

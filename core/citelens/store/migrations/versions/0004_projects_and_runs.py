"""Everything belongs to a project, every question is a run, and tables have foreign keys."""

import json
from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_IN_A_PROJECT = (
    *("call", "run", "brand", "category", "prompt_set", "schedule", "import_log", "exchanged", "spend"),
    "day_revision",
)
_NUMBERED = ("call", "run", "slot", "brand", "prompt_set", "schedule", "import_log", "alert")
_SETUP_OPTIONS = (
    *("system", "temperature", "thinking", "url_context", "code_execution", "time_range", "exclude_domains"),
    *("retrieval_threshold", "max_searches"),
)
# By table and column: the table that it refers to, and what deleting that row does.
_REFERENCES: dict[str, dict[str, tuple[str, str | None]]] = {
    "call": {
        "prompt_id": ("prompt", None),
        "set_id": ("prompt_set", None),
        "run_id": ("run", None),
        "import_id": ("import_log", None),
    },
    "run": {"set_id": ("prompt_set", None)},
    "slot": {"run_id": ("run", "CASCADE"), "prompt_id": ("prompt", None), "call_id": ("call", "SET NULL")},
    "set_item": {"set_id": ("prompt_set", "CASCADE"), "prompt_id": ("prompt", None)},
    "schedule": {"set_id": ("prompt_set", None), "last_run_id": ("run", "SET NULL")},
    "held": {"import_id": ("import_log", None)},
    "exchanged": {"import_id": ("import_log", None)},
    "finding": {"call_id": ("call", "CASCADE"), "scan_id": ("scan", None)},
}
# By table: the unique constraint's old column, and its new columns.
_UNIQUE = {
    "call": ("key", ["key", "project_id"]),
    "run": (None, ["key", "project_id"]),
    "brand": ("name", ["project_id", "name"]),
    "prompt_set": ("name", ["project_id", "name"]),
    "alert": ("key", ["key"]),
}
_PRIMARY = {
    "category": ["project_id", "domain"],
    "exchanged": ["project_id", "id"],
    "spend": ["quarter", "project_id"],
    "day_revision": ["project_id", "day"],
}
_DROPPED = {"call": ("batch", "options"), "run": ("models",), "slot": ("model",)}
_REQUIRED = {"run": ("key", "kind"), "slot": ("variant",), "import_log": ("number",)}
# SQLite's constraints have no names, so they are given the ones that PostgreSQL chose.
_OLD_NAMES = {"uq": "%(table_name)s_%(column_0_name)s_key", "pk": "%(table_name)s_pkey"}
_DEFERRED: dict[str, Any] = {"deferrable": True, "initially": "DEFERRED"}


def upgrade() -> None:
    connection = op.get_bind()
    _add_tables_and_columns()
    setups = _Setups()
    _give_monitor_runs_setups(connection, setups)
    op.drop_index("ix_call_batch", "call")
    op.drop_index("ix_call_at", "call")
    questions = _playground_questions(connection)
    _drop_broken_references(connection)
    for table in dict.fromkeys((*_IN_A_PROJECT, *_REFERENCES, "alert")):
        _tighten(table)
    _add_indexes()
    _store_questions(connection, questions, setups)
    _add_variants(setups)


def _sql(connection: sa.Connection, statement: str, values: Any = None) -> sa.CursorResult[Any]:
    return connection.execute(sa.text(statement), values)


def _reference(table: str, column: str, parent: str, on_delete: str | None = None) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{parent}.id"], f"fk_{table}_{column}", ondelete=on_delete, **_DEFERRED)


def _add_tables_and_columns() -> None:
    op.create_table(
        "project",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("monthly_cap_nano", sa.BigInteger()),
        sa.Column("daily_cap_nano", sa.BigInteger()),
        sa.UniqueConstraint("key", name="uq_project"),
        sqlite_autoincrement=True,
    )
    op.execute("""INSERT INTO project ("key", name, state) VALUES ('default', 'default', 'active')""")
    op.create_table(
        "access_limit",
        sa.Column("who", sa.String(), primary_key=True),
        sa.Column("project_id", sa.Integer(), primary_key=True, autoincrement=False),
        _reference("access_limit", "project_id", "project"),
    )
    for table in _IN_A_PROJECT:
        op.add_column(table, sa.Column("project_id", sa.Integer(), nullable=False, server_default="1"))
    op.add_column("alert", sa.Column("project_id", sa.Integer()))
    op.execute("UPDATE alert SET project_id = 1 WHERE kind <> 'budget'")
    op.add_column("import_log", sa.Column("number", sa.Integer()))
    op.execute("UPDATE import_log SET number = id")
    for column in ("run_id", "variant", "repeat"):
        op.add_column("call", sa.Column(column, sa.Integer()))
    op.add_column("slot", sa.Column("variant", sa.Integer()))
    op.add_column("run", sa.Column("key", sa.String()))
    op.add_column("run", sa.Column("kind", sa.String()))
    op.add_column("run", sa.Column("imported", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("run", sa.Column("image_count", sa.Integer(), nullable=False, server_default="0"))


def _hash(text: str, size: int) -> bytes:
    return blake2b(text.encode(), digest_size=size).digest()


class _Setups:
    """Gathers each run's setups."""

    def __init__(self) -> None:
        self.bodies: dict[int, str] = {}
        self.variants: list[dict[str, int]] = []

    def add(self, run_id: int, position: int, engine: str, model: str, options: dict[str, Any]) -> None:
        setup = {"model": model} | ({} if engine == "gemini" else {"engine": engine})
        setup |= {name: options[name] for name in _SETUP_OPTIONS if name in options}
        body = json.dumps(setup, ensure_ascii=False, separators=(",", ":"))
        setup_id = int.from_bytes(_hash(body, 8)) >> 1 or 1
        self.bodies[setup_id] = body
        self.variants.append({"run_id": run_id, "position": position, "setup_id": setup_id})


def _engine_and_model(spec: str) -> tuple[str, str]:
    engine, _colon, model = spec.partition(":")
    if engine in ("gemini", "gateway", "openai", "anthropic"):
        return engine, model
    return "openai" if spec.startswith("gpt-") else "anthropic" if spec.startswith("claude-") else "gemini", spec


def _give_monitor_runs_setups(connection: sa.Connection, setups: _Setups) -> None:
    runs = sa.text("SELECT id, started_at, models FROM run").columns(models=sa.JSON)
    for run in connection.execute(runs).all():
        key = _hash(f"{run.id}:{run.started_at}", 12).hex()
        _sql(connection, """UPDATE run SET kind = 'monitor', "key" = :key WHERE id = :id""", {"key": key, "id": run.id})
        for position, spec in enumerate(run.models):
            setups.add(run.id, position, *_engine_and_model(spec), {})
            place = {"position": position, "run": run.id, "spec": spec}
            _sql(connection, "UPDATE slot SET variant = :position WHERE run_id = :run AND model = :spec", place)
    op.execute("""
        UPDATE "call" SET run_id = slot.run_id, variant = slot.variant, repeat = slot.repeat
        FROM slot WHERE slot.call_id = "call".id AND "call".origin = 'monitor' AND "call".prompt_id IS NOT NULL""")


def _playground_questions(connection: sa.Connection) -> dict[str, list[Any]]:
    """The repeats of each, by the name that its URL has."""
    questions = defaultdict(list)
    for call in _sql(
        connection,
        """SELECT id, "key", batch, "at", author, engine, coalesce(requested_model, model, '') AS model, prompt_id,
            options, status, problem, coalesce(tokens_nano, 0) + coalesce(search_nano, 0) + assumed_nano AS cost
        FROM "call" WHERE origin = 'playground' AND prompt_id IN (SELECT id FROM prompt) ORDER BY id""",
    ):
        questions[call.batch or call.key].append(call)
    return questions


def _store_questions(connection: sa.Connection, questions: dict[str, list[Any]], setups: _Setups) -> None:
    for key, calls in questions.items():
        options = {call.id: json.loads(call.options or "{}") for call in calls}
        calls.sort(key=lambda call: (options[call.id].get("repeat", 0), call.id))
        first = calls[0]
        run_id = _sql(
            connection,
            """INSERT INTO run ("key", project_id, kind, repeats, image_count, concurrency, author, state, unanswered,
                started_at, finished_at, spent_nano)
            VALUES (:key, 1, 'question', :repeats, :images, :repeats, :author, 'finished', '{}', :first, :last, :spent)
            RETURNING id""",
            {
                "key": key,
                "repeats": len(calls),
                "images": options[first.id].get("image_count", 0),
                "author": first.author,
                "first": min(call.at for call in calls),
                "last": max(call.at for call in calls),
                "spent": sum(call.cost for call in calls),
            },
        ).scalar_one()
        setups.add(run_id, 0, first.engine, first.model, options[first.id])
        slots = [
            {"run": run_id, "prompt": call.prompt_id, "repeat": repeat, "call": call.id}
            | {"state": "done" if call.status == "complete" else "failed"}
            | {"problem": "lost" if call.status == "pending" else call.problem}
            for repeat, call in enumerate(calls)
        ]
        _sql(
            connection,
            """INSERT INTO slot (run_id, prompt_id, variant, repeat, state, attempts, call_id, problem)
            VALUES (:run, :prompt, 0, :repeat, :state, 1, :call, :problem)""",
            slots,
        )
        _sql(connection, 'UPDATE "call" SET run_id = :run, variant = 0, repeat = :repeat WHERE id = :call', slots)


def _drop_broken_references(connection: sa.Connection) -> None:
    """Nothing kept a row from outliving the one that it names. Nothing could reach such a row, either."""
    for table, references in _REFERENCES.items():
        optional = {each["name"] for each in sa.inspect(connection).get_columns(table) if each["nullable"]}
        for column, (parent, _on_delete) in references.items():
            action = f'UPDATE "{table}" SET {column} = NULL' if column in optional else f'DELETE FROM "{table}"'
            lacks_parent = f'NOT EXISTS (SELECT 1 FROM "{parent}" WHERE "{parent}".id = "{table}".{column})'
            op.execute(f"{action} WHERE {column} IS NOT NULL AND {lacks_parent}")


def _tighten(table: str) -> None:
    """SQLite writes the table anew for this, so all of a table's changes are made together."""
    references = dict(_REFERENCES.get(table, {}))
    if table in (*_IN_A_PROJECT, "alert"):
        references["project_id"] = ("project", None)
    numbering = {"sqlite_autoincrement": table in _NUMBERED}
    with op.batch_alter_table(table, naming_convention=_OLD_NAMES, table_kwargs=numbering) as batch:
        if table in _IN_A_PROJECT:
            batch.alter_column("project_id", server_default=None)
        if table == "run":
            batch.alter_column("set_id", nullable=True)
        for column in _REQUIRED.get(table, ()):
            batch.alter_column(column, nullable=False)
        if table == "slot":
            batch.drop_constraint("uq_slot", type_="unique")
            batch.create_unique_constraint("uq_slot", ["run_id", "prompt_id", "variant", "repeat"])
        if table in _UNIQUE:
            old_column, columns = _UNIQUE[table]
            if old_column:
                batch.drop_constraint(f"{table}_{old_column}_key", type_="unique")
            batch.create_unique_constraint(f"uq_{table}", columns)
        if table in _PRIMARY:
            batch.drop_constraint(f"{table}_pkey", type_="primary")
            batch.create_primary_key(f"{table}_pkey", _PRIMARY[table])
        for column in _DROPPED.get(table, ()):
            batch.drop_column(column)
        for column, (parent, on_delete) in references.items():
            batch.create_foreign_key(f"fk_{table}_{column}", parent, [column], ["id"], ondelete=on_delete, **_DEFERRED)


def _add_indexes() -> None:
    def index(name: str, table: str, columns: Sequence[str], *, is_partial: bool = False) -> None:
        where = sa.text(f"{columns[0]} IS NOT NULL") if is_partial else None
        op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)

    index("ix_call_at", "call", ["at", "project_id"])
    index("ix_call_run", "call", ["run_id", "prompt_id", "variant"], is_partial=True)
    index("ix_run_state", "run", ["state"])
    index("ix_set_item_prompt", "set_item", ["prompt_id"])
    index("ix_slot_prompt", "slot", ["prompt_id"])
    index("ix_slot_call", "slot", ["call_id"], is_partial=True)


def _add_variants(setups: _Setups) -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")  # a table cannot be referred to while its checks are pending
    setup = op.create_table(
        "setup",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("body", sa.String(), nullable=False),
    )
    variant = op.create_table(
        "variant",
        sa.Column("run_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("position", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("setup_id", sa.BigInteger(), nullable=False),
        _reference("variant", "run_id", "run", "CASCADE"),
        _reference("variant", "setup_id", "setup"),
    )
    op.create_index("ix_variant_setup", "variant", ["setup_id"])
    if op.get_bind().dialect.name == "postgresql":
        # The planner's statistics quote sample values, which would outlive their erasure.
        op.execute("ALTER TABLE setup ALTER body SET STATISTICS 0")
    op.bulk_insert(setup, [{"id": setup_id, "body": body} for setup_id, body in setups.bodies.items()])
    op.bulk_insert(variant, setups.variants)

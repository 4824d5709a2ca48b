"""Everything belongs to a project, every question is a run, and tables have foreign keys.

What was here becomes the project `default`. A call's `batch` and `options` become a run and its setup.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_IN_A_PROJECT = (
    *("call", "run", "brand", "category", "prompt_set", "schedule", "import_log", "exchanged", "spend"),
    "day_revision",
)
_NUMBERED = ("call", "run", "slot", "brand", "prompt_set", "schedule", "import_log", "alert")
# In the order of a setup's fields, with the types that their JSON may have.
_SETUP_OPTIONS: dict[str, type | tuple[type, ...]] = {
    "system": str,
    "temperature": (int, float),
    "thinking": str,
    "url_context": bool,
    "code_execution": bool,
    "time_range": list,
    "exclude_domains": list,
    "retrieval_threshold": (int, float),
    "max_searches": int,
}
# By table and column: the table that it refers to, and what deleting that row does. Parents come first.
_REFERENCES: dict[str, dict[str, tuple[str, str | None]]] = {
    "run": {"set_id": ("prompt_set", None)},
    "call": {
        "prompt_id": ("prompt", None),
        "set_id": ("prompt_set", None),
        "run_id": ("run", None),
        "import_id": ("import_log", None),
    },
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
# PostgreSQL's statistics quote sample values, which would outlive an erased answer or a deleted project.
_UNQUOTED = {
    "setup": ("body",),
    "project": ("name",),
    "brand": ("name",),
    "category": ("domain", "name"),
    "prompt_set": ("name",),
}
# SQLite's constraints have no names, so they are given the ones that PostgreSQL chose.
_OLD_NAMES = {"uq": "%(table_name)s_%(column_0_name)s_key", "pk": "%(table_name)s_pkey"}
_DEFERRED: dict[str, Any] = {"deferrable": True, "initially": "DEFERRED"}
_MOST_REPEATS = 1_000
_JOIN_RUN = 'UPDATE "call" SET run_id = :run, variant = :variant, repeat = :repeat WHERE id = :call'


def upgrade() -> None:
    connection, setups = op.get_bind(), _Setups()
    _add_tables_and_columns()
    _drop_broken_references(connection)
    _give_monitor_runs_setups(connection, setups)
    questions = _playground_questions(connection)
    op.drop_index("ix_call_batch", "call")
    op.drop_index("ix_call_at", "call")
    for table in dict.fromkeys((*_IN_A_PROJECT, *_REFERENCES, "alert")):
        _tighten(table)
    # PostgreSQL hides a dropped column, and lets go of its values only as each row is written. So calls change last.
    _put_monitor_calls_in_runs(connection, setups)
    _store_questions(connection, questions, setups)
    if connection.dialect.name == "postgresql":
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")  # a table cannot be altered while its checks are pending
    _add_indexes()
    _add_variants(setups)
    if connection.dialect.name == "postgresql":
        for table, columns in _UNQUOTED.items():
            for column in columns:
                # Giving a column its own type again drops the statistics that it has.
                op.execute(f"ALTER TABLE {table} ALTER {column} TYPE varchar, ALTER {column} SET STATISTICS 0")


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


def _setup_body(engine: str, model: str, options: dict[str, Any]) -> str:
    setup = {"model": model} | ({} if engine == "gemini" else {"engine": engine})
    setup |= {name: options[name] for name, kind in _SETUP_OPTIONS.items() if isinstance(options.get(name), kind)}
    return json.dumps(setup, ensure_ascii=False, separators=(",", ":"))


class _Setups:
    """Gathers each run's setups."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {}  # by body
        self.variants: dict[tuple[int, int], str] = {}  # bodies, by run and position

    def add(self, run_id: int, position: int, body: str) -> None:
        if body not in self.ids:
            self.ids[body] = int.from_bytes(_hash(body, 8)) >> 1 or 1
        self.variants[run_id, position] = body


def _engine_and_model(spec: str) -> tuple[str, str]:
    engine, _colon, model = spec.partition(":")
    if engine in ("gemini", "gateway", "openai", "anthropic"):
        return engine, model
    return "openai" if spec.startswith("gpt-") else "anthropic" if spec.startswith("claude-") else "gemini", spec


def _for_each(connection: sa.Connection, statement: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        _sql(connection, statement, rows)


def _give_monitor_runs_setups(connection: sa.Connection, setups: _Setups) -> None:
    keys, places = [], []
    for run in connection.execute(sa.text("SELECT id, started_at, models FROM run").columns(models=sa.JSON)):
        # The same in every copy of this database, so that their exports agree on which run is which.
        keys.append({"id": run.id, "key": _hash(f"{run.id}:{run.started_at}", 12).hex()})
        for position, spec in enumerate(run.models):
            setups.add(run.id, position, _setup_body(*_engine_and_model(spec), {}))
            places.append({"position": position, "run": run.id, "spec": spec})
    _for_each(connection, """UPDATE run SET kind = 'monitor', "key" = :key WHERE id = :id""", keys)
    _for_each(connection, "UPDATE slot SET variant = :position WHERE run_id = :run AND model = :spec", places)


def _put_monitor_calls_in_runs(connection: sa.Connection, setups: _Setups) -> None:
    """A deleted answer is in no run. Nor is one that came in an export, which did not say."""
    op.execute("""
        UPDATE "call" SET run_id = slot.run_id, variant = slot.variant, repeat = slot.repeat
        FROM slot WHERE slot.call_id = "call".id AND "call".origin = 'monitor' AND "call".prompt_id IS NOT NULL""")
    _for_each(connection, _JOIN_RUN, list(_earlier_attempts(connection, setups)))


def _earlier_attempts(connection: sa.Connection, setups: _Setups) -> Iterator[dict[str, int]]:
    """A slot named only its latest call. An earlier one is of the only run that had begun, and asked the same later."""
    loose = _sql(
        connection,
        """SELECT id, "at", set_id, author, prompt_id, engine, requested_model FROM "call"
        WHERE origin = 'monitor' AND budgeted AND run_id IS NULL AND prompt_id IS NOT NULL ORDER BY id""",
    ).all()
    if not loose:
        return
    # By what was asked, and in which run: the slots, in the order of their latest calls.
    asked: dict[tuple[object, ...], dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    prompt_ids = {call.prompt_id for call in loose}
    for slot in _sql(
        connection,
        """SELECT run_id, prompt_id, variant, repeat, attempts, call_id, set_id, author, started_at
        FROM slot JOIN run ON run.id = slot.run_id WHERE call_id IS NOT NULL ORDER BY call_id""",
    ):
        if slot.prompt_id in prompt_ids:
            setup = setups.variants[slot.run_id, slot.variant]
            asked[slot.set_id, slot.author, slot.prompt_id, setup][slot.run_id].append(slot)
    given: Counter[int] = Counter()  # by the slot's latest call
    for call in loose:
        runs = asked[call.set_id, call.author, call.prompt_id, _setup_body(call.engine, call.requested_model, {})]
        possible = [slots for slots in runs.values() if slots[-1].call_id > call.id and slots[0].started_at <= call.at]
        if len(possible) == 1:
            # Repeats ask the same, so any will do; but one that counted a further attempt is the likeliest.
            later = [slot for slot in possible[0] if slot.call_id > call.id]
            slot = next((each for each in later if each.attempts > given[each.call_id] + 1), later[0])
            given[slot.call_id] += 1
            yield {"call": call.id, "run": slot.run_id, "variant": slot.variant, "repeat": slot.repeat}


class _Asked(NamedTuple):
    """A Playground call, with what its `options` said."""

    call: Any
    setup: str
    repeat: int | None  # counted from 1; release 0.1 did not count
    images: int


def _options(call: Any) -> dict[str, Any]:
    """An import took them from a file unchecked, and one that is damaged must not stop the upgrade."""
    try:
        options = json.loads(call.options or "{}")
        json.dumps(options, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return {}
    return options if isinstance(options, dict) else {}


def _playground_questions(connection: sa.Connection) -> dict[str, list[_Asked]]:
    """The repeats of each, by the key that its URL has. Each column of a comparison was a question of its own."""
    questions: dict[str, list[_Asked]] = {}
    bodies: dict[str, str] = {}  # so that a long instruction is in memory once
    for call in _sql(
        connection,
        """SELECT id, "key", batch, "at", author, engine, coalesce(requested_model, model, '') AS model, prompt_id,
            options, status, problem, budgeted,
            coalesce(tokens_nano, 0) + coalesce(search_nano, 0) + assumed_nano AS cost
        FROM "call" WHERE origin = 'playground' AND coalesce(removed, '') <> 'deleted' ORDER BY id""",
    ):
        options = _options(call)
        body = _setup_body(call.engine, call.model, options)
        repeat, images = (
            count if isinstance(count := options.get(name), int) and 0 < count <= _MOST_REPEATS else None
            for name in ("repeat", "image_count")
        )
        key = call.batch or call.key
        if key in questions and (questions[key][0].call.author, questions[key][0].setup) != (call.author, body):
            key = call.key  # as when one repeat came in an export that withheld its instruction
        questions.setdefault(key, []).append(_Asked(call, bodies.setdefault(body, body), repeat, images or 0))
    return questions


def _repeats(question: list[_Asked]) -> list[int]:
    """Each keeps the number that it was shown with, though one before it was deleted."""
    numbers = [each.repeat - 1 for each in question if each.repeat]
    return numbers if len(set(numbers)) == len(question) else list(range(len(question)))


def _store_questions(connection: sa.Connection, questions: dict[str, list[_Asked]], setups: _Setups) -> None:
    runs = [
        {
            "key": key,
            "repeats": max(_repeats(question)) + 1,
            "images": question[0].images,
            "author": question[0].call.author,
            "first": min(each.call.at for each in question),
            "last": max(each.call.at for each in question),
            "spent": sum(each.call.cost for each in question),
            "imported": not any(each.call.budgeted for each in question),
        }
        for key, question in questions.items()
    ]
    _for_each(
        connection,
        """INSERT INTO run ("key", project_id, kind, repeats, image_count, concurrency, author, state, unanswered,
            started_at, finished_at, spent_nano, imported)
        VALUES (:key, 1, 'question', :repeats, :images, :repeats, :author, 'finished', '{}', :first, :last, :spent,
            :imported)""",
        runs,
    )
    slots = []
    for run in _sql(connection, """SELECT id, "key" FROM run WHERE kind = 'question'""").all():
        run_id, question = run.id, questions[run.key]
        setups.add(run_id, 0, question[0].setup)
        for repeat, (call, *_rest) in zip(_repeats(question), question, strict=True):
            slots.append(
                {"run": run_id, "prompt": call.prompt_id, "variant": 0, "repeat": repeat, "call": call.id}
                | {"state": "done" if call.status == "complete" else "failed"}
                | {"problem": "lost" if call.status == "pending" else call.problem}
            )
    _for_each(connection, _JOIN_RUN, slots)
    _for_each(
        connection,
        """INSERT INTO slot (run_id, prompt_id, variant, repeat, state, attempts, call_id, problem)
        VALUES (:run, :prompt, :variant, :repeat, :state, 1, :call, :problem)""",
        [slot for slot in slots if slot["prompt"]],
    )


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
    index("ix_run_set", "run", ["set_id"])
    index("ix_set_item_prompt", "set_item", ["prompt_id"])
    index("ix_slot_prompt", "slot", ["prompt_id"])
    index("ix_slot_call", "slot", ["call_id"], is_partial=True)


def _add_variants(setups: _Setups) -> None:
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
    op.bulk_insert(setup, [{"id": setup_id, "body": body} for body, setup_id in setups.ids.items()])
    places = setups.variants.items()
    op.bulk_insert(
        variant, [{"run_id": run, "position": at, "setup_id": setups.ids[body]} for (run, at), body in places]
    )

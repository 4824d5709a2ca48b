"""History, retention, backups and migrations."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select

from citelens import CitelensError, clock
from citelens.app import deleting
from citelens.app.opening import open_for_operator
from citelens.app.settings import erase_gemini_sources, plan_retention
from citelens.jobs import retention
from citelens.model.access import Actor, Role, Viewpoint
from citelens.model.monitoring import TaggedPrompt
from citelens.model.units import text_id
from citelens.settings import load_settings
from citelens.store import calls, history, prompts, schema
from citelens.store.columns import METADATA
from citelens.store.preferences import set_preferences
from citelens.store.tables import SLOT
from citelens.workspace import Workspace
from tests.stored import as_operator, stored_calls
from tests.support import PROJECT, ask, cited, envelope, store, stored_bytes

pytestmark = pytest.mark.usefixtures("keeping")
RELEASED = sorted((Path(__file__).parent / "schemas").glob("*.sql"))


def figures(cli):
    return [
        json.loads(cli("report", *each, "--json").out) for each in (["share"], ["share", "--by", "brand"], ["cost"])
    ]


def everything_on_disk(workspace):
    """Parquet is compressed, so it is read rather than searched."""
    parquet = [duckdb.read_parquet(str(path)).fetchall() for path in workspace.home.rglob("*.parquet")]
    data = stored_bytes(workspace.home) + repr(parquet).encode()
    with workspace.db.read() as connection:
        rows = [connection.execute(select(table)).all() for table in METADATA.tables.values()]
    return data + repr([list(map(tuple, each)) for each in rows]).encode()


def test_the_migrations_build_the_tables_that_the_code_uses(either_database, space):
    with space().db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_search_is_plain_and_finds_two_character_words(either_database, space):
    workspace = space()
    texts = ["東京の天気", "100% Sure_thing", "大阪の天気"]
    store(workspace, [envelope(cited((text, [])), f"Prompt {n}", f"2026-12-0{n + 1}") for n, text in enumerate(texts)])

    def found(words, **more):
        return [call.text for call in stored_calls(workspace, words=words, **more)]

    assert found("天気") == [texts[2], texts[0]]
    assert found("東京\u3000prompt") == [texts[0]]
    assert found("%") == found("_") == found("sure") == [texts[1]]
    assert found("") == texts[::-1]


def test_playground_answers_are_private_to_their_author(simulator, either_database, space):
    workspace = space()
    key = ask(workspace, "Mine", author="a").key
    store(workspace, [envelope(cited(("Shared.", [])), "Ours")])
    ids = [text_id(text) for text in ("Mine", "Ours")]
    assert history.call_by_key(workspace.db, key, Viewpoint(PROJECT, ("a",))).prompt == "Mine"
    assert history.call_by_key(workspace.db, key, Viewpoint(PROJECT, ("b",))) is None
    assert [call.prompt for call in stored_calls(workspace, actor=Actor("b", Role.MEMBER))] == ["Ours"]
    assert list(history.visible_prompts(workspace.db, ids, Viewpoint(PROJECT, ("b",))).values()) == ["Ours"]


def test_deleting_an_answer_leaves_only_its_cost(simulator, either_database, space, cli):
    workspace = space()
    key = ask(workspace, "A private question", system="A private instruction").key
    cost = figures(cli)[2]
    assert deleting.delete_answer(as_operator(workspace), key)
    assert (figures(cli)[2], figures(cli)[0]["answers"], stored_calls(workspace)) == (cost, 0, [])
    assert b"private" not in everything_on_disk(workspace)
    assert b".example" not in everything_on_disk(workspace)


def test_retention_erases_text_and_links_everywhere_and_keeps_the_figures(simulator, either_database, space, cli):
    workspace = space()
    cli("brands", "add", "Acme", "--domain", "acme.example")
    old = cited(("Acme old-words. " * 900, ["https://acme.example/old-page", "b.example"]), queries=["old-query"])
    store(
        workspace,
        [
            envelope(old, time=clock.now() - 40 * clock.DAY),
            envelope(cited(("new-words", ["b.example"])), time=clock.now()),
        ],
    )
    ask(workspace)
    before = figures(cli)
    assert b"old-page" in everything_on_disk(workspace)
    assert retention.apply_retention(workspace, clock.now()) == 0
    assert [
        plan_retention(open_for_operator(None), **{name: 30}).answers for name in ("history_days", "monitoring_days")
    ] == [
        0,
        1,
    ]
    set_preferences(workspace.db, monitoring_days=30)
    assert retention.apply_retention(workspace, clock.now()) == 1
    left = everything_on_disk(workspace)
    assert [word for word in (b"old-words", b"old-page", b"old-query", b"new-words") if word in left] == [b"new-words"]
    shutil.rmtree(workspace.home / "snapshot")
    assert figures(cli) == before


def test_erasing_geminis_sources_leaves_other_engines_alone(simulator, either_database, space, cli):
    workspace = space()
    store(workspace, [envelope(cited(("Text stays.", ["gemini-only.example"]), queries=["gemini-query"]))])
    ask(workspace, model="gpt-5.5")
    cost = figures(cli)[2]
    assert erase_gemini_sources(open_for_operator(None)).answers == 1
    left = everything_on_disk(workspace)
    assert [word for word in (b"gemini-only", b"gemini-query", b"Text stays", b"https://") if word in left] == [
        b"Text stays",
        b"https://",
    ]
    assert figures(cli)[2] == cost


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_backup_made_during_writes_restores_whole(
    simulator, either_database, space, cli, monkeypatch, request, target
):
    workspace = space()
    cli("brands", "add", "Tallyfox", "--domain", "tallyfox.example")
    set_preferences(workspace.db, time_zone="Asia/Tokyo")
    for number in range(4):
        ask(workspace, f"Q{number}")
    before, stop = figures(cli), threading.Event()

    def keep_writing():
        while not stop.is_set():
            set_preferences(workspace.db, history_days=700)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        cli("backup", "copy.db")
    finally:
        stop.set()
        writer.join()
    assert "exists already" in cli("backup", "copy.db", status=1).err
    assert "not empty" in cli("restore", "copy.db", status=1).err

    monkeypatch.setenv("CITELENS_HOME", "restored")
    monkeypatch.delenv("CITELENS_DATABASE_URL", raising=False)
    if target == "postgres":
        monkeypatch.setenv("CITELENS_DATABASE_URL", request.getfixturevalue("new_postgres")())
    Path("junk.db").write_text("not a database")
    assert "not a Citelens backup" in cli("restore", "junk.db", status=1).err
    cli("restore", "copy.db")
    assert (figures(cli), space().preferences().time_zone) == (before, "Asia/Tokyo")
    assert ask(space()).status == "complete"


def test_a_database_from_a_newer_release_is_refused_untouched(space):
    with space().db.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    space().db.engine.dispose()
    before = stored_bytes(space().home)
    with pytest.raises(CitelensError, match="newer Citelens"):
        Workspace(load_settings())
    assert (space().home / "citelens.db").read_bytes() in before


def released_database(path):
    home = load_settings().home
    home.mkdir()
    with closing(sqlite3.connect(home / "citelens.db")) as connection:
        connection.executescript(path.read_text(encoding="utf-8"))
    return home


def test_every_schema_has_a_kept_database():
    assert [path.stem for path in RELEASED] == schema.known_revisions()


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_each_released_schema_opens_whole(space, cli, path):
    released_database(path)
    domains, brands, cost = figures(cli)
    assert (domains["answers"], brands["rows"][0]["name"], brands["rows"][0]["mention_rate"]) == (2, "Acme", 0.5)
    assert (cost["calls"], cost["search_list_usd"]) == (3, 0.049)
    (call,) = stored_calls(space(), "東京")
    assert calls.unpack(call.answer, call.text).segments[0].end == 5
    assert prompts.prompts_in(space().db, PROJECT, 1) == [TaggedPrompt("どこ？", ["地理"])]
    assert space().preferences().overrides[0].allowance == 10


def test_a_migration_backs_the_file_up_first_and_a_failed_one_changes_nothing(monkeypatch, tmp_path):
    home = released_database(RELEASED[-1])
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    script = f'from alembic import op\nrevision, down_revision = "9000", "{RELEASED[-1].stem}"\n'
    script += 'def upgrade():\n    op.execute("DELETE FROM slot")\n'
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    (migrations / "versions" / "9000_test.py").write_text(script + "    1 / 0\n")
    with pytest.raises(ZeroDivisionError):
        Workspace(load_settings())
    (migrations / "versions" / "9000_test.py").write_text(script + '    op.execute("DELETE FROM prompt")\n')
    with pytest.raises(CitelensError, match="refers to one of “prompt” that is missing"):
        Workspace(load_settings())
    with closing(sqlite3.connect(home / "citelens.db")) as connection:
        assert connection.execute("SELECT count(*) FROM slot").fetchone()[0] > 0
    (migrations / "versions" / "9000_test.py").write_text(script)
    assert Workspace(load_settings()).db.value(select(func.count()).select_from(SLOT)) == 0
    with closing(sqlite3.connect(home / "citelens.db.before-9000")) as backup:
        assert backup.execute("SELECT count(*) FROM slot").fetchone()[0] > 0


def test_an_unreachable_database_is_named_without_its_password(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CITELENS_DATABASE_URL", f"postgresql://user:hunter2@/db?host={tmp_path}")
    message = cli("report", "cost", status=1).err
    assert ("The database cannot be used" in message, "hunter2" in message, message.count("\n")) == (True, False, 1)

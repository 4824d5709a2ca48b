"""What is erased is gone from every file, or Citelens says that it is not yet."""

import json
import random
import re
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import text

from citelens import CitelensError, clock
from citelens.app import deleting, settings
from citelens.app.context import open_context
from citelens.app.opening import open_for_operator
from citelens.jobs import retention, scrubbing
from citelens.model.access import Actor, Role
from citelens.store import old_rows
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL
from tests.stored import as_operator, stored_calls
from tests.support import REDIRECT, ask, cited, envelope, store, stored_bytes, write_lines
from tests.test_store import RELEASED, everything_on_disk, released_database

pytestmark = pytest.mark.usefixtures("keeping")
OWED = "still on disk"


def answer(words, days_old=0):
    response = cited((f"{words}-text", [f"https://a.example/{words}-page"]), queries=[f"{words}-query"])
    return envelope(response, f"{words}-prompt", clock.now() - days_old * clock.DAY - 1000)


def key_of(workspace, words):
    return stored_calls(workspace, words=words)[0].key


def delete(workspace, words):
    return deleting.delete_answer(as_operator(workspace), key_of(workspace, words))


def killed_at(function, code):
    """Runs the code in a process that dies, with no cleaning up, when it reaches that function."""
    script = f"""
import os, pathlib
from citelens.jobs import scrubbing
from citelens.cli import main
from citelens.app import settings
from citelens.app.opening import open_for_operator
from citelens.store import backups as backup
{function} = lambda *_arguments, **_options: os._exit(9)
{code}"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9


@pytest.fixture
def workspace(space, cli):
    """Holds two answers, which are in the snapshot too."""
    store(space(), [answer("secret", 40), answer("other")])
    cli("report", "share")
    return space()


def test_a_deleted_answer_leaves_every_file_even_the_copy_made_by_an_upgrade(space, cli):
    released_database(RELEASED[0])
    cli("report", "share")
    assert list(space().home.glob("*.before-*"))
    assert "東京".encode() in everything_on_disk(space())
    assert delete(space(), "東京")
    assert not list(space().home.glob("*.before-*"))
    assert stored_calls(space(), words="東京") == []


def test_no_stray_bytes_stay_in_the_pages_of_a_busy_database(space):
    """SQLite leaves a few behind as rows grow and shrink, whatever `secure_delete` says."""
    chance, now = random.Random(1), clock.now()
    ages = {now - (age := chance.choice((1, 40))) * clock.DAY - number: age for number in range(2000)}
    store(space(), [envelope(cited(("…", [])), time=at) for at in ages])
    # As in a run, each row is there before its text is, and answers come in any order.
    with space().db.write() as connection:
        for at in chance.sample(list(ages), len(ages)):
            words = f"<{ages[at]}>" * chance.randint(5, 400)
            connection.execute(CALL.update().where(CALL.c.at == at).values(text=words))
    set_preferences(space().db, monitoring_days=30)
    assert retention.apply_retention(space(), now) == list(ages.values()).count(40)
    assert set(re.findall(rb"<(\d+)><\1>", stored_bytes(space().home))) == {b"1"}


def test_a_scrub_that_a_reader_holds_up_is_reported_and_done_later(either_database, workspace, cli):
    with workspace.db.consistent_read() as reader:
        reader.execute(text('SELECT count(*) FROM "call"')).all()
        assert not delete(workspace, "secret")
        assert OWED in cli("report", "cost").err
        store(workspace, [answer("writing-goes-on")])
    assert cli("report", "cost").err == ""
    assert b"secret" not in everything_on_disk(workspace)
    assert b"other-page" in everything_on_disk(workspace)


def test_the_next_command_finishes_a_scrub_that_was_killed(workspace, cli):
    killed_at("scrubbing.scrub", "settings.erase_gemini_sources(open_for_operator(None))")
    assert b"secret-page" in everything_on_disk(workspace)
    assert cli("brands", "list").err == ""
    left = everything_on_disk(workspace)
    assert (b"secret-page" in left, b"secret-query" in left, b"secret-text" in left) == (False, False, True)


def test_a_large_sqlite_file_is_rewritten_only_once_a_day_and_says_so(workspace, cli, monkeypatch):
    monkeypatch.setattr(old_rows, "_QUICK_REWRITE_BYTES", 0)
    assert (delete(workspace, "secret"), delete(workspace, "other")) == (True, False)
    assert OWED in cli("report", "cost").err
    tomorrow = scrubbing.time.time() + 24 * 3600
    monkeypatch.setattr(scrubbing.time, "time", lambda: tomorrow)
    assert cli("report", "cost").err == ""


def test_a_killed_backup_or_restore_leaves_no_copy(workspace, cli, monkeypatch):
    Path("backups").mkdir()
    killed_at("pathlib.Path.replace", "main(['backup', 'backups/copy.db'])")
    assert (b"secret" in stored_bytes("backups"), Path("backups/copy.db").exists()) == (True, False)
    cli("backup", "backups/copy.db")
    assert [path.name for path in Path("backups").iterdir()] == ["copy.db"]

    monkeypatch.setenv("CITELENS_HOME", "restored")
    killed_at("backup._copy", "main(['restore', 'backups/copy.db'])")
    assert b"secret" in stored_bytes("restored")
    cli("brands", "list")
    assert b"secret" not in stored_bytes("restored")


def test_each_machine_that_shares_a_database_scrubs_its_own_snapshot(new_postgres, space, cli, monkeypatch):
    monkeypatch.setenv("CITELENS_DATABASE_URL", new_postgres())
    first = space()
    store(first, [answer("secret")])
    monkeypatch.setenv("CITELENS_HOME", "second")
    cli("report", "share")
    assert delete(first, "secret")
    assert b"secret" in everything_on_disk(space())
    cli("brands", "list")
    assert b"secret" not in everything_on_disk(space())


def test_postgres_keeps_no_sample_of_text_and_is_rewritten_only_on_request(new_postgres, space, monkeypatch):
    monkeypatch.setenv("CITELENS_DATABASE_URL", new_postgres())
    workspace = space()
    store(workspace, [answer(f"secret{number % 3}", number) for number in range(60)])
    retention.apply_retention(workspace, clock.now())
    with workspace.db.write() as connection:
        connection.exec_driver_sql("ANALYZE")
    statistics = repr(workspace.db.rows(text("SELECT pg_stats::text FROM pg_stats WHERE schemaname = 'public'")))
    assert ("gemini" in statistics, "secret" in statistics) == (True, False)

    def table_file():
        return workspace.db.value(text("SELECT pg_relation_filenode('call')"))

    before = table_file()
    set_preferences(workspace.db, monitoring_days=30)
    assert retention.apply_retention(workspace, clock.now()) == 30
    assert (table_file(), scrubbing.is_owed(workspace)) == (before, False)
    assert delete(workspace, "secret1")
    assert table_file() != before


def test_erasing_sources_goes_by_who_searched_and_not_by_the_models_name(either_database, space):
    def chat(model, url, title):
        citation = {"url": url, "title": title, "start_index": 0, "end_index": 5}
        message = {"content": "Words.", "annotations": [{"type": "url_citation", "url_citation": citation}]}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return envelope({"id": model, "object": "chat.completion", "model": model, "choices": choices})

    store(space(), [chat("house", REDIRECT + "token", "googled.example"), chat("gpt-5.5", "https://kept.example", "K")])
    assert settings.erase_gemini_sources(open_for_operator(None)).answers == 1
    left = everything_on_disk(space())
    assert (b"googled" in left, b"vertexaisearch" in left, b"kept.example" in left) == (False, False, True)


def test_a_confirmed_erasure_takes_no_more_than_it_said(workspace):
    proposal = settings.plan_retention(open_for_operator(None), monitoring_days=30)
    store(workspace, [answer("imported-meanwhile", 50)])
    with pytest.raises(CitelensError, match="Nothing was saved"):
        settings.change_retention(open_for_operator(None), proposal)
    assert (proposal.answers, workspace.preferences().monitoring_days) == (1, 730)
    assert (
        settings.change_retention(
            open_for_operator(None), settings.plan_retention(open_for_operator(None), monitoring_days=30)
        ).answers
        == 2
    )
    assert b"secret-text" not in everything_on_disk(workspace)


@pytest.mark.parametrize(
    ("days", "erased"),
    [
        pytest.param([365, 365.5, 367, 1], [0, 0, 0, 0], id="set ahead, then back"),
        pytest.param([365, 0, 365 + 4], [0, 0, 0], id="set ahead twice"),
        pytest.param([365, 366, 730], [0, 0, 1], id="set ahead, and further: only the first leap has lasted"),
        pytest.param([365, 368], [0, 1], id="off for a year"),
        pytest.param([7, 14, 21], [0, 0, 1], id="run weekly"),
        pytest.param([30, 60], [0, 1], id="run monthly"),
    ],
)
def test_retention_believes_a_leap_of_the_clock_only_once_it_has_lasted(space, days, erased):
    store(space(), [answer("due-in-20-days", 710), answer("new")])
    now = clock.now()
    assert [retention.apply_retention(space(), now + round(day * clock.DAY)) for day in days] == erased


def test_only_an_admin_deletes_a_shared_answer(simulator, space):
    workspace = space()
    own = ask(workspace, author="member").key
    store(workspace, [answer("shared")])
    shared = key_of(workspace, "shared")
    for key, author, role in (
        (shared, "local", Role.MEMBER),
        (own, "other", Role.MEMBER),
        (own, "member", Role.VIEWER),
    ):
        with pytest.raises(CitelensError, match=r"admin|private"):
            deleting.delete_answer(open_context(workspace, Actor(author, role), None), key)
    assert len(stored_calls(workspace)) == 2
    assert deleting.delete_answer(open_context(workspace, Actor("member", Role.MEMBER), None), own)
    assert deleting.delete_answer(as_operator(workspace), shared)
    assert stored_calls(workspace) == []


def test_every_file_is_its_owners_alone_even_in_an_open_folder_from_an_earlier_release(simulator):
    home = released_database(RELEASED[0])
    home.chmod(0o755)
    (home / "citelens.db").chmod(0o644)
    Path("out").mkdir()
    log = write_lines("log.jsonl", [answer("secret")])
    commands = [["import", str(log)], ["report", "share"], ["backup", "out/copy.db"], ["export", "out/all.jsonl"]]
    script = f"from citelens.cli import main\nfor each in {json.dumps(commands)}: assert main(each) == 0"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, umask=0o022)
    paths = [*home.rglob("*"), *Path("out").iterdir()]
    assert {".db", ".jsonl", ".parquet"} <= {path.suffix for path in paths}
    assert [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    with closing(sqlite3.connect("out/copy.db")) as backup:
        assert backup.execute("PRAGMA integrity_check").fetchone() == ("ok",)

import json
import subprocess
import sys
from pathlib import Path

import pytest

from citelens.app.access import is_local, role_of
from citelens.demo.opening import open_demo
from citelens.demo.simulator import Reply, fault
from citelens.model.access import Role
from citelens.settings import load_settings
from citelens.store.alerts import recent_alerts
from tests.support import PROJECT, REDIRECT, cited, envelope, stored_bytes, write_lines

RESPONSE = cited(("東京です。", ["a.example"]), ("\x1b[2J大阪。", []), queries=["a", "b", "c"])


def test_inspect_prints_the_documented_keys_and_stores_nothing(cli):
    found = json.loads(cli("inspect", write_lines("r.json", [envelope(RESPONSE, time="2026-12-15")]), "--json").out)
    assert found["segments"] == [{"start": 0, "end": 5, "sources": [0], "confidence": [None]}]
    assert (found["sources"][0]["domain"], found["sources"][0]["uri"].startswith(REDIRECT)) == ("a.example", True)
    assert (found["model"], found["billable_searches"], found["cost"]) == (
        "gemini-3.8-flash",
        3,
        {"tokens_usd": 0.00195, "search_usd": 0.042},
    )
    assert not load_settings().home.exists()


def test_inspect_imports_neither_the_sdk_nor_streamlit_nor_the_database():
    script = (
        "import sys; from citelens.cli import main; main(['inspect', 'r.json']); print(*sys.modules, file=sys.stderr)"
    )
    write_lines("r.json", [RESPONSE])
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "東京です。 [1]" in result.stdout
    assert "\x1b" not in result.stdout
    assert not {"streamlit", "google.genai", "sqlalchemy", "duckdb"} & set(result.stderr.split())


def test_ask_prints_what_inspect_does_and_is_recorded(simulator, cli):
    simulator.script.append(Reply(events=[RESPONSE]))
    assert cli("ask", "どこ？", "--json").out == cli("inspect", write_lines("r.json", [RESPONSE]), "--json").out
    assert json.loads(cli("report", "cost", "--json").out)["searches"] == 3


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["inspect", "absent.json"], 1, "Cannot open absent.json"),
        (["inspect", "."], 1, "Cannot open"),
        (["ask", "Q"], 1, "GEMINI_API_KEY"),
        (["worker"], 1, "needs a key"),
        (["run", "none"], 1, "no prompt set"),
        (["import", "absent.json"], 1, "no file"),
        (["report", "cost", "--from", "2027-02-01", "--to", "2027-01-01"], 1, "is after"),
        (["report", "share", "--from", "soon"], 2, "soon"),
        (["brands", "add", "A"], 2, "--domain"),
    ],
)
def test_an_error_is_one_line_on_stderr(cli, arguments, status, words):
    output = cli(*arguments, status=status)
    assert (output.out, words in output.err, output.err.count("\n")) == ("", True, 1)


def test_the_caps_can_be_set_and_stop_a_call(simulator, cli):
    assert "$100.00 monthly cap" in cli("budget").out
    assert cli("budget", "--monthly", "0.01", "--daily", "none").out == "$0.00 of the $0.0100 monthly cap is used.\n"
    assert "monthly cap" in cli("ask", "Q", status=1).err
    assert "is not a cap" in cli("budget", "--daily", "1,000", status=1).err
    assert not simulator.received


def test_a_terminal_is_told_of_each_retry(simulator, cli, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    simulator.script.append(fault("overloaded"))
    assert "Overloaded: trying again" in cli("ask", "Q").err


def test_reports_on_an_empty_workspace(cli):
    assert json.loads(cli("report", "share", "--json", "--from", "0001-01-01", "--to", "9999-12-31").out)["rows"] == []
    assert json.loads(cli("report", "cost", "--json").out)["tokens_usd"] == 0


def test_settings_come_from_the_environment_then_dotenv_then_secrets(cli, monkeypatch):
    Path(".streamlit").mkdir()
    Path(".streamlit/secrets.toml").write_text(
        'CITELENS_KEEP_SOURCES = true\nCITELENS_TIMEOUT = 1\nGEMINI_API_KEY = "k"\n[auth]\n'
    )
    Path(".env").write_text("CITELENS_TIMEOUT=2\nCITELENS_CONCURRENCY=2\nOTHER=1\n")
    monkeypatch.setenv("CITELENS_CONCURRENCY", "3")
    found = load_settings()
    assert (found.keep_sources, found.timeout, found.concurrency, found.gemini_api_key.get_secret_value()) == (
        True,
        2,
        3,
        "k",
    )
    monkeypatch.setenv("CITELENS_KEEP_SOURCES", "perhaps")
    assert "CITELENS_KEEP_SOURCES is not valid" in cli("report", "cost", status=1).err


def test_the_demo_has_something_to_see_and_stays_out_of_the_real_workspace(cli, monkeypatch):
    monkeypatch.setenv("CITELENS_DEMO", "true")
    monkeypatch.setenv("GEMINI_API_KEY", "real-key")
    monkeypatch.setenv("CITELENS_DATABASE_URL", "sqlite:///real.db")
    assert json.loads(cli("report", "share", "--by", "brand", "--json").out)["answers"] > 3000
    assert json.loads(cli("ask", "Q", "--json").out)["text"]
    assert {alert.kind for alert in recent_alerts(open_demo(load_settings()).db, PROJECT)} == {"change", "new_domain"}
    home = load_settings().home
    assert ([path.name for path in home.iterdir()], Path("real.db").exists()) == (["demo"], False)
    assert b"real-key" not in stored_bytes(home)


@pytest.mark.parametrize(
    ("address", "headers", "local"),
    [
        (None, {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, True),
        (None, {"Host": "[::1]:8501"}, True),
        ("192.0.2.7", {"Host": "localhost:8501"}, False),
        (None, {"Host": "citelens.example"}, False),
        (None, {"Host": "127.0.0.1:8501", "Origin": "https://citelens.example"}, False),
        (None, {"Host": "localhost", "X-Forwarded-For": "127.0.0.1"}, False),
    ],
)
def test_only_a_browser_on_this_machine_needs_no_sign_in(address, headers, local):
    assert is_local(address, headers) == local


@pytest.mark.parametrize(
    ("email", "verified", "role"),
    [
        ("Lead@team.example", True, Role.ADMIN),
        ("anyone@team.example", "true", Role.MEMBER),
        ("guest@team.example", True, Role.VIEWER),
        ("lead@team.example", False, None),
        ("lead@team.example", None, None),
        ("x@notteam.example", True, None),
        ("team.example", True, None),
    ],
)
def test_roles(monkeypatch, email, verified, role):
    for name, listed in {
        "ADMINS": "lead@team.example",
        "MEMBERS": "other.example, @team.example",
        "VIEWERS": "guest@team.example",
    }.items():
        monkeypatch.setenv(f"CITELENS_{name}", listed)
    assert role_of(load_settings(), email, verified) == role

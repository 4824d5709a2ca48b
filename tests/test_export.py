"""An export is whole or absent, gives the same figures, and carries nobody else's private text."""

import gzip
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from citelens.app.context import open_context
from citelens.app.exporting import export_zipped
from citelens.model.access import Actor, Role
from citelens.model.monitoring import Schedule, TaggedPrompt
from citelens.pricing.prices import Override
from citelens.readers import framing
from citelens.store import brands, calls, prompts
from citelens.store.preferences import add_override, set_preferences
from citelens.store.schedules import add_schedule, set_time_zone
from citelens.transfer import exporting
from tests.stored import stored_calls
from tests.support import PROJECT, ask, cited, envelope, store, write_lines
from tests.test_import_once import RELEASED, imported, log, open_released_database, report

pytestmark = pytest.mark.usefixtures("keeping")
PRICE = Override("house-*", date(2026, 1, 1), input_per_million=Decimal(5))


def brand_names(space):
    return [brand.name for brand in brands.tracked_brands(space().db, PROJECT)]


def export_by(space, actor, project=None):
    return gzip.decompress(export_zipped(open_context(space(), actor, project)))


def configure(workspace):
    database = workspace.db
    brands.save_brand(database, PROJECT, "Acme", ["a.example"], ["アクメ"], own=True, exclusions=["Acme Street"])
    brands.save_brand(database, PROJECT, "Borea", ["b.example"])
    brands.set_category(database, PROJECT, "c.example", "news")
    prompts.save_set(database, PROJECT, "s", [TaggedPrompt("Old", ["was"])])
    prompts.edit_set(database, PROJECT, 1, shown=[TaggedPrompt("Old", ["was"])], edited=[TaggedPrompt("Q", ["tag"])])
    add_schedule(
        database,
        Schedule(project_id=PROJECT, set_id=1, models=["gemini-3.8-flash"], repeats=2, frequency="weekly", author="a"),
    )
    add_override(database, PRICE)
    set_time_zone(database, "Asia/Tokyo")
    set_preferences(database, monthly_cap=Decimal(7), daily_cap=None, history_days=1)
    store(workspace, log(1, 2, 3))


def test_the_configuration_comes_along_but_spends_and_erases_nothing(either_database, space, cli, move):
    configure(space())
    cli("export", "all.jsonl.gz")
    assert Path("all.jsonl.gz").stat().st_mode & 0o777 == 0o600
    assert gzip.decompress(Path("all.jsonl.gz").read_bytes()).count(b"\n") == 4
    move()
    said = cli("import", "all.jsonl.gz").out
    assert "schedules are switched off" in said
    assert "Settings taken from the export: time zone Asia/Tokyo, monthly cap $7.00." in said
    assert "Settings kept, though the export's differ: daily cap $50.00." in said
    database, preferences = space().db, space().preferences()
    assert (preferences.monthly_cap, preferences.daily_cap, preferences.overrides) == (7, 50, (PRICE,))
    assert (preferences.time_zone, preferences.history_days) == ("Asia/Tokyo", 730)
    assert [(each.frequency, each.repeats, each.enabled) for each in database.load(Schedule)] == [("weekly", 2, False)]
    assert [(each.own, each.exclusions) for each in brands.tracked_brands(database, PROJECT)] == [
        (True, ["Acme Street"]),
        (False, []),
    ]
    assert list(prompts.prompts_by_tag(database, PROJECT)) == ["tag", "was"]

    brands.save_brand(database, PROJECT, "Mine", ["mine.example"])
    cli("import", "--undo", 1, "--yes")
    assert (brand_names(space), brands.categories(database, PROJECT), prompts.set_names(database, PROJECT)) == (
        ["Mine"],
        {},
        {},
    )
    assert (database.load(Schedule), space().preferences().overrides, report(cli)["calls"]) == ([], (), 0)
    assert space().preferences().monthly_cap == 100
    assert imported(cli, "all.jsonl.gz") == {"stored": 3}
    assert brand_names(space) == ["Acme", "Mine", "Borea"]


def test_a_workspace_with_calls_keeps_its_settings(space, cli, move):
    configure(space())
    cli("export", "all.jsonl")
    move()
    store(space(), log(9))
    before = space().preferences()
    assert "differ: time zone UTC, monthly cap $100.00, daily cap $50.00." in cli("import", "all.jsonl").out
    after = space().preferences()
    assert (after.monthly_cap, after.daily_cap, after.zone) == (before.monthly_cap, before.daily_cap, before.zone)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_what_was_removed_is_not_revived(space, cli, move, elsewhere):
    configure(space())
    cli("export", "all.jsonl")
    if elsewhere:
        move()
        cli("import", "all.jsonl")
    cli("brands", "remove", "Borea")
    cli("prompts", "remove", "s", "--yes")
    brands.set_category(space().db, PROJECT, "c.example", None)
    assert "“Borea” was not added" in cli("import", "all.jsonl").out
    assert (brand_names(space), brands.categories(space().db, PROJECT), space().db.load(Schedule)) == (["Acme"], {}, [])
    assert json.loads(cli("prompts", "list", "--json").out) == []


def test_an_export_of_the_first_release_revives_nothing_either(space, cli):
    open_released_database()
    cli("brands", "remove", "Borea")
    assert imported(cli, RELEASED / "export.jsonl") == {"duplicates": 13}
    assert brand_names(space) == ["Acme"]


def test_an_export_of_the_first_release_gives_its_figures(either_database, space, cli):
    assert imported(cli, RELEASED / "export.jsonl") == {"stored": 13}
    assert (brand_names(space), report(cli)["calls"]) == (["Acme", "Borea"], 13)
    assert "stored" not in imported(cli, RELEASED / "log.jsonl", "--time", "2026-12-01")


def test_an_interrupted_export_leaves_no_file(space, cli, monkeypatch):
    def interrupted(*_arguments, **_options):
        yield b"{}\n"
        raise KeyboardInterrupt

    monkeypatch.setattr(exporting, "export_lines", interrupted)
    cli("export", "all.jsonl", status=130)
    assert [path.name for path in Path().iterdir()] == ["home"]


@pytest.mark.parametrize(
    ("kept", "message"),
    [
        (slice(3), "it has 2 of its 3 calls"),
        (slice(1), "it has 0 of its 3 calls"),
        (slice(1, 4), "first line is missing"),
    ],
)
def test_a_cut_export_is_noticed(space, cli, move, kept, message):
    configure(space())
    cli("export", "all.jsonl")
    Path("cut.jsonl").write_bytes(b"".join(Path("all.jsonl").read_bytes().splitlines(keepends=True)[kept]))
    move()
    assert message in cli("import", "cut.jsonl", status=1).err


def test_no_line_of_an_export_is_over_the_limit(space, cli, move, monkeypatch):
    many = [TaggedPrompt(f"質問 {number}") for number in range(300)]
    prompts.save_set(space().db, PROJECT, "s", many)
    store(space(), [envelope(cited(("長い。" * 2_000, ["a.example"]))), *log(1)])
    monkeypatch.setattr(framing, "MAX_DOCUMENT_BYTES", 2_000)
    cli("export", "all.jsonl")
    assert max(map(len, Path("all.jsonl").read_bytes().splitlines(keepends=True))) <= 2_000
    move()
    assert imported(cli, "all.jsonl") == {"stored": 2}
    assert prompts.prompts_in(space().db, PROJECT, 1) == many
    assert stored_calls(space(), "長い")[0].text == "長い。" * 2_000


def test_a_damaged_line_of_an_export_costs_only_itself(either_database, space, cli, move):
    configure(space())
    cli("export", "all.jsonl")
    lines = [json.loads(line) for line in Path("all.jsonl").read_bytes().splitlines()]
    lines[0]["workspace"]["brands"][0]["sites"] = ["not a site"]
    lines[1]["call"]["input_tokens"], lines[2]["call"]["author"] = 2**31, "a\0b"
    move()
    assert imported(cli, write_lines("edited.jsonl", lines), status=1) == {"stored": 2, "rejected": 2}
    assert brand_names(space) == ["Borea"]


def test_an_admins_export_has_everyones_figures_and_only_their_own_text(simulator, either_database, space, cli, move):
    cli("brands", "add", "Tallyfox", "--domain", "tallyfox.example", "--own")
    ask(space(), "The admin's question", author="admin")
    asked = ["A secret question", "A secret question", "Is Tallyfox a secret?", "Another secret"]
    for prompt, model in zip(asked, ["gemini-3.8-flash", "gpt-5.5"] * 2, strict=True):
        ask(space(), prompt, model, author="member", system="A secret instruction")
    private = [call for call in stored_calls(space()) if call.author == "member"]

    def figures():
        reports = (["share"], ["share", "--by", "brand", "--include-branded"], ["share", "--by", "brand"], ["cost"])
        return [json.loads(cli("report", *each, "--origin", "all", "--json").out) for each in reports]

    assert export_by(space, Actor("admin", Role.MEMBER)).count(b"\n") == 2
    before, exported = figures(), export_by(space, Actor("admin", Role.ADMIN))
    assert (before[0]["answers"], before[2]["answers"]) == (5, 4), "a branded prompt is left out of brand figures"
    members = [line for line in exported.decode().splitlines() if '"author":"member"' in line]
    for call, line in zip(reversed(private), members, strict=True):
        answer = calls.unpack(call.answer, call.text)
        words = [call.text[:20], answer.id, *answer.queries, *(source.uri for source in answer.sources)]
        assert not [word for word in ("secret", *words) if word in line]
    Path("all.jsonl").write_bytes(exported)
    assert imported(cli, "all.jsonl") == {"duplicates": 5}
    move()
    assert imported(cli, "all.jsonl") == {"stored": 5}
    assert figures() == before

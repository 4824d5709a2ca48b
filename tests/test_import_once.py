"""Each record is stored once, however its log changes, and a bad one costs only itself."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from citelens.readers import framing
from citelens.store.schedules import set_time_zone
from citelens.transfer import importing
from tests.stored import stored_calls
from tests.support import body, cited, envelope, stored_bytes, write_lines

pytestmark = pytest.mark.usefixtures("keeping")
RELEASED = Path(__file__).parent / "release_0_1"
DAY = ("--time", "2026-12-01")


def answer(number, **more):
    return cited((f"Answer {number}.", ["a.example"]), **more)


def log(*numbers):
    return [envelope(answer(number), f"Prompt {number}") for number in numbers]


def imported(cli, *arguments, status=0):
    """The counts that are not zero."""
    tally = json.loads(cli("import", "--json", *arguments, status=status).out)
    return {name: tally[name] for name in ("stored", "duplicates", "completed", "corrected", "rejected") if tally[name]}


def report(cli, name="cost"):
    return json.loads(cli("report", name, "--json").out)


def zipped(path):
    Path("copy.gz").write_bytes(gzip.compress(Path(path).read_bytes()))
    return "copy.gz"


@pytest.mark.parametrize(
    "between",
    [
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"candidates": [{"finishReason": "SAFETY"}], "usageMetadata": {"promptTokenCount": 9}},
        body(""),
    ],
    ids=["prompt", "answer", "empty"],
)
def test_good_blocked_good_are_three_calls(cli, between):
    assert imported(cli, write_lines("log.jsonl", [answer(1), between, between, answer(2)]), *DAY) == {"stored": 4}
    assert report(cli, "share")["answers"] == 2


def test_a_frameworks_messages_do_not_merge(cli):
    message = {"type": "ai", "content": "Text", "response_metadata": {}, "usage_metadata": {"input_tokens": 1}}
    assert imported(cli, write_lines("log.jsonl", [message] * 3), *DAY, status=1) == {"rejected": 3}


def test_a_log_that_is_mended_zipped_and_grown(either_database, cli):
    lines = log(1, 2, 2, 3)
    write_lines("log.jsonl", [*lines[:3], lines[3] | {"time": "yesterday"}])
    assert imported(cli, "log.jsonl", status=1) == {"stored": 3, "rejected": 1}
    assert imported(cli, write_lines("log.jsonl", lines)) == {"stored": 1, "duplicates": 3}
    assert imported(cli, zipped("log.jsonl")) == {"duplicates": 4}
    assert imported(cli, write_lines("log.jsonl", lines + log(2, 4))) == {"stored": 2, "duplicates": 4}
    Path("array.json").write_text(json.dumps(log(4, 3, 2, 2, 2, 1), indent=2, sort_keys=True), encoding="utf-16")
    assert imported(cli, "array.json") == {"duplicates": 6}
    assert report(cli)["calls"] == 6


def test_one_answer_at_another_time_or_prompt_or_model_is_another_call(cli):
    (line,) = log(1)
    others = [line | {"time": "2026-12-15T12:00:01Z"}, line | {"prompt": "Other"}]
    others.append(line | {"response": answer(1, model="gemini-2.5-flash")})
    for number, each in enumerate([line, *others]):
        assert imported(cli, write_lines(f"{number}.jsonl", [each])) == {"stored": 1}


def test_an_edited_prompt_or_time_corrects_its_call(either_database, space, cli):
    lines = log(1, 2, 3)
    imported(cli, write_lines("log.jsonl", lines))
    lines[0]["prompt"], lines[2]["time"] = "Mended", "2026-11-01T00:00:00Z"
    assert imported(cli, write_lines("log.jsonl", lines)) == {"duplicates": 1, "corrected": 2}
    assert imported(cli, zipped("log.jsonl")) == {"duplicates": 3}
    assert [call.prompt for call in stored_calls(space())] == ["Prompt 2", "Mended", "Prompt 3"]
    assert json.loads(cli("report", "cost", "--to", "2026-11-30", "--json").out)["calls"] == 1


def test_bare_responses_that_are_wrapped_later_gain_their_prompt(space, cli):
    imported(cli, write_lines("bare.jsonl", [answer(1), answer(2)]), *DAY)
    assert imported(cli, write_lines("wrapped.jsonl", log(1, 2))) == {"corrected": 2}
    assert imported(cli, zipped("wrapped.jsonl")) == imported(cli, "bare.jsonl", *DAY) == {"duplicates": 2}
    assert [call.prompt for call in stored_calls(space())] == ["Prompt 2", "Prompt 1"]


def test_a_new_time_zone_does_not_make_old_lines_new(space, cli):
    write_lines("log.jsonl", [envelope(answer(1), time="2026-12-15 09:00")])
    imported(cli, "log.jsonl")
    set_time_zone(space().db, "Asia/Tokyo")
    assert imported(cli, zipped("log.jsonl")) == {"duplicates": 1}


@settings(max_examples=25)
@given(
    imports=some.lists(
        some.lists(some.lists(some.integers(0, 3), min_size=1, max_size=9), min_size=1, max_size=3), max_size=3
    )
)
def test_a_record_is_stored_as_often_as_the_one_file_that_has_it_most(
    space, cli, monkeypatch, tmp_path_factory, imports
):
    monkeypatch.setenv("CITELENS_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(importing, "_BATCH_ROWS", 4)
    for files in imports:
        imported(cli, *(write_lines(f"{name}.jsonl", log(*numbers)) for name, numbers in enumerate(files)))
    texts = [call.text for call in stored_calls(space())]
    for number in range(4):
        most = max((numbers.count(number) for files in imports for numbers in files), default=0)
        assert texts.count(f"Answer {number}.") == most


@pytest.mark.parametrize("identity", [{}, {"responseId": "one"}], ids=["no id", "id"])
@pytest.mark.parametrize("in_file", [False, True])
def test_a_missing_model_is_filled_in(either_database, cli, identity, in_file):
    line = envelope(answer(1, model=None, **identity))
    imported(cli, write_lines("log.jsonl", [line]))
    assert not report(cli)["tokens_usd"]
    write_lines("log.jsonl", [line | {"model": "gemini-3.8-flash"} if in_file else line])
    assert imported(cli, "log.jsonl", *([] if in_file else ["--model", "gemini-3.8-flash"])) == {"corrected": 1}
    assert imported(cli, "log.jsonl", "--model", "gemini-2.5-pro" if in_file else "gemini-3.8-flash") == {
        "duplicates": 1
    }
    price = json.loads(cli("inspect", write_lines("one.json", [answer(1)]), "--json").out)["cost"]
    cost = report(cli)
    assert (cost["calls"], cost["search_list_usd"]) == (1, 0.014)
    assert cost["tokens_usd"] > 0 < price["tokens_usd"]


def test_a_bad_record_is_rejected_alone(either_database, cli):
    counts = dict.fromkeys(("promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount"), 999_999_999)
    bad = [envelope(answer(2, usage=counts)), envelope(answer(3, model="a\0b")), envelope(answer(4), model="a\0b")]
    odd = envelope(cited(("A\0B.", ["a.example"])), "Odd\0prompt", id="a\0b")
    write_lines("log.jsonl", [*log(1), *bad, odd])
    assert imported(cli, "log.jsonl", status=1) == {"stored": 2, "rejected": 3}
    assert report(cli)["calls"] == 2
    assert "control character" in cli("import", "log.jsonl", "--model", "a\nb", status=1).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("at", [0, 1, 2])
def test_a_line_over_the_limit_costs_only_itself(cli, monkeypatch, encoding, at):
    monkeypatch.setattr(framing, "MAX_DOCUMENT_BYTES", 2_000)
    lines = log(1, 2)
    lines.insert(at, envelope(body("長" * 7_000)))
    Path("log.jsonl").write_text("\n".join(json.dumps(each, ensure_ascii=False) for each in lines), encoding=encoding)
    output = cli("import", "log.jsonl", status=1)
    assert "Stored 2, duplicates 0, rejected 1." in output.out
    assert output.err.startswith(f"log.jsonl:{at + 1}: A line or JSON document is over the limit")


@pytest.mark.parametrize("damage", [b'"time" "', b'"time": "\xff'])
def test_a_broken_item_of_an_indented_array_costs_only_itself(cli, damage):
    Path("log.json").write_bytes(json.dumps(log(1, 2, 3), indent=2).encode().replace(b'"time": "', damage, 1))
    assert imported(cli, "log.json", status=1) == {"stored": 2, "rejected": 1}


def test_rejections_are_grouped_by_reason(cli):
    lines = [*(envelope(answer(1), time=f"01/02/{year}") for year in range(2000, 2681)), answer(2)]
    unclear, untimed = cli("import", write_lines("log.jsonl", lines), status=1).err.splitlines()
    assert unclear.startswith("log.jsonl:1, 2, 3, 4, 5 and 676 more: The time “01/02/2000” is not clear")
    assert untimed.startswith("log.jsonl:682: The response has no time")
    assert "--time" in untimed


def test_an_import_is_undone_and_can_be_made_again(either_database, space, cli):
    imported(cli, write_lines("log.jsonl", log(1, 2)))
    before = report(cli), report(cli, "share")
    mistake = envelope(cited(("A mistake.", ["mistake.example"])), "A mistaken prompt")
    assert "--undo 2" in cli("import", write_lines("log.jsonl", [*log(1, 2), mistake])).out
    assert report(cli, "share")["answers"] == 3
    assert [(each["id"], each["calls"]) for each in json.loads(cli("import", "--list", "--json").out)] == [
        (2, 1),
        (1, 2),
    ]
    assert "removes the 1 call that it added" in cli("import", "--undo", 2, status=1).err
    cli("import", "--undo", 2, "--yes")
    assert (report(cli), report(cli, "share")) == before
    assert b"mistake" not in stored_bytes(space().home)
    imported(cli, write_lines("other.jsonl", log(3)))
    assert "has been undone" in cli("import", "--undo", 2, "--yes", status=1).err
    assert [row["name"] for row in report(cli, "share")["rows"]] == ["a.example"]
    assert imported(cli, "log.jsonl") == {"stored": 1, "duplicates": 2}


def open_released_database():
    Path("home").mkdir()
    with closing(sqlite3.connect("home/citelens.db")) as connection:
        connection.executescript((RELEASED / "workspace.sql").read_text(encoding="utf-8"))


@pytest.fixture(params=["database", "export", "exported again"])
def released(request, cli, monkeypatch):
    """A workspace that holds what release 0.1 imported."""
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    if request.param == "export":
        assert imported(cli, "export.jsonl") == {"stored": 13}
        return
    open_released_database()
    if request.param == "exported again":
        cli("export", "again.jsonl")
        monkeypatch.setenv("CITELENS_HOME", "other")
        assert imported(cli, "again.jsonl") == {"stored": 13}


@pytest.mark.parametrize("source", ["database", "export"])
def test_an_answer_with_no_text_that_the_first_release_stored_leaves_the_rates(cli, source):
    if source == "database":
        open_released_database()
        with closing(sqlite3.connect("home/citelens.db")) as connection, connection:
            connection.execute("UPDATE call SET text = '' WHERE text = 'Acmeは東京です。'")
    else:
        text = (RELEASED / "export.jsonl").read_text(encoding="utf-8")
        segment = '{"start":0,"end":10,"sources":[0],"confidence":[null]}'
        Path("old.jsonl").write_text(text.replace("Acmeは東京です。", "").replace(segment, "", 1), encoding="utf-8")
        cli("import", "old.jsonl")
    cli("export", "now.jsonl")
    assert Path("now.jsonl").read_text(encoding="utf-8").count('"problem":"empty"') == 1
    assert report(cli)["calls"] == 13


def test_what_the_first_release_imported_does_not_double(released, space, cli):
    set_time_zone(space().db, "Asia/Tokyo")
    lines = [json.loads(line) for line in Path("log.jsonl").read_text(encoding="utf-8").splitlines()]
    for path in (zipped("log.jsonl"), "log.jsonl", "export.jsonl"):
        assert "stored" not in imported(cli, path, "--time", "2026-12-02")
    write_lines("grown.jsonl", [*log(1), *lines, lines[1]])
    found = imported(cli, "grown.jsonl", *DAY, "--model", "gemini-3.8-flash")
    assert found == {"stored": 2, "duplicates": 9, "corrected": 1}
    assert imported(cli, zipped("unkept.jsonl")) == {"completed": 1}
    assert report(cli)["calls"] == 15
    assert not stored_calls(space(), "Deleted")


def test_what_the_first_release_misread_is_put_right(released, cli):
    before = report(cli, "share")["answers"]
    assert imported(cli, "merged.jsonl", *DAY) == {"stored": 1, "duplicates": 1, "corrected": 1}
    assert imported(cli, zipped("merged.jsonl"), *DAY) == {"duplicates": 3}
    assert report(cli, "share")["answers"] == before + 1


def test_what_the_first_release_imported_can_be_undone(cli):
    open_released_database()
    assert "before the upgrade" in cli("import", "--list").out
    assert "Calls removed: 13." in cli("import", "--undo", 1, "--yes").out
    assert report(cli)["calls"] == 0

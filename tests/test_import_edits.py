"""An edited log corrects its calls, and a real call that resembles another is never lost."""

import json
import shutil
from pathlib import Path

import pytest

from citelens.app.context import open_context
from citelens.app.importing import import_files
from citelens.model.access import Actor, Role
from citelens.readers.saved_files import files_at
from citelens.transfer import importing
from tests.stored import stored_calls
from tests.support import envelope, write_lines
from tests.test_import_once import DAY, RELEASED, answer, imported, open_released_database, report, zipped

pytestmark = pytest.mark.usefixtures("keeping")
NEXT_DAY = ("--time", "2026-12-02")
TOKENS = {"promptTokenCount": 7_000, "candidatesTokenCount": 9_000}


def timed(*numbers, day=15, **more):
    return [envelope(answer(each, **more), f"Prompt {each}", f"2026-12-{day}T09:{each:02}:00Z") for each in numbers]


def stored(space):
    found = stored_calls(space())
    return sorted((call.at, call.prompt, call.text, call.model, call.input_tokens) for call in found)


@pytest.fixture
def as_if_fresh(space, cli, monkeypatch):
    """Checks that the workspace has what importing only this file would have given it."""

    def check(*arguments):
        here = stored(space), report(cli), report(cli, "share")
        monkeypatch.setenv("CITELENS_HOME", "fresh")
        imported(cli, *arguments)
        assert here == (stored(space), report(cli), report(cli, "share"))

    return check


@pytest.mark.parametrize("second", [DAY, NEXT_DAY])
def test_an_answer_with_no_time_that_another_file_has_too_is_another_call(cli, second):
    imported(cli, write_lines("day1.jsonl", [answer(1), answer(2)]), *DAY)
    assert imported(cli, write_lines("day2.jsonl", [answer(1), answer(3)]), *second) == {"stored": 2}
    assert imported(cli, zipped("day2.jsonl"), "--time", "2026-12-03") == {"duplicates": 2}
    grown = write_lines("grown.jsonl", map(answer, [1, 2, 4, 5, 6]))
    assert imported(cli, grown, "--time", "2026-12-04") == {"stored": 3, "duplicates": 2}
    assert imported(cli, zipped(grown), *NEXT_DAY) == {"duplicates": 5}


def test_runs_that_share_an_answer_are_imported_together(cli):
    files = [write_lines(f"run{each}.jsonl", [answer(0), answer(each)]) for each in (1, 2, 3)]
    assert imported(cli, *files, zipped("run2.jsonl"), *DAY) == {"stored": 6, "duplicates": 2}


def test_one_line_with_no_time_has_grown_only_under_its_own_name(cli):
    imported(cli, write_lines("log.jsonl", [answer(1)]), *DAY)
    assert imported(cli, write_lines("other.jsonl", [answer(1), answer(2)]), *NEXT_DAY) == {"stored": 2}
    assert imported(cli, write_lines("log.jsonl", [answer(1), answer(3)]), *NEXT_DAY) == {"stored": 1, "duplicates": 1}


def test_a_rotated_or_rolling_log_loses_no_call(cli):
    imported(cli, write_lines("log.jsonl", timed(1, 2, 3)))
    rolled = write_lines("log.jsonl", timed(2, 3) + timed(1, day=16))
    assert imported(cli, rolled) == {"stored": 1, "duplicates": 2}
    assert imported(cli, write_lines("log.jsonl", timed(1, 2, 3, day=17))) == {"stored": 3}


def test_a_window_of_the_newest_calls_loses_none(cli):
    lines = timed(3, 2, 1)
    imported(cli, write_lines("log.jsonl", lines))
    for newest in timed(1, 2, 3, day=16):
        lines = [newest, *lines[:2]]
        assert imported(cli, write_lines("log.jsonl", lines)) == {"stored": 1, "duplicates": 2}


def test_a_stream_that_is_cut_after_one_event_is_in_no_rate(cli):
    Path("cut.sse").write_text('data: {"candidates":[{"content":{"parts":[{"text":"The"}]}}]}\n\n', encoding="utf-8")
    imported(cli, "cut.sse", write_lines("log.jsonl", timed(1)), *DAY)
    assert report(cli, "share")["left_out"]["cut_off"] == 1


def test_a_call_with_another_id_is_no_edit(cli):
    lines = [line | {"id": number} for number, line in enumerate(timed(1, 2, 3), 1)]
    imported(cli, write_lines("log.jsonl", lines))
    lines[1] |= {"id": 9, "response": answer(9)}
    assert imported(cli, write_lines("log.jsonl", lines)) == {"stored": 1, "duplicates": 2}


EVERY_LINE = {
    "id": lambda line: {"id": line["prompt"]},
    "offset": lambda line: {"time": line["time"].replace("Z", "+09:00")},
    "prompt": lambda line: {"prompt": line["prompt"].lower()},
    "model": lambda line: {"response": line["response"] | {"modelVersion": "gemini-2.5-flash"}},
}


@pytest.mark.parametrize("edit", EVERY_LINE)
@pytest.mark.parametrize("has_ids", [False, True])
def test_every_line_is_edited(cli, as_if_fresh, monkeypatch, edit, has_ids):
    monkeypatch.setattr(importing, "_BATCH_ROWS", 3)
    lines = [timed(each, **({"responseId": str(each)} if has_ids else {}))[0] for each in range(7)]
    imported(cli, write_lines("log.jsonl", lines))
    write_lines("fixed.jsonl", [line | EVERY_LINE[edit](line) for line in lines])
    assert imported(cli, "fixed.jsonl") == {"duplicates" if edit == "id" else "corrected": 7}
    assert imported(cli, zipped("fixed.jsonl")) == {"duplicates": 7}
    as_if_fresh("fixed.jsonl")


ONE_LINE = {
    "prompt": {"prompt": "Mended"},
    "time": {"time": "2026-11-01T10:00:00Z"},
    "text": {"response": answer(9)},
    "tokens": {"response": answer(2, usage=TOKENS)},
}


@pytest.mark.parametrize("edit", ONE_LINE)
@pytest.mark.parametrize("has_ids", [False, True])
def test_one_line_is_edited_in_a_log_that_has_moved_and_grown(either_database, cli, edit, has_ids, space):
    lines = [line | ({"id": line["prompt"]} if has_ids else {}) for line in timed(0, 1, 2, 3, 4)]
    imported(cli, write_lines("log.jsonl", lines[:2]))
    imported(cli, write_lines("log.jsonl", lines[:3]))
    before = stored(space)
    lines[2] |= ONE_LINE[edit]
    assert imported(cli, write_lines("moved.jsonl", lines[1:])) == {"stored": 2, "duplicates": 1, "corrected": 1}
    assert imported(cli, zipped("moved.jsonl")) == {"duplicates": 4}
    assert set(before) - set(stored(space)) == {before[2]}


def test_a_mistyped_model_is_corrected(cli, as_if_fresh):
    write_lines("log.jsonl", timed(1, 2, model=None))
    imported(cli, "log.jsonl", "--model", "gemni-3.8-flash")
    assert imported(cli, "log.jsonl", "--model", "gemini-3.8-flash") == {"corrected": 2}
    assert imported(cli, "log.jsonl") == {"duplicates": 2}
    as_if_fresh("log.jsonl", "--model", "gemini-3.8-flash")


def test_a_member_does_not_correct_another_persons_call(space, cli):
    lines = [line | {"id": "one"} for line in timed(1)]
    imported(cli, write_lines("log.jsonl", lines))
    member = open_context(space(), Actor("member@a.example", Role.MEMBER), None)
    tally = import_files(member, files_at([write_lines("log.jsonl", [lines[0] | ONE_LINE["time"]])]))
    assert (tally.corrected, tally.duplicates) == (0, 1)


def test_undoing_keeps_the_calls_that_a_later_import_had_too(either_database, cli):
    imported(cli, write_lines("log.jsonl", timed(0, 1, 2, 3)))
    imported(cli, "log.jsonl")
    imported(cli, write_lines("later.jsonl", timed(1, 3, 4)))
    warning = cli("import", "--undo", 1, status=1).err
    assert "removes the 2 calls" in warning
    assert "has them too: 2." in warning
    cli("import", "--undo", 1, "--yes")
    assert imported(cli, "later.jsonl") == {"duplicates": 3}
    assert "Calls removed: 3." in cli("import", "--undo", 2, "--yes").out


def released_lines(name):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    open_released_database()
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("edit", ["ids", "prompt", "text"])
def test_a_log_that_the_first_release_imported_is_edited(cli, edit):
    lines = released_lines("log.jsonl")
    imported(cli, "log.jsonl", *DAY)  # puts right what it misread
    if edit == "ids":
        lines = [
            {"id": f"n{at}"} | (line if "response" in line else {"response": line}) for at, line in enumerate(lines)
        ]
    else:
        lines[0] |= ONE_LINE[edit]
    found = imported(cli, write_lines("fixed.jsonl", lines), *DAY)
    assert (found.get("stored"), found.get("corrected")) == (None, None if edit == "ids" else 1)
    assert "stored" not in imported(cli, zipped("fixed.jsonl"), *DAY)


def test_a_log_that_the_first_release_merged_is_put_right_though_it_has_grown(cli):
    lines = released_lines("merged.jsonl")
    before = report(cli, "share")["answers"]
    found = imported(cli, write_lines("merged.jsonl", [*lines, answer(4)]), *DAY)
    assert found == {"stored": 2, "duplicates": 1, "corrected": 1}
    assert report(cli, "share")["answers"] == before + 2

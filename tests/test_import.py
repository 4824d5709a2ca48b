import gzip
import json
import re
import time
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import func, select

import citelens
from citelens import clock
from citelens.app.deleting import delete_answer
from citelens.demo.simulator import fault
from citelens.jobs.retention import apply_retention
from citelens.model.monitoring import TaggedPrompt
from citelens.model.units import text_id
from citelens.readers.times import parse_time
from citelens.store import calls, prompts
from citelens.store.tables import CALL, PROMPT
from citelens.transfer import importing, storing
from tests.stored import as_operator
from tests.support import (
    PROJECT,
    RECORDINGS,
    ask,
    body,
    cited,
    envelope,
    needs_recordings,
    store,
    stored_bytes,
    write_lines,
)

ONE = cited(("東京です。", ["a.example"]), responseId="one")
TWO = cited(("大阪です。", ["b.example"]), responseId="two")


def imported(cli, *arguments, status=0):
    tally = json.loads(cli("import", "--json", *arguments, status=status).out)
    return tally["stored"], tally["duplicates"], [(each["line"], each["reason"]) for each in tally["rejections"]]


def sse(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def streamed(response):
    first = {"candidates": [{"content": response["candidates"][0]["content"]}], "responseId": response["responseId"]}
    return [first, response | {"candidates": [response["candidates"][0] | {"content": {}}]}]


LINES = f"{json.dumps(ONE, ensure_ascii=False)}\n{json.dumps(TWO, ensure_ascii=False)}\n"


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode()),
        json.dumps([ONE, TWO]).encode(),
        json.dumps([ONE, TWO], indent=2).encode(),
        f"[\n{json.dumps(ONE)},\n{json.dumps(TWO)}\n]".encode(),
        f"[{json.dumps(ONE)},\n{json.dumps(TWO)}]".encode(),
        (json.dumps(ONE, indent=2) + "\n" + json.dumps(TWO, indent=2)).encode(),
        sse(*streamed(ONE), *streamed(TWO)).encode(),
        json.dumps([streamed(ONE), streamed(TWO)]).encode(),
        json.dumps([{"response": json.dumps(ONE)}, {"response": sse(*streamed(TWO))}]).encode(),
    ],
    ids=range(12),
)
def test_every_framing_gives_the_same_answers(keeping, space, cli, data):
    Path("saved").write_bytes(data)
    assert imported(cli, "saved", "--time", "2026-12-01") == (2, 0, [])
    answers = [calls.unpack(row.answer, row.text) for row in space().db.rows(select(CALL).order_by(CALL.c.id))]
    assert answers == [citelens.read(ONE), citelens.read(TWO)]


@needs_recordings
def test_folders_of_every_recorded_format(either_database, keeping, space, cli):
    folders = [path for path in RECORDINGS.iterdir() if path.is_dir() and path.name != "errors"]
    files = sum(len(list(folder.iterdir())) for folder in folders)
    stored, duplicates, rejected = imported(cli, *folders, "--time", "2026-12-01")
    assert (stored + duplicates, rejected) == (files, [])
    assert duplicates < 5
    assert imported(cli, *folders, "--time", "2026-12-02")[:2] == (0, files)
    assert json.loads(cli("report", "share", "--json").out)["answers"] > 300


def test_gemini_batch_output(keeping, space, cli):
    request = {"contents": [{"role": "user", "parts": [{"text": "どこ？"}]}]}
    lines = [
        {"status": "", "processed_time": "2026-11-05T01:02:03.4+00:00", "request": request, "response": ONE},
        {"key": "2", "response": TWO},
        {"key": "3", "error": {"code": 3, "message": "Bad request"}},
        {"status": "Quota gone", "request": request, "response": {}},
    ]
    stored, _duplicates, rejected = imported(cli, write_lines("out.jsonl", lines), "--time", "2026-12-01", status=1)
    assert (stored, [line for line, _reason in rejected]) == (2, [3, 4])
    assert "Bad request" in rejected[0][1]
    assert space().db.value(select(PROMPT.c.text)) == "どこ？"


def test_bad_lines_are_named_and_the_rest_is_stored(either_database, keeping, cli):
    lines = [
        '{"broken',
        json.dumps(envelope(ONE)),
        "",
        json.dumps(TWO),
        json.dumps(envelope(TWO, time="01/02/2026")),
        json.dumps(envelope(TWO)),
    ]
    Path("log.jsonl").write_text("\n".join(lines))
    stored, _duplicates, rejected = imported(cli, "log.jsonl", status=1)
    assert stored == 2
    assert [line for line, _reason in rejected] == [1, 4, 5]
    for (_line, reason), words in zip(rejected, ["not valid JSON", "has no time", "01/02/2026"], strict=True):
        assert words in reason


def test_twice_adds_nothing_but_two_real_calls_stay_two(either_database, keeping, cli):
    same = body("The same text")
    path = write_lines(
        "log.jsonl", [envelope(same), envelope(same), envelope(ONE, id=1), envelope(ONE, id=2), envelope(ONE, id=2)]
    )
    assert imported(cli, path) == (4, 1, [])
    assert imported(cli, path) == (0, 5, [])


def test_an_interrupted_import_is_finished_by_running_it_again(either_database, keeping, space, cli, monkeypatch):
    path = write_lines("log.jsonl", [envelope(body("Same"))] * 25)
    write, batches = storing.Writer.write, iter(range(2))

    def interrupted(*arguments):
        if next(batches, None) is None:
            raise KeyboardInterrupt
        return write(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(importing, "_BATCH_ROWS", 10)
        patch.setattr(storing.Writer, "write", interrupted)
        cli("import", path, status=130)
    assert imported(cli, path) == (5, 20, [])


def test_import_waits_for_the_decision_and_fills_in_after_a_yes(space, cli, monkeypatch):
    path = write_lines("log.jsonl", [envelope(ONE)])
    assert "CITELENS_KEEP_SOURCES" in cli("import", path, status=1).err
    assert space().db.value(select(func.count()).select_from(CALL)) == 0
    monkeypatch.setenv("CITELENS_KEEP_SOURCES", "false")
    assert imported(cli, path) == (1, 0, [])
    assert json.loads(cli("report", "share", "--json").out)["answers"] == 0
    assert b"a.example" not in stored_bytes(space().home)
    monkeypatch.setenv("CITELENS_KEEP_SOURCES", "true")
    assert "Sources filled in: 1" in cli("import", path).out
    assert json.loads(cli("report", "share", "--json").out)["rows"][0]["name"] == "a.example"


@pytest.mark.parametrize(
    "value",
    [
        *[
            "2026-12-01T00:30:00Z",
            "2026-12-01T09:30:00+09:00",
            "2026-12-01 09:30",
            "2026/12/1 9:30:00",
            "2026年12月1日 9:30",
        ],
        *[
            "2026-12-01 00:30:00 UTC",
            "Tue, 01 Dec 2026 00:30:00 GMT",
            1796085000,
            1796085000000,
            "1796085000",
            1796085000 * 10**9,
        ],
    ],
)
def test_times_as_logs_write_them(value):
    assert parse_time(value, ZoneInfo("Asia/Tokyo"), clock.now()) == 1796085000000


@pytest.mark.parametrize("value", ["01/02/2026", "yesterday", "2099-01-01", 0, True, [], "2026-13-01", float("inf")])
def test_unclear_times_are_refused(value):
    with pytest.raises(citelens.UnreadableError):
        parse_time(value, UTC, clock.now())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b'{"a":' * 200_000 + b"1" + b"}" * 200_000, "nested too deeply"),
        (lambda: b"[\n" * 200_000, "nested too deeply"),
        (lambda: b'{"a": "' + b"x" * 65 * 2**20 + b'"}', "limit of 64 MB"),
        (lambda: gzip.compress(b"\n" * 2**20) * 2000, "expands more than"),
        (lambda: gzip.compress(b" " * 2**20) * 2000, "limit of 64 MB|expands more than"),
        (lambda: gzip.compress(LINES.encode())[:-20], "cut short"),
        (lambda: b"", "empty"),
    ],
    ids=["deep", "deep lines", "large", "zipped lines", "zipped line", "cut", "empty"],
)
def test_limits_refuse_with_their_cause(keeping, cli, make, cause):
    Path("saved").write_bytes(make())
    assert re.search(cause, cli("import", "saved", "--time", "2026-12-01", status=1).err)


def test_record_stores_from_the_users_own_code(keeping, space):
    before = time.time()
    for _ in range(2):
        answer = citelens.record(ONE, prompt="どこ？")
    citelens.record(body("No id"), time=datetime(2026, 5, 1, tzinfo=UTC))
    assert answer.text == "東京です。"
    first, second = space().db.rows(select(CALL).order_by(CALL.c.id))
    assert (first.origin, first.budgeted, first.prompt_id) == ("import", False, text_id("どこ？"))
    assert (first.at >= int(before * 1000), second.at) == (True, 1777593600000)


def test_an_export_imports_back_to_the_same_figures(
    simulator, either_database, keeping, space, cli, monkeypatch, tmp_path
):
    cli(
        "brands", "add", "Tallyfox", "--domain", "tallyfox.example", "--domain", "a.example", "--alias", "東京", "--own"
    )
    prompts.save_set(space().db, PROJECT, "set", [TaggedPrompt("Q", ["tag"])])
    store(space(), [envelope(ONE, time="2020-01-01"), envelope(TWO, None), envelope(body("x", model="odd"))])
    simulator.script.extend([fault("broken"), *[fault("overloaded")] * 4])
    keys = [
        ask(space(), f"Q{number % 3}", model).key for number, model in enumerate(["gemini-3.8-flash", "gpt-5.5"] * 4)
    ]
    delete_answer(as_operator(space()), keys[-1])
    assert apply_retention(space(), clock.now()) == 1

    def figures():
        reports = [
            ("share",),
            ("share", "--by", "brand"),
            ("share", "--origin", "all"),
            ("cost",),
            ("cost", "--origin", "import"),
        ]
        return [cli("report", *each, "--json").out for each in reports], cli(
            "prompts", "list", "--set", "set", "--json"
        ).out

    before = figures()
    cli("export", "all.jsonl")
    assert imported(cli, "all.jsonl") == (0, 11, [])
    monkeypatch.setenv("CITELENS_HOME", str(tmp_path / "other"))
    monkeypatch.delenv("CITELENS_DATABASE_URL", raising=False)
    assert imported(cli, "all.jsonl") == (11, 0, [])
    assert figures() == before

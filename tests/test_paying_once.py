"""One call: what is sent again, what is charged, and what is kept. All through `citelens ask`."""

import json
import re
import signal
import time
from itertools import repeat

import pytest

from citelens import clock
from citelens.demo.simulator import Reply, fault
from tests.faults import answers, exported, refusal, spent
from tests.support import body, ended, wait_until

MODELS = ["gemini-3.8-flash", "gateway:gemini-3.8-flash", "gpt-5.5", "claude-sonnet-5"]
OPENAI_START = {"type": "response.created", "response": {"object": "response", "status": "in_progress", "output": []}}
pytestmark = pytest.mark.usefixtures("keeping")


def claude(text, stop_reason, *, searches=1):
    usage = {"output_tokens": 100, "server_tool_use": {"web_search_requests": searches}}
    message = {"type": "message", "model": "claude-sonnet-5", "content": [], "usage": {"input_tokens": 1000}}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_failed(code):
    response = OPENAI_START["response"] | {"status": "failed", "error": {"code": code, "message": "Their words."}}
    return Reply(events=[OPENAI_START, {"type": "response.failed", "response": response}])


def error_event(start, kind):
    return Reply(events=[start, {"type": "error", "error": {"type": kind, "code": kind, "message": "Their words."}}])


def plain(value):
    return Reply(raw=[json.dumps(value).encode()], headers={"Content-Type": "application/json"})


CLAUDE_START = claude("", "end_turn")[0]


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        (MODELS[0], refusal(429, "Their words. Your project has exceeded its monthly spending cap.", code=429)),
        (MODELS[1], refusal(403, "Their words.", code="insufficient_user_quota")),
        (MODELS[2], refusal(429, "Their words.", type="insufficient_quota")),
        (MODELS[2], refusal(429, "Their words.", code="insufficient_quota")),
        (MODELS[2], refusal(429, "Their words.", code="credit_balance_exhausted")),
        (MODELS[2], refusal(429, "Their words.", code="project_spend_limit_exceeded")),
        (MODELS[2], error_event(OPENAI_START, "insufficient_quota")),
        (MODELS[2], openai_failed("insufficient_quota")),
        (MODELS[2], refusal(429, "Their words.", code="billing_not_active")),
        *((model, plain({"error": {"message": "Their words.", "code": "insufficient_quota"}})) for model in MODELS),
        (MODELS[3], refusal(429, "Their words.", details={"error_code": "enforced_spend_limit_reached"})),
        (MODELS[3], refusal(400, "Their words. You have reached your specified API usage limits.")),
        (MODELS[3], error_event(CLAUDE_START, "billing_error")),
    ],
)
def test_no_money_is_not_retried_or_charged_and_the_providers_words_are_shown(simulator, cli, model, reply):
    simulator.script.append(reply)
    said = cli("ask", "Q", "--model", model, status=1).err
    assert "spending limit" in said
    assert "Their words." in said
    assert len(simulator.received) == 1
    assert spent(cli) == 0


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        (MODELS[0], Reply(events=[{"error": {"code": 503, "message": "Overloaded"}}])),
        (MODELS[1], Reply(events=[{"error": {"code": "503", "message": "Overloaded"}}])),
        (MODELS[2], error_event(OPENAI_START, "server_error")),
        (MODELS[2], openai_failed("rate_limit_exceeded")),
        (MODELS[3], error_event(CLAUDE_START, "overloaded_error")),
    ],
)
def test_a_passing_error_inside_a_stream_is_retried_for_free(simulator, cli, model, reply):
    simulator.script.extend([reply] * 4)
    cli("ask", "Q", "--model", model, status=1)
    assert len(simulator.received) == 4
    assert spent(cli) == 0


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("status", [504, 524])
def test_a_gateways_timeout_is_an_unknown_outcome(simulator, cli, model, status):
    simulator.script.append(Reply(status, "<html>A timeout occurred</html>"))
    said = cli("ask", "Q", "--model", model, status=1).err
    assert "may bill" in said
    assert "<html>" not in said
    assert len(simulator.received) == 1
    assert spent(cli) > 0


@pytest.mark.parametrize("model", MODELS)
def test_a_portals_page_is_named_and_not_charged(simulator, cli, model):
    simulator.script.append(fault("web_page"))
    assert "web page" in cli("ask", "Q", "--model", model, status=1).err
    assert spent(cli) == 0


def test_an_answer_that_comes_whole_is_kept(simulator, cli):
    choice = {"index": 0, "message": {"role": "assistant", "content": "Whole."}, "finish_reason": "stop"}
    simulator.script.append(plain({"object": "chat.completion", "model": MODELS[0], "choices": [choice]}))
    assert json.loads(cli("ask", "Q", "--model", MODELS[1], "--json").out)["text"] == "Whole."


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_a_gateways_other_lines_do_not_spoil_geminis_stream(simulator, cli, size):
    first, last = (json.dumps(each, ensure_ascii=False) for each in (body("東京", finish=None), body("です")))
    stream = f": PING\n\nevent: message\r\ndata:{first}\r\n\r\n: PING\nid: 2\ndata: {last}\n\ndata: [DONE]".encode()
    simulator.script.append(Reply(raw=[stream[at : at + size] for at in range(0, len(stream), size)]))
    assert json.loads(cli("ask", "Q", "--json").out)["text"] == "東京です"


def test_geminis_events_keep_their_order_whoever_reads_them(simulator, cli):
    spread = "".join(f"data: {line}\n" for line in json.dumps(body("b", finish=None), indent=1).splitlines())
    first, last = (f"data: {json.dumps(each)}\n\n" for each in (body("a", finish=None), body("c")))
    usage_only = 'data: {"usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 9}}\n\n'
    simulator.script.append(Reply(raw=[f"{first}{spread}\n{last}{usage_only}".encode()]))
    assert json.loads(cli("ask", "Q", "--json").out)["text"] == "abc"
    assert '"input":7' in exported(cli)


@pytest.mark.parametrize(
    "tail",
    [
        b'{\n "error": {\n  "code": 503,\n  "message": "Gone"\n }\n}\n',
        b'data: {"candidates": [{"cont',
        b"data: \xff\n\n",
    ],
    ids=["an error", "half an event", "not text"],
)
def test_a_gemini_stream_that_ends_badly_keeps_its_text_and_is_not_asked_again(simulator, cli, tail):
    simulator.script.append(Reply(raw=[f"data: {json.dumps(body('Half', finish=None))}\n\n".encode(), tail]))
    cli("ask", "Q", status=1)
    assert len(simulator.received) == 1
    assert '"Half"' in exported(cli)
    assert spent(cli) > 0


@pytest.mark.parametrize("candidates", ["text", [7], [{"content": 7, "finishReason": "STOP"}]])
def test_a_gemini_event_of_the_wrong_shape_is_no_answer_and_still_counts(simulator, cli, candidates):
    simulator.script.append(Reply(events=[{"candidates": candidates}]))
    cli("ask", "Q", status=1)
    assert len(simulator.received) == 1
    assert spent(cli) > 0


def test_a_paused_turn_that_runs_out_of_credit_says_so_and_is_charged(simulator, cli):
    simulator.script.extend(
        [Reply(events=claude("Half", "pause_turn")), refusal(400, "Your credit balance is too low.")]
    )
    assert "credit balance is too low" in cli("ask", "Q", "--model", MODELS[3], status=1).err
    assert spent(cli) > 0


def test_a_healthy_stream_may_outlast_the_timeout(simulator, cli, monkeypatch):
    monkeypatch.setenv("CITELENS_TIMEOUT", "1")
    simulator.script.append(Reply(events=[body("a", finish=None)] * 14 + [body("b")], gap=0.1))
    assert json.loads(cli("ask", "Q", "--json").out)["text"] == "a" * 14 + "b"


@pytest.mark.parametrize("model", [MODELS[0], MODELS[2], MODELS[3]])
@pytest.mark.parametrize(
    ("reply", "timeout", "said"),
    [
        (Reply(raw=repeat(b"d"), gap=0.02), "0.4", "stopped answering"),
        (Reply(raw=repeat(b"x" * 2**20)), "30", "limit of time or size"),
    ],
    ids=["trickle", "flood"],
)
def test_a_stream_with_no_whole_event_ends(simulator, cli, monkeypatch, model, reply, timeout, said):
    monkeypatch.setenv("CITELENS_TIMEOUT", timeout)
    monkeypatch.setattr("citelens.engines.watching.MAX_RESPONSE_BYTES", 4 * 2**20)
    simulator.script.append(reply)
    assert said in cli("ask", "Q", "--model", model, status=1).err
    assert len(simulator.received) == 1


def test_a_stream_of_keep_alives_ends(simulator, cli, monkeypatch):
    monkeypatch.setenv("CITELENS_TIMEOUT", "0.3")
    simulator.script.append(Reply(raw=repeat(b": ping\n\n"), gap=0.01))
    assert "may b" in cli("ask", "Q", "--model", MODELS[2], status=1).err


def test_a_paused_turn_is_continued_and_paid_as_one_answer(simulator, cli):
    simulator.script.extend(
        [Reply(events=claude("First. ", "pause_turn", searches=4)), Reply(events=claude("Second.", "end_turn"))]
    )
    answer = json.loads(cli("ask", "Q", "--model", MODELS[3], "--json").out)
    assert answer["text"] == "First. Second."
    assert answer["billable_searches"] == 5
    first, second = (each.body for each in simulator.received)
    assert second["messages"][1] == {"role": "assistant", "content": [{"type": "text", "text": "First. "}]}
    assert [each["tools"][0]["max_uses"] for each in (first, second)] == [10, 6]
    assert answers(cli) == 1


def test_a_paused_turn_is_not_continued_for_ever_or_past_the_cap(simulator, cli):
    simulator.script.extend([Reply(events=claude("More. ", "pause_turn", searches=8))] * 9)
    cli("budget", "--daily", "0.12")
    cli("ask", "Q", "--model", MODELS[3], status=1)
    assert len(simulator.received) == 1
    assert spent(cli) == pytest.approx(0.08, abs=0.011)
    cli("budget", "--daily", "50")
    cli("ask", "Q", "--model", MODELS[3], status=1)
    assert len(simulator.received) == 1 + 4


@pytest.mark.parametrize(
    ("model", "events"),
    [
        (MODELS[0], [body("Odd \ud83d and \0 text.")]),
        (MODELS[3], claude("Odd \ud83d text.", "end_turn")),
    ],
)
def test_odd_text_is_stored(simulator, either_database, cli, model, events):
    simulator.script.extend([Reply(events=events), refusal(400, "No \ud83d \0 way")])
    assert json.loads(cli("ask", "Q", "--model", model, "--json").out)["text"].startswith("Odd \ufffd")
    assert "No \ufffd" in cli("ask", "Q", "--model", model, status=1).err
    assert "Odd \ufffd" in exported(cli)


def test_latency_leaves_out_loading_the_sdk(simulator, cli, monkeypatch):
    from google import genai

    make_client = genai.Client
    monkeypatch.setattr(genai, "Client", lambda **options: time.sleep(2) or make_client(**options))
    cli("ask", "Q")
    assert int(re.search(r'"latency_ms":(\d+)', exported(cli))[1]) < 2000


def test_a_clock_that_was_a_year_ahead_leaves_nothing_behind(simulator, cli, monkeypatch):
    monkeypatch.setenv("CITELENS_REQUESTS_PER_MINUTE", "6000")
    now = clock.now
    with monkeypatch.context() as wrong:
        wrong.setattr(clock, "now", lambda: now() + 365 * clock.DAY)
        simulator.script.append(fault("rate_limit"))
        cli("ask", "Q")
        assert spent(cli) > 0
    assert spent(cli) == 0
    cli("ask", "Q")
    assert spent(cli) > 0


def test_ctrl_c_in_a_hang_ends_at_once_and_records_an_unknown_outcome(simulator, cli, processes):
    simulator.script.append(Reply(hang=120))
    asking = processes("ask", "Q")
    wait_until(lambda: simulator.received)
    asking.send_signal(signal.SIGINT)
    status, output = ended(asking, 30)
    assert status == 130
    assert "may be billed" in output
    assert "Traceback" not in output
    assert '"pending"' not in exported(cli)
    assert spent(cli) > 0

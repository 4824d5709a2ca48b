"""Live calls, through each provider's real SDK, against the simulator."""

import ast
import json
import socket
import subprocess
import time
from datetime import date

import pytest
from sqlalchemy import select

from citelens import CitelensError, engines
from citelens.app import asking
from citelens.calling import held_sources, paid_call
from citelens.demo.simulator import Reply, fault
from citelens.jobs import questions
from citelens.model.engines import split_model
from citelens.model.setup import Image, Request
from citelens.store import calls
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL
from tests.stored import as_operator
from tests.support import ask, body, cited, needs_recordings, recordings, stored_bytes, wait_until

MODELS = ["gemini-3.8-flash", "gateway:gemini-3.8-flash", "gpt-5.5", "claude-sonnet-5"]
JAPANESE = cited(("東京は晴れです。", ["tenki.example"]), ("傘は不要です。", []), queries=["東京 天気"])


def start_asking(workspace, prompt, repeats=1, **typed_keys):
    """As the Playground does. Gives the question, which goes on in the background."""
    context = as_operator(workspace)
    key = asking.ask(context, Request(prompt, model="gemini-3.8-flash"), repeats, typed_keys).key
    return questions.find(workspace, context.project.id, context.actor.name, key)


def only_call(workspace):
    (call,) = workspace.db.rows(select(CALL))
    return call


def test_a_streamed_answer_is_read_priced_and_recorded(simulator, either_database, keeping, space):
    simulator.script.append(Reply(events=[JAPANESE | {"modelVersion": "gemini-3.5-flash-lite"}]))
    outcome = ask(space(), "天気は？\0", "gemini-2.5-flash", author="a@b.example")
    call = only_call(space())
    assert (call.status, call.author, call.origin) == ("complete", "a@b.example", "playground")
    assert (call.requested_model, call.model) == ("gemini-2.5-flash", "gemini-3.5-flash-lite")
    assert (call.tokens_nano, call.search_nano, call.assumed_nano) == (100 * 300 + 500 * 2500, 14_000_000, 0)
    assert calls.unpack(call.answer, call.text) == outcome.answer
    assert outcome.answer.text[: outcome.answer.segments[0].end] == "東京は晴れです。"


@pytest.mark.parametrize(("model", "style"), [*((model, "new-api") for model in MODELS), (MODELS[1], "litellm")])
def test_each_engine_gives_placed_and_priced_citations(simulator, space, monkeypatch, model, style):
    monkeypatch.setenv("CITELENS_GATEWAY_STYLE", style)
    outcome = ask(
        space(), "中小企業におすすめの会計ソフトは？", model, system="Be brief", images=(Image(b"png", "image/png"),)
    )
    answer, sent = outcome.answer, json.dumps(simulator.received[0].body)
    assert (outcome.status, answer.engine) == ("complete", split_model(model)[0])
    assert answer.text[answer.segments[0].start : answer.segments[0].end].endswith("にあります。")
    assert all(source.domain.endswith(".example") for source in answer.sources)
    assert outcome.price.tokens > 0
    # new-api does not say how many searches it made.
    assert (outcome.price.search is None) == (model == MODELS[1] and style == "new-api")
    assert "Be brief" in sent
    assert "cG5n" in sent
    assert engines.caller(answer.engine).models(engines.connect(space().settings, answer.engine))


def test_what_is_sent_to_the_developer_api(simulator, space, monkeypatch):
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", simulator.url + "/v1beta/")
    monkeypatch.setenv("GEMINI_API_KEY", "the-other-key")
    ask(space())
    ask(
        space(),
        temperature=0,
        thinking="low",
        url_context=True,
        code_execution=True,
        time_range=(date(2026, 1, 1), date(2026, 1, 2)),
    )
    ask(space(), model="gemini-1.5-pro", retrieval_threshold=0)
    plain, full, old = simulator.received
    assert plain.path == "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse"
    assert plain.headers["x-goog-api-key"] == "simulated-key"
    assert (plain.body["tools"], plain.body["store"]) == ([{"googleSearch": {}}], False)
    assert not plain.body.get("generationConfig")
    assert full.body["generationConfig"]["temperature"] == 0
    assert "LOW" in str(full.body["generationConfig"])
    assert [next(iter(tool)) for tool in full.body["tools"]] == ["googleSearch", "urlContext", "codeExecution"]
    assert "2026-01-02T23:59:59" in str(full.body["tools"][0])
    assert list(next(iter(old.body["tools"][0]["googleSearchRetrieval"].values())).values()) in (
        [0, "MODE_DYNAMIC"],
        ["MODE_DYNAMIC", 0],
    )


def test_what_is_sent_to_vertex(simulator, space, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", simulator.url)
    assert ask(space(), exclude_domains=("spam.example",)).status == "complete"
    sent = simulator.received[0]
    assert "/publishers/google/models/gemini-3.8-flash:" in sent.path
    assert "store" not in sent.body
    assert "spam.example" in str(sent.body["tools"])
    offered = engines.caller("gemini").options(engines.connect(space().settings, "gemini"), "gemini-3.8-flash")
    assert "exclude_domains" in offered
    assert "time_range" not in offered


def test_a_vertex_project_uses_google_cloud_credentials(simulator, space, monkeypatch):
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr("google.auth.default", lambda **_options: (Credentials("fake-token"), "demo"))
    for name, value in {"GENAI_USE_VERTEXAI": "1", "VERTEX_BASE_URL": simulator.url, "CLOUD_PROJECT": "demo"}.items():
        monkeypatch.setenv(f"GOOGLE_{name}", value)
    assert ask(space()).status == "complete"
    assert "/projects/demo/locations/global/" in simulator.received[0].path
    assert simulator.received[0].headers["authorization"] == "Bearer fake-token"


RECORDED_CAUSES = {
    "400-api-key": "bad_key",
    "400-exceeds": "too_long",
    "400-invalid-json": "invalid",
    "400-number-of-urls": "too_many_urls",
    "400-request-contains": "invalid",
    "400-thinking": "thinking",
    "400-tool": "tools",
    "400-unexpected-model": "model",
    "400-user-location": "location",
    "404": "model",
    "429-you-exceeded-your-current-quota-04": "daily_quota",
    "429": "rate_limit",
    "503": "overloaded",
}


@needs_recordings
@pytest.mark.parametrize("path", recordings("errors/*"), ids=lambda path: path.stem)
def test_each_recorded_error_has_its_own_message(simulator, space, monkeypatch, path):
    monkeypatch.setattr(paid_call, "MAX_TRIES", 1)
    simulator.script.append(Reply(int(path.name[:3]), json.loads(path.read_text())))
    outcome = ask(space())
    assert outcome.problem.kind == next(kind for start, kind in RECORDED_CAUSES.items() if path.name.startswith(start))
    call = only_call(space())
    assert (call.status, call.problem, call.tokens_nano, call.assumed_nano) == ("failed", outcome.problem.kind, 0, 0)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("script", "status", "kind", "requests"),
    [
        ([fault("overloaded")] * 2, "complete", None, 3),
        ([fault("overloaded")] * 4, "failed", "overloaded", 4),
        ([Reply(429, {"error": {"message": "Slow"}}, headers={"retry-after": "0.1"})], "complete", None, 2),
        ([Reply(401, {"error": {"message": "Bad key simulated-key"}})], "failed", "bad_key", 1),
        ([Reply(400, {"error": {"message": "No: simulated-key"}})], "failed", "invalid", 1),
        ([Reply(break_after=2)], "unknown", "broken", 1),
        ([Reply(events=[])], "unknown", "broken", 1),
        ([Reply(hang=3)], "unknown", "timeout", 1),
    ],
    ids=["retried", "overloaded", "limited", "key", "invalid", "broken", "empty", "hang"],
)
def test_errors_on_every_engine(simulator, space, monkeypatch, model, script, status, kind, requests):
    if kind == "timeout":
        monkeypatch.setenv("CITELENS_TIMEOUT", "0.3")
    simulator.script.extend(script)
    outcome = ask(space(), model=model)
    assert (outcome.status, outcome.problem and outcome.problem.kind, len(simulator.received)) == (
        status,
        kind,
        requests,
    )
    assert (only_call(space()).assumed_nano > 0) == (status == "unknown" or (status, model) == ("complete", MODELS[1]))
    assert b"simulated-key" not in stored_bytes(space().home)


@pytest.mark.parametrize("model", MODELS)
def test_an_unreachable_provider_costs_nothing(simulator, space, monkeypatch, model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in (name for name in simulator.environment() if name.endswith("URL")):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        outcome = ask(space(), model=model)
    assert (outcome.status, outcome.problem.kind, outcome.cost) == ("failed", "unreachable", 0)


def quota_error(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    return Reply(429, {"error": {"code": 429, "message": "Quota", "details": details}})


def test_retry_delay_is_honoured_and_holds_everyone(simulator, space):
    workspace = space()
    simulator.script.append(quota_error("RequestsPerMinute", "1.2s"))
    question = start_asking(workspace, "First")
    wait_until(lambda: question.outcomes[0, 0].retrying)
    ask(workspace, "Second")
    wait_until(lambda: not question.is_running)
    refused, *later = (each.at for each in simulator.received)
    assert len(later) == 2
    assert min(later) - refused >= 1.19


def test_a_daily_quota_is_not_retried(simulator, space):
    simulator.script.append(quota_error("GenerateRequestsPerDayPerProject", "0s"))
    assert (ask(space()).problem.kind, len(simulator.received)) == ("daily_quota", 1)


def test_requests_per_minute_are_shared(simulator, either_database, space, monkeypatch):
    monkeypatch.setenv("CITELENS_REQUESTS_PER_MINUTE", "300")
    started, question = time.monotonic(), start_asking(space(), "Q", 5)
    wait_until(lambda: not question.is_running)
    assert len(simulator.received) == 5
    assert simulator.received[-1].at - started >= 4 * 0.2 - 0.01


@pytest.mark.parametrize(
    ("reply", "status", "text"),
    [
        (
            Reply(events=[{"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {"promptTokenCount": 9}}]),
            "blocked",
            "",
        ),
        (Reply(events=[body("Half an", finish="MAX_TOKENS")]), "cut_off", "Half an"),
        (Reply(events=[body("More", finish="CONTINUATION")]), "cut_off", "More"),
        (Reply(events=[body("Half an", finish=None)]), "unknown", "Half an"),
        (
            Reply(events=[body("Half an", finish=None), {"error": {"code": 503, "message": "Gone"}}]),
            "unknown",
            "Half an",
        ),
    ],
)
def test_partial_text_stays_and_is_never_asked_again(simulator, space, reply, status, text):
    simulator.script.append(reply)
    outcome = ask(space())
    assert (outcome.status, outcome.answer.text, only_call(space()).text, len(simulator.received)) == (
        status,
        text,
        text,
        1,
    )
    assert outcome.cost > 0


def test_until_a_yes_no_link_domain_or_query_is_stored(simulator, space):
    workspace = space()
    response = json.loads(json.dumps(JAPANESE))
    response["candidates"][0]["groundingMetadata"]["searchEntryPoint"] = {"renderedContent": "<b>suggestion-chip</b>"}
    simulator.script.append(Reply(events=[response]))
    question = start_asking(workspace, "Q", gemini="typed-secret")
    wait_until(lambda: not question.is_running)
    assert question.outcomes[0, 0].answer.sources[0].domain == "tenki.example"
    assert simulator.received[0].headers["x-goog-api-key"] == "typed-secret"
    for secret in ("tenki.example", "vertexaisearch", "東京 天気", "suggestion-chip", "typed-secret"):
        assert secret.encode() not in stored_bytes(workspace.home)
    call = only_call(workspace)
    assert (call.searches, calls.unpack(call.answer, call.text).segments[0].sources) == (1, [0])

    set_preferences(workspace.db, keep_sources=True)
    wait_until(lambda: question.is_settled)
    held_sources.follow_decision(workspace)
    assert "tenki.example" in only_call(workspace).answer
    assert b"suggestion-chip" not in stored_bytes(workspace.home)


@pytest.mark.parametrize(("model", "kept"), list(zip(MODELS, [False, False, True, True], strict=True)))
def test_only_gemini_waits_for_the_decision(simulator, space, model, kept):
    ask(space(), model=model)
    assert (".example" in only_call(space()).answer) == kept


def test_a_full_disk_keeps_the_paid_answer(simulator, space):
    workspace = space()
    simulator.script.append(Reply(events=[body("long " * 100_000)]))
    workspace.db.engine.dispose()
    with workspace.db.read() as connection:
        pages = connection.exec_driver_sql("PRAGMA page_count").scalar()
        connection.exec_driver_sql(f"PRAGMA max_page_count = {pages + 5}")
    outcome = ask(workspace)
    assert "disk is full" in outcome.unsaved
    assert outcome.answer.text.startswith("long long")
    assert only_call(workspace).assumed_nano > 0


@pytest.mark.parametrize(("prompt", "model"), [(" ", "gemini-3.8-flash"), ("Q", "../../v1/files"), ("Q", "a?key=b")])
def test_a_bad_request_is_refused_before_anything_is_sent(simulator, space, prompt, model):
    with pytest.raises(CitelensError):
        ask(space(), prompt, model)
    assert not simulator.received


@pytest.mark.parametrize("model", MODELS)
def test_the_code_for_a_request_is_valid_and_has_no_key(simulator, space, model):
    prompt = 'It\'s "$(touch x)" `y`\n東京'
    engine, name = split_model(model)
    sample = engines.caller(engine).code(
        engines.connect(space().settings, engine), Request(prompt, model=name, engine=engine, system="Be brief")
    )
    assert prompt in [node.value for node in ast.walk(ast.parse(sample.python)) if isinstance(node, ast.Constant)]
    last_argument = 'curl() { for last; do :; done; printf %s "$last"; }; '
    sent = subprocess.run(["sh", "-c", last_argument + sample.curl], capture_output=True, check=True).stdout
    assert json.loads(sent) == sample.body
    assert "simulated-key" not in sample.python + sample.curl

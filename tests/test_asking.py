"""Questions and comparisons: the rules of asking, and what is left of them afterwards."""

from decimal import Decimal

import pytest
from sqlalchemy import func, select

from citelens.app import answers, asking, deleting, results, settings
from citelens.app.context import open_context
from citelens.demo.simulator import Reply
from citelens.errors import CitelensError, NotFoundError, OverBudgetError
from citelens.jobs import questions
from citelens.model.access import Actor, Role
from citelens.model.calls import CallFilter
from citelens.model.runs import RunKind, RunState
from citelens.model.setup import Image, Request
from citelens.pricing.money import Currency, to_usd
from citelens.render.calls import history_table
from citelens.render.setups import excerpt
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL, PROMPT, RUN, SETUP, SLOT, VARIANT
from tests.faults import add_set, refusal
from tests.stored import as_operator, stored_calls
from tests.support import body, cited, stored_bytes, wait_until


def request(prompt="Q", **options):
    return Request(prompt, model="gemini-3.8-flash", **options)


def ended(context, key, *, as_received=False):
    wait_until(lambda: asking.standing(context, key).is_settled)
    return results.open_run(context, key, as_received=as_received)


def rows_left(workspace):
    tables = (RUN, SLOT, VARIANT, SETUP, PROMPT)
    return sum(workspace.db.value(select(func.count()).select_from(table)) for table in tables)


def test_a_comparison_has_just_the_slots_asked_for(simulator, either_database, keeping, space):
    context = as_operator(space())
    variants = [request("First"), request("Second", system="Line one\nLine two"), request("First")]
    found = ended(context, asking.compare(context, variants, 2, {}).key)
    assert [each.setup.asking(each.prompt) for each in found.variants] == variants
    assert [[reply.repeat for reply in each.replies] for each in found.variants] == [[0, 1]] * 3
    assert (found.progress.run.state, found.progress.total, len(simulator.received)) == (RunState.FINISHED, 6, 6)


def test_the_same_question_is_not_paid_for_twice(simulator, space, monkeypatch):
    context, other = as_operator(space()), open_context(space(), Actor("bob@team.example", Role.MEMBER), None)
    monkeypatch.setattr(asking, "DOUBLE_CLICK_SECONDS", 0)
    simulator.script.append(Reply(hang=120))
    key = asking.ask(context, request(), 1, {}).key
    wait_until(lambda: simulator.received)
    assert asking.ask(context, request(), 1, {}) == asking.Asked(key, is_new=False)

    asking.cancel(other, key)
    assert asking.standing(other, key) is None
    ended(other, asking.ask(other, request(), 1, {}).key)
    assert asking.standing(context, key).is_running

    asking.cancel(context, key)
    assert ended(context, key).variants[0].replies[0].problem.kind == "cancelled"
    monkeypatch.setattr(asking, "DOUBLE_CLICK_SECONDS", 600)
    again = asking.ask(context, request(), 1, {}).key
    ended(context, again)
    assert asking.ask(context, request(), 1, {}) == asking.Asked(again, is_new=False)
    assert len(simulator.received) == 3


def test_an_unknown_outcome_is_never_asked_again(simulator, space):
    context = as_operator(space())
    simulator.script.append(Reply(break_after=2))
    found = ended(context, asking.ask(context, request(), 1, {}).key)
    assert (found.progress.failures, len(simulator.received)) == ({"broken": 1}, 1)
    assert asking.plan_measuring(context, found.key) is None


def test_what_is_refused_or_never_sent_leaves_nothing(simulator, either_database, space):
    workspace, context = space(), as_operator(space())
    set_preferences(workspace.db, monthly_cap=Decimal(str(to_usd(asking.estimate(context, [request()], 2)))))
    with pytest.raises(OverBudgetError):
        asking.ask(context, request(), 3, {})
    for wrong, repeats, cause in ((request(), 11, "1 to 10"), (request(temperature=3), 1, "0 to 2")):
        with pytest.raises(CitelensError, match=cause):
            asking.ask(context, wrong, repeats, {})
    assert (rows_left(workspace), len(simulator.received)) == (0, 0)

    simulator.script.append(refusal(429, "Slow down", code=429, details=[{"retryDelay": "100s"}]))
    first = asking.ask(context, request("Refused once"), 1, {}).key
    wait_until(lambda: asking.held_up(context, RunKind.QUESTION) == first)
    asking.cancel(context, first)
    ended(context, first)
    before = rows_left(workspace)
    second = asking.ask(context, request("Never sent", system="Unsent"), 1, {}).key
    wait_until(lambda: asking.held_up(context, RunKind.QUESTION) == second)
    asking.cancel(context, second)
    wait_until(lambda: asking.standing(context, second).is_settled)
    assert asking.standing(context, second).was_withdrawn
    assert (rows_left(workspace), len(simulator.received)) == (before, 1)


def test_measuring_adds_repeats_to_the_run_also_after_a_restart(
    simulator, either_database, keeping, space, monkeypatch
):
    context = as_operator(space())
    with_image = request("Of this?", images=(Image(b"a picture", "image/png"),))
    plain, pictured, held = (
        ended(context, asking.ask(context, each, 2, {}).key).key
        for each in (request(system="Be brief"), request("Lost", images=with_image.images), with_image)
    )
    asking.measure_confidence(context, held, {})
    assert ended(context, held).progress.total == 5
    assert all("inlineData" in each.body["contents"][0]["parts"][0] for each in list(simulator.received)[-3:])

    monkeypatch.setattr(questions, "_questions", {})
    assert asking.plan_measuring(context, pictured) is None
    for _click in range(2):
        asking.measure_confidence(context, plain, {})
    found = ended(context, plain, as_received=True)
    assert [reply.repeat for reply in found.variants[0].replies] == [0, 1, 2, 3, 4]
    assert (found.progress.run.repeats, found.progress.run.state) == (5, RunState.FINISHED)
    later = list(simulator.received)[9:]
    assert [each.body["systemInstruction"]["parts"] for each in later] == [[{"text": "Be brief"}]] * 3


def test_keys_images_suggestions_and_undecided_sources_stay_in_memory(simulator, space):
    workspace, context = space(), as_operator(space())
    response = cited(("晴れです。", ["tenki.example"]), queries=["東京 天気"])
    response["candidates"][0]["groundingMetadata"]["searchEntryPoint"] = {"renderedContent": "<b>suggestion-chip</b>"}
    simulator.script.append(Reply(events=[response]))
    asked = request(images=(Image(b"secret-picture", "image/png"),))
    key = asking.ask(context, asked, 1, {"gemini": "typed-secret"}).key
    answer = ended(context, key, as_received=True).variants[0].replies[0].answer
    assert (answer.sources[0].domain, answer.suggestions) == ("tenki.example", "<b>suggestion-chip</b>")
    assert simulator.received[0].headers["x-goog-api-key"] == "typed-secret"
    for secret in ("tenki.example", "vertexaisearch", "東京 天気", "suggestion-chip", "typed-secret", "secret-picture"):
        assert secret.encode() not in stored_bytes(workspace.home)
    assert asking.sources_await_decision(context)

    settings.decide_keeping(context, True)
    answer = results.open_run(context, key).variants[0].replies[0].answer
    assert (answer.sources[0].domain, answer.suggestions) == ("tenki.example", None)


def test_deleting_leaves_nothing_once_no_answer_uses_it(simulator, either_database, keeping, space):
    workspace, context = space(), as_operator(space())
    simulator.script.extend([Reply(events=[body("An answer.")])] * 6)
    variants = [request("Private-prompt", system="Private-instruction"), request("Second"), request("Third")]
    key = asking.compare(context, variants, 2, {}).key
    one, other = (reply.call.key for reply in ended(context, key).variants[0].replies)

    deleting.delete_answer(context, one)
    kept = results.open_run(context, key, as_received=True).variants[0]
    assert (kept.setup.system, [reply.repeat for reply in kept.replies]) == ("Private-instruction", [1])

    deleting.delete_answer(context, other)
    rest = results.open_run(context, key, as_received=True)
    assert [(each.variant, each.prompt, len(each.replies)) for each in rest.variants] == [
        (1, "Second", 2),
        (2, "Third", 2),
    ]
    assert "Private-" not in repr([workspace.db.rows(select(table)) for table in (PROMPT, SETUP, RUN)])
    assert "Private-" not in repr(asking.standing(context, key))
    assert b"Private-" not in stored_bytes(workspace.home)

    for call in stored_calls(workspace):
        deleting.delete_answer(context, call.key)
    assert rows_left(workspace) == 0
    assert answers.history_page(context, CallFilter()).rows == []
    with pytest.raises(NotFoundError):
        results.open_run(context, key, as_received=True)


def test_repeats_and_whole_comparisons_are_deleted_at_once(simulator, either_database, keeping, space):
    workspace, context = space(), as_operator(space())
    variants = [request("Private-first", system="Private-instruction"), request("Private-second"), request("Private-3")]
    key = asking.compare(context, variants, 2, {}).key
    deleting.delete_repeats(context, ended(context, key).variants[0].replies[1].call.key)
    assert [(each.variant, len(each.replies)) for each in results.open_run(context, key).variants] == [(1, 2), (2, 2)]
    assert b"Private-instruction" not in stored_bytes(workspace.home)

    costs = select(CALL.c.search_nano, CALL.c.tokens_nano).order_by(CALL.c.id)
    before = workspace.db.rows(costs)
    assert deleting.may_delete_run(context, key)
    deleting.delete_run(context, key)
    assert (rows_left(workspace), asking.standing(context, key)) == (0, None)
    assert b"Private-" not in stored_bytes(workspace.home)
    assert (len(before), workspace.db.rows(costs)) == (6, before)


def test_a_question_under_way_and_a_monitor_s_run_are_not_deleted(simulator, keeping, cli, space):
    context = as_operator(space())
    add_set(cli, 1)
    cli("run", "set", "--yes", "--repeats", "1")
    with pytest.raises(CitelensError, match="cannot be deleted as a whole"):
        deleting.delete_run(context, stored_calls(space())[0].run_key)
    simulator.latency = 30
    key = asking.ask(context, request(), 2, {}).key
    assert not deleting.may_delete_run(context, key)
    with pytest.raises(CitelensError, match="still under way"):
        deleting.delete_run(context, key)
    asking.cancel(context, key)
    wait_until(lambda: asking.standing(context, key).is_settled)
    assert not any(call.removed for call in stored_calls(space()))


def test_measuring_does_not_count_answers_whose_sources_are_gone(simulator, space):
    context = as_operator(space())
    key = asking.ask(context, request(), 2, {}).key
    run = ended(context, key).progress.run
    assert asking.plan_measuring(context, key).repeats == 3
    questions.forget_run(context.workspace, run.id)  # as a restart does
    assert asking.plan_measuring(context, key).repeats == 5
    asking.measure_confidence(context, key, {})
    (shown,) = ended(context, key, as_received=True).variants
    assert ([reply.has_sources for reply in shown.replies], shown.first) == ([False] * 2 + [True] * 5, 2)
    assert asking.plan_measuring(context, key) is None


def test_history_tells_the_variants_of_a_comparison_apart(simulator, either_database, keeping, space):
    context, start = as_operator(space()), "You are a careful research assistant. Always search first. " * 4
    variants = [request(f"{start}{ask}", system=f"{start}{end}") for ask, end in [("Why?", "Be terse."), ("How?", "")]]
    ended(context, asking.compare(context, variants, 1, {}).key)
    table = history_table(answers.history_page(context, CallFilter()).rows, str, Currency())
    first, second = sorted(table.rows, key=lambda row: row[3].value)
    assert (first[3].value, second[3].value) == ("Comparison, A", "Comparison, B")
    assert "Why?" in first[0].html
    assert "How?" in second[0].html
    assert "You are a ca…first. Be terse." in first[2].html


@pytest.mark.parametrize(
    ("text", "among", "shown"),
    [
        ("short", ["shorter"], "short"),
        ("one two three four five six", ["other"], "one two three four f…"),
        ("one two three four five six", ["one two three four five ten"], "one t…six"),
        ("あ" * 30 + "簡潔に" + "い" * 30, ["あ" * 30 + "詳しく", "う"], "あああああ…あああああ簡潔にいいいいいいい…"),
    ],
)
def test_an_excerpt_shows_where_texts_part(text, among, shown):
    assert excerpt(text, 20, among) == shown


def test_the_command_makes_a_run_that_opens(simulator, cli, space):
    for _time in range(2):
        cli("ask", "Why?", "--system", "Be brief")
    context, calls = as_operator(space()), stored_calls(space())
    assert len({call.run_key for call in calls}) == 2
    found = results.open_run(context, calls[0].run_key)
    assert (found.kind, found.progress.run.state) == (RunKind.QUESTION, RunState.FINISHED)
    assert found.variants[0].setup.system == "Be brief"

"""A run's results, and History's rows."""

import csv
import io

import pytest

from citelens import clock
from citelens.app import answers, deleting, projects, results
from citelens.app.asking import ask_and_wait
from citelens.app.context import open_context
from citelens.demo.simulator import Reply
from citelens.errors import NotFoundError
from citelens.model.access import OPERATOR, Actor, Role
from citelens.model.calls import CallFilter, CallStatus, Origin
from citelens.model.setup import Request
from citelens.pricing.money import Currency
from citelens.render.calls import history_table
from citelens.render.results import summary, tally_csv, tally_table
from citelens.store.database import save
from citelens.store.tables import AccessLimit
from tests.faults import add_set
from tests.stored import as_operator, stored_calls
from tests.support import body, cited, envelope, store

MODEL = "gemini-3.8-flash"
HALF = Reply(events=[cited(("Sure.", ["a.example", "b.example"]), (" Hmmm.", []))])
WHOLE = Reply(events=[cited(("Sure.", ["a.example"]))])
BLOCKED = Reply(events=[body("x", finish="SAFETY")])


def run_set(cli, space, *options, status=0):
    cli("run", "set", "--yes", "--concurrency", "1", *options, status=status)
    return stored_calls(space())[0].run_key


def every_row(context, wanted):
    rows, after = [], None
    while after or not rows:
        page = answers.history_page(context, wanted, after)
        rows, after = rows + page.rows, page.next_after
        if not page.rows:
            break
    return rows


def test_the_table_counts_each_repeat_once_and_each_try_s_cost(simulator, either_database, keeping, cli, space):
    add_set(cli, 2)
    # The first prompt gets an empty answer, which is billed and asked again last; the second gets none that is whole.
    simulator.script.extend([Reply(events=[body("")]), BLOCKED, WHOLE, BLOCKED, HALF])
    key, context = run_set(cli, space, "--repeats", "2", status=3), as_operator(space())
    found, (first, second) = results.open_run(context, key), results.table_page(context, key, 1).rows
    assert (found.variants, found.set_name) == (None, "set")
    assert summary(found.progress, Currency()).startswith("2 of 4 answered, for $")
    assert summary(found.progress, Currency()).endswith("2 failed: Blocked ×2.")

    good, bad = first.by_variant[0], second.by_variant[0]
    assert (first.prompt, good.answered, good.coverage, good.sources) == ("What is thing 0?", 2, 0.75, 1.5)
    assert (bad.answered, bad.failures, bad.coverage, bad.sources) == (0, {"blocked": 2}, None, None)
    assert good.cost == sum(call.known_cost for call in stored_calls(space(), "thing 0?"))
    assert good.cost + bad.cost == found.progress.run.spent_nano
    assert results.table_page(context, key, 1, only_failed=True).rows == [second]
    assert "Blocked ×2" in tally_table([first, second], found.setups, Currency()).html("")
    lines = list(csv.DictReader(io.StringIO(tally_csv([first, second], found.setups, Currency()).decode("utf-8-sig"))))
    assert [(line["Answered"], line["Coverage"]) for line in lines] == [("2", "0.75"), ("0", "–")]

    opened = results.open_answer(context, good.call_key)
    assert ([reply.answer.text for reply in opened.repeats.replies], opened.part_of) == (["Sure. Hmmm.", "Sure."], key)
    (empty,) = stored_calls(space(), status=CallStatus.FAILED)
    assert results.open_answer(context, empty.key).repeats.replies[0].call.key == empty.key

    deleting.delete_answer(context, good.call_key)
    after = results.table_page(context, key, 1).rows[0].by_variant[0]
    assert (after.answered, after.repeats, after.coverage) == (1, 1, 1)


def test_the_total_says_what_the_cells_leave_out(simulator, either_database, keeping, cli, space):
    add_set(cli, 2)
    simulator.script.append(Reply(break_after=2))
    key, context = run_set(cli, space, "--repeats", "1"), as_operator(space())
    found, rows = results.open_run(context, key), results.table_page(context, key, 1).rows
    assert found.estimated == found.progress.run.spent_nano - sum(row.by_variant[0].cost for row in rows) > 0
    assert f"{Currency().show(found.estimated)} is an estimate" in summary(found.progress, Currency(), found.estimated)


def test_pages_hold_every_prompt_in_order_and_one_prompt_stands_side_by_side(simulator, keeping, cli, space):
    add_set(cli, 27)
    key, context = run_set(cli, space, "--repeats", "1"), as_operator(space())
    pages = [results.table_page(context, key, number) for number in (1, 2, 99)]
    assert (pages[0].pages, pages[2]) == (2, pages[1])
    assert [row.prompt for row in pages[0].rows + pages[1].rows] == [f"What is thing {n}?" for n in range(27)]
    assert list(results.whole_table(context, key)) == pages[0].rows + pages[1].rows

    cli("prompts", "remove", "set", "--yes")
    add_set(cli, 1)
    found = results.open_run(context, run_set(cli, space, "--model", "gpt-5.5", "--model", MODEL))
    assert [(each.setup.model, len(each.replies)) for each in found.variants] == [("gpt-5.5", 3), (MODEL, 3)]


def test_history_has_each_call_in_exactly_one_row(simulator, either_database, keeping, cli, space, monkeypatch):
    monkeypatch.setattr(answers, "ROWS_A_PAGE", 2)
    add_set(cli, 3)
    simulator.script.extend([BLOCKED, WHOLE, WHOLE, HALF, *[WHOLE] * 5])
    run_set(cli, space, "--repeats", "3", status=3)
    context, same_time = as_operator(space()), clock.now()
    store(space(), [envelope(body(f"Imported {n}."), "What is thing 0?", same_time) for n in range(3)])
    simulator.script.append(WHOLE)
    ask_and_wait(context, Request("Q", model=MODEL, system='丁寧に "Quoted" 100%\nBe brief', temperature=0))

    def sizes(words="", **wanted):
        rows = every_row(context, CallFilter(words, **wanted))
        listed = sorted(call.id for row in rows for call in row.calls)
        assert listed == sorted(call.id for call in stored_calls(space(), words, **wanted))
        return [len(row.calls) for row in rows]

    assert sizes() == [1, 1, 1, 1, 3, 3, 3]
    assert sizes(origin=Origin.MONITOR, status=CallStatus.COMPLETE) == [3, 3, 2]
    assert sizes(status=CallStatus.BLOCKED) == sizes("hmmm thing") == [1]
    assert sizes("丁寧 BRIEF") == sizes('"quoted" 100%') == [1]
    assert sizes("system") == sizes("gemini") == sizes("nBe") == []

    rows = every_row(context, CallFilter())
    table = history_table(rows, str, Currency())
    assert "Temperature: 0" in table.rows[0][2].html
    assert "Blocked ×1" in table.rows[-1][0].html
    assert rows[-1].lead.status is CallStatus.COMPLETE
    assert table.rows[-1][-1].value == sum(call.known_cost for call in rows[-1].calls) / 10**9


def test_a_link_finds_its_project_only_for_those_who_may_see_it(simulator, space):
    workspace = space()
    client = projects.create_project(as_operator(workspace), "Client")
    ann, bob = (Actor(f"{name}@team.example", Role.MEMBER) for name in ("ann", "bob"))
    ask_and_wait(open_context(workspace, ann, "Client"), Request("Q", model=MODEL))
    (call,) = stored_calls(workspace, project="Client")

    def look(actor, key):
        try:
            return results.project_holding(open_context(workspace, actor, None), [key]).name
        except NotFoundError as error:
            return str(error)

    def refusal_of_run(key):
        with pytest.raises(NotFoundError) as missing:
            results.open_run(open_context(workspace, ann, None), key)
        return str(missing.value)

    assert refusal_of_run(call.run_key) == refusal_of_run("no such key")
    nowhere = look(ann, "no such\0key")
    assert nowhere.startswith("There is no such")
    for key in (call.key, call.run_key):
        assert look(ann, key) == look(OPERATOR, key) == client.name
        assert look(bob, key) == nowhere
    with workspace.db.write() as transaction:
        save(transaction, AccessLimit(ann.name, 1))
    assert look(ann, call.key) == nowhere

"""Calls and runs that wait, hang or fail, as the browser shows them."""

import re
import signal

from playwright.sync_api import expect

from citelens.demo.simulator import Reply
from tests.browser.driving import go, settle
from tests.faults import add_set, exported, refusal, spent
from tests.support import body, cited, wait_until


def ask(page, prompt):
    page.get_by_role("textbox", name="Prompt", exact=True).fill(prompt)
    page.get_by_role("button", name="Ask", exact=False).click()


def test_a_waiting_or_hanging_call_shows_after_a_reload_and_can_be_cancelled(simulator, serve, tab, cli):
    dashboard = serve()
    page = go(tab(dashboard), "")
    simulator.script.append(Reply(hang=120))
    ask(page, "Hanging")
    wait_until(lambda: simulator.received)
    expect(page.get_by_text(re.compile(r"Searching… \d+ s"))).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("cancelled on its way, and may be billed")).to_be_visible()
    before = spent(cli)

    simulator.script.append(refusal(429, "Slow down", code=429, details=[{"retryDelay": "100s"}]))
    countdown = page.get_by_text(re.compile(r"Rate limit.*trying again in \d+ s"))
    for prompt in ("Refused once", "Never sent"):
        ask(page, prompt)
        expect(countdown).to_be_visible()
        page.goto("/")
        expect(countdown).to_be_visible()
        expect(page.get_by_role("button", name="Ask")).to_be_disabled()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Nothing was spent")).to_be_visible()
    assert (len(simulator.received), spent(cli)) == (2, before)


def test_the_keep_question_stays_and_a_yes_keeps_earlier_sources(simulator, serve, tab, cli):
    page = go(tab(serve()), "")
    for site in ("first.example", "second.example"):
        simulator.script.append(Reply(events=[cited(("A sentence.", [site]))]))
        ask(page, f"About {site[:5]}")
        expect(page.locator(".card")).to_contain_text(site)
    page.get_by_role("button", name="Save to a prompt set").click()
    page.get_by_label("Name of the new set").fill("Typed with no Enter")
    page.get_by_role("button", name="Save", exact=True).click()
    wait_until(lambda: "Typed with no Enter" in cli("prompts", "list").out)

    go(page, "")
    expect(page.get_by_text("they are lost if the server stops first")).to_be_visible()
    assert "first.example" not in exported(cli)
    page.get_by_role("button", name="Yes, keep sources").click()
    expect(page.get_by_text("Keep the sources of Gemini answers?")).to_have_count(0)
    assert "first.example" in exported(cli)
    assert "second.example" in exported(cli)


def test_ctrl_c_in_a_hang_and_a_kill_leave_no_call_in_flight(simulator, serve, tab, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("CITELENS_WORKER_TIMEOUT", "10")
    simulator.script.extend([Reply(hang=120)] * 2)
    killed = serve()
    ask(go(tab(killed), ""), "Killed")
    wait_until(lambda: simulator.received)
    killed.process.kill()

    stopped = serve()
    page = go(tab(stopped), "")
    wait_until(lambda: '"lost"' in exported(cli))
    ask(page, "Stopped")
    wait_until(lambda: len(simulator.received) == 2)
    stopped.process.send_signal(signal.SIGINT)
    wait_until(lambda: "Ctrl-C again" in (tmp_path / "dashboard.log").read_text())
    stopped.process.send_signal(signal.SIGINT)
    stopped.process.wait(30)
    assert '"cancelled"' in exported(cli)
    assert '"pending"' not in exported(cli)


def test_the_run_list_is_live_and_true_and_the_doctor_asks_first(simulator, keeping, serve, tab, cli, processes):
    add_set(cli, 2)
    page = go(tab(serve()), "monitors")
    simulator.script.extend([Reply(events=[body("x", finish="SAFETY")])] * 2)
    processes("run", "set", "--yes", "--repeats", "1")
    expect(page.get_by_text("No answers")).to_be_visible()
    expect(page.get_by_text("0 of 2 answered")).to_be_visible()

    simulator.script.extend([Reply(hang=2), refusal(429, "Over the monthly spending cap.", code=429)])
    page.get_by_role("button", name="Retry failed").click()
    expect(page.get_by_text("Over the monthly spending cap.")).to_be_visible()
    expect(page.get_by_text("1 of 2 answered")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Finished", exact=True)).to_be_visible()

    sent = len(simulator.received)
    go(page, "settings").get_by_role("button", name="Run the check").click()
    expect(page.get_by_text(re.compile(r"real calls .* about \$0\.\d+"))).to_be_visible()
    assert len(simulator.received) == sent
    page.get_by_role("button", name="Yes, make the calls").click()
    expect(page.get_by_text("No check failed.")).to_be_visible()
    page.reload()
    expect(settle(page).get_by_text("Segments sit at their offsets")).to_have_count(4)


def test_back_shows_the_earlier_answer_and_another_page_keeps_the_last(simulator, keeping, serve, tab):
    page = go(tab(serve()), "")
    for site in ("first.example", "second.example"):
        simulator.script.append(Reply(events=[cited(("A sentence.", [site]))]))
        ask(page, f"About {site[:5]}")
        expect(page.locator(".card")).to_contain_text(site)
    page.go_back()
    expect(page.locator(".card")).to_contain_text("first.example")
    for name in ("History", "Playground"):
        settle(page).get_by_role("link", name=name).click()
    expect(page.locator(".card")).to_contain_text("second.example")


def test_a_stale_tab_neither_runs_nor_deletes_another_set(simulator, keeping, serve, tab, cli):
    add_set(cli, 3, "Another")
    add_set(cli, 1, "Trial")
    page = go(tab(serve()), "monitors?set=2")
    expect(page.get_by_text("Calls: 3,")).to_be_visible()
    # The list of models redraws the page when it arrives.
    page.get_by_role("combobox", name="Models").click()
    expect(page.get_by_role("option", name="gemini-3.5-flash-lite", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    settle(page)
    cli("prompts", "remove", "Trial", "--yes")
    page.get_by_role("button", name="Start the run").click()
    expect(page.get_by_text("Nothing was done")).to_be_visible()

    add_set(cli, 1, "Trial")
    go(page, "monitors?view=sets&set=3").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Delete “Trial”?")).to_be_visible()
    cli("prompts", "remove", "Trial", "--yes")
    add_set(cli, 1, "Real")
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.get_by_text("Nothing was done")).to_be_visible()
    assert "Real" in cli("prompts", "list").out
    assert not simulator.received

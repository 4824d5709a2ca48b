"""A run's results open from a link, in any project, and after a restart."""

import re
from pathlib import Path

from playwright.sync_api import expect

from citelens.demo.simulator import Reply
from tests.browser.driving import go, settle
from tests.browser.test_lists import button, downloaded_rows
from tests.stored import stored_calls
from tests.support import body, cited


def test_a_run_opens_to_its_table_and_a_link_finds_its_project(simulator, keeping, space, cli, serve, tab):
    cli("projects", "add", "Client")
    Path("prompts.txt").write_text("".join(f"What is thing {number}?\n" for number in range(26)))
    cli("prompts", "add", "prompts.txt", "--set", "Weekly", "--project", "Client")
    simulator.script.append(Reply(events=[body("x", finish="SAFETY")]))
    simulator.script.extend(Reply(events=[cited((f"Answer {number}.", ["a.example"]))]) for number in range(1, 26))
    cli("run", "Weekly", "--yes", "--repeats", "1", "--concurrency", "1", "--project", "Client", status=3)
    cli("ask", "A question", "--system", "Be brief", "--project", "Client")
    asked, monitored, *_others = stored_calls(space(), project="Client")

    page = go(tab(serve()), f"history?run={monitored.run_key}")
    expect(page.get_by_text(re.compile(r"25 of 26 answered, for \$.* 1 failed: Blocked"))).to_be_visible()
    assert "project=" in page.url
    expect(page.get_by_role("row", name="thing 0?")).to_contain_text("Blocked")
    assert [row["Answered"] for row in downloaded_rows(settle(page), page)] == ["0", *["1"] * 25]
    page.get_by_role("button", name="Page 2", exact=True).click()
    page.get_by_role("row", name="thing 25?").get_by_role("button").click()
    expect(page.locator(".answer")).to_contain_text("Answer 25.")
    button(page, "Back to the run").click()
    expect(page.locator("tbody tr")).to_contain_text(["thing 25?"])
    settle(page).get_by_role("radio", name="With failures").click()
    expect(page.locator("tbody tr")).to_contain_text(["thing 0?"])

    for link in (f"?asked={asked.run_key}", f"history?call={asked.key}", f"history?run={asked.run_key}"):
        expect(go(page, link).get_by_text("System instruction: Be brief")).to_be_visible()
        expect(page.locator(".answer")).to_be_visible()
    expect(go(page, f"compare?calls={asked.key},{monitored.key}").locator(".strip")).to_have_count(2)
    expect(go(page, "history?run=nothing").get_by_text("There is no such run")).to_be_visible()
    assert len(simulator.received) == 27

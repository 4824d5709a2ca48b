"""Projects in the dashboard: making them, switching between them, and closing them."""

import re

from playwright.sync_api import expect

from citelens.app import projects
from citelens.app.opening import open_for_upkeep
from tests.access.world import build
from tests.browser.driving import go, settle


def switcher(page):
    return page.locator(".st-key-switcher")


def switch(page, name):
    switcher(page).get_by_role("combobox").click()
    page.get_by_role("option", name=name).click()
    page.wait_for_timeout(300)
    return settle(page)


def follow(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    return settle(page)


def test_a_tab_stays_in_its_project_and_takes_nothing_along(simulator, keeping, serve, tab, cli):
    name = "**東京** <b>:red[x]</b>"
    cli("brands", "add", "House Brand", "--domain", "house.example")
    page = go(tab(serve()), "settings")
    assert not switcher(page).count()
    page.get_by_label("New project").fill(name)
    page.get_by_role("button", name="Create").click()
    expect(switcher(page)).to_be_visible()
    expect(settle(page).get_by_text(name, exact=True)).to_be_visible()
    key = projects.list_projects(open_for_upkeep())[1].key
    cli("brands", "add", "Client Brand", "--domain", "client.example", "--project", key)
    house, client = page.get_by_text("House Brand").first, page.get_by_text("Client Brand").first

    go(page, "history?q=house+words")
    expect(switch(page, name)).to_have_url(re.compile(rf"/history\?project={key}$"))
    page.go_back()
    expect(switcher(page).get_by_role("combobox")).to_have_value("default")
    expect(settle(page).locator("input[value='house words']")).to_be_visible()
    expect(page).to_have_url(re.compile(r"/history\?q=house\+words$"))
    page.go_forward()
    expect(switcher(page).get_by_role("combobox")).to_have_value(name)
    expect(settle(page).get_by_role("link", name="Cost")).to_have_attribute("href", re.compile(f"project={key}"))
    follow(page, "Brands").reload()
    expect(client).to_be_visible()
    expect(go(page.context.new_page(), "brands").get_by_text("House Brand").first).to_be_visible()

    switch(settle(page), "default")
    expect(house).to_be_visible()
    expect(client).to_be_hidden()
    page.go_back()
    expect(client).to_be_visible()
    expect(house).to_be_hidden()
    expect(switcher(page).get_by_role("combobox")).to_have_value(name)

    follow(page, "Playground").locator("textarea").first.fill("A draft for the client")
    expect(switch(page, "default").locator("textarea").first).to_have_value("")
    follow(page, "Data").locator("input[type=file]").first.set_input_files(
        {"name": "house-log.jsonl", "mimeType": "text/plain", "buffer": b"{}"}
    )
    expect(page.get_by_text("house-log.jsonl").first).to_be_visible()
    expect(switch(settle(page), name).get_by_text("house-log.jsonl")).to_have_count(0)

    cli("export", "house.jsonl.gz")
    page.locator("input[type=file]").first.set_input_files("house.jsonl.gz")
    expect(page.get_by_text("is an export of “default”")).to_be_visible()
    expect(settle(page).get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.get_by_text("Import it here all the same").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Stored 0")).to_be_visible()


def test_archiving_and_deleting_under_an_open_tab(serve, tab, cli):
    key = projects.create_project(open_for_upkeep(), "Client").key
    page = go(tab(serve()), f"settings?project={key}")
    stale = go(page.context.new_page(), f"brands?project={key}")
    stale.get_by_role("button", name="Add a brand").click()
    stale.get_by_role("dialog").get_by_role("textbox").nth(0).fill("Too late")
    stale.get_by_role("dialog").get_by_role("textbox").nth(1).fill("late.example")

    row, dialog = page.locator(f".st-key-project-{key}"), page.get_by_role("dialog")
    row.get_by_role("button", name="Archive").click()
    dialog.get_by_role("button", name="Archive").click()
    expect(page.get_by_text("is archived, so it is read-only")).to_be_visible()
    expect(page.locator(".st-key-project-default").get_by_role("button", name="Delete").first).to_be_disabled()

    settle(page)
    row.get_by_role("button", name="Delete").click()
    dialog.get_by_role("button", name="Delete for good").click()
    expect(dialog.get_by_text("nothing was deleted")).to_be_visible()
    dialog.get_by_role("textbox").fill("Client")
    dialog.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("Deleted “Client”.")).to_be_visible()
    expect(page).to_have_url(re.compile("/settings$"))
    expect(switcher(page)).to_have_count(0)

    stale.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(stale.get_by_text("There is no such project")).to_be_visible()
    assert "Too late" not in cli("brands", "list").out
    stale.get_by_role("button", name="Continue").click()
    expect(stale.get_by_role("button", name="Add a brand")).to_be_visible()


def test_an_answers_link_opens_in_its_own_project(keeping, space, serve, tab):
    ours, _bobs, theirs = build(space(), with_rival=True)
    page = tab(serve())
    for things, named in ((theirs, ""), (ours, f"&project={theirs.project.key}")):
        go(page, f"history?call={things.monitored_call.key}{named}")
        expect(page.locator(".answer")).to_contain_text(things.brand.name)
        expect(page).to_have_url(re.compile(f"project={things.project.key}"))

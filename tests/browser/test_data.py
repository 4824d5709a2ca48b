import gzip
from pathlib import Path

from playwright.sync_api import expect
from sqlalchemy import select

from citelens.app.projects import create_project
from citelens.jobs import runs
from citelens.model.monitoring import TaggedPrompt
from citelens.model.runs import Run
from citelens.store import prompts
from citelens.store.tables import CALL, FINDING
from tests.browser.driving import go, settle
from tests.stored import as_operator
from tests.support import PROJECT, cited, envelope, store, wait_until, write_lines


def button(within, name):
    return within.get_by_role("button", name=name).last


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()
    settle(page)


def test_importing_undoing_and_keeping_prompt_sets(simulator, keeping, space, serve, tab):
    database, answer = space().db, cited(("A.", ["a.example"]))
    page = go(tab(serve()), "data")
    page.locator("input[type=file]").set_input_files(write_lines("log.jsonl", [envelope(answer), *[answer] * 681]))
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_enabled()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Stored 1, duplicates 0, rejected 681.")).to_be_visible()
    rejected = page.get_by_role("row", name="has no time")
    expect(rejected).to_have_count(1)
    expect(rejected).to_contain_text("choose a day above")
    expect(rejected).not_to_contain_text("--")
    button(page, "Undo").click()
    expect(page.get_by_text("removes the 1 call that it added")).to_be_visible()
    button(page, "Yes, go ahead").click()
    expect(page.get_by_text("Undone. Calls removed: 1.")).to_be_visible()
    expect(page.get_by_text("Past imports")).to_have_count(0)

    prompts.save_set(database, PROJECT, "Old", [TaggedPrompt("Q")])
    Path("sheet.csv").write_text("担当,聞きたいこと\n山田,会計ソフトは？\n佐藤,請求書の作り方は？\n", encoding="cp932")
    button(go(page, "monitors?view=sets"), "Add prompts").click()
    dialog, add = page.get_by_role("dialog"), page.get_by_role("button", name="Add", exact=True)
    dialog.get_by_text("A new set").click()
    dialog.locator("input[type=file]").set_input_files("sheet.csv")
    expect(dialog.get_by_text("may be a header or a title")).to_be_visible()
    expect(add).to_have_count(0)
    choose(page, "Header line", "1: 担当")
    choose(page, "Column of prompts", "2: 聞きたいこと")
    expect(dialog.get_by_text("New: 2.")).to_be_visible()
    dialog.get_by_label("Name of the new set").press_sequentially("New")
    add.click()
    expect(page.get_by_text("Saved to “New”.")).to_be_visible()
    new = prompts.find_set(database, PROJECT, "New")
    assert [each.text for each in prompts.prompts_in(database, PROJECT, new)] == [
        "会計ソフトは？",
        "請求書の作り方は？",
    ]
    assert len(prompts.prompts_in(database, PROJECT, prompts.find_set(database, PROJECT, "Old"))) == 1

    simulator.latency = 2
    runs.start_run(space(), PROJECT, new, ["gemini-3.8-flash"], 50, "local")
    button(go(page, f"monitors?view=sets&set={new}"), "Delete").click()
    expect(page.get_by_text("will be stopped for good")).to_be_visible()
    button(page, "Yes, go ahead").click()
    expect(page.get_by_text("Deleted.")).to_be_visible()
    assert [each.state for each in database.load(Run)] == ["cancelled"]


def test_the_page_imports_into_and_exports_the_open_project(keeping, space, serve, tab):
    store(space(), [envelope(cited(("Of the first.", ["first.example"])))])
    client = create_project(as_operator(space()), "山田 *商事*")
    page = go(tab(serve()), f"data?project={client.key}")
    expect(page.get_by_text("Past imports")).to_have_count(0)
    answer = envelope(cited(("Of the client.", ["client.example"])))
    page.locator("input[type=file]").set_input_files(write_lines("log.jsonl", [answer]))
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_enabled()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Stored 1, duplicates 0, rejected 0.")).to_be_visible()
    expect(page.get_by_text("It holds only the project “山田 *商事*”.")).to_be_visible()
    # Nobody has opened Citations, so the import itself has started the analysis.
    wait_until(lambda: space().db.rows(select(FINDING).join(CALL).where(CALL.c.project_id == client.id)))
    with page.expect_download() as download:
        button(page, "Export this project").click()
    exported = gzip.decompress(Path(download.value.path()).read_bytes())
    assert download.value.suggested_filename.startswith("citelens-export-山田-商事-20")
    assert (b"Of the client." in exported, b"first" in exported) == (True, False)
    page.get_by_role("link", name="See who is cited").click()
    expect(page.get_by_text("client.example").first).to_be_visible()
    assert f"project={client.key}" in page.url

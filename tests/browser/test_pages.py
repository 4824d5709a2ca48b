import gzip
import json
import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from citelens import clock
from citelens.store import brands, schedules
from tests.browser.driving import EVERY_VIEW, go, settle
from tests.support import PROJECT, cited, envelope, store, write_lines


@pytest.fixture
def demo(serve):
    return serve(environment={"CITELENS_DEMO": "true"})


def button(page, name):
    return page.get_by_role("button", name=name)


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return started.value.path().read_bytes()


def test_an_empty_workspace_opens_everywhere_and_offers_the_demo(serve, tab):
    page = tab(serve())
    for view in EVERY_VIEW:
        assert not go(page, view).get_by_test_id("stAlertContentError").count(), view
    button(go(page, ""), "Open the demo").click()
    expect(page.get_by_text("Simulated: every answer")).to_be_visible(timeout=60_000)
    page.get_by_role("link", name="Monitors").click()
    button(page, "Start the run").click()
    expect(page.get_by_text("48 of 48 answered")).to_be_visible(timeout=90_000)
    button(page, "Leave the demo").click()
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("Every call appears here.")).to_be_visible()


@pytest.mark.parametrize(("theme", "locale"), [("light", "en-US"), ("dark", "ja-JP")])
def test_every_view_of_the_demo_is_labelled_and_accessible(demo, tab, theme, locale):
    page = tab(demo, color_scheme=theme, locale=locale)

    def check(where):
        expect(page.get_by_text("Simulated: every" if locale == "en-US" else "シミュレーション").first).to_be_visible()
        if page.locator(".citelens").count():
            ours = {"include": [{"fromShadowDom": ["[data-testid=stBidiComponentIsolated]", ".citelens"]}]}
            found = Axe().run(page, context=ours, options={"iframes": False}).response
            assert found["passes"]
            serious = [
                (each["id"], each["nodes"][0]["html"])
                for each in found["violations"]
                if each["impact"] in ("serious", "critical")
            ]
            assert serious == [], where

    for view in EVERY_VIEW:
        go(page, view)
        check(view)
    go(page, "history?origin=playground").locator("td button").first.click()
    page.locator(".view summary").click()
    page.locator("mark").first.hover()
    settle(page)
    check("an answer")


def test_figures_lead_to_their_answers_and_filters_live_in_the_url(demo, tab):
    page = go(tab(demo), "citations")
    expect(page.get_by_text("Real").first).to_be_visible()
    button(page, "Quillsum").click()
    expect(page.get_by_role("dialog").locator(".sources")).to_contain_text("quillsum.example")
    page.get_by_role("dialog").locator("td button").nth(2).click()
    expect(page.get_by_role("dialog").locator("tbody tr").nth(2).locator(".chosen")).to_have_count(1)
    button(page, "Close").click()

    page.get_by_role("radio", name="7 days").click()
    button(page, "Filters").click()
    page.get_by_role("combobox", name="Engine").click()
    page.get_by_role("option", name="OpenAI").click()
    page.wait_for_url(re.compile("period=7.*engine=openai"))
    page.reload()
    expect(page.get_by_text("Answers: 28. Prompts: 28.")).to_be_visible()

    for view, target in (("citations?view=trend", ".scatterlayer .point"), ("cost", ".barlayer .point")):
        go(page, view).locator(target).nth(40).click(force=True)
        expect(page.get_by_role("dialog").locator(".strip")).to_be_visible()
    for view in (
        "citations?view=prompts",
        "citations?view=movers",
        "citations?view=profile",
        "cost?view=searches",
        "cost?view=reliability",
    ):
        go(page, view).locator("td button").first.click()
        expect(page.get_by_role("dialog").get_by_text("Open in History")).to_be_visible()


def test_pages_with_the_same_filters_open_one_after_another(demo, tab):
    page = go(tab(demo), "citations?period=7&origin=import")
    for name in ("Cost", "Citations", "History", "Cost", "Monitors", "Playground", "Compare", "Citations"):
        page.get_by_role("link", name=name).first.click()
        expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()
        settle(page)
    expect(page.get_by_role("radio", name="30 days")).to_be_checked()
    page.get_by_role("radio", name="90 days").click()
    page.wait_for_url(re.compile("period=90"))
    page.go_back()
    expect(page.get_by_role("radio", name="30 days")).to_be_checked()


def test_the_report_and_the_csv(demo, tab, tmp_path):
    page = go(tab(demo), "citations")
    rows = download(page, button(page, "CSV")).decode().splitlines()
    assert (rows[0].startswith("\ufeffBrand,Citation rate,95% low,95% high"), len(rows)) == (True, 6)
    report = tmp_path / "report.html"
    report.write_bytes(download(page, button(page, "Report")))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".scatterlayer .point").first).to_be_visible()
    expect(page.locator("main")).to_contain_text(
        re.compile("Simulated.*Kumo Books is cited in.*weighs the same", re.DOTALL)
    )
    assert requested == [report.as_uri()]


def test_a_marketers_first_day(simulator, space, serve, tab):
    Path("prompts.csv").write_bytes(
        "質問,タグ\r\n中小企業におすすめの会計ソフトは？,比較\r\n経費精算を効率化するには？,\r\n経費精算を効率化するには？,\r\n".encode(
            "cp932"
        )
    )
    page = go(tab(serve()), "brands")
    button(page, "Add a brand").click()
    page.get_by_label("Name", exact=True).fill("クモ会計")
    page.get_by_role("textbox", name="Domains, one a line").fill("https://www.KumoBooks.example/")
    button(page.get_by_role("dialog"), "Save").click()
    expect(page.get_by_role("cell", name="kumobooks.example")).to_be_visible()

    button(go(page, "monitors"), "Add prompts").click()
    page.get_by_label("Name of the new set").fill("監視")
    page.locator("input[type=file]").set_input_files("prompts.csv")
    expect(page.get_by_text("New: 2. Repeated in the list: 1.")).to_be_visible()
    page.get_by_role("button", name="Add", exact=True).click()
    button(page, "Yes, keep sources").click()
    expect(button(page, "Yes, keep sources")).to_have_count(0)
    expect(page.get_by_text("Calls: 6, about $")).to_be_visible()
    button(page, "Start the run").click()
    expect(page.get_by_text("6 of 6 answered")).to_be_visible(timeout=60_000)

    button(go(page, "monitors?view=sets"), "Edit").click()
    button(page.get_by_role("dialog"), "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("row", name="中小企業")).to_contain_text("比較")
    button(go(page, "monitors?view=schedules"), "Save the schedule").click()
    expect(page.get_by_text("Last: never")).to_be_visible()
    expect(button(page, "Save the schedule")).to_have_count(0)
    button(page, "New schedule").click()
    expect(button(page, "Save the schedule")).to_be_visible()
    (schedule,) = schedules.enabled_schedules(space().db, PROJECT)
    assert schedule.next_at % clock.DAY == 0, "09:00 in the browser's time zone is midnight UTC"

    expect(go(page, "citations").get_by_text("クモ会計 is cited in")).to_be_visible()
    button(go(page, "citations?view=movers"), "Track this").first.click()
    expect(page.get_by_text("Give it a name and aliases")).to_be_visible()
    assert len(brands.tracked_brands(space().db, PROJECT)) == 2


def test_a_managers_first_day(space, serve, tab):
    log = write_lines(
        "log.jsonl", [envelope(cited(("A.", ["a.example"]), model="house-model"), time=clock.now()), {"no": "response"}]
    )
    page = go(tab(serve()), "data")
    page.locator("input[type=file]").set_input_files(log)
    button(page, "Yes, keep sources").click()
    expect(button(page, "Yes, keep sources")).to_have_count(0)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Stored 1, duplicates 0, rejected 1.")).to_be_visible()
    exported = gzip.decompress(download(page, button(page, "Export everything"))).splitlines()
    assert json.loads(exported[1])["call"]["model"] == "house-model"

    expect(go(page, "cost").get_by_text("Unpriced calls: 1")).to_be_visible()
    go(page, "cost?view=budget").get_by_label("Monthly cap (USD)").fill("40")
    button(page, "Save").click()
    expect(page.get_by_text("of the $40.00 monthly cap")).to_be_visible()
    page.get_by_text("Add a price or allowance").click()
    page.get_by_role("textbox", name="Model").fill("house-*")
    page.get_by_role("spinbutton", name="Input").fill("1000")
    page.get_by_role("spinbutton", name="Output").fill("2000")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("cell", name="house-*")).to_be_visible()
    button(page, "Reprice past calls").last.click()
    expect(page.get_by_text("After free allowances; $1.11 at list price")).to_be_visible()

    go(page, "settings").get_by_role("combobox", name="Show amounts in").click()
    page.get_by_role("option", name="JPY").click()
    page.get_by_label("Units for 1 USD").fill("150")
    button(page, "Save").first.click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(go(page, "cost").get_by_text("After free allowances; ¥167 at list price")).to_be_visible()


def test_names_stay_text_and_settings_act(simulator, keeping, space, serve, tab):
    name = "<img src=x> **b** $a$ :smile: ![i](https://evil.example/i.png)"
    brands.save_brand(space().db, PROJECT, name, ["a.example"], own=True)
    store(
        space(),
        [envelope(cited(("Old words.", ["a.example"])), f"Prompt {n}", clock.now() - 3 * clock.DAY) for n in range(2)],
    )
    page = go(tab(serve()), "citations?view=trend")
    assert page.get_by_test_id("stMetricLabel").first.inner_text().replace("\u2060", "").startswith(name)
    expect(page.locator(".legendtext")).to_have_text(name)
    assert not page.locator("[data-testid=stMain] img").count()

    button(go(page, "settings"), "Test").first.click()
    expect(page.get_by_text("It works.")).to_be_visible()
    page.get_by_label("Monitored and imported answers").fill("1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("for good: 2.")).to_be_visible()
    button(page, "Erase and save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.get_by_role("radio", name="日本語").click()
    expect(page.get_by_role("heading", name="設定")).to_be_visible()
    go(page, "history").locator("td button").first.click()
    expect(page.get_by_text("本文とリンクは消去されました")).to_be_visible()
    button(page, "削除").click()
    button(page, "はい、続けます").click()
    expect(page.locator("tbody tr")).to_have_count(1)

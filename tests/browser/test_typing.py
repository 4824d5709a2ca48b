"""Nothing typed is dropped, and nothing stale is saved."""

import json
import re
from base64 import b64encode
from datetime import date
from decimal import Decimal

from playwright.sync_api import expect

from citelens.demo.simulator import WRONG_KEY, Reply
from citelens.model.monitoring import TaggedPrompt
from citelens.pricing.prices import Override
from citelens.store import brands, prompts
from citelens.store.preferences import set_preferences
from tests.browser.driving import go, settle
from tests.support import PROJECT, body, wait_until


def button(page, name):
    return page.get_by_role("button", name=name)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    # The listed models arrive late, and move the other options.
    expect(page.get_by_role("option", name="gemini-3.5-flash-lite", exact=True)).to_be_visible()
    page.get_by_role("option", name=re.compile(f"^{option}")).click()
    settle(page)


def upload(page, name, content, mime_type):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": mime_type, "buffer": content})


def test_every_option_that_was_typed_is_sent_and_shown(simulator, keeping, serve, tab):
    page = go(tab(serve()), "")
    in_force = page.locator(".st-key-in-force")

    def ask():
        before = len(simulator.received)
        button(page, "Ask").click()
        wait_until(lambda: len(simulator.received) > before)
        expect(button(settle(page), "Ask")).to_be_enabled()
        return simulator.received[-1]

    page.get_by_role("textbox", name="Prompt", exact=True).fill("Q")
    button(page, "Options").click()

    def visit_another_page():
        # Streamlit drops a value that reaches it in the same instant as a change of page.
        page.keyboard.press("Tab")
        expect(in_force).to_contain_text("System instruction")
        for name in ("History", "Playground"):
            page.get_by_role("link", name=name).click()
            expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()
        settle(page)

    ways_out = {
        "Another page": visit_another_page,
        "Straight to Ask": lambda: None,
        "Escape": lambda: page.keyboard.press("Escape"),
        "Click outside": lambda: page.get_by_role("heading", name="Playground").click(),
        "Close the **panel**": lambda: button(page, "Options").click(),
    }
    for instruction, leave in ways_out.items():
        page.get_by_label("System instruction").fill(instruction)
        leave()
        assert ask().body["systemInstruction"]["parts"] == [{"text": instruction}]
        expect(in_force).to_contain_text(f"System instruction: {instruction}")

    button(page, "Options").click()
    upload(page, "chart.png", b"a picture", "image/png")
    expect(in_force).to_contain_text("Images: chart.png")
    expect(page.get_by_role("radiogroup", name="Thinking level").get_by_role("radio")).to_have_text(
        ["low", "medium", "high"]
    )
    visit_another_page()
    for year, digits in zip(settle(page).get_by_role("spinbutton", name="year").all(), ("0102", "0304"), strict=True):
        year.click()
        page.keyboard.type(f"2026{digits}")
    sent = ask().body
    assert sent["contents"][0]["parts"][0]["inlineData"]["data"] == b64encode(b"a picture").decode()
    assert sent["systemInstruction"]["parts"] == [{"text": "Close the **panel**"}]
    assert "2026-01-02" in json.dumps(sent["tools"])
    assert "2026-03-04" in json.dumps(sent["tools"])

    for field, wrong, right, error in (
        ("Temperature", "3", "0", "from 0 to 2"),
        ("Repeats", "20", "1", "from 1 to 10"),
    ):
        page.get_by_role("spinbutton", name=field).fill(wrong)
        button(page, "Ask").click()
        expect(page.get_by_text(error)).to_be_visible()
        page.get_by_role("spinbutton", name=field).fill(right)
    button(page, "Remove chart.png").click()
    expect(in_force).not_to_contain_text("chart.png")
    assert len(simulator.received) == 6

    page.get_by_role("combobox", name="Model").click()
    expect(page.get_by_role("option", name="gemini-3.5-flash-lite", exact=True)).to_be_visible()
    expect(
        page.get_by_role("option", name=re.compile("^(gateway:)?(gemini|gpt).*(image|realtime|embedding)"))
    ).to_have_count(0)
    page.get_by_role("option", name="gemini-3.8-flash", exact=True).click()
    choose(page, "Model", "Another model")
    page.get_by_role("textbox", name="Model name").fill("ｇｅｍｉｎｉ-3.5-flash")
    sent = ask()
    assert "/gemini-3.5-flash:" in sent.path
    assert (sent.body["contents"][0]["parts"], sent.body["generationConfig"]) == ([{"text": "Q"}], {"temperature": 0})
    page.get_by_role("radio", name="minimal").click()
    expect(in_force).to_contain_text("Thinking level: minimal")
    choose(page, "Model", "gemini-3.8-flash")
    expect(page.get_by_text("Not sent, because this model does not take it")).to_contain_text("minimal")
    assert ask().body["generationConfig"] == {"temperature": 0}


def test_ask_waits_for_an_upload_and_a_reload_fills_the_form_in_again(simulator, keeping, serve, tab):
    page, uploads = go(tab(serve()), ""), []
    page.get_by_role("textbox", name="Prompt", exact=True).fill("Q")
    choose(page, "Model", "gemini-3.5-flash-lite")
    button(page, "Options").click()
    page.get_by_label("System instruction").fill("Line one\nLine two")
    page.route("**/upload_file/**", lambda route: uploads.append(route), times=1)
    upload(page, "chart.png", b"a picture", "image/png")
    expect(page.locator(".st-key-ask")).to_have_css("pointer-events", "none")
    wait_until(lambda: page.wait_for_timeout(50) or uploads)
    uploads[0].continue_()
    simulator.script.append(Reply(hang=120))
    button(page, "Ask").click()
    wait_until(lambda: page.wait_for_timeout(50) or simulator.received)
    assert "inlineData" in simulator.received[0].body["contents"][0]["parts"][0]

    page.wait_for_url(re.compile("asked="))
    page.reload()
    button(page, "Cancel").click()
    expect(page.get_by_text("This call was cancelled")).to_be_visible()
    button(page, "Ask").click()
    wait_until(lambda: len(simulator.received) == 2)
    first, again = simulator.received
    assert (again.path, again.body) == (first.path, first.body)

    page.wait_for_selector(".card")
    page.reload()
    expect(page.get_by_role("textbox", name="Prompt", exact=True)).to_have_value("Q")
    expect(page.locator(".st-key-in-force")).to_contain_text("Line one Line two")


def test_typed_models_and_instructions_reach_compare_and_runs(simulator, keeping, space, serve, tab):
    prompts.save_set(space().db, PROJECT, "Set", [TaggedPrompt("Q")])
    page = go(tab(serve()), "compare")
    choose(page, "Model", "Another model")
    page.get_by_label("Prompt A").fill("Q")
    page.get_by_role("spinbutton", name="Repeats").fill("1")
    page.get_by_role("textbox", name="Model name").fill("gemini-9-flash")
    page.get_by_label("System instruction").last.fill("Be brief")
    simulator.latency = 2
    button(page, "Compare").last.click()
    page.wait_for_url("**asked=*")
    left_while_running = page.url
    expect(page.locator(".strip")).to_have_count(2)
    asked = {("gemini-9-flash" in each.path, "systemInstruction" in each.body) for each in simulator.received}
    assert asked == {(True, False), (False, True)}
    page.goto(left_while_running)
    expect(page.locator(".strip")).to_have_count(2)
    expect(page.get_by_text("Q · System instruction: Be brief")).to_be_visible()
    assert len(simulator.received) == 2

    simulator.latency = 0
    choose(go(page, "monitors"), "Models", "Another model")
    page.keyboard.press("Escape")
    page.get_by_role("textbox", name="Model names").fill("gemini-8-flash")
    page.get_by_role("spinbutton", name="Repeats").fill("1")
    button(page, "Start the run").click()
    wait_until(lambda: len(simulator.received) == 4)
    assert sum("gemini-8-flash" in each.path for each in simulator.received) == 1


def test_the_newer_of_paste_and_upload_shows(serve, tab):
    page = go(tab(serve()), "?view=paste")
    for _round in range(2):
        upload(page, "response.json", json.dumps(body("Uploaded.")).encode(), "application/json")
        expect(page.locator(".answer")).to_have_text("Uploaded.")
        expect(page.get_by_role("textbox")).to_have_value("")
        page.get_by_role("textbox").fill(json.dumps(body("Pasted.")))
        button(page, "Show").click()
        expect(page.locator(".answer")).to_have_text("Pasted.")
        expect(page.get_by_text("response.json")).to_have_count(0)


def test_a_key_is_checked_and_can_be_changed(simulator, keeping, serve, tab, monkeypatch):
    class Strict(simulator.RequestHandlerClass):
        def do_GET(self):
            if self.headers["x-goog-api-key"] == "cannot-list":
                self.send_error(403)
            else:
                super().do_GET()

    simulator.RequestHandlerClass = Strict
    for name in (name for name in simulator.environment() if name.endswith("KEY")):
        monkeypatch.delenv(name)
    page = go(tab(serve()), "")

    def enter(key):
        page.get_by_label("Gemini API key").fill(key)
        button(page, "Use this key").first.click()

    enter(WRONG_KEY)
    expect(page.get_by_text("The API key was refused")).to_be_visible()
    expect(page.get_by_label("Gemini API key")).to_have_value(WRONG_KEY)
    enter("cannot-list")
    expect(page.get_by_text("The key could not be checked.")).to_be_visible()
    settle(page).get_by_text("Change the key").click()
    enter("good-1")
    expect(page.get_by_text("The key works.")).to_be_visible()
    page.get_by_role("link", name="Settings").click()
    expect(button(page, "Forget the key")).to_be_visible()
    settle(page).get_by_text("Change the key").click()
    enter("good-2")
    expect(page.locator("input[value=good-2]")).to_have_count(0)
    page.get_by_role("link", name="Playground").click()
    page.get_by_role("textbox", name="Prompt", exact=True).fill("Q")
    button(page, "Ask").click()
    assert [each.headers["x-goog-api-key"] for each in wait_until(lambda: simulator.received)] == ["good-2"]


def test_a_stale_tab_changes_only_what_its_user_meant(space, serve, tab):
    workspace = space()
    first, second, third = (Override(name, date(2026, 1, 1), allowance=1) for name in ("first", "second", "third"))
    set_preferences(workspace.db, overrides=[first, second])
    page = go(tab(serve()), "cost?view=budget")

    set_preferences(workspace.db, daily_cap=Decimal(7))
    page.get_by_label("Monthly cap (USD)").fill("40")
    button(page, "Save").click()
    expect(page.get_by_label("Daily cap (USD)")).to_have_value("7.00")
    assert (workspace.preferences().monthly_cap, workspace.preferences().daily_cap) == (40, 7)

    settle(page)
    set_preferences(workspace.db, overrides=[second, third])
    button(page.get_by_role("row", name="first"), "Remove").click()
    expect(page.get_by_text("That row has changed or gone.")).to_be_visible()
    settle(page)
    set_preferences(workspace.db, overrides=[first, second, third])
    button(page.get_by_role("row", name="second"), "Remove").click()
    expect(page.get_by_role("row", name="second")).to_have_count(0)
    assert workspace.preferences().overrides == (first, third)

    brands.set_category(workspace.db, PROJECT, "b.example", "news")
    go(page, "brands")
    brands.set_category(workspace.db, PROJECT, "a.example", "news")
    button(page.get_by_role("row", name="b.example"), "Remove").click()
    expect(page.get_by_role("row", name="b.example")).to_have_count(0)
    assert brands.categories(workspace.db, PROJECT) == {"a.example": "news"}

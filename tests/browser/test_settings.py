"""Settings from two tabs, and the demo opened from the welcome page."""

import re

from playwright.sync_api import expect

from citelens import clock
from citelens.store.preferences import set_preferences
from tests.browser.driving import go, settle
from tests.stored import stored_calls
from tests.support import cited, envelope, store


def save(page, form):
    page.locator(f".st-key-save_{form}").get_by_role("button").click()


def test_settings_save_only_what_was_edited_and_erase_only_what_was_confirmed(keeping, space, serve, tab):
    store(space(), [envelope(cited((f"{days} days", [])), time=clock.now() - days * clock.DAY) for days in (10, 40)])
    page = go(tab(serve()), "settings")

    def texts():
        return [call.text for call in stored_calls(space())]

    set_preferences(space().db, time_zone="Europe/Paris", history_days=900)  # by someone else
    page.get_by_role("combobox", name="Show amounts in").click()
    page.get_by_role("option", name="JPY").click()
    page.get_by_label("Units for 1 USD").fill("150")
    save(page, "region")
    expect(page.get_by_text("Saved.")).to_be_visible()
    saved = space().preferences()
    assert (saved.time_zone, saved.currency.code, saved.currency.per_usd) == ("Europe/Paris", "JPY", 150)

    days, dialog = settle(page).get_by_label("Monitored and imported answers"), page.get_by_role("dialog")
    days.fill("700")
    days.blur()
    settle(page)
    days.fill("5")
    save(page, "retention")
    expect(dialog).to_contain_text(re.compile("kept for 5 days.*for good: 2"))
    dialog.get_by_role("button", name="Cancel").click()
    expect(dialog).to_have_count(0)
    assert (texts(), space().preferences().monitoring_days) == (["10 days", "40 days"], 730)

    days.fill("30")
    save(page, "retention")
    expect(dialog).to_contain_text(re.compile("kept for 30 days.*for good: 1"))
    with space().db.consistent_read() as reader:
        reader.exec_driver_sql('SELECT count(*) FROM "call"').all()
        dialog.get_by_role("button", name="Erase and save").click()
        expect(page.get_by_test_id("stAlert").filter(has_text="still on disk")).to_be_visible()
    saved = space().preferences()
    assert (texts(), saved.monitoring_days, saved.history_days) == (["10 days", None], 30, 900)
    expect(page.get_by_label("Playground answers")).to_have_value("900")


def test_the_demo_from_the_welcome_page_outlasts_a_reload_and_its_links_work(serve, tab):
    dashboard = serve()
    page = go(tab(dashboard), "")
    label = page.get_by_text("Simulated: every answer")
    page.get_by_role("button", name="Open the demo").click()
    expect(label).to_be_visible(timeout=90_000)
    settle(page).reload()
    expect(label).to_be_visible()

    settle(page).get_by_role("textbox").first.fill("Which accounting software is best?")
    page.get_by_role("button", name="Ask").click()
    expect(page.get_by_role("button", name="Copy or download")).to_be_visible()
    settle(page).reload()
    expect(page.locator(".answer")).to_be_visible()

    link = page.get_by_role("link", name="History")
    in_new_tab = link.get_attribute("href")
    link.click()
    page.locator("td button").first.click()
    expect(page).to_have_url(re.compile("call="))
    elsewhere = tab(dashboard)
    for address, shown in ((page.url, ".answer"), (in_new_tab, "td button")):
        elsewhere.goto(address)
        expect(elsewhere.locator(shown).first).to_be_visible()
    expect(go(page.context.new_page(), "").get_by_role("button", name="Open the demo")).to_be_visible()

    page.go_back()
    page.go_back()
    expect(page.get_by_role("heading", name="Playground")).to_be_visible()
    settle(page).get_by_role("button", name="Leave the demo").click()
    expect(page.get_by_role("button", name="Open the demo")).to_be_visible()
    assert not settle(page).locator(".answer").count()
    page.reload()
    expect(page.get_by_role("button", name="Open the demo")).to_be_visible()

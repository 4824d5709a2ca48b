"""Lists of calls lead to the right answers, and download as they are shown."""

import csv
import io
import re
from datetime import date
from decimal import Decimal

from playwright.sync_api import expect
from sqlalchemy import select

from citelens import clock
from citelens.demo.simulator import Reply
from citelens.pricing.prices import Override
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL
from tests.browser.driving import go, settle
from tests.stored import stored_calls
from tests.support import ask, body, cited, envelope, store


def button(page, name):
    return page.get_by_role("button", name=name)


def downloaded_rows(page, within):
    with page.expect_download() as started:
        button(within, "CSV").click()
    return list(csv.DictReader(io.StringIO(started.value.path().read_text(encoding="utf-8-sig"))))


def test_a_click_opens_its_own_answer_and_a_csv_has_every_row(keeping, space, serve, tab):
    now = clock.now()
    counts = {"many": 510, "some": 12}
    store(
        space(),
        [
            envelope(cited((f"Answer {name} {n}.", [f"{name}.example"])), f"Prompt {name} {n}", now - n * 1000)
            for name, count in counts.items()
            for n in range(count)
        ],
    )
    page = go(tab(serve()), "citations?view=domains")
    dialog = page.get_by_role("dialog")
    button(page, "many.example").click()
    dialog.get_by_role("button", name="Page 2", exact=True).click()
    button(dialog, "Prompt many 7").click()
    expect(dialog.locator(".answer")).to_contain_text("Answer many 7.")
    assert [row["Prompt"] for row in downloaded_rows(page, dialog)] == [f"Prompt many {n}" for n in range(510)]
    button(dialog, "Close").click()
    button(settle(page), "some.example").click()
    expect(dialog.locator(".answer")).to_contain_text("Answer some 0.")
    button(dialog, "Prompt some 3").click()
    expect(dialog.locator(".answer")).to_contain_text("Answer some 3.")

    go(page, "history?q=many")
    rows = downloaded_rows(page, page)
    assert len(rows) == 510
    assert (rows[-1]["Prompt"], rows[-1]["Start of the answer"]) == ("Prompt many 509", "Answer many 509.")
    store(space(), [envelope(body("Newer."), f"Newer many {n}", now + n + 1) for n in range(25)])
    page.get_by_role("button", name="Prompt many 2 ").click()
    expect(page.locator(".answer")).to_contain_text("Answer many 2.")


def test_repeats_keep_their_numbers(simulator, keeping, space, serve, tab):
    simulator.script.extend(Reply(events=[body(f"Answer {n}.")]) for n in range(6))
    page = go(tab(serve()), "")
    page.get_by_role("textbox", name="Prompt", exact=True).fill("Q")
    page.get_by_role("spinbutton", name="Repeats").fill("6")
    button(page, "Ask").click()

    def answers_by_number():
        expect(page.get_by_text(re.compile(r"Across \d repeats"))).to_be_visible()
        found = {}
        for choice in settle(page).get_by_role("radiogroup", name="Repeat").get_by_role("radio").all():
            choice.click()
            found[choice.inner_text()] = settle(page).locator(".answer").inner_text()
        return found

    live = answers_by_number()
    assert (list(live), len(set(live.values()))) == (list("123456"), 6)
    expect(page).to_have_url(re.compile("repeat=6"))
    expect(go(page, page.url.split("/", 3)[3]).get_by_role("radio", name="6")).to_be_checked()
    expect(page.get_by_role("spinbutton", name="Repeats")).to_have_value("6")
    (second,), (third,) = (stored_calls(space(), live[number].split()[-1]) for number in "23")
    expect(go(page, f"history?call={second.key}").get_by_role("radio", name="2")).to_be_checked()
    page.get_by_role("radio", name="3").click()
    page.wait_for_url(re.compile(f"call={third.key}"))
    settle(page).go_back()
    expect(page.get_by_role("radio", name="2")).to_be_checked()
    button(settle(page), "Delete this repeat").click()
    expect(page.get_by_text("The prompt stays with the other repeats")).to_be_visible()
    button(page, "Yes, go ahead").click()
    expect(page.locator("tbody td:nth-child(5)")).to_have_text(["5"])
    button(page, live["1"]).click()
    del live["2"]
    assert answers_by_number() == live
    assert space().db.rows(select(CALL.c.removed).where(CALL.c.removed.is_not(None))) == [("deleted",)]
    button(page, "Delete all repeats").click()
    button(page, "Yes, go ahead").click()
    expect(page.get_by_text("Every call appears here.")).to_be_visible()


def test_what_failed_or_is_unknown_is_never_shown_as_zero(simulator, keeping, space, serve, tab):
    only_searches_cost = Override("*", date(2020, 1, 1), None, Decimal(0), Decimal(0), Decimal(0), Decimal(20))
    set_preferences(space().db, overrides=[only_searches_cost])
    uncounted = body("Searched somehow.", queries=())
    uncounted["candidates"][0]["groundingMetadata"]["searchEntryPoint"] = {"renderedContent": "<p>chips</p>"}
    simulator.script.extend([Reply(events=[body("")]), Reply(break_after=2), Reply(events=[uncounted])])
    for prompt in ("Empty", "Broken", "Uncounted"):
        ask(space(), prompt)
    page = go(tab(serve()), "history")
    expect(page.get_by_role("row", name="Empty")).to_contain_text("No answer")
    shown = {
        row["Prompt"]: (row["Outcome"], row["Searches"], row["List cost (USD)"]) for row in downloaded_rows(page, page)
    }
    assert shown == {
        "Empty": ("No answer", "1", "0.02"),
        "Broken": ("Broken stream", "–", "unknown"),
        "Uncounted": ("Answered", "–", "unknown"),
    }
    strips = {}
    for prompt in shown:
        button(go(page, "history"), prompt).click()
        expect(page.locator(".strip")).to_be_visible()
        coverage, searches, _tokens, _latency, cost = page.locator(".strip b").all_inner_texts()
        strips[prompt] = (coverage, searches, cost)
    assert strips == {
        "Empty": ("–", "1", "$0.0200"),
        "Broken": ("–", "–", "unknown"),
        "Uncounted": ("0%", "–", "unknown"),
    }
    expect(go(page, "history?status=failed").locator("tbody tr")).to_contain_text(["Empty"])


def test_only_googles_own_sources_go_to_its_favicon_service(keeping, space, serve, tab):
    grounded = cited(("Found by Google.", ["google-found.example"]))
    citation = {"type": "url_citation", "url": "https://private.example/a", "start_index": 0, "end_index": 5}
    message = {"type": "message", "content": [{"type": "output_text", "text": "Other.", "annotations": [citation]}]}
    search = {"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "q"}}
    other = {"object": "response", "status": "completed", "model": "gpt-5.5", "output": [search, message]}
    store(space(), [envelope(grounded, "Of Gemini"), envelope(other, "Of OpenAI")])
    page, requested = tab(serve()), []
    page.route(re.compile("google.com"), lambda route: (requested.append(route.request.url), route.abort()))
    for prompt, domain in (("Of OpenAI", "private.example"), ("Of Gemini", "google-found.example")):
        button(go(page, "history"), prompt).click()
        expect(settle(page).locator(".card")).to_contain_text(domain)
    assert {url.rpartition("=")[2] for url in requested} == {"google-found.example"}

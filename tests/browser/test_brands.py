import json
import re

from playwright.sync_api import expect

from citelens import clock
from citelens.store.brands import categories, set_category
from tests.browser.driving import go, settle
from tests.support import PROJECT, cited, envelope, store


def press(page, name):
    page.get_by_role("button", name=name).last.click()
    settle(page)


def field(page, name):
    return page.get_by_role("dialog").get_by_role("textbox", name=name)


def test_brands_are_added_checked_edited_and_removed(keeping, space, cli, serve, tab):
    def listed():
        return {brand.pop("name"): brand for brand in json.loads(cli("brands", "list", "--json").out)}

    texts = ["Zoom is popular <b>now</b>.", "Zoom in for a closer look.", "ZOOM sells recorders.", "会議はズームで。"]
    store(space(), [envelope(cited((text, ["a.example"])), time=clock.now()) for text in texts])
    dashboard = serve()
    page = go(tab(dashboard), "brands")

    # A path is explained before it is saved, and its domain is offered.
    press(page, "Add a brand")
    field(page, "Name").fill("Zoom")
    field(page, "Domains").fill("https://zoom.example/en/\nnote.com/zoom")
    field(page, "Aliases").fill("ズーム、Zoom Video, Inc., ZM")
    press(page, "Save")
    expect(page.get_by_text("the citation rate becomes a range")).to_have_count(2)
    assert listed() == {}
    page.get_by_text("Track all of zoom.example").click()
    press(page, "Save")
    assert listed()["Zoom"]["domains"] == ["zoom.example", "note.com/zoom"]
    assert listed()["Zoom"]["aliases"] == ["ズーム", "Zoom Video, Inc.", "ZM"]

    # A name that is taken is refused, and what was typed stays.
    press(page, "Add a brand")
    field(page, "Name").fill("zoom")
    field(page, "Domains").fill("b.example")
    press(page, "Save")
    expect(page.get_by_text("There is already a brand named “Zoom”")).to_be_visible()
    expect(field(page, "Domains")).to_have_value("b.example")
    assert "b.example" not in listed()["Zoom"]["domains"]

    # This tab opens the editor, and goes stale while the other excludes two matches.
    stale = go(tab(dashboard), "brands")
    press(stale, "Zoom")
    press(go(page, "brands"), "See matches")
    expect(page.get_by_text("Mentioned in 4 of the latest 4 answers.")).to_be_visible()
    expect(page.get_by_role("cell", name="Zoom is popular <b>now</b>.")).to_be_visible()
    page.get_by_role("row", name="ZOOM sells").get_by_role("button").click()
    expect(field(page, "Not a mention in")).to_have_value("ZOOM")
    press(page, re.compile("^Exclude$"))
    expect(page.get_by_role("dialog")).to_have_count(0)
    press(settle(page), "See matches")
    field(page, "Not a mention in").fill("zoom in")
    press(page, re.compile("^Exclude$"))
    press(page, "See matches")
    expect(page.get_by_text("Mentioned in 2 of the latest 4 answers.")).to_be_visible()
    cli("brands", "add", "Zoom", "--domain", "c.example", "--alias", "Zoomy")

    field(stale, "Aliases").fill("ズーム\nZoom Video, Inc.\nZoom Rooms")
    press(stale, "Save")
    assert listed()["Zoom"] == {
        "own": True,
        "domains": ["zoom.example", "note.com/zoom", "c.example"],
        "aliases": ["ズーム", "Zoom Video, Inc.", "Zoom Rooms", "Zoomy"],
        "exclusions": ["ZOOM", "zoom in"],
    }

    # Removal asks first. A stale editor neither revives the brand nor changes the next one.
    press(stale, "Zoom")
    press(go(page, "brands"), "Zoom")
    press(page, "Stop tracking")
    expect(page.get_by_text("No answer is deleted.")).to_be_visible()
    assert list(listed()) == ["Zoom"]
    press(page, "Yes, go ahead")
    cli("brands", "add", "Borea", "--domain", "borea.example")
    field(stale, "Aliases").fill("Other")
    press(stale, "Save")
    expect(stale.get_by_text("This brand is no longer tracked")).to_be_visible()
    assert listed() == {"Borea": {"own": False, "domains": ["borea.example"], "aliases": [], "exclusions": []}}

    # A stale tab removes the category that was clicked, wherever its row is by now.
    for domain in ("b.example", "c.example"):
        set_category(space().db, PROJECT, domain, "news")
    go(stale, "brands")
    set_category(space().db, PROJECT, "a.example", "news")
    stale.get_by_role("row", name="b.example").get_by_role("button", name="Remove").click()
    expect(stale.get_by_role("cell", name="b.example")).to_have_count(0)
    assert list(categories(space().db, PROJECT)) == ["a.example", "c.example"]

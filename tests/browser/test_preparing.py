"""Citations and Cost while a job prepares their figures."""

import pytest
from playwright.sync_api import expect

from citelens.analytics.refreshing import writing
from citelens.analytics.snapshot import folder_of
from tests.browser.driving import settle
from tests.browser.test_figures import csv_rows
from tests.support import PROJECT, store
from tests.test_figures import answer, days_ago

pytestmark = pytest.mark.usefixtures("keeping")
PREPARING, LAGGING = "Preparing the figures", "do not have the latest changes"


def busy(workspace, project_id):
    """As if another process were refreshing the snapshot."""
    return writing(folder_of(workspace, project_id))


def test_pages_paint_at_once_fill_in_by_themselves_and_then_keep_still(space, serve, tab):
    workspace = space()
    store(workspace, [answer(["a.example"], prompt, days_ago(1)) for prompt in "abc"])
    page = tab(serve())

    def open_page(name):
        page.get_by_role("link", name=name).first.click()
        expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()

    with busy(workspace, PROJECT):
        with busy(workspace, None):
            (folder_of(workspace, PROJECT) / "progress").write_text("040")
            page.goto("/citations")
            expect(page.get_by_text(f"{PREPARING} · 40%")).to_be_visible()
            expect(page.get_by_role("button", name="Report")).to_have_count(0)
            open_page("Cost")
            expect(page.get_by_text(f"{PREPARING} · 0%")).to_be_visible()
        expect(page.get_by_test_id("stMetric").first).to_be_visible()
        open_page("History")
        open_page("Citations")
        expect(page.get_by_text(f"{PREPARING} · 40%")).to_be_visible()
    expect(page.get_by_text("Answers: 3.")).to_be_visible()
    expect(page.get_by_text(PREPARING)).to_have_count(0)

    with busy(workspace, PROJECT):
        store(workspace, [answer(["b.example"], "d", days_ago(1))])
        page.get_by_role("radio", name="7 days").click()
        expect(page.get_by_text(LAGGING)).to_be_visible()
        expect(page.get_by_text("Answers: 3.")).to_be_visible()
        settle(page)
    assert [row["Domain"] for row in csv_rows(settle(page))] == ["a.example", "b.example"]
    expect(settle(page).get_by_text("Answers: 3.")).to_be_visible()
    page.get_by_role("button", name="Refresh").click()
    expect(page.get_by_text("Answers: 4.")).to_be_visible()
    expect(page.get_by_text(LAGGING)).to_have_count(0)

    (draft := folder_of(workspace, PROJECT) / "manifest.draft").mkdir()
    store(workspace, [answer(["c.example"], "e", days_ago(1))])
    page.reload()
    expect(page.get_by_text("Cannot write the analytics snapshot")).to_be_visible()
    draft.rmdir()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Answers: 5.")).to_be_visible()

"""The Citations trend with weekly runs, and with answers that only may cite a brand."""

import pytest
from playwright.sync_api import expect

from citelens.store import brands
from tests.browser.driving import go
from tests.browser.test_figures import csv_rows
from tests.support import PROJECT, store
from tests.test_figures import answer, days_ago

pytestmark = pytest.mark.usefixtures("keeping")


def test_weekly_runs_of_a_brand_with_a_path_make_a_line(space, serve, tab):
    brands.save_brand(space().db, PROJECT, "Kumo", ["kumo.example", "note.example/kumo"], own=True)
    runs = [("a", "kumo", ago) for ago in (1, 8, 15)] + [("b", "x", 15), ("b", "x", 8), ("b", "note", 1)]
    store(space(), [answer([f"{site}.example"], prompt, days_ago(ago)) for prompt, site, ago in runs])
    page = go(tab(serve()), "citations?view=trend")
    expect(page.get_by_role("radio", name="Weekly")).to_be_checked()
    expect(page.get_by_text("the band also those that may be: Kumo")).to_be_visible()
    assert [row["Citation rate"] for row in csv_rows(page)] == ["0.5", "0.5", "50.0–100.0%"]
    assert [row["Domain"] for row in csv_rows(go(page, "citations?view=domains&q=ｋｕｍｏ"))] == ["kumo.example"]

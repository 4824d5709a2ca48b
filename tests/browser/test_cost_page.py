"""The Cost page with imported logs, partial periods and several projects."""

import re
from datetime import date, timedelta
from decimal import Decimal
from html import escape
from zoneinfo import ZoneInfo

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from citelens import clock
from citelens.analytics.snapshot import folder_of
from citelens.app import budget, prices
from citelens.demo.simulator import Reply
from citelens.pricing.prices import Override
from tests.browser.driving import go, settle
from tests.browser.test_figures import card, csv_rows
from tests.support import ask, store
from tests.test_figures import answer, days_ago
from tests.test_project_cost import add_projects, ask_in

pytestmark = pytest.mark.usefixtures("keeping")


def lines(page):
    drawn = "[...document.querySelectorAll('.js-plotly-plot')].map(plot => plot.data.map(line => line.name))"
    expect(page.locator(".js-plotly-plot .legend").first).to_be_visible()
    return page.evaluate(drawn)


def test_imports_and_partial_periods_are_shown_for_what_they_are(simulator, space, serve, tab):
    def log(days):
        store(space(), [answer(["a.example"], time=days_ago(ago)) for ago in days])

    log(range(60, 70))
    page = go(tab(serve()), "cost?view=outlook")
    expect(page.get_by_text("too little recent data to forecast them")).to_be_visible()
    for label in ("This month so far", "Month-end forecast", "Free searches left"):
        expect(card(page, label)).to_have_text("–")

    today = clock.day_of(clock.now(), ZoneInfo("Asia/Tokyo"))
    log(range(7, 60))
    expect(go(page, "cost").get_by_text("each day since to be like the last 28 days imported")).to_be_visible()

    log(range(1, 7))
    store(space(), [answer(["a.example"], time=clock.now())])
    go(page, "cost?view=outlook")
    expect(page.get_by_text("Imported calls end")).to_have_count(0)
    (pool,) = csv_rows(page)
    assert int(pool["Used"]) > 0
    expect(card(page, "Free searches left")).to_have_text(f"{int(pool['Left']):,}")
    assert ["Monthly cap" in chart for chart in lines(page)] == [False]
    ask(space())
    expect(go(page, "cost?view=outlook").locator(".js-plotly-plot .legend")).to_have_count(2)
    assert ["Monthly cap" in chart for chart in lines(page)] == [False, True]

    for view in ("citations?view=trend&", "cost?"):
        for grain in ("week", "month"):
            rows = csv_rows(go(page, f"{view}period=30&grain={grain}"))
            assert (rows[0]["From"], rows[-1]["To"]) == (str(today - timedelta(29)), str(today))
            if grain == "week":
                expect(page.get_by_text("Only part of a week or month")).to_be_visible()
    at_list = float(csv_rows(page, 1)[-1]["Total, at list price (USD)"])
    page.get_by_role("radio", name="After allowance").click()
    expect(settle(page).get_by_role("columnheader", name="Total, after allowance")).to_be_visible()
    assert float(csv_rows(page, 1)[-1]["Total, after allowance (USD)"]) < at_list

    go(page, "cost?view=budget").get_by_text("Add a price or allowance").click()
    page.get_by_role("textbox", name="Model").fill("gemini 3.8 flash")
    page.get_by_role("spinbutton", name="Input").fill("1")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("matches no model of any call so far. Did you mean gemini-3.8-flash?")).to_be_visible()


def test_each_project_has_its_own_spend_and_cap_inside_the_workspaces(simulator, space, serve, tab):
    name = "**東京** <b>$x$</b>"
    house, client = add_projects(space(), name)
    store(space(), [answer(["a.example"], "House prompt", time=days_ago(ago)) for ago in range(1, 4)])
    store(space(), [answer(["b.example"], "Client prompt", time=days_ago(1))], client.project.id)
    simulator.script.append(Reply(break_after=1))
    ask_in(client)
    page, place = tab(serve()), f"cost?project={client.project.key}"

    go(page, f"{place}&by=prompt").get_by_role("button", name="Client prompt").click()
    expect(page.get_by_role("dialog").get_by_text("1 in all.")).to_be_visible()
    assert "House prompt" not in page.locator("body").inner_text()
    go(page, f"{place}&by=prompt").get_by_role("radio", name="All projects").click()
    expect(page.get_by_role("columnheader", name="Project")).to_be_visible()
    assert lines(settle(page)) == [[escape(name), "default"]]
    assert {row["Project"]: row["Calls"] for row in csv_rows(page, 1)} == {"default": "3", name: "2", "Total": "5"}
    assert sum(int(row["Calls"]) for row in csv_rows(page)) == 5
    page.get_by_role("button", name="Write off").click()
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.get_by_text("Calls written off: 1.")).to_be_visible()

    go(page, f"{place}&view=budget").get_by_label("Monthly cap (USD)").first.fill("101")
    page.get_by_role("button", name="Save").first.click()
    expect(page.get_by_text("is above the workspace's $100.00")).to_be_visible()
    settle(page).get_by_label("Monthly cap (USD)").first.fill("40")
    page.get_by_role("button", name="Save").first.click()
    expect(card(page, "Budget left")).to_have_text("$40.00")
    assert [cap.limit // 10**9 for cap in budget.caps(client)] == [40, 100, 50]

    prices.add_price(house, Override("*", date(2026, 1, 1), search_per_thousand=Decimal(1)))
    settle(page).get_by_role("button", name="Reprice past calls").click()
    expect(page.get_by_text("Repriced. Calls whose cost changed: 4.")).to_be_visible()


def test_caps_can_be_set_while_the_figures_are_prepared(space, serve, tab):
    (house,) = add_projects(space())
    store(space(), [answer(["a.example"], time=days_ago(1))])
    folder = folder_of(space(), None)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):  # as another process that is preparing them holds it
        page = go(tab(serve()), "cost?view=budget", for_figures=False)
        expect(page.get_by_text("Preparing the figures")).to_be_visible()
        page.get_by_label("Monthly cap (USD)").fill("7")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved.")).to_be_visible()
        settle(page, for_figures=False).get_by_label("Daily cap (USD)").fill("3")
    expect(card(page, "Budget left")).to_have_text("$7.00")
    expect(page.get_by_label("Daily cap (USD)")).to_have_value(re.compile("^3"))
    assert [cap.limit // 10**9 for cap in budget.caps(house)] == [7, 50]

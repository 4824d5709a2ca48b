"""What Citations and Cost say, and what their downloads hold."""

import csv
import io
import json
import re
import shutil
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from citelens import clock
from citelens.demo.simulator import Reply
from citelens.store import brands
from tests.browser.driving import go, settle
from tests.browser.test_sign_in import shared, sign_in  # noqa: F401
from tests.support import PROJECT, ask, cited, store
from tests.test_citations import rot
from tests.test_figures import answer, days_ago, share, shifting_mix

pytestmark = pytest.mark.usefixtures("keeping")


def download(page, label, nth=0):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).nth(nth).click()
    return started.value.path().read_bytes().decode("utf-8-sig")


def csv_rows(page, nth=0):
    return list(csv.DictReader(io.StringIO(download(page, "CSV", nth))))


def card(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def test_the_headline_says_only_what_is_known(space, cli, serve, tab, monkeypatch):
    workspace = space()
    for name, own in (("Us", True), ("Sister", True), ("Rival", False), ("Second", False), ("Third", False)):
        brands.save_brand(workspace.db, PROJECT, name, [f"{name}.example"], own=own)
    store(workspace, [answer(["x.example"], prompt, days_ago(70)) for prompt in "ab"])
    with monkeypatch.context() as wrong:
        next_year = days_ago(-365)
        wrong.setattr(clock, "now", lambda: next_year)
        store(workspace, [answer(["x.example"], "a", next_year)])
    page = go(tab(serve()), "citations")
    expect(page.get_by_role("radio", name="All time")).to_be_checked()
    expect(card(page, "Our place")).to_have_text("–")
    expect(page.get_by_text("No competitor is cited.")).to_be_visible()

    lines = [("a", 40, ["us"]), ("b", 40, ["x"]), ("a", 2, ["sister", "rival"]), ("b", 2, ["sister"])]
    store(workspace, [answer([f"{n}.example" for n in names], prompt, days_ago(ago)) for prompt, ago, names in lines])
    expect(card(go(page, "citations"), "Our place")).to_have_text("3–5 of 5")
    expect(page.get_by_text("Best competitor: Rival, 50.0%")).to_be_visible()
    expect(page.get_by_text("Too few prompts for an interval.")).to_be_visible()

    store(workspace, shifting_mix(days_ago(40), days_ago(2)))
    expect(go(page, "citations").get_by_text("gemini-3.8-flash 76% → gemini-3.1-pro 73%")).to_be_visible()
    today = clock.day_of(clock.now(), ZoneInfo("Asia/Tokyo"))
    period = ("--from", today - timedelta(29), "--to", today)

    def same_as_the_command(name_column, *options):
        printed = share(cli, *options, *period)
        for row in (rows := csv_rows(page)):
            change = printed[row[name_column]]["change"]
            shown = [float(row[column]) for column in ("Change", "Change 95% low", "Change 95% high")]
            assert shown == pytest.approx([change["delta"], change["low"], change["high"]])
            assert (row["Verdict"] == "real") == change["real"]
        return {row[name_column]: row["Change 95% low"] for row in rows}

    as_a_rival = same_as_the_command("Brand", "--by", "brand")["Rival"]
    cli("brands", "add", "Rival", "--domain", "rival.example", "--own")
    go(page, "citations")
    assert same_as_the_command("Brand", "--by", "brand")["Rival"] != as_a_rival
    go(page, "citations?view=movers")
    assert list(same_as_the_command("Domain")) == ["sister.example", "rival.example"]

    brands.save_brand(workspace.db, PROJECT, "Acme", ["other.example/acme"], own=True)
    expect(card(go(page, "citations?own=Acme"), "Acme may be cited in")).to_have_text("0.0–68.2%")
    (row,) = (row for row in csv_rows(page) if row["Brand"] == "Acme")
    assert (row["Citation rate"], row["Cited in"]) == ("0.0–68.2%", "0–60")
    page.get_by_role("button", name="0–60").click()
    expect(page.get_by_role("dialog").get_by_text("Answers that may cite Acme")).to_be_visible()


def test_downloads_hold_what_the_view_describes(space, serve, tab):
    workspace = space()
    brands.save_brand(workspace.db, PROJECT, "Us", ["us.example"], own=True)
    brands.save_brand(workspace.db, PROJECT, "Rival", ["rival.example"])
    store(
        workspace,
        [
            answer(["rival.example", f"{kind}{n}.example"], f"{kind} {n}", days_ago(ago), queries=[f"{kind} query {n}"])
            for kind in ("shop", "blog")
            for n, ago in zip(range(60), [1, 2, 3, 4] * 15, strict=True)
        ],
    )
    page = go(tab(serve()), "citations?view=domains&branded=include&engine=gemini")
    page.get_by_placeholder("Find a domain").fill("Shop")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="rival.example")).to_have_count(0)
    expect(settle(page).locator("tbody tr")).to_have_count(25)
    shutil.rmtree(workspace.home / "snapshot")
    assert {row["Domain"] for row in csv_rows(page)} == {f"shop{n}.example" for n in range(60)}

    page.get_by_role("tab", name="Trend").click()
    page.get_by_role("radio", name="Domains").click()
    settle(page).get_by_role("radio", name="Weekly").click()
    report = download(settle(page), "Report")
    for words in ("Engine: Gemini", "Prompts that name a brand: Counted", "Domains that contain “Shop”", "Weekly"):
        assert words in report
    assert [report.count(f">{words}<") for words in ("blog 59", "shop59.example", "blog59.example")] == [2, 1, 0]
    drawn = page.evaluate("document.querySelector('.js-plotly-plot').data")
    reported, _end = json.JSONDecoder().raw_decode(re.split(r'Plotly\.newPlot\(\s+"[\w-]+",\s+', report)[-1])
    assert [(line.get("name"), line["x"]) for line in reported] == [(line.get("name"), line["x"]) for line in drawn]
    page.locator(".scatterlayer .point").first.click(force=True)
    expect(page.get_by_role("dialog").get_by_text("Answers that cite rival.example")).to_be_visible()

    for view, lengths in {
        "citations?view=prompts": {0: 120, 1: 120},
        "citations?view=movers": {0: 120},
        "citations?view=profile&name=brand:Rival": {1: 120, 2: 120},
        "cost?view=searches": {0: 120, 1: 120},
    }.items():
        expect(go(page, view).get_by_text("the CSV has all").first).to_be_visible()
        assert {nth: len(csv_rows(page, nth)) for nth in lengths} == lengths, view

    rot(workspace.home / "snapshot")
    expect(go(page, "citations?view=domains&period=7").get_by_role("row", name="rival.example")).to_contain_text("120")
    assert not page.get_by_test_id("stAlertContentError").count()

    def forecast():
        note = go(page, "cost").get_by_text(re.compile(r"at list price \(\$")).inner_text()
        return float(re.search(r"\$([\d.]+) at list price", note)[1])

    steady = forecast()
    store(workspace, [answer(["a.example"], time=days_ago(300))])
    assert forecast() == pytest.approx(steady, abs=0.02)

    store(workspace, [answer(["a.example"], time=days_ago(1), served="gemini-3.7-flash", queries=[])])
    searches = {row["Model"]: row["Billable searches"] for row in csv_rows(go(page, "cost"), 1)}
    assert searches["gemini-3.7-flash"] == "–"


def test_a_profile_has_no_address_from_anothers_private_answer(simulator, space, shared, tab):  # noqa: F811
    store(space(), [answer(["https://docs.example/public"], time=days_ago(1))])
    simulator.script.append(
        Reply(events=[cited(("Secret claim.", ["https://docs.example/secret"]), queries=["secret"])])
    )
    ask(space(), "Secret prompt", author="member@team.example")
    brands.save_brand(space().db, PROJECT, "Docs", ["docs.example"])
    for email, may_see in (("member@team.example", True), ("admin@team.example", False)):
        page = sign_in(tab(shared), email)
        for name in ("domain:docs.example", "brand:Docs"):
            go(page, f"citations?origin=all&view=profile&name={name}")
            expect(page.get_by_role("link", name="docs.example/public")).to_be_visible()
            assert bool(page.get_by_text("secret").count()) == may_see
        assert ("docs.example/secret" in download(page, "CSV", 1)) == may_see
        assert "docs.example/secret" not in download(page, "Report")

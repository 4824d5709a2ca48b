"""Someone limited to one project learns nothing of the others."""

import gzip
import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.access.world import RIVAL, build
from tests.browser.driving import EVERY_VIEW, go, settle
from tests.browser.test_sign_in import shared as shared
from tests.browser.test_sign_in import sign_in
from tests.support import wait_until

VIEWER, MEMBER, ADMIN = "viewer@client.example", "member@team.example", "admin@team.example"


@pytest.fixture
def world(simulator, keeping, space, cli):
    ours, _bobs, theirs = build(space(), with_rival=True)
    cli("projects", "limit", VIEWER, "default")
    return ours, theirs


def fetch(page, url):
    return httpx.get(url, cookies={each["name"]: each["value"] for each in page.context.cookies(url)})


def export(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").last.click()
    return download.value


def test_a_limited_viewer_is_sent_no_trace_of_another_project(world, shared, tab):
    ours, theirs = world
    page, received = tab(shared), []
    # All that the server sends, whether or not the page shows it.
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(bytes(frame))))
    sign_in(page, VIEWER)
    links = [
        *(f"history?call={call.key}" for call in (theirs.monitored_call, theirs.imported_call, theirs.question_call)),
        f"history?run={theirs.finished_run.key}",
        f"compare?calls={theirs.monitored_call.key},{ours.monitored_call.key}",
        f"?asked={theirs.question_call.key}",
        f"citations?set={theirs.prompt_set.id}&origin=all",
        "cost?by=project&covers=all",
    ]
    for view in (*EVERY_VIEW, *links):
        go(page, view)
        for button in page.get_by_test_id("stDownloadButton").locator("button:visible:enabled").all():
            with page.expect_download() as download:
                button.click()
            content = download.value.path().read_bytes()
            received.append(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)
        sent = b"".join(received).lower()
        assert [each for each in (RIVAL, theirs.project.key) if each.encode() in sent] == [], view
        assert not page.locator(".st-key-switcher").count()
    assert b"ours books" in sent

    refusals = {go(page, f"history?project={key}").locator("body").inner_text() for key in (theirs.project.key, "none")}
    assert len(refusals) == 1
    assert "no such project" in refusals.pop()


def test_a_client_starts_at_their_figures_under_their_own_name(world, shared, tab, cli):
    _ours, theirs = world
    name = "<b>さくら</b> 製菓"
    cli("projects", "rename", theirs.project.key, name)
    cli("projects", "limit", VIEWER, name)
    page = sign_in(tab(shared), VIEWER)
    expect(page).to_have_url(f"{shared.url}/citations?project={theirs.project.key}")
    expect(page).to_have_title(f"Citations · {name}")
    expect(page.locator(".st-key-only_project")).to_have_text(name)
    with page.expect_download() as download:
        settle(page).get_by_role("button", name="Report").click()
    assert re.fullmatch(r"citelens-report-b-さくら-b-製菓-[\d-]{10}\.html", download.value.suggested_filename)
    assert "<h1>Citation report · &lt;b&gt;さくら" in download.value.path().read_text(encoding="utf-8")
    page.get_by_role("link", name="Playground").click()
    expect(page).to_have_title(f"Playground · {name}")
    expect(sign_in(tab(shared), VIEWER, "brands")).to_have_title(f"Brands · {name}")


def test_a_new_limit_reaches_open_tabs_and_their_downloads(world, shared, tab, cli):
    _ours, theirs = world
    link = f"data?project={theirs.project.key}"
    member = sign_in(tab(shared), MEMBER, link)
    expect(member).to_have_url(f"{shared.url}/{link}")
    viewer = sign_in(tab(shared), VIEWER)

    def is_served_to_the_member():
        """Streamlit soon drops a file, so only its being there afterwards shows that the viewer was refused it."""
        url = export(settle(member)).url
        assert fetch(viewer, url).status_code == 403
        served = fetch(member, url)
        return served.is_success and RIVAL.encode() in gzip.decompress(served.content)

    wait_until(is_served_to_the_member)
    idle = go(member.context.new_page(), "brands")
    expect(idle.locator(".st-key-switcher")).to_be_visible()

    download = export(member)
    cli("projects", "limit", MEMBER, "default")
    assert fetch(member, download.url).status_code == 403
    expect(member.get_by_text("no such project")).to_be_visible()
    expect(idle.locator(".st-key-switcher")).to_have_count(0)
    expect(idle.get_by_text("Ours Books").first).to_be_visible()

    cli("projects", "delete", "default", "--yes")
    for page in (idle, viewer):
        expect(page.get_by_text("No project is open to you")).to_be_visible()
        assert RIVAL not in page.content().lower()

    admin = sign_in(tab(shared), ADMIN, "settings")
    expect(admin.get_by_text(f"{VIEWER} sees nothing")).to_be_visible()
    for who, outcome in ((ADMIN, "is in CITELENS_ADMINS"), (VIEWER, "sees only")):
        settle(admin).get_by_label("Address or @domain").fill(who)
        if who == ADMIN:
            admin.get_by_role("combobox", name="May see only").click()
            admin.get_by_role("option", name=theirs.project.name).click()
            admin.keyboard.press("Escape")
        admin.get_by_role("button", name="Set the limit").click()
        expect(admin.get_by_text(outcome).first).to_be_visible()
    expect(go(viewer, "brands").get_by_text("Rival Books").first).to_be_visible()
    assert theirs.project.key in viewer.url

    expect(admin.get_by_text("they see every project: @team.example")).to_be_visible()
    for answer, stays_limited in (("Cancel", True), ("Lift the limit", False)):
        settle(admin).get_by_role("button", name="Lift the limit").last.click()
        expect(admin.get_by_role("dialog")).to_contain_text("They will see every project")
        admin.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(admin.get_by_role("dialog")).to_have_count(0)
        assert (VIEWER in cli("projects", "list").out) is stays_limited

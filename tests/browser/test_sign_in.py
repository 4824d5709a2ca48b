"""Sign-in, against a real OpenID Connect provider on loopback."""

import gzip
import sys
from pathlib import Path

import httpx
import pytest
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from citelens.store import brands
from citelens.store.tables import CALL
from tests.browser.driving import EVERY_VIEW, PAGES, free_port, go, settle
from tests.stored import stored_calls
from tests.support import PROJECT, ROOT, ask, cited, envelope, store

ACCOUNTS = {
    "admin@team.example": True,
    "member@team.example": True,
    "viewer@client.example": True,
    "fake@team.example": False,
    "x@else.example": True,
    "entra@team.example": None,
}


@pytest.fixture
def data(simulator, keeping, space):
    store(space(), [envelope(cited(("Shared answer.", ["shared.example"])), "Shared prompt")])
    return ask(space(), "Private prompt", author="member@team.example").key


@pytest.fixture
def shared(serve, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    for name, listed in {
        "ADMINS": "admin@team.example",
        "MEMBERS": "@team.example",
        "VIEWERS": "viewer@client.example",
    }.items():
        monkeypatch.setenv(f"CITELENS_{name}", listed)
    with run_server_in_thread() as provider:
        issuer, port = f"http://localhost:{provider.server_port}", free_port()
        for email, verified in ACCOUNTS.items():
            claims = {"email": email} | ({} if verified is None else {"email_verified": verified})
            httpx.put(f"{issuer}/users/{email}", json=claims).raise_for_status()
        Path(".streamlit").mkdir()
        Path(".streamlit/secrets.toml").write_text(
            f'[auth]\nredirect_uri = "http://127.0.0.1:{port}/oauth2callback"\ncookie_secret = "{"s" * 40}"\n'
            f'client_id = "id"\nclient_secret = "secret"\nserver_metadata_url = '
            f'"{issuer}/.well-known/openid-configuration"\n'
        )
        yield serve(port=port)


def sign_in(page, email, view=""):
    go(page, view).get_by_role("button", name="Sign in").click()
    page.get_by_placeholder("sub").fill(email)
    page.get_by_role("button", name="Authorize").click()
    page.wait_for_selector("[data-testid=stApp]")
    return settle(page)


def shows_no_data(page):
    text = page.locator("body").inner_text()
    return (
        not page.locator(".citelens, [data-testid=stMetric], [data-testid=stDownloadButton], textarea").count()
        and "prompt" not in text
    )


def test_nobody_sees_anything_until_signed_in_and_allowed(data, shared, tab):
    page = tab(shared)
    for view in (*PAGES, f"history?call={data}", f"compare?calls={data},{data}", "_shell"):
        expect(go(page, view).get_by_role("button", name="Sign in")).to_be_visible()
        assert shows_no_data(page), view
    for email, why in {
        "fake@team.example": "no verified email",
        "x@else.example": "not on the allow-list",
        "entra@team.example": "CITELENS_TRUST_EMAIL",
    }.items():
        page = sign_in(tab(shared), email)
        expect(go(page, "history").get_by_text(why)).to_be_visible()
        assert shows_no_data(page)


def test_roles_and_privacy(data, shared, tab):
    member = sign_in(tab(shared), "member@team.example")
    expect(member.get_by_role("button", name="Ask")).to_be_enabled()
    expect(go(member, f"history?call={data}").locator(".answer")).to_be_visible()
    assert not go(member, "settings").get_by_text("What is kept", exact=True).count()
    expect(go(member, "cost?view=budget").get_by_role("button", name="Save")).to_be_disabled()

    admin = sign_in(tab(shared), "admin@team.example")
    expect(go(admin, "settings").get_by_text("What is kept", exact=True)).to_be_visible()
    expect(go(admin, f"history?call={data}").get_by_text("private to its author")).to_be_visible()
    expect(go(admin, "cost?by=prompt").get_by_text("(a private prompt)")).to_be_visible()
    with admin.expect_download() as table:
        admin.get_by_role("button", name="CSV").last.click()
    with go(admin, "data").expect_download() as export:
        admin.get_by_role("button", name="Export everything").click()
    for content in (table.value.path().read_bytes(), gzip.decompress(export.value.path().read_bytes())):
        assert (b"Shared prompt" in content, b"Private prompt" in content) == (True, False)

    assert httpx.get(export.value.url).status_code == 403

    viewer = sign_in(tab(shared), "viewer@client.example")
    for view in (*EVERY_VIEW, f"?asked={data}", "citations?origin=all&view=profile"):
        go(viewer, view)
        assert (
            not viewer.get_by_text("private prompt ").count() + viewer.get_by_text("Private prompt", exact=True).count()
        ), view
        spending = (
            viewer.get_by_role("button", name="Ask")
            .or_(viewer.get_by_role("button", name="Add"))
            .or_(viewer.get_by_role("button", name="Save"))
        )
        assert not any(each.is_enabled() for each in spending.all()), view
    expect(go(viewer, "history").get_by_role("button", name="Shared prompt")).to_be_visible()


@pytest.fixture
def trusting(monkeypatch):
    monkeypatch.setenv("CITELENS_TRUST_EMAIL", "true")


def test_a_trusted_provider_a_deep_link_and_what_only_admins_do(data, trusting, shared, tab, space):
    expect(sign_in(tab(shared), "fake@team.example").get_by_text("no verified email")).to_be_visible()
    store(space(), [envelope(cited(("Imported.", [])), "By a member")])
    space().db.change(CALL.update().where(CALL.c.origin == "import").values(author="entra@team.example"))
    link = f"history?call={stored_calls(space(), words='By a member')[0].key}"
    member = sign_in(tab(shared, timezone_id="America/Lima"), "entra@team.example", link)
    expect(member.locator(".answer")).to_contain_text("Imported.")
    expect(member).to_have_url(f"{shared.url}/{link}")
    expect(member.get_by_role("button", name="Delete")).to_be_disabled()
    expect(go(member, "").get_by_role("button", name="Ask")).to_be_visible()
    assert space().preferences().time_zone is None
    sign_in(tab(shared), "admin@team.example")
    assert space().preferences().time_zone == "Asia/Tokyo"


def test_signing_out_in_one_tab_signs_out_the_others(data, shared, tab, space):
    first = tab(shared)
    # This one signs in later, so it holds a newer sign-in than the tab that signs out.
    asking = go(first.context.new_page(), "")
    sign_in(first, "member@team.example", "settings")
    expect(first.get_by_role("button", name="Sign out")).to_be_visible()
    asking.wait_for_timeout(1000)
    asking.get_by_role("button", name="Sign in").click()
    asking.get_by_placeholder("sub").fill("member@team.example")
    asking.get_by_role("button", name="Authorize").click()
    asking.get_by_role("textbox").first.fill("Paid after signing out")

    idle = go(first.context.new_page(), f"history?call={data}")
    with go(first.context.new_page(), "data").expect_download() as export:
        first.context.pages[-1].get_by_role("button", name="Export everything").click()
    cookies = {each["name"]: each["value"] for each in first.context.cookies(shared.url)}
    assert httpx.get(export.value.url, cookies=cookies).headers["cache-control"] == "no-store"
    dialog = go(first.context.new_page(), "brands")
    dialog.get_by_role("button", name="Add a brand").click()
    dialog.get_by_role("dialog").get_by_role("textbox").first.fill("Added after signing out")
    other = sign_in(tab(shared), "admin@team.example")

    first.get_by_role("button", name="Sign out").click()
    first.wait_for_url(lambda url: "settings" not in url)
    for page, label in ((asking, "Ask"), (dialog, "Save")):
        # Unless the tab has already noticed by itself.
        page.get_by_role("button", name=label).evaluate_all("buttons => buttons.at(-1)?.click()")
    assert httpx.get(export.value.url, cookies=cookies).status_code == 403
    for page in (asking, dialog, idle):
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
        expect(page.locator(".citelens, textarea, [role=dialog]")).to_have_count(0)
    assert (len(stored_calls(space())), brands.tracked_brands(space().db, PROJECT)) == (2, [])
    expect(go(other, "history").get_by_role("button", name="Shared prompt")).to_be_visible()
    expect(sign_in(first, "member@team.example").get_by_role("button", name="Ask")).to_be_enabled()


@pytest.mark.parametrize("script", ["dashboard.py", "pages/_shell.py", "pages/history.py"])
def test_however_it_is_started_a_proxied_browser_sees_nothing_without_sign_in(data, serve, tab, script):
    options = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
    dashboard = serve(sys.executable, "-m", "streamlit", "run", str(ROOT / script), *options)
    page = go(
        tab(dashboard, extra_http_headers={"X-Forwarded-For": "192.0.2.7"}), "history" * (script != "pages/history.py")
    )
    expect(page.get_by_text("shared only with sign-in")).to_be_visible()
    assert shows_no_data(page)

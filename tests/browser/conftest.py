import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import Dashboard, chromium_path, launch_chromium
from tests.support import lacking

expect.set_options(timeout=30_000)


@pytest.fixture
def browser():
    if not chromium_path():
        lacking("there is no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def serve(browser, tmp_path):
    started, log = [], tmp_path / "dashboard.log"
    with log.open("w") as output:

        def start(*command, **options):
            started.append(Dashboard(*command, log=output, **options))
            return started[-1]

        yield start
        for dashboard in started:
            dashboard.stop()
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def tab(browser):
    errors = []

    def open_tab(dashboard, **options):
        options = {"viewport": {"width": 1360, "height": 1100}, "timezone_id": "Asia/Tokyo"} | options
        page = browser.new_context(base_url=dashboard.url, **options).new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        return page

    yield open_tab
    assert errors == []

"""Times a click in Chromium, to the last change that it makes to the page."""

import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driving import Dashboard, launch_chromium

_CLICK_TO_PAINT = """target => new Promise(resolve => {
    const app = document.querySelector("[data-test-script-state]"),
        main = document.querySelector("[data-testid=stMain]");
    let last = 0, ran = false;
    const mark = () => requestAnimationFrame(() => { last = performance.now(); });
    const observer = new MutationObserver(changes => {
        ran ||= changes.some(change => change.target === app);
        mark();
    });
    observer.observe(app, { attributeFilter: ["data-test-script-state"] });
    const shadows = [...main.querySelectorAll("*")].map(each => each.shadowRoot).filter(Boolean);
    for (const root of [main, ...shadows]) observer.observe(root,
        { subtree: true, childList: true, characterData: true });
    const start = performance.now();
    target.click();
    const timer = setInterval(() => {
        const now = performance.now();
        if ((ran || now - start > 5000) && app.dataset.testScriptState === "notRunning" && now - last > 400) {
            clearInterval(timer);
            observer.disconnect();
            resolve((last - start) / 1000);
        }
    }, 50);
})"""


def paint(locator):
    return locator.evaluate(_CLICK_TO_PAINT, timeout=300_000)


def floor_app(name):
    options = (
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=false",
        "--runner.postScriptGC=false",
        "--server.fileWatcherType=none",
    )
    return Dashboard(sys.executable, "-m", "streamlit", "run", str(Path(__file__).parent / "floors" / name), *options)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


def open_tab(browser, dashboard):
    page = browser.new_page(base_url=dashboard.url, viewport={"width": 1360, "height": 1000})
    page.set_default_timeout(300_000)
    return page

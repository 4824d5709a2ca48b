"""Starts dashboards and drives Chromium. The benchmarks use it too."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

from tests.support import wait_until

PAGES = ("", "compare", "history", "citations", "brands", "monitors", "cost", "data", "settings")
TABS = {
    "citations": ("domains", "trend", "prompts", "movers", "profile"),
    "cost": ("outlook", "searches", "reliability", "planner", "budget"),
    "monitors": ("sets", "schedules", "alerts"),
}
EVERY_VIEW = (*PAGES, *(f"{page}?view={tab}" for page, tabs in TABS.items() for tab in tabs))


def chromium_path():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch_chromium(playwright):
    """No name but loopback's resolves, so neither a favicon nor the browser itself can reach outside."""
    arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--disable-quic"]
    return playwright.chromium.launch(executable_path=chromium_path(), args=arguments)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Dashboard:
    def __init__(self, *command, port=None, log=subprocess.DEVNULL, environment=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_SERVER_PORT": str(self.port)} | (environment or {})
        command = command or (sys.executable, "-m", "citelens")
        self.process = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)
        wait_until(self._listens)

    def _listens(self):
        assert self.process.poll() is None, "the dashboard has exited"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.stop()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()


def settle(page, *, for_figures=True):
    """Waits until the script has run to its end and stayed there, and any figures have been prepared."""
    page.wait_for_selector("h1", timeout=90_000)
    page.wait_for_function(
        """forFigures => {
            const busy = document.querySelector("[data-test-script-state]").dataset.testScriptState !== "notRunning"
                || document.querySelector("[data-testid=stSkeleton]")
                || forFigures && document.querySelector("[class*=st-key-preparing-]");
            if (busy || !window.quietSince) window.quietSince = performance.now();
            const done = performance.now() - window.quietSince > 350;
            if (done) window.quietSince = 0;
            return done;
        }""",
        arg=for_figures,
        timeout=90_000,
    )
    assert not page.get_by_test_id("stException").count()
    return page


def go(page, view, **waiting):
    page.goto(f"/{view}")
    return settle(page, **waiting)

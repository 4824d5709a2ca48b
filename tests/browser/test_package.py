import shutil
import socket
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driving import go
from tests.support import ROOT


def test_the_wheel_runs_outside_the_checkout_with_its_theme_and_no_secrets(serve, tab, tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".venv", ".git*", ".*_cache"))
    (source / ".streamlit" / "secrets.toml").write_text("key = 'secret'")
    (source / ".env").write_text("KEY=secret")
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", source], check=True, capture_output=True
    )
    with (
        zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel,
        tarfile.open(next(Path("dist").glob("*.gz"))) as sdist,
    ):
        assert not [name for name in wheel.namelist() + sdist.getnames() if name.endswith(("secrets.toml", ".env"))]
        wheel.extractall("site")
    shutil.rmtree(source)
    launch = "import citelens.cli as cli; assert 'site' in cli.__file__ and 'core' not in cli.__file__; cli.main([])"
    dashboard = serve(sys.executable, "-c", launch, environment={"PYTHONPATH": str(tmp_path / "site")})
    page = go(tab(dashboard), "")
    expect(page.get_by_role("button", name="Open the demo")).to_have_css("background-color", "rgb(79, 70, 229)")
    expect(go(tab(dashboard, locale="ja"), "cost").get_by_role("heading", name="コスト")).to_be_visible()
    # Another loopback address stands in for the machine's own: a server on every address would answer there.
    with socket.socket() as probe:
        probe.settimeout(2)
        assert probe.connect_ex(("127.0.0.2", dashboard.port)) != 0

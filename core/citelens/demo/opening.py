"""Opens the demo: a folder of its own, made afresh each day, with every engine pointed at the simulator."""

import secrets
import shutil
from datetime import UTC
from functools import cache

from filelock import FileLock
from pydantic import SecretStr

from citelens import clock
from citelens.settings import Settings
from citelens.workspace import Workspace, open_workspace

LATENCY_SECONDS = 2.0


@cache
def open_demo(settings: Settings) -> Workspace:
    from citelens.demo.simulator import Simulator

    simulator, key = (
        Simulator(latency=LATENCY_SECONDS, seed=secrets.randbits(32), remembers=0),
        SecretStr("simulated-key"),
    )
    root = settings.home / "demo"
    # Built up from the defaults, so that no real key, database or webhook can carry over.
    demo = Settings.model_construct(
        home=root / clock.day_of(clock.now(), UTC).isoformat(),
        demo=True,
        keep_sources=True,
        favicons=False,
        google_api_key=key,
        gemini_base_url=simulator.url,
        openai_api_key=key,
        openai_base_url=f"{simulator.url}/v1",
        anthropic_api_key=key,
        anthropic_base_url=simulator.url,
    )
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(root / "lock"):
        ready = demo.home / "ready"
        if ready.exists():
            return open_workspace(demo)
        from citelens.demo.sample import fill

        # The one before may still be open in a server that ran past midnight.
        earlier = sorted(path for path in root.iterdir() if path.is_dir() and path != demo.home)
        for folder in (*earlier[:-1], demo.home):
            shutil.rmtree(folder, ignore_errors=True)
        workspace = Workspace(demo)
        fill(workspace)
        workspace.db.engine.dispose()
        ready.touch()
    return open_workspace(demo)


def configured_workspace(settings: Settings) -> Workspace:
    return open_demo(settings) if settings.demo else open_workspace(settings)

"""Run with `make bench`, or `python -m benchmarks [NAME...] [--sizes N...]`. See docs/benchmarks.md."""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

NAMES = ("reading", "importing", "running", "library", "commands", "ranking", "pages", "starting", "load")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help=", ".join(NAMES))
parser.add_argument(
    "--sizes", nargs="+", type=int, default=[1_000, 100_000, 1_000_000], help="answers in each workspace"
)
parser.add_argument("--keep", type=Path, help="keep the generated workspaces in this folder, and reuse them")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

with tempfile.TemporaryDirectory() as scratch:
    folder = (arguments.keep or Path(scratch)).resolve()
    modules = [import_module(f"benchmarks.{name}") for name in arguments.names or NAMES]
    # Nothing of the user's own is read: no key, database, .env or secrets.
    for name in [
        name for name in os.environ if name.startswith(("CITELENS_", "GOOGLE_", "GEMINI_", "OPENAI_", "ANTHROPIC_"))
    ]:
        del os.environ[name]
    os.environ |= {"HOME": scratch, "CITELENS_KEEP_SOURCES": "true", "CITELENS_FAVICONS": "false"}
    # As after an ordinary install, commands start from cached bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.chdir(scratch)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for module in modules:
        print(f"\n## {module.__doc__}\n", flush=True)
        module.run(folder, arguments.sizes)

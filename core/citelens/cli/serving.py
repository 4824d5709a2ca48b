"""Starts the dashboard."""

import os
from pathlib import Path
from typing import Annotated

import typer

from citelens.cli.terminal import InProject, context_for, leading_project

Port = Annotated[int | None, typer.Option(min=1, max=65535, help="The port; 8501, or the next free one, by default.")]


def _script() -> Path:
    package = Path(__file__).parents[1]
    installed = package / "dashboard" / "dashboard.py"
    return installed if installed.exists() else package.parents[1] / "dashboard.py"


def _serve(*options: str, port: int | None) -> None:
    from streamlit.web.cli import main

    # Through `streamlit run`, which alone reads the config beside the script.
    main(["run", str(_script()), *options, *([f"--server.port={port}"] if port else [])], prog_name="streamlit")


def dashboard(
    context: typer.Context,
    port: Port = None,
    host: Annotated[str | None, typer.Option(help="Listen on this address, not loopback. Needs sign-in.")] = None,
    public_name: Annotated[list[str] | None, typer.Option(help="A host name that browsers will use.")] = None,
    project: InProject = None,
) -> None:
    """See what a search-grounded AI answer rests on, what it cost, and who gets cited.

    With no command, opens the dashboard.
    """
    leading_project.set(project)
    if context.invoked_subcommand is None:
        if project is not None:
            os.environ["CITELENS_PROJECT"] = context_for(project).project.key
        options = [f"--server.address={host}"] * bool(host)
        if public_name:
            options += [f"--server.allowedHosts={name}" for name in (*public_name, "localhost", "127.0.0.1")]
        _serve(*options, port=port)


def demo(port: Port = None) -> None:
    """Open the dashboard on a sample workspace and the simulator. No key is needed."""
    os.environ["CITELENS_DEMO"] = "true"
    _serve(port=port)

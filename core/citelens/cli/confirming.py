"""Asks before something is removed or paid for."""

import sys
from typing import Annotated

import typer

from citelens.cli.terminal import warn
from citelens.errors import CitelensError
from citelens.i18n import _

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def confirm(warning: str, yes: bool, *, question: str | None = None) -> None:
    """Says what will happen, and ends the command unless the user agrees."""
    if not yes and not sys.stdin.isatty():
        raise CitelensError(f"{warning} {_('Add --yes to go ahead without being asked.')}")
    warn(warning)
    if not yes:
        typer.confirm(question or _("Go ahead?"), abort=True, err=True)

"""Output, questions and the project, for every command."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Annotated

import typer

from citelens.errors import CitelensError
from citelens.i18n import _

if TYPE_CHECKING:
    from citelens.app.context import Context

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
InProject = Annotated[
    str | None, typer.Option("--project", metavar="NAME", help="The project to work in; or set CITELENS_PROJECT.")
]
# The --project that came before the command's name.
leading_project: ContextVar[str | None] = ContextVar("leading_project", default=None)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _inert(text: str) -> str:
    """Outside text must not be able to steer the terminal."""
    return _CONTROL.sub("", text)


def say(text: str = "") -> None:
    typer.echo(_inert(text))


def warn(text: str) -> None:
    typer.echo(_inert(text), err=True)


def say_json(value: object) -> None:
    from citelens.render.data import indented_json

    typer.echo(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", indented_json(value)).encode())


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1) -> None:
    from rich.cells import cell_len

    lines = [header, *([" ".join(cell.split()) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column < text_columns else gap + cell

    say("\n".join("  ".join(padded(cell, column) for column, cell in enumerate(line)).rstrip() for line in lines))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Shown only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, visible=False)
        yield lambda done, total: progress.update(task, completed=done, total=total, visible=True)


def _tidied(context: "Context") -> "Context":
    """Any command finishes an erasure that an earlier process left undone."""
    from citelens.app.settings import STILL_OWED, finish_scrubbing

    if not finish_scrubbing(context):
        warn(_(STILL_OWED))
    return context


def context_for(project: str | None) -> "Context":
    """A command's own --project outranks one before the command, which outranks CITELENS_PROJECT."""
    from citelens.app.opening import open_for_operator

    return _tidied(open_for_operator(leading_project.get() if project is None else project))


def announced_context(project: str | None) -> "Context":
    """Once there are two projects, it first says which: a forgotten CITELENS_PROJECT must not go unnoticed."""
    from citelens.app.projects import list_projects

    context = context_for(project)
    if len(list_projects(context)) > 1:
        warn(_("Project: “{name}”.", name=context.project.name))
    return context


def upkeep_context() -> "Context":
    """For a command about the whole workspace, which needs no project named."""
    from citelens.app.opening import open_for_upkeep

    return _tidied(open_for_upkeep())


def settle_keeping(context: "Context") -> None:
    """Has the operator decide, once, whether Gemini's sources are kept."""
    from citelens.app.settings import TERMS_EXPLANATION, TERMS_URL, decide_keeping, keeps_sources

    if keeps_sources(context) is not None:
        return
    if not sys.stdin.isatty():
        raise CitelensError(
            _(
                "Google's standard terms ({url}) forbid collecting Gemini's sources, so decide first: "
                "set CITELENS_KEEP_SOURCES to true or false.",
                url=TERMS_URL,
            )
        )
    warn(f"{_(TERMS_EXPLANATION)}\n{TERMS_URL}")
    decide_keeping(context, typer.confirm(_("Keep Gemini's sources?"), default=None, err=True))

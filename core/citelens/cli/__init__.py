"""The `citelens` command. Each command imports what it needs when it runs, so that all of them start quickly."""

import atexit
import gc
import io
import os
import sys

import typer

from citelens.cli import (
    answers,
    brands,
    budget,
    cost_report,
    data,
    doctor,
    projects,
    prompts,
    reports,
    run,
    serving,
    worker,
)
from citelens.cli.terminal import warn
from citelens.errors import CitelensError
from citelens.private_files import make_new_files_private

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(serving.dashboard)
app.command()(serving.demo)
app.command()(answers.ask)
app.command()(answers.inspect)
app.command()(doctor.doctor)
app.command()(run.run)
app.command()(worker.worker)
app.command()(budget.budget)
app.command("import")(data.import_files)
app.command()(data.export)
app.command()(data.backup)
app.command()(data.restore)
app.add_typer(brands.app, name="brands")
app.add_typer(projects.app, name="projects")
app.add_typer(prompts.app, name="prompts")
reports.app.command()(cost_report.cost)
app.add_typer(reports.app, name="report")


def main(arguments: list[str] | None = None) -> int:
    # At the default threshold, a fifth of the time spent importing libraries goes on collecting nothing.
    gc.set_threshold(50_000)
    # Nor need the interpreter search all that was imported for garbage on its way out.
    atexit.register(gc.freeze)
    make_new_files_private()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(app(arguments, prog_name="citelens", standalone_mode=False) or 0)
    except CitelensError as error:
        warn(str(error))
        return 1
    except typer.TyperException as error:
        warn(error.format_message())
        return 2
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141

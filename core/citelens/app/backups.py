"""Copying the whole workspace, with every project, to one file and back."""

import shutil
from pathlib import Path

from citelens.app.context import Context, manages
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.private_files import scratch_folder, written_whole
from citelens.store.backups import restore_backup, write_backup


@manages
def back_up(context: Context, path: Path) -> None:
    """The file is whole or absent, and never replaces another."""
    with written_whole(path, context.workspace.home) as draft:
        write_backup(context.db, draft)


@manages
def restore(context: Context, path: Path) -> None:
    """Fills an empty workspace. The backup itself is only read."""
    home = context.workspace.home
    with scratch_folder(home, home) as folder:
        try:
            copy = Path(shutil.copyfile(path, folder / "backup.db"))
        except OSError as error:
            raise CitelensError(_("Cannot open {path}: {cause}.", path=path, cause=error.strerror)) from error
        restore_backup(context.db, copy, path)

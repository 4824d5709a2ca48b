import gzip
import io
import json
import secrets
from pathlib import Path

import pytest

from citelens.app import backups, exporting, importing
from citelens.errors import CitelensError, NotAllowedError
from citelens.readers.saved_files import uploaded
from tests.access.table import ADMIN, MEMBER, VIEWER, Case
from tests.support import cited, envelope

RESPONSE = cited(("An answer.", ["a.example"]))


def log():
    return [uploaded("log.jsonl", io.BytesIO(json.dumps(envelope(RESPONSE)).encode()))]


def written(use, _things):
    path = Path(secrets.token_hex(4))
    use(path)
    return path.read_bytes().decode(errors="replace")


def backed_up(use, things):
    return written(use, things).startswith("SQLite")


def restored(use, _things):
    """An admin gets as far as opening the file."""
    with pytest.raises(CitelensError) as refusal:
        use(Path("absent.db"))
    if isinstance(refusal.value, NotAllowedError):
        raise refusal.value
    assert "Cannot open" in str(refusal.value)


CASES = [
    Case(importing.needs_keeping_decision, MEMBER, lambda use, things: use(log())),
    Case(importing.mixing_warning, MEMBER, lambda use, things: use(log())),
    Case(importing.import_files, MEMBER, lambda use, things: use(log()), changes=True),
    Case(importing.record_response, MEMBER, lambda use, things: use(RESPONSE), changes=True),
    Case(importing.past_imports, VIEWER),
    Case(importing.past_import, VIEWER, lambda use, things: use(things.imported.number)),
    Case(importing.undo_import, ADMIN, lambda use, things: use(things.imported.number), changes=True),
    Case(exporting.export_zipped, VIEWER, lambda use, things: gzip.decompress(use()).decode()),
    Case(exporting.export_to_file, VIEWER, written),
    Case(backups.back_up, ADMIN, backed_up, sweeping=True),
    Case(backups.restore, ADMIN, restored, sweeping=True),
]

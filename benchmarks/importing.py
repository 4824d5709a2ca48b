"""Importing"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from random import Random

from benchmarks.data import PROJECT, SAMPLE_PROMPTS, workspace_at
from benchmarks.timing import seconds, table
from citelens import clock
from citelens.demo import wire, world
from citelens.jobs.analysis import keep_up
from citelens.model.calls import CallRecord
from citelens.transfer.importing import Importer
from tests.support import recordings, write_lines

ROUNDS = 3
_numbers = count()


def _import(workspace, path):
    importer = Importer(workspace, PROJECT)
    with path.open("rb", buffering=2**20) as file:
        importer.add_file(path.name, file)
    assert not importer.flush().rejected


def _stored(database):
    """The columns that hold anything, and their rows."""
    with closing(sqlite3.connect(database)) as connection:
        fields = CallRecord.__struct_fields__[1:]
        columns = [name for name in fields if connection.execute(f"SELECT count({name}) FROM call").fetchone()[0]]
        return columns, connection.execute(f"SELECT {','.join(columns)} FROM call").fetchall()


def _floor(path, columns, rows, database):
    """`json.loads` of each line, and one transaction that inserts the same rows into the same table."""
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
    with sqlite3.connect(database) as connection:
        connection.executemany(f"INSERT INTO call ({','.join(columns)}) VALUES ({','.join('?' * len(columns))})", rows)
    connection.close()


def _peak_mb(path):
    workspace_at(Path(f"import-{next(_numbers)}"))
    script = "import resource, sys; from citelens.cli import main; main(sys.argv[1:]); "
    script += "print(resource.getrusage(0).ru_maxrss)"
    # Through a shell's fork, so that this process's own peak is not inherited.
    output = subprocess.run(
        ["sh", "-c", '"$@"; true', "sh", sys.executable, "-c", script, "import", path], capture_output=True, check=True
    ).stdout
    return int(output.split()[-1]) // 1024


def _row(name, bodies, size):
    now = clock.now()
    lines = (
        {
            "id": n,
            "prompt": f"Prompt {n % 500}",
            "time": clock.to_datetime(now - (size - n) * 60_000).isoformat(),
            "response": bodies[n % len(bodies)],
        }
        for n in range(size)
    )
    path, tenth = write_lines("log.jsonl", lines), Path("tenth.jsonl")
    with path.open("rb") as file:
        tenth.write_bytes(b"".join(islice(file, size // 10)))
    ours, floor = [], []
    for _ in range(ROUNDS):
        workspace, empty = (workspace_at(Path(f"import-{next(_numbers)}")) for _ in range(2))
        ours.append(seconds(lambda: _import(workspace, path)))
        stored = _stored(workspace.db.url.database)
        floor.append(seconds(lambda: _floor(path, *stored, empty.db.url.database)))
    analysis = seconds(lambda: keep_up(workspace))
    row = (
        name,
        f"{min(ours):.1f} s",
        f"{min(floor):.1f} s",
        f"{min(ours) / min(floor):.2f}×",
        f"{_peak_mb(tenth)} → {_peak_mb(path)} MB",
        f"{analysis:.0f} s",
    )
    for folder in Path().glob("import-*"):
        shutil.rmtree(folder)
    return row


def run(_folder, sizes):
    random, size = Random(1), min(max(sizes), 100_000)
    inputs = {
        "recordings": [json.loads(path.read_bytes()) for path in recordings("gemini/*.json")],
        "simulated": [
            wire.gemini_body(world.compose(prompt, "gemini", "gemini-3.8-flash", random))
            for prompt in SAMPLE_PROMPTS * 9
        ],
    }
    header = [f"{size:,} responses", "import", "floor", "ratio", "peak memory, a tenth → all", "first analysis"]
    table(header, [_row(name, bodies, size) for name, bodies in inputs.items() if bodies])

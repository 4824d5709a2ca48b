"""The process's DuckDB, and safe SQL literals for it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import gettempdir

import duckdb
import msgspec

Cursor = duckdb.DuckDBPyConnection


@cache
def _shared() -> Cursor:
    return duckdb.connect(
        config={
            "memory_limit": "400MB",
            "temp_directory": str(Path(gettempdir()) / "citelens-spill"),
            "autoinstall_known_extensions": False,
            "allocator_background_threads": True,
        }
    )


def cursor() -> Cursor:
    """For one thread, with temporary tables of its own."""
    opened = _shared().cursor()
    opened.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
    return opened


def literal(value: str | int | Path) -> str:
    return str(value) if isinstance(value, int) else "'" + str(value).replace("'", "''").replace("\0", "") + "'"


def literals(values: Iterable[str | int | Path]) -> str:
    return ", ".join(map(literal, values)) or "NULL"


def json_rows(rows: Iterable[object], **columns: str) -> str:
    """A subquery over dicts, passed as one JSON text: far faster than binding each value."""
    shape = msgspec.json.encode([columns]).decode()
    data = msgspec.json.encode(list(rows)).decode()
    return f"(SELECT unnest(from_json({literal(data)}, {literal(shape)}), max_depth := 2))"


def parquet(paths: Iterable[Path]) -> str:
    return f"read_parquet([{literals(paths)}], hive_partitioning = false)"

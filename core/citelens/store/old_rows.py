"""Clears what a database keeps of a row after it was changed or deleted.

There are two places. Old versions of the row wait in SQLite's log, or among PostgreSQL's dead rows, and are cheap to
clear. And stray bytes lie in the unused parts of pages, which only writing the tables anew removes: SQLite leaves them
when it moves rows between pages, even with `secure_delete`.
"""

from sqlalchemy import text

from citelens.store.database import Database

# The preference that every erasing transaction changes.
ERASURE_MARK = "erasure_mark"
# Rewriting this much holds other work up for about a second.
_QUICK_REWRITE_BYTES = 100 * 2**20
_TABLES_WITH_TEXT = (
    *("call", "finding", "prompt", "alert", "setup", "run", "import_log"),
    *("project", "brand", "category", "scan", "prompt_set", "set_item", "schedule"),
)
_TABLE_NAMES = ", ".join(f'"{name}"' for name in _TABLES_WITH_TEXT)
_POSTGRES_SIZE = "SELECT " + " + ".join(f"pg_total_relation_size('{name}')" for name in _TABLES_WITH_TEXT)
_SQLITE_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
_READERS_FROM_BEFORE = text("""
    SELECT count(*) FROM pg_stat_activity AS reader, preference AS mark
    WHERE mark.name = :mark AND age(reader.backend_xmin) >= age(mark.xmin)
        AND reader.datname = current_database() AND reader.pid <> pg_backend_pid()
        AND reader.backend_type IS DISTINCT FROM 'autovacuum worker'""").bindparams(mark=ERASURE_MARK)


def _vacuum_postgres(database: Database, options: str) -> None:
    with database.read() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        # Whoever comes after a waiting lock waits too, so it gives up soon.
        connection.exec_driver_sql("SET lock_timeout = '200ms'")
        try:
            connection.exec_driver_sql(f"VACUUM ({options}) {_TABLE_NAMES}")
        finally:
            connection.exec_driver_sql("RESET lock_timeout")


def clear_old_versions(database: Database) -> bool:
    """Holds nobody up. False while a reader that began before the erasure still needs them."""
    if database.is_sqlite:
        return database.empty_log()
    if database.value(_READERS_FROM_BEFORE):
        return False
    _vacuum_postgres(database, "TRUNCATE false")  # truncating would lock everyone else out
    return True


def is_quick_to_rewrite(database: Database) -> bool:
    return int(database.value(text(_SQLITE_SIZE if database.is_sqlite else _POSTGRES_SIZE))) <= _QUICK_REWRITE_BYTES


def rewrite(database: Database) -> None:
    """Writers wait meanwhile, and on PostgreSQL readers too. SQLite's file changes when its log is next emptied."""
    if database.is_sqlite:
        with database.read() as connection:
            connection.exec_driver_sql("VACUUM")
    else:
        _vacuum_postgres(database, "FULL")

"""The year's domain ranking, against PostgreSQL"""

import os
from datetime import timedelta

import psycopg

from benchmarks.data import PROJECT, workspace_of
from benchmarks.timing import by_size, ms, side_by_side
from citelens import clock
from citelens.analytics.citations import Citations
from citelens.analytics.selection import Scope
from citelens.jobs.analysis import current_snapshot
from citelens.model.access import Viewpoint
from citelens.model.selection import Selection

# What PostgreSQL is asked is the easier question: a plain count, where ours weighs each prompt the same.
COUNT = "SELECT domain, count(*) FROM citelens_benchmark WHERE at >= %s GROUP BY domain ORDER BY 2 DESC LIMIT 25"


def _measure(workspace, connection):
    today = clock.day_of(clock.now(), workspace.preferences().zone)
    year = Selection(today - timedelta(364), today, ("monitor", "import"))
    scope = Scope(current_snapshot(workspace, PROJECT), year, Viewpoint(PROJECT))
    connection.execute("DROP TABLE IF EXISTS citelens_benchmark")
    connection.execute("CREATE UNLOGGED TABLE citelens_benchmark (at integer, domain text)")
    rows = scope.rows("SELECT quarter, name FROM $citations WHERE cited = 1 ORDER BY quarter")
    with connection.cursor().copy("COPY citelens_benchmark FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    first = rows[0][0]
    connection.execute("CREATE INDEX ON citelens_benchmark (at) INCLUDE (domain)")
    connection.execute("CREATE INDEX ON citelens_benchmark (domain) INCLUDE (at)")
    connection.execute("VACUUM ANALYZE citelens_benchmark")
    connection.execute("SET work_mem = '64MB'")
    found = side_by_side(
        {
            "Citelens": lambda: Citations(
                current_snapshot(workspace, PROJECT), year, "domain", Viewpoint(PROJECT)
            ).ranking(25),
            "PostgreSQL": lambda: connection.execute(COUNT, [first]).fetchall(),
        },
        rounds=9,
    )
    connection.execute("DROP TABLE citelens_benchmark")
    sizes = {"citations": f"{len(rows):,}", "domains": f"{len({name for _at, name in rows}):,}"}
    return (
        sizes
        | {name: ms(value) for name, value in found.items()}
        | {"faster by": f"{found['PostgreSQL'] / found['Citelens']:.1f}×"}
    )


def run(folder, sizes):
    if not (url := os.environ.get("TEST_POSTGRES_URL")):
        print("Skipped: TEST_POSTGRES_URL names no PostgreSQL server.")
        return
    with psycopg.connect(url, autocommit=True) as connection:
        by_size("answers", {size: _measure(workspace_of(folder, size), connection) for size in sizes})

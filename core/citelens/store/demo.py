"""What makes the demo's sample calls look as if they had been asked here."""

from sqlalchemy import Connection, func, select

from citelens.model.calls import Origin
from citelens.store.calls import QUARTER
from citelens.store.tables import CALL, SPEND


def count_against_caps(connection: Connection, project_id: int) -> None:
    """All but the imported calls of a project that has spent nothing yet."""
    asked = (CALL.c.project_id == project_id, CALL.c.origin != Origin.IMPORT)
    connection.execute(CALL.update().where(*asked).values(budgeted=True))
    cost = func.coalesce(CALL.c.tokens_nano, 0) + func.coalesce(CALL.c.search_nano, 0) + CALL.c.assumed_nano
    quarter = CALL.c.at // QUARTER
    sums = select(quarter, CALL.c.project_id, func.sum(cost)).where(*asked).group_by(quarter, CALL.c.project_id)
    connection.execute(SPEND.insert().from_select(["quarter", "project_id", "nano"], sums))

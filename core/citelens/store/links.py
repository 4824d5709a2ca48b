"""Which answers still have Google's redirects to follow, and what was found behind them."""

from msgspec import Struct
from sqlalchemy import exists, or_, select

from citelens import clock
from citelens.model.answer import Answer
from citelens.model.projects import ProjectState
from citelens.store import calls
from citelens.store.database import Database
from citelens.store.tables import CALL, PROJECT

REDIRECT_LIFETIME = 30 * clock.DAY
SHORTEST_WAIT, LONGEST_WAIT = clock.HOUR // 6, clock.DAY


class Unfollowed(Struct):
    call_id: int
    at: int
    packed: str  # the answer as it is stored


def claim_newest(database: Database) -> Unfollowed | None:
    """Puts the answer off rather than marking it done, so that it comes round again if this process dies."""
    now, retry_at = clock.now(), CALL.c.links_retry_at
    query = select(*CALL.c["id", "at", "answer"]).where(
        ~CALL.c.links_followed,
        CALL.c.sources_kept,
        CALL.c.source_count > 0,
        CALL.c.removed.is_(None),
        CALL.c.at > now - REDIRECT_LIFETIME,
        # A time beyond the longest wait was set by a clock that has since been put back.
        or_(retry_at.is_(None), retry_at <= now, retry_at > now + 2 * LONGEST_WAIT),
        exists().where(PROJECT.c.id == CALL.c.project_id, PROJECT.c.state == ProjectState.ACTIVE),
    )
    with database.write() as transaction:
        row = transaction.execute(query.order_by(CALL.c.at.desc()).limit(1)).first()
        if row is None:
            return None
        transaction.execute(CALL.update().where(CALL.c.id == row.id).values(links_retry_at=now + SHORTEST_WAIT))
    return Unfollowed(*row)


def keep_found(database: Database, claimed: Unfollowed, changed: Answer | None, retry_at: int | None) -> None:
    """With no time to try again, the answer is done."""
    this = CALL.c.id == claimed.call_id
    with database.write() as transaction:
        # Links that were erased meanwhile must not come back.
        if transaction.scalar(select(exists().where(this, CALL.c.answer == claimed.packed))):
            transaction.execute(
                CALL.update().where(this).values(links_followed=retry_at is None, links_retry_at=retry_at)
            )
            if changed:
                calls.rewrite(transaction, claimed.call_id, claimed.at, answer=calls.pack(changed))

"""Stored alerts. Each belongs to a project, or, with no project, to the workspace."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, exists, func, select

from citelens import clock
from citelens.model.calls import CallStatus, Origin
from citelens.model.monitoring import Alert, AlertKind
from citelens.model.projects import ProjectState
from citelens.store.database import Database, insert
from citelens.store.tables import ALERT, CALL, PROJECT

_SHOWN = 50
_CLOCK_DRIFT = clock.HOUR


def raise_alert(connection: Connection, project_id: int | None, kind: AlertKind, event: str, **values: object) -> None:
    """Does nothing if this event has been raised before, in this project, or if the project has been deleted."""
    if connection.scalar(select(PROJECT.c.state).where(PROJECT.c.id == project_id)) is ProjectState.DELETED:
        return
    row = {
        "key": f"{kind}:{event}" if project_id is None else f"{kind}:{event}@{project_id}",
        "project_id": project_id,
        "at": clock.now(),
        "kind": kind,
        "values": values,
        "seen": False,
        "delivered": False,
    }
    connection.execute(insert(connection, ALERT).on_conflict_do_nothing(), row)


def raise_unless_recent(
    database: Database,
    project_id: int,
    kind: AlertKind,
    subject: str,
    values: Mapping[str, object],
    *,
    since: int,
    now: int,
) -> None:
    """For a state that lasts: it is not told again if the project has had an alert of its subject `since` then."""
    same = (ALERT.c.project_id == project_id, ALERT.c.key.startswith(f"{kind}:{subject}:", autoescape=True))
    # One that is dated in the future was raised under a wrong clock, and silences nothing.
    recent = ALERT.c.at.between(since, max(now, clock.now()) + _CLOCK_DRIFT)
    with database.write() as connection:
        if not connection.scalar(select(exists().where(*same, recent))):
            raise_alert(connection, project_id, kind, f"{subject}:{now}", **values)


def has_prompts_to_compare(database: Database, project_id: int, *, start: int, middle: int, end: int) -> bool:
    """Whether two prompts have monitored or imported answers both before and after `middle`.

    No change can be told from noise with fewer.
    """

    def answered(first: int, last: int) -> ColumnElement[bool]:
        shared = (CALL.c.project_id == project_id) & (CALL.c.origin != Origin.PLAYGROUND)
        return shared & (CALL.c.status == CallStatus.COMPLETE) & (CALL.c.at >= first) & (CALL.c.at < last)

    lately = select(CALL.c.prompt_id).where(answered(middle, end)).distinct().subquery()
    before = exists().where(CALL.c.prompt_id == lately.c.prompt_id, answered(start, middle))
    return len(database.rows(select(lately).where(before).limit(2))) == 2


def _of(project_id: int, with_workspace: bool) -> ColumnElement[bool]:
    own = ALERT.c.project_id == project_id
    return own | ALERT.c.project_id.is_(None) if with_workspace else own


def recent_alerts(database: Database, project_id: int, *, with_workspace: bool = False) -> list[Alert]:
    """Newest first."""
    return database.load(Alert, _of(project_id, with_workspace), order=ALERT.c.id.desc(), limit=_SHOWN)


def count_unseen(database: Database, project_id: int, *, with_workspace: bool) -> int:
    return int(database.value(select(func.count()).where(_of(project_id, with_workspace), ~ALERT.c.seen)))


def mark_seen(database: Database, project_id: int, *, with_workspace: bool) -> None:
    database.change(ALERT.update().where(_of(project_id, with_workspace), ~ALERT.c.seen).values(seen=True))


def undelivered(database: Database, since: int) -> list[Alert]:
    """Of every project and the workspace, oldest first."""
    return database.load(Alert, ~ALERT.c.delivered, ALERT.c.at > since, order=ALERT.c.id)


def set_delivered(database: Database, alert_id: int, delivered: bool) -> bool:
    """True for the one caller that changed it, so that two workers do not both post an alert."""
    unchanged = (ALERT.c.id == alert_id, ALERT.c.delivered != delivered)
    return bool(database.change(ALERT.update().where(*unchanged).values(delivered=delivered)))

"""Lists an engine's models while the page that wants them is already drawn."""

import secrets
import time
from dataclasses import dataclass

from citelens import engines
from citelens.engines.base import Connection
from citelens.jobs import local
from citelens.workspace import Workspace

_FIRST_PAINT_SECONDS = 0.6
_MOST_UNCOLLECTED = 200  # a tab that is closed never collects its list


@dataclass
class _Listing:
    connection: Connection | None  # dropped once used, as its key may have been typed
    models: list[str]


_listings: dict[str, _Listing] = {}


def start_listing(workspace: Workspace, connection: Connection) -> str:
    """Returns a ticket for `collect`."""
    ticket = secrets.token_hex(12)
    _listings[ticket] = _Listing(connection, [])
    for oldest in list(_listings)[:-_MOST_UNCOLLECTED]:
        _listings.pop(oldest, None)
    local.start(list_models, workspace, ticket)
    return ticket


@local.local_job
def list_models(_workspace: Workspace, ticket: str) -> None:
    # Loading an SDK takes a second of the processor, which the page needs first.
    time.sleep(_FIRST_PAINT_SECONDS)
    if (listing := _listings.get(ticket)) and (connection := listing.connection):
        listing.connection = None
        found = engines.list_models(connection)
        listing.models = found if isinstance(found, list) else []


def collect(workspace: Workspace, ticket: str) -> list[str] | None:
    """None while it is under way. A listing that failed is empty."""
    if local.is_running(list_models, workspace, ticket):
        return None
    return _listings.pop(ticket, _Listing(None, [])).models

"""A workspace: its settings, its folder and its database."""

import threading
from functools import lru_cache

from citelens.errors import StorageError
from citelens.i18n import _
from citelens.pricing.prices import Override, PriceList
from citelens.private_files import make_private
from citelens.settings import Settings
from citelens.store.believed_time import take_first_reading
from citelens.store.database import Database, database_url
from citelens.store.preferences import Preferences, read_preferences
from citelens.store.schema import migrate


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.home = settings.home
        # Whether a dashboard in this process shows it. Then slow work goes to `jobs.local`; a command does it itself.
        self.is_served = False
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(
                _("Cannot create the data folder {path}: {cause}.", path=self.home, cause=error.strerror)
            ) from error
        configured = settings.database_url.get_secret_value() if settings.database_url else None
        self.db = Database(database_url(configured, self.home))
        if migrate(self.db):
            take_first_reading(self.db)
        # Release 0.1 left these open to others. The folder itself may be the user's own, so it stays as it is.
        make_private(self.home / name for name in ("snapshot", "demo", "launch.lock"))

    def preferences(self) -> Preferences:
        with self.db.read() as connection:
            return read_preferences(connection)

    def keeps_sources(self, preferences: Preferences | None = None) -> bool | None:
        """Whether Gemini's links, domains and queries are stored. None until someone decides."""
        if self.settings.keep_sources is not None:
            return self.settings.keep_sources
        return (preferences or self.preferences()).keep_sources

    def prices(self, preferences: Preferences | None = None) -> PriceList:
        return _price_list((preferences or self.preferences()).overrides)


@lru_cache(maxsize=4)
def _price_list(overrides: tuple[Override, ...]) -> PriceList:
    return PriceList(overrides)


_opening = threading.Lock()
_shared_workspace = lru_cache(maxsize=8)(Workspace)


def open_workspace(settings: Settings) -> Workspace:
    """One object for each workspace in a process, so that threads share its connections and caches."""
    with _opening:
        return _shared_workspace(settings)

"""The workspace's settings: time zone, currency, what is kept and for how long."""

from functools import cache
from zoneinfo import available_timezones

from citelens.app.context import Context, manages, reads
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.pricing.money import Currency
from citelens.store.preferences import TERMS_EXPLANATION as TERMS_EXPLANATION
from citelens.store.preferences import TERMS_URL as TERMS_URL
from citelens.store.preferences import Preferences as Preferences
from citelens.store.preferences import set_preferences


@reads()
def preferences(context: Context) -> Preferences:
    return context.workspace.preferences()


@reads()
def keeps_sources(context: Context) -> bool | None:
    """Whether Gemini's links, domains and queries are stored. None until an admin decides."""
    return context.workspace.keeps_sources()


@manages
def decide_keeping(context: Context, keep: bool) -> None:
    """A yes also stores the sources of the Playground answers that were waiting for it."""
    from citelens.calling import held_sources

    set_preferences(context.db, keep_sources=keep)
    held_sources.follow_decision(context.workspace)


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones())


@manages
def set_time_zone(context: Context, name: str) -> None:
    """Schedules keep their time of day."""
    from citelens.store import schedules

    if name not in time_zones():
        raise CitelensError(_("“{name}” is not a time zone, like Asia/Tokyo.", name=name))
    schedules.set_time_zone(context.db, name)


@manages
def set_currency(context: Context, currency: Currency) -> None:
    set_preferences(context.db, currency=currency)

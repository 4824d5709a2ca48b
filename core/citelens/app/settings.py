"""The workspace's settings: time zone, currency, what is kept and for how long."""

import math
import re
from functools import cache
from zoneinfo import available_timezones

from msgspec import Struct
from msgspec.structs import replace

from citelens import clock
from citelens.app.context import Context, manages, reads
from citelens.errors import CitelensError
from citelens.i18n import N_, _
from citelens.jobs import scrubbing
from citelens.jobs.scrubbing import STILL_OWED as STILL_OWED
from citelens.jobs.scrubbing import told_truly as told_truly
from citelens.pricing.money import Currency
from citelens.store import expiry
from citelens.store.preferences import MAX_RETENTION_DAYS as MAX_RETENTION_DAYS
from citelens.store.preferences import Preferences as Preferences
from citelens.store.preferences import read_preferences, set_preferences, write_preferences

TERMS_URL = "https://ai.google.dev/gemini-api/terms"
TERMS_EXPLANATION = N_(
    "Google's standard terms forbid collecting and analysing the links in grounded answers, and tracking citations "
    "does just that. Keep Gemini's links, domains and queries only if your agreement with Google allows it."
)


class RetentionChange(Struct, frozen=True):
    """New retention times, and what saving them would erase. It is what an admin confirms."""

    days: dict[str, int]  # by preference: `history_days`, `monitoring_days`, or both
    at: int
    answers: int  # in every project


class Erased(Struct, frozen=True):
    answers: int
    is_scrubbed: bool  # whether every copy on disk is gone yet


@reads()
def preferences(context: Context) -> Preferences:
    """Someone limited to some projects is not told the workspace's caps."""
    stored = context.workspace.preferences()
    return replace(stored, monthly_cap=None, daily_cap=None) if context.is_limited else stored


@reads()
def keeps_sources(context: Context) -> bool | None:
    """Whether Gemini's links, domains and queries are stored. None until an admin decides."""
    return context.workspace.keeps_sources()


@manages
def is_keeping_fixed(context: Context) -> bool:
    """By CITELENS_KEEP_SOURCES, which outranks any decision."""
    return context.workspace.settings.keep_sources is not None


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
    if not re.fullmatch("[A-Z]{3}", currency.code) or not 0 < currency.per_usd < math.inf:
        raise CitelensError(_("A currency needs a three-letter code, like JPY, and a rate above 0."))
    set_preferences(context.db, currency=currency)


@manages
def follow_links(context: Context, on: bool) -> None:
    """Whether Google's redirects are followed in the background, to find each cited page."""
    if on and not context.workspace.keeps_sources():
        raise CitelensError(_("Links can be followed only if they are kept."))
    set_preferences(context.db, follow_links=on)


@manages
def read_titles(context: Context, on: bool) -> None:
    set_preferences(context.db, read_titles=on)


@manages
def erase_gemini_sources(context: Context) -> Erased:
    return Erased(expiry.erase_gemini_sources(context.db), scrubbing.scrub_briefly(context.workspace))


def _check_days(days: dict[str, int]) -> None:
    for name, value in days.items():
        if name not in ("history_days", "monitoring_days") or not 1 <= value <= MAX_RETENTION_DAYS:
            raise CitelensError(_("Answers are kept for 1 to {n:,} days.", n=MAX_RETENTION_DAYS))


@manages
def plan_retention(context: Context, /, **days: int) -> RetentionChange:
    _check_days(days)
    now = clock.now()
    with context.db.read() as connection:
        expired = expiry.expired_ids(connection, replace(read_preferences(connection), **days), now)
    return RetentionChange(days, now, len(expired))


@manages
def change_retention(context: Context, change: RetentionChange) -> Erased:
    """Saves the times, and erases; unless that would now take more than was confirmed."""
    from citelens.jobs import retention

    _check_days(change.days)
    with context.db.write() as transaction:
        expired = expiry.expired_ids(transaction, replace(read_preferences(transaction), **change.days), change.at)
        if len(expired) > change.answers:
            raise CitelensError(_("Nothing was saved: this would now erase more answers than it said. Save again."))
        write_preferences(transaction, **change.days)
    erased = retention.erase_texts(context.db, expired, routine=False)
    return Erased(erased, not erased or scrubbing.scrub_briefly(context.workspace))


@manages
def is_scrub_owed(context: Context) -> bool:
    """Whether traces of something erased are still on disk."""
    return scrubbing.is_owed(context.workspace)


@manages
def finish_scrubbing(context: Context) -> bool:
    """For commands: does now what an earlier process left undone. False if traces remain."""
    return scrubbing.scrub(context.workspace) or not scrubbing.is_owed(context.workspace)


@reads()
def resume_scrubbing(context: Context) -> None:
    """For pages: has any such work taken up in the background."""
    scrubbing.scrub_in_background(context.workspace)

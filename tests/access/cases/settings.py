from citelens import clock
from citelens.app import settings
from citelens.pricing.money import Currency
from tests.access.table import ADMIN, VIEWER, Case

LATER = settings.RetentionChange({"history_days": 1}, clock.now() + 9 * clock.DAY, answers=99)

CASES = [
    Case(settings.preferences, VIEWER),
    Case(settings.keeps_sources, VIEWER),
    Case(settings.resume_scrubbing, VIEWER),
    Case(settings.is_keeping_fixed, ADMIN),
    Case(settings.decide_keeping, ADMIN, lambda use, things: use(True)),
    Case(settings.set_time_zone, ADMIN, lambda use, things: use("Asia/Tokyo"), sweeping=True),
    Case(settings.set_currency, ADMIN, lambda use, things: use(Currency("JPY", 150))),
    Case(settings.follow_links, ADMIN, lambda use, things: use(False)),
    Case(settings.read_titles, ADMIN, lambda use, things: use(True)),
    Case(settings.erase_gemini_sources, ADMIN, sweeping=True),
    Case(settings.plan_retention, ADMIN, lambda use, things: use(history_days=1), sweeping=True),
    Case(settings.change_retention, ADMIN, lambda use, things: use(LATER), sweeping=True),
    Case(settings.is_scrub_owed, ADMIN),
    Case(settings.finish_scrubbing, ADMIN),
]

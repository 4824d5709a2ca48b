"""This month: what is spent, where it will end, and what is left."""

from datetime import date
from decimal import Decimal

import streamlit as st

from citelens import clock
from citelens.analytics.coverage import HISTORY_DAYS
from citelens.analytics.forecast import month_forecast
from citelens.analytics.snapshot import Snapshot
from citelens.analytics.spend import allowance_reset
from citelens.engines import connection_name
from citelens.i18n import _, ngettext
from citelens.model.cost import Allowance, Course, Forecast
from citelens.model.engines import split_model
from citelens.model.projects import TODO_PROJECT
from citelens.model.selection import Period
from citelens.pricing.money import to_nano
from citelens.render import table as cells
from citelens.render.numbers import DASH
from citelens.store import budget
from citelens.store.prompts import set_sizes
from citelens.store.schedules import enabled_schedules
from citelens.ui import components, say
from citelens.ui.cost import charts
from citelens.ui.filters import remembered
from citelens.ui.session import Visit


def forecast_of(visit: Visit, snapshot: Snapshot) -> Forecast:
    now = clock.now()
    plans = repr((enabled_schedules(visit.db, TODO_PROJECT), set_sizes(visit.db, TODO_PROJECT)))
    return remembered(
        snapshot,
        ("forecast", now // (clock.HOUR // 4), visit.preferences, plans),
        lambda: month_forecast(snapshot, now),
    )


def _allowances(visit: Visit, forecast: Forecast) -> list[Allowance]:
    """The pools that are drawn on, the nearest to running out first. With none, the default model's."""
    if forecast.allowances or forecast.awaits_import:
        return sorted(forecast.allowances, key=lambda each: each.used / each.limit, reverse=True)
    settings, now = visit.workspace.settings, clock.now()
    engine, model = split_model(settings.model)
    rule = visit.workspace.prices(visit.preferences).tariff(engine, model, now, vertex=settings.use_vertex).rule
    if not (rule.pool and rule.allowance):
        return []
    return [Allowance(connection_name(settings, engine), rule.pool, 0, rule.allowance, allowance_reset(rule.pool, now))]


def _pool_names(allowance: Allowance) -> tuple[str, str]:
    return _("Imports") if allowance.connection == "import" else allowance.connection, allowance.pool.partition(":")[2]


def _month_end(visit: Visit, forecast: Forecast) -> None:
    money = visit.money
    if forecast.at_list is None:
        say.figure(_("Month-end forecast"), DASH, _("Too little recent data."))
        return
    span = (
        f"{money(forecast.low)}–{money(forecast.high)}" if forecast.low is not None else _("too few days for a range")
    )
    say.figure(
        _("Month-end forecast"),
        money(forecast.after_allowance),
        _("{amount} at list price ({range})", amount=money(forecast.at_list), range=span),
        _(
            "Spend so far, plus the scheduled runs still to come ({scheduled} at list price), plus the other calls of "
            "a mean day, over {days} recent days, at the prices of the days that remain. The 90% range covers how "
            "those days vary, not a change of plan.",
            scheduled=money(forecast.scheduled),
            days=forecast.history_days,
        ),
    )


def _missing_imports(forecast: Forecast) -> None:
    if hole := forecast.hole:
        say.info(
            _(
                "No imported log covers {days}. The forecast fills those days in; the other figures leave them out.",
                days=Period(hole[0], hole[-1], is_partial=False),
            )
        )
    if (end := forecast.imports_end) is None:
        return
    if forecast.imported_days:
        say.info(
            ngettext(
                "Imported calls end on {day}. The forecast takes each day since to be like the {n} day imported; "
                "the other figures leave those days out.",
                "Imported calls end on {day}. The forecast takes each day since to be like the last {n} days imported; "
                "the other figures leave those days out.",
                forecast.imported_days,
                day=end,
            )
        )
    # Beside live calls, a log that was imported once and long ago is no news.
    elif forecast.live is None or (forecast.month - end).days <= HISTORY_DAYS:
        say.info(
            _("Imported calls end on {day}: too little recent data to forecast them. Import a newer log.", day=end)
        )


def headline(visit: Visit, forecast: Forecast) -> None:
    money, so_far = visit.money, forecast.so_far
    with visit.db.read() as connection:
        caps = budget.caps(connection, TODO_PROJECT, visit.preferences, clock.now())
    not_imported = _("Nothing is imported for this month yet.")
    with st.grid(4, min_column_width=200):
        at_list = _("{amount} at list price, before free allowances", amount=money(so_far.total_list))
        say.figure(
            _("This month so far"),
            DASH if forecast.awaits_import else money(so_far.total),
            not_imported if forecast.awaits_import else at_list,
            _("An estimate from published prices, imports included. The provider's invoice is the truth."),
        )
        _month_end(visit, forecast)
        meaning = _("Caps count live calls at list price, so they hold even if other apps use up the free allowance.")
        note = " ".join(cap.describe(visit.preferences.currency) for cap in caps) or _("No cap is set.")
        if caps and forecast.has_imports:
            note += " " + _("Imports do not count.")
        say.figure(_("Budget left"), money(caps[0].left) if caps else DASH, note, meaning)
        left, note = DASH, not_imported if forecast.awaits_import else ""
        if allowances := _allowances(visit, forecast):
            pool = allowances[0]
            left = f"{pool.left:,}"
            note = _("of {limit:,}; resets {time}", limit=pool.limit, time=visit.time(pool.resets_at))
            note += f" ({_(', ').join(_pool_names(pool))})"
        meaning = _("As far as Citelens can see: other apps on the same project draw on it too.")
        say.figure(_("Free searches left"), left, note, meaning)
    _missing_imports(forecast)


def _chart(visit: Visit, title: str, month: date, course: Course, cap: Decimal | None) -> None:
    say.heading(title)
    if not course.daily and course.at_list is None:
        say.caption(_("Too little recent data."))
        return
    figure = charts.month_outlook(month, course, None if cap is None else to_nano(cap), visit.preferences.currency)
    st.plotly_chart(figure, config={"displayModeBar": False}, alt=title)


def outlook(visit: Visit, forecast: Forecast) -> None:
    # A cap is drawn only against what it counts.
    cap = visit.preferences.monthly_cap
    _chart(visit, _("This month, at list price"), forecast.month, forecast, None if forecast.has_imports else cap)
    if forecast.has_imports and forecast.live and cap is not None:
        _chart(visit, _("Live calls, against the cap"), forecast.month, forecast.live, cap)
    if allowances := _allowances(visit, forecast):
        say.heading(
            _("Free allowances"), _("Pooled for each connection, on Pacific time. Imports have a pool of their own.")
        )
        columns = [
            *map(cells.words, (_("Connection"), _("Pool"), _("Resets"))),
            *map(cells.Column, (_("Used"), _("Left"))),
        ]
        rows = [
            [
                *map(cells.text, (*_pool_names(each), visit.time(each.resets_at))),
                cells.number(each.used),
                cells.number(each.left),
            ]
            for each in allowances
        ]
        components.table(cells.Table(columns, rows), "allowances", _("Free allowances"))

"""This month: what is spent, where it will end, and what is left."""

import streamlit as st

from citelens import clock
from citelens.analytics.forecast import Forecast, month_forecast
from citelens.analytics.snapshot import Snapshot
from citelens.analytics.spend import Allowance, allowance_reset
from citelens.cost import budget
from citelens.cost.money import to_nano
from citelens.engines import connection_name, split_model
from citelens.i18n import _
from citelens.render import table as cells
from citelens.render.numbers import DASH
from citelens.store.prompts import set_sizes
from citelens.store.schedules import enabled_schedules
from citelens.ui import components, figures, say
from citelens.ui.filters import remembered
from citelens.ui.session import Visit


def forecast_of(visit: Visit, snapshot: Snapshot) -> Forecast:
    now = clock.now()
    plans = repr((enabled_schedules(visit.db), set_sizes(visit.db)))
    return remembered(
        snapshot,
        ("forecast", now // (clock.HOUR // 4), visit.preferences, plans),
        lambda: month_forecast(snapshot, now),
    )


def _main_allowance(visit: Visit, forecast: Forecast) -> Allowance | None:
    """The default model's pool, whether or not it has been drawn on."""
    settings, now = visit.workspace.settings, clock.now()
    engine, model = split_model(settings.model)
    rule = visit.workspace.prices(visit.preferences).tariff(engine, model, now, vertex=settings.use_vertex).rule
    live = [each for each in forecast.allowances if each.connection != "import"]
    if live or not (rule.pool and rule.allowance):
        return next((each for each in live if each.pool == rule.pool), live[0] if live else None)
    return Allowance(connection_name(settings, engine), rule.pool, 0, rule.allowance, allowance_reset(rule.pool, now))


def headline(visit: Visit, forecast: Forecast) -> None:
    money, so_far = visit.money, forecast.so_far
    with visit.db.read() as connection:
        caps = budget.caps(connection, visit.preferences, clock.now())
    with st.grid(4, min_column_width=200):
        say.figure(
            _("This month so far"),
            money(so_far.total),
            _("{amount} at list price, before free allowances", amount=money(so_far.total_list)),
            _("An estimate from published prices, imports included. The provider's invoice is the truth."),
        )
        span = (
            f"{money(forecast.low)}–{money(forecast.high)}"
            if forecast.low is not None
            else _("too few days for a range")
        )
        say.figure(
            _("Month-end forecast"),
            money(forecast.after_allowance),
            _("{amount} at list price ({range})", amount=money(forecast.at_list), range=span),
            _(
                "Spend so far, plus the scheduled runs still to come ({scheduled} at list "
                "price), plus the daily mean of "
                "other calls over the last {days} days. The 90% range covers how those days "
                "vary, not changes of plan or price.",
                scheduled=money(forecast.scheduled),
                days=forecast.history_days,
            ),
        )
        meaning = _("Caps count live calls at list price, so they hold even if other apps use up the free allowance.")
        note = " ".join(cap.describe(visit.preferences.currency) for cap in caps) or _("No cap is set.")
        say.figure(_("Budget left"), money(caps[0].left) if caps else DASH, note, meaning)
        allowance = _main_allowance(visit, forecast)
        note = (
            _("of {limit:,}; resets {time}", limit=allowance.limit, time=visit.time(allowance.resets_at))
            if allowance
            else ""
        )
        meaning = _("As far as Citelens can see: other apps on the same project draw on it too.")
        say.figure(_("Free searches left"), f"{allowance.left:,}" if allowance else DASH, note, meaning)


def outlook(visit: Visit, forecast: Forecast) -> None:
    cap = visit.preferences.monthly_cap
    say.heading(_("This month, at list price"))
    figure = figures.month_outlook(forecast, None if cap is None else to_nano(cap), visit.preferences.currency)
    st.plotly_chart(figure, config={"displayModeBar": False}, alt=_("This month, at list price"))
    if forecast.allowances:
        say.heading(
            _("Free allowances"), _("Pooled for each connection, on Pacific time. Imports have a pool of their own.")
        )
        columns = [
            *map(cells.words, (_("Connection"), _("Pool"), _("Resets"))),
            *map(cells.Column, (_("Used"), _("Left"))),
        ]
        rows = [
            [
                *map(cells.text, (each.connection, each.pool.partition(":")[2], visit.time(each.resets_at))),
                cells.number(each.used),
                cells.number(each.left),
            ]
            for each in forecast.allowances
        ]
        components.table(cells.Table(columns, rows), "allowances", _("Free allowances"))

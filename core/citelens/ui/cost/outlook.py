"""This month: what is spent, where it will end, and what is left."""

from collections.abc import Iterator, Sequence
from datetime import date

import streamlit as st
from msgspec.structs import replace

from citelens.app.cost import ThisMonth
from citelens.i18n import _, ngettext
from citelens.model.cost import Allowance, CostQuery, Course, Forecast
from citelens.model.projects import ProjectState
from citelens.model.selection import Period
from citelens.render import table as cells
from citelens.render.numbers import DASH
from citelens.render.pieces import badge
from citelens.ui import components, say
from citelens.ui.cost import charts
from citelens.ui.cost.page import Coverage, tell_of_copies
from citelens.ui.session import Visit


def _pool_names(allowance: Allowance) -> tuple[str, str]:
    return _("Imports") if allowance.connection == "import" else allowance.connection, allowance.pool.partition(":")[2]


def _so_far(visit: Visit, forecast: Forecast, covers: Coverage) -> None:
    amount = visit.money(forecast.so_far.total)
    label = _("This month so far, at list price") if visit.context.is_limited else _("This month so far")
    if forecast.awaits_import:
        amount, note = DASH, _("Nothing is imported for this month yet.")
    elif visit.context.is_limited:
        note = _("Free allowances are not taken off, so the bill may be lower.")
    else:
        note = _("After free allowances; {amount} at list price", amount=visit.money(forecast.so_far.total_list))
    meaning = _("An estimate from published prices, imports included. The provider's invoice is the truth.")
    say.figure(label, amount, note, meaning, covers.tag)


def _month_end(visit: Visit, forecast: Forecast, covers: Coverage) -> None:
    money, label = visit.money, _("Month-end forecast")
    if forecast.at_list is None:
        say.figure(label, DASH, _("Too little recent data."), tag=covers.tag)
        return
    if visit.context.project.state is ProjectState.ARCHIVED and not covers.whole_workspace:
        say.figure(label, money(forecast.so_far.total), _("It is archived, so it spends no more."), tag=covers.tag)
        return
    span = _("too few days for a range") if forecast.low is None else f"{money(forecast.low)}–{money(forecast.high)}"
    if forecast.after_allowance is None:
        amount, note = forecast.at_list, _("At list price ({range})", range=span)
    else:
        amount = forecast.after_allowance
        note = _("After free allowances; {amount} at list price ({range})", amount=money(forecast.at_list), range=span)
    meaning = _(
        "Spend so far, plus the scheduled runs still to come ({scheduled} at list price), plus the other calls of "
        "a mean day, over {days} recent days, at the prices of the days that remain. The 90% range covers how "
        "those days vary, not a change of plan.",
        scheduled=money(forecast.scheduled),
        days=forecast.history_days,
    )
    say.figure(label, money(amount), note, meaning, covers.tag)


def _budget_left(visit: Visit, month: ThisMonth, covers: Coverage) -> None:
    left, tag, notes, currency = DASH, None, [], visit.preferences.currency
    if tightest := month.tightest_cap:
        left = currency.show(tightest.left, part_of=tightest.limit)
        tag = covers.workspace_tag if tightest.project is None else covers.project_tag
        # The tag says whose these are. Another's cap is named only if it would stop a call first.
        for cap in month.caps:
            if cap.project == tightest.project:
                notes.append((replace(cap, project=None, is_shared=False) if tag else cap).describe(currency))
            elif cap.left < min(each.left for each in month.caps if each.project == tightest.project):
                notes.append(cap.describe(currency))
        if month.forecast.has_imports:
            notes.append(_("Imports do not count."))
    if visit.context.is_limited:
        notes = [*(notes or [_("This project has no cap of its own.")]), _("The workspace's caps apply too.")]
    meaning = _("Caps count live calls at list price, so they hold even if other apps use up the free allowance.")
    say.figure(_("Budget left"), left, " ".join(notes) or _("No cap is set."), meaning, tag)


def _free_searches(visit: Visit, month: ThisMonth, covers: Coverage) -> None:
    left, note = DASH, _("Nothing is imported for this month yet.") if month.forecast.awaits_import else ""
    if month.allowances:
        pool = month.allowances[0]
        left = f"{pool.left:,}"
        connection, models = _pool_names(pool)
        values = {"limit": pool.limit, "models": models, "time": visit.time(pool.resets_at)}
        if pool.connection == "import":
            note = _("Imported {models} calls get {limit:,}. Resets {time}.", **values)
        else:
            note = _(
                "Live {models} calls through {connection} get {limit:,}. Resets {time}.",
                connection=connection,
                **values,
            )
    meaning = _("As far as Citelens can see: other apps on the same Google Cloud project draw on it too.")
    say.figure(_("Free searches left"), left, note, meaning, covers.workspace_tag if month.allowances else None)


def _missing_imports(forecast: Forecast) -> Iterator[str]:
    if hole := forecast.hole:
        yield _(
            "No imported log covers {days}. The forecast fills those days in; the other figures leave them out.",
            days=Period(hole[0], hole[-1], is_partial=False),
        )
    if forecast.imports_lapsed:
        yield _(
            "Imported calls end on {day}: too little recent data to forecast them. Import a newer log.",
            day=forecast.imports_end,
        )
    elif forecast.imports_end and forecast.imported_days:
        yield ngettext(
            "Imported calls end on {day}. The forecast takes each day since to be like the {n} day imported; "
            "the other figures leave those days out.",
            "Imported calls end on {day}. The forecast takes each day since to be like the last {n} days imported; "
            "the other figures leave those days out.",
            forecast.imported_days,
            day=forecast.imports_end,
        )


def headline(visit: Visit, month: ThisMonth, covers: Coverage) -> None:
    shows_allowances = not visit.context.is_limited
    with st.grid(4 if shows_allowances else 3, min_column_width=200):
        _so_far(visit, month.forecast, covers)
        _month_end(visit, month.forecast, covers)
        _budget_left(visit, month, covers)
        if shows_allowances:
            _free_searches(visit, month, covers)
    if not covers.whole_workspace:
        for text in _missing_imports(month.forecast):
            say.info(text)
    elif behind := [project.name for project, part in month.forecast.by_project if any(_missing_imports(part))]:
        names = _(", ").join(behind)
        say.info(_("Imported logs leave days out in these projects, whose own pages say which: {names}.", names=names))


def _chart(visit: Visit, title: str, month: date, course: Course, cap: int | None) -> None:
    say.heading(title)
    if not course.daily and course.at_list is None:
        say.caption(_("Too little recent data."))
        return
    figure = charts.month_outlook(month, course, cap, visit.preferences.currency)
    st.plotly_chart(figure, config={"displayModeBar": False}, alt=title)


def _by_project(visit: Visit, month: ThisMonth) -> None:
    currency, forecast = visit.preferences.currency, month.forecast
    parts = [(project, part) for project, part in forecast.by_project if part.so_far.calls or part.at_list]
    if not parts:
        return

    def amounts(*of: Forecast) -> list[cells.Cell]:
        known = [sum(each.so_far.total_list for each in of), sum(each.so_far.total for each in of)]
        ends = [[each.at_list for each in of], [each.after_allowance for each in of]]
        return [
            *(cells.money(nano, currency) for nano in known),
            *(cells.unknown() if None in end else cells.money(sum(filter(None, end)), currency) for end in ends),
        ]

    archived = {ProjectState.ARCHIVED: badge(_("archived"))}
    rows = [
        [cells.text(project.name, after=archived.get(project.state, "")), *amounts(part)]
        for project, part in sorted(parts, key=lambda pair: -(pair[1].at_list or pair[1].so_far.total_list))
        if project.state is not ProjectState.DELETED
    ]
    if deleted := [part for project, part in parts if project.state is ProjectState.DELETED]:
        rows.append([cells.text(_("(deleted projects)")), *amounts(*deleted)])
    rows.append([cells.text(_("Total")), *amounts(forecast)])
    labels = (
        _("So far, at list price"),
        _("So far, after allowance"),
        _("Month-end, at list price"),
        _("Month-end, after allowance"),
    )
    say.heading(title := _("By project"))
    columns = [cells.words(_("Project")), *(cells.money_column(label, currency) for label in labels)]
    components.table(cells.Table(columns, rows), "forecast-by-project", title)
    if forecast.at_list is not None and any(part.at_list is None for _project, part in parts):
        say.caption(_("A project with too little recent data is in the month-end total with its spend so far."))


def _allowances(visit: Visit, allowances: Sequence[Allowance], covers: Coverage) -> None:
    meaning = _("Pooled for each connection, on Pacific time. Imports have a pool of their own.")
    say.heading(_("Free allowances, shared by all projects") if covers.project else _("Free allowances"), meaning)
    columns = [*map(cells.words, (_("Connection"), _("Pool"), _("Resets"))), *map(cells.Column, (_("Used"), _("Left")))]
    rows = [
        [*map(cells.text, (*_pool_names(each), visit.time(each.resets_at))), *map(cells.number, (each.used, each.left))]
        for each in allowances
    ]
    components.table(cells.Table(columns, rows), "allowances", _("Free allowances"))


def outlook(visit: Visit, query: CostQuery, month: ThisMonth, covers: Coverage) -> None:
    tell_of_copies(visit, query)
    forecast, cap = month.forecast, month.monthly_cap
    title = _("This month, at list price")
    if covers.tag:
        title = _("{whose}: this month, at list price", whose=covers.tag[0])
    # A cap is drawn only against what it counts.
    _chart(visit, title, forecast.month, forecast, None if forecast.has_imports else cap)
    _by_project(visit, month)
    if forecast.has_imports and forecast.live and cap is not None:
        _chart(visit, _("Live calls, against the cap"), forecast.month, forecast.live, cap)
    if month.allowances:
        _allowances(visit, month.allowances, covers)

"""The headline, the leaderboards and the trend."""

from datetime import date

import streamlit as st
from msgspec.structs import replace

from citelens import engines
from citelens.analytics.citations import By
from citelens.analytics.selection import Selection, bucket_last
from citelens.i18n import _
from citelens.render import numbers
from citelens.render import table as cells
from citelens.ui import asking, components, figures, say, url
from citelens.ui.brands import rescan_in_background
from citelens.ui.calls import show_behind
from citelens.ui.citations import tables
from citelens.ui.citations.board import SHOWN_DOMAINS, Board
from citelens.ui.filters import grain_picker, usual_grain
from citelens.ui.session import Visit

FEW_PROMPTS = 10
TREND_LINES = 8


def show_citing(
    board: Board,
    by: By,
    name: str | None,
    selection: Selection | None = None,
    subject: str = "",
    condition: str = "true",
) -> None:
    scope = board.scope(by, selection)
    cited = "" if name is None else _("Answers that cite {name}", name=board.label(by, name))
    show_behind(board.visit, " · ".join(filter(None, (cited, subject))), scope, f"{scope.citing(name)} AND {condition}")


def nothing_to_count(visit: Visit, has_calls: bool) -> None:
    asking.keeping_question(visit)
    if has_calls and not visit.workspace.keeps_sources(visit.preferences):
        say.info(_("Gemini's answers are being stored without their sources, so there are no citations to count."))
    else:
        say.info(
            _(
                "No answers to count yet. Ask in the Playground, run a prompt set in Monitors, "
                "or import saved responses."
            )
        )
    with st.container(horizontal=True):
        st.page_link("playground.py", label=_("Playground"), icon=":material/science:")
        st.page_link("monitors.py", label=_("Monitors"), icon=":material/schedule:")
        st.page_link("data.py", label=_("Import"), icon=":material/upload:")


def headline(board: Board) -> bool:
    """False if the filter leaves nothing to show."""
    leaders = board.leaders(board.main)
    if leaders.left_out.awaiting_rescan:
        rescan_in_background(board.visit.workspace)
        say.info(
            _(
                "Answers are being searched for new aliases; {n:,} are not yet in the mention rates.",
                n=leaders.left_out.awaiting_rescan,
            )
        )
    if not leaders.totals.answers:
        say.info(_("No answers match this filter. Try a longer period, or fewer filters."))
        say.caption(tables.denominator(board, leaders))
        return bool(leaders.left_out.branded)
    if board.own:
        name = board.own[0]
        if len(board.own) > 1:
            name = url.choice(st.selectbox, _("Our brand"), {own: own for own in board.own}, "own", name, width=260)
        row, moves = next(row for row in leaders.rows if row.name == name), board.brand_moves()
        change, rivals = moves.changes.get(name), [other for other in leaders.rows if other is not row]
        with st.grid(3, min_column_width=220):
            say.figure(
                _("{name} is cited in", name=name),
                numbers.percent_range(row.rate_min, row.rate_max),
                tables.interval_note(row),
                tables.rate_meaning(),
            )
            note = (
                _(
                    "Best competitor: {name}, {rate}",
                    name=rivals[0].name,
                    rate=numbers.percent_range(rivals[0].rate_min, rivals[0].rate_max),
                )
                if rivals
                else _("Add competitors in Brands.")
            )
            say.figure(
                _("Our place"),
                tables.place_of(row, leaders.rows),
                note,
                _("By citation rate. Where intervals overlap, the order may be luck."),
            )
            value = _("{points} points", points=numbers.points(change.difference)) if change else numbers.DASH
            verdict = (cells.verdict(change), "violet" if change.is_real else "gray") if change else None
            say.figure(
                _("Change on the period before"), value, tables.change_note(change), tables.change_meaning(), verdict
            )
        if warning := tables.model_warning(board):
            say.warning(warning)
    else:
        st.page_link(
            "brands.py",
            label=_("Add your own brand and its competitors, to see your rate, your place and your gaps."),
            icon=":material/add_circle:",
        )
    say.caption(tables.denominator(board, leaders))
    if leaders.totals.prompts < FEW_PROMPTS:
        say.caption(
            _("So few prompts give wide intervals. A set of 30 or more, with 3 repeats, gives figures to act on.")
        )
    return True


def leaderboard(board: Board, by: By) -> None:
    containing = ""
    if by == "domain":
        containing = url.text(
            _("Find a domain"),
            "q",
            placeholder=_("Find a domain"),
            icon=":material/search:",
            label_visibility="collapsed",
            width=300,
        )
    leaders = board.leaders(by, containing)
    if not leaders.rows:
        say.info(
            _("No cited domain matches.")
            if by == "domain"
            else _("No answers match this filter. Try a longer period, or fewer filters.")
        )
        return
    table = tables.leaderboard(board, by, leaders.rows, board.brand_moves().changes if by == "brand" else None)

    def everything() -> bytes:
        return tables.leaderboard(board, by, board.scope(by, board.selection).standings()).csv()

    if picked := components.table(table, f"{by}s", table.columns[0].label, csv=everything if by == "domain" else None):
        show_citing(board, by, leaders.rows[picked[0]].name)
    if by == "domain":
        note = _("The first {n}; the CSV has all.", n=SHOWN_DOMAINS) * (len(leaders.rows) == SHOWN_DOMAINS)
        say.caption(f"{note} {tables.denominator(board, leaders) * (by != board.main)}")


def by_engine(board: Board) -> None:
    if len(board.facets.engines) < 2 or board.selection.engine or not st.toggle(_("Split by engine")):
        return
    by, names = board.main, [row.name for row in board.leaders(board.main).rows]
    for engine in board.facets.engines:
        selection = replace(board.selection, engine=engine)
        scope = board.scope(by, selection)
        if rows := scope.standings(names):
            say.heading(engines.engine_label(engine))
            say.caption(
                _(
                    "Answers: {answers:,}. Prompts: {prompts:,}.",
                    answers=scope.totals.answers,
                    prompts=scope.totals.prompts,
                )
            )
            if picked := components.table(tables.leaderboard(board, by, rows), f"engine-{engine}", engine):
                show_citing(board, by, rows[picked[0]].name, selection, engines.engine_label(engine))


def trend_names(board: Board, by: By) -> list[str]:
    """Ours, then the best of the rest. A rate that is only a range has no line."""
    names = [row.name for row in board.leaders(by).rows if row.rate is not None]
    return sorted(names, key=lambda name: name not in board.own)[: TREND_LINES if by == "brand" else 5]


def trend(board: Board) -> None:
    with st.container(horizontal=True):
        by: By = "domain"
        if (
            board.brands
            and url.segments(_("Show"), {"brand": _("Brands"), "domain": _("Domains")}, "by", "brand") == "brand"
        ):
            by = "brand"
        grain = grain_picker(usual_grain(board.selection, board.facets, daily_up_to=31))
    if not (names := trend_names(board, by)):
        say.info(_("No cited domain matches."))
        return
    found = board.trend(by, names, grain)
    figure = figures.trend(found, board.line_colours(by, names), {name: board.label(by, name) for name in names})
    if point := components.chart(figure, "trend", _("Citation rate over time")):
        start = date.fromisoformat(point["x"][:10])
        period = board.selection.within(start, bucket_last(start, grain))
        show_citing(board, by, names[point["curve_number"]], period, f"{period.first} – {period.last}")
    with st.container(horizontal=True, vertical_alignment="center"):
        say.caption(
            _(
                "Bands are 95% intervals; dotted lines mark a new model. Days are in {zone}. "
                "Click a point for its answers.",
                zone=board.visit.preferences.zone,
            )
        )
        components.csv_button("trend", lambda: tables.trend_table(board, by, found).csv())

"""The headline and the leaderboards."""

import streamlit as st
from msgspec.structs import replace

from citelens.analytics.citations import By, Standing
from citelens.i18n import _
from citelens.model.engines import engine_label
from citelens.model.selection import Selection
from citelens.render import numbers
from citelens.render import table as cells
from citelens.ui import asking, components, say, url
from citelens.ui.calls import show_behind
from citelens.ui.citations import tables
from citelens.ui.citations.board import SHOWN_DOMAINS, Board, leading_rows
from citelens.ui.long_tables import first_rows
from citelens.ui.session import Visit

FEW_PROMPTS = 10


def show_citing(
    board: Board,
    by: By,
    name: str | None,
    selection: Selection | None = None,
    subject: str = "",
    condition: str = "true",
) -> None:
    scope = board.scope(by, selection)
    if name is None:
        cited = ""
    elif scope.is_in_doubt(name):
        cited = _("Answers that may cite {name}", name=name)
    else:
        cited = _("Answers that cite {name}", name=board.label(by, name))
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


def our_brand(board: Board) -> str:
    """The one that the headline is about, once that has been drawn."""
    chosen = st.query_params.get("own", "")
    return chosen if chosen in board.own else board.own[0]


def _our_figures(board: Board, rows: list[Standing]) -> None:
    if len(board.own) > 1:
        url.choice(st.selectbox, _("Our brand"), {own: own for own in board.own}, "own", board.own[0], width=260)
    name, moves = our_brand(board), board.brand_moves()
    row, change = next(row for row in rows if row.name == name), moves.changes.get(name)
    with st.grid(3, min_column_width=220):
        say.figure(
            _("{name} may be cited in", name=name) if row.may_cite else _("{name} is cited in", name=name),
            numbers.percent_range(row.rate_min, row.rate_max),
            tables.interval_note(row),
            tables.rate_meaning(),
        )
        say.figure(
            _("Our place"),
            tables.place_of(row, rows) or numbers.DASH,
            tables.rival_note(board, rows),
            _("By citation rate. Where intervals overlap, the order may be luck."),
        )
        say.figure(
            _("Change on the period before"),
            _("{points} points", points=numbers.points(change.difference)) if change else numbers.DASH,
            tables.change_note(moves, name),
            tables.change_meaning(),
            (cells.verdict(change), "violet" if change.is_real else "gray") if change else None,
        )
    if warning := tables.model_warning(board):
        say.warning(warning)


def headline(board: Board) -> bool:
    """False if the filter leaves nothing to show."""
    leaders = board.leaders(board.main)
    if not leaders.totals.answers:
        say.info(_("No answers match this filter. Try a longer period, or fewer filters."))
        say.caption(tables.denominator(board, leaders))
        return bool(leaders.left_out.branded)
    if board.own:
        _our_figures(board, leaders.rows)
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


def domain_search() -> str:
    """What was last typed on the Domains tab."""
    return st.query_params.get("q", "").strip()


def _standings(board: Board, by: By, selection: Selection, table: cells.Table, name: str, label: str) -> str | None:
    """Draws a leaderboard, and gives the name that was clicked. Domains are many, so only the CSV has them all."""
    if by == "brand":
        picked = components.table(table, name, label)
    else:
        containing = domain_search()

        def everything(now: Board) -> bytes:
            return tables.leaderboard(now, by, now.scope(by, selection).standings(containing=containing)).csv()

        picked = first_rows(table, SHOWN_DOMAINS, name, label, board.later(everything))
    return str(table.ids[picked[0]]) if picked and table.ids else None


def leaderboard(board: Board, by: By) -> None:
    if by == "domain":
        url.text(
            _("Find a domain"),
            "q",
            placeholder=_("Find a domain"),
            icon=":material/search:",
            label_visibility="collapsed",
            width=300,
        )
    leaders = board.leaders(by, domain_search() if by == "domain" else "")
    if not leaders.rows:
        say.info(
            _("No cited domain matches.")
            if by == "domain"
            else _("No answers match this filter. Try a longer period, or fewer filters.")
        )
        return
    table = tables.leaderboard(board, by, leaders.rows, board.brand_moves().changes if by == "brand" else None)
    if (name := _standings(board, by, board.selection, table, f"{by}s", table.columns[0].label)) is not None:
        show_citing(board, by, name)
    if by != board.main:
        say.caption(tables.denominator(board, leaders))


def by_engine(board: Board) -> None:
    if len(board.facets.engines) < 2 or board.selection.engine or not st.toggle(_("Split by engine")):
        return
    by = board.main
    for engine in board.facets.engines:
        selection, label = replace(board.selection, engine=engine), engine_label(engine)
        scope = board.scope(by, selection)
        if rows := leading_rows(scope, domain_search()):
            say.heading(label)
            say.caption(tables.size(scope.totals))
            table = tables.leaderboard(board, by, rows)
            if (name := _standings(board, by, selection, table, f"engine-{engine}", engine)) is not None:
                show_citing(board, by, name, selection, label)

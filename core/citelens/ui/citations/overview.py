"""The headline and the leaderboards."""

import streamlit as st
from msgspec.structs import replace

from citelens.app import citations, settings
from citelens.i18n import _
from citelens.model.citations import By, Standing
from citelens.model.engines import engine_label
from citelens.render import citations as tables
from citelens.render import numbers
from citelens.render import table as cells
from citelens.ui import asking, say, url
from citelens.ui.citations.board import Board
from citelens.ui.long_tables import first_rows
from citelens.ui.session import Visit

FEW_PROMPTS = 10


def nothing_to_count(visit: Visit, has_calls: bool) -> None:
    asking.keeping_question(visit)
    if has_calls and not settings.keeps_sources(visit.context):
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
    return chosen if chosen in board.legend.own else board.legend.own[0]


def _our_figures(board: Board, rows: list[Standing]) -> None:
    if len(board.legend.own) > 1:
        url.choice(
            st.selectbox, _("Our brand"), {own: own for own in board.legend.own}, "own", board.legend.own[0], width=260
        )
    name, moves = our_brand(board), board.get(citations.brand_moves)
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
            tables.rival_note(board.legend, rows),
            _("By citation rate. Where intervals overlap, the order may be luck."),
        )
        say.figure(
            _("Change on the period before"),
            _("{points} points", points=numbers.points(change.difference)) if change else numbers.DASH,
            tables.change_note(moves, name),
            tables.change_meaning(),
            (cells.verdict(change), "violet" if change.is_real else "gray") if change else None,
        )
    if warning := tables.model_warning(moves):
        say.warning(warning)


def headline(board: Board) -> bool:
    """False if the filter leaves nothing to show."""
    leaders = board.get(citations.leaders, board.legend.main)
    if not leaders.totals.answers:
        say.info(_("No answers match this filter. Try a longer period, or fewer filters."))
        say.caption(tables.denominator(leaders))
        return bool(leaders.left_out.branded)
    if board.legend.own:
        _our_figures(board, leaders.rows)
    else:
        st.page_link(
            "brands.py",
            label=_("Add your own brand and its competitors, to see your rate, your place and your gaps."),
            icon=":material/add_circle:",
        )
    say.caption(tables.denominator(leaders))
    if leaders.totals.prompts < FEW_PROMPTS:
        say.caption(
            _("So few prompts give wide intervals. A set of 30 or more, with 3 repeats, gives figures to act on.")
        )
    return True


def domain_search() -> str:
    """What was last typed on the Domains tab."""
    return st.query_params.get("q", "").strip()


def _standings(board: Board, by: By, rows: list[Standing], name: str, label: str, *, with_changes: bool) -> str | None:
    """Draws a leaderboard, and gives the name that was clicked. Domains are many, so only the CSV has them all."""
    containing = domain_search() if by == "domain" else ""

    def table_of(board: Board, rows: list[Standing]) -> cells.Table:
        changes = board.get(citations.brand_moves).changes if with_changes else None
        return tables.leaderboard(board.legend, by, rows, changes)

    def everything(now: Board) -> bytes:
        return table_of(now, now.get(citations.leaders, by, containing=containing, most=None).rows).csv()

    most = len(rows) if by == "brand" else citations.SHOWN_DOMAINS
    picked = first_rows(table_of(board, rows), most, name, label, board.download(everything))
    return rows[picked[0]].name if picked else None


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
    leaders = board.get(citations.leaders, by, containing=domain_search() if by == "domain" else "")
    if not leaders.rows:
        say.info(
            _("No cited domain matches.")
            if by == "domain"
            else _("No answers match this filter. Try a longer period, or fewer filters.")
        )
        return
    label = _("Brand") if by == "brand" else _("Domain")
    if (name := _standings(board, by, leaders.rows, f"{by}s", label, with_changes=by == "brand")) is not None:
        board.show_citing(by, name)
    if by != board.legend.main:
        say.caption(tables.denominator(leaders))


def by_engine(board: Board, engines: list[str]) -> None:
    if len(engines) < 2 or board.selection.engine or not st.toggle(_("Split by engine")):
        return
    by = board.legend.main
    for engine in engines:
        part, label = board.through(replace(board.selection, engine=engine)), engine_label(engine)
        leaders = part.get(citations.leaders, by, containing=domain_search() if by == "domain" else "")
        if leaders.rows:
            say.heading(label)
            say.caption(tables.size(leaders.totals))
            if (name := _standings(part, by, leaders.rows, f"engine-{engine}", engine, with_changes=False)) is not None:
                part.show_citing(by, name, label)

"""What Citations and Cost share: waiting for the figures, the filter bar, and downloads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any, TypeVar

import streamlit as st

from citelens import clock
from citelens.app import analysis
from citelens.errors import SnapshotGoneError
from citelens.i18n import _
from citelens.model.engines import engine_label
from citelens.model.selection import Edition, Facets, Grain, Selection, Subject
from citelens.render.calls import ORIGIN_LABELS
from citelens.render.selections import BRANDED_LABELS, GRAIN_LABELS
from citelens.ui import say, url
from citelens.ui.session import Visit, on_its_own

T = TypeVar("T")
_MOST_FRESH_STARTS = 3


@contextmanager
def one_version() -> Iterator[None]:
    """Around all of a page that reads the snapshot. If its files go meanwhile, the page is drawn afresh."""
    fresh_starts = st.session_state.pop("fresh_starts", 0)
    try:
        yield
    except SnapshotGoneError:
        if fresh_starts == _MOST_FRESH_STARTS:
            raise
        st.session_state["fresh_starts"] = fresh_starts + 1
        st.rerun()


def _failure(cause: str, key: str) -> None:
    say.error(_("The figures could not be brought up to date. {cause}", cause=cause))
    if st.button(_("Try again"), key=f"{key}:again", icon=":material/refresh:"):
        st.rerun()


@st.fragment(run_every=1)
@on_its_own
def _progress(visit: Visit, subject: Subject, asked_at: float) -> None:
    found = analysis.progress(visit.context, subject, asked_at)
    if found.is_over:
        st.rerun()
    if found.failure:
        _failure(found.failure, subject)
        return
    with st.container(border=True, key=f"preparing-{subject}"):
        if found.fraction is None:
            st.markdown(f":material/hourglass_top: {_('Preparing the figures')}")
        else:
            st.progress(found.fraction, f"{_('Preparing the figures')} · {found.fraction:.0%}")
        say.caption(_("They will appear here by themselves. You can use other pages meanwhile."))


def ready(visit: Visit, subject: Subject) -> Edition | None:
    """The edition to draw the page from. With None, progress is drawn, and the page runs again once there is one.

    Someone who is new to the page waits for complete figures. After that, figures that lag behind a run stay where
    they are, with a note, and are never replaced unasked.
    """
    found = analysis.prepare(visit.context, subject)
    has_waited, st.session_state[f"waited:{subject}"] = st.session_state.get(f"waited:{subject}"), True
    edition = found.edition if found.is_complete or has_waited else None
    # Always one element, so that what follows keeps its place, and its state in the browser.
    with st.empty():
        if edition is None:
            with st.container():
                _progress(visit, subject, found.asked_at)
        elif found.failure:
            with st.container():
                _failure(found.failure, subject)
                say.caption(_("These figures do not have the latest changes yet."))
        elif not found.is_complete:
            with st.container(horizontal=True, vertical_alignment="center"):
                say.info(_("These figures do not have the latest changes yet."))
                st.button(_("Refresh"), key=f"{subject}:refresh", icon=":material/refresh:")
    return edition


def download(visit: Visit, subject: Subject, make: Callable[[Edition], T]) -> Callable[[], T]:
    """A download is made when it is clicked, from figures that are complete then."""
    return lambda: analysis.with_complete_figures(visit.context, subject, make)


def _day(name: str, default: date) -> date:
    try:
        return min(max(date.fromisoformat(st.query_params.get(name, "")), date(2015, 1, 1)), date(2100, 1, 1))
    except ValueError:
        return default


def _period(visit: Visit, found: Facets, default: str) -> tuple[date | None, date | None]:
    today = clock.day_of(clock.now(), visit.preferences.zone)
    # Opening on an empty period would hide the data that there is.
    opens_at = clock.day_start(today - timedelta(int(default) - 1), visit.preferences.zone)
    if found.first_at is not None and (found.last_past_at or 0) < opens_at:
        default = "all"
    options = {days: _("{n} days", n=days) for days in ("7", "30", "90", "365")} | {
        "all": _("All time"),
        "custom": _("Dates"),
    }
    period = url.segments(_("Period"), options, "period", default)
    if period != "custom":
        url.put("from", None)
        url.put("to", None)
        return (None, None) if period == "all" else (today - timedelta(int(period) - 1), today)
    initial: Any = sorted((_day("from", today.replace(day=1)), _day("to", today)))
    days: Any = st.date_input(
        _("Dates"),
        initial,
        date(2015, 1, 1),
        date(2100, 1, 1),
        key="dates",
        format="YYYY-MM-DD",
        width=230,
        label_visibility="collapsed",
    )
    first, last = (days[0], days[-1]) if days else initial
    url.put("from", first.isoformat())
    url.put("to", last.isoformat())
    return first, last


def filter_bar(visit: Visit, found: Facets, *, for_citations: bool, whole_workspace: bool = False) -> Selection:
    """Draws into the current container, which should be a horizontal one."""
    first, last = _period(visit, found, "30")
    everything = {"": _("All")}
    sets = {str(set_id): name for set_id, name in found.sets.items()}
    origins = {origin: _(ORIGIN_LABELS[origin]) for origin in found.origins}
    usual = found.citation_origins if for_citations else ()
    choices = {
        "origin": (_("Origin"), ({"": _("Monitors and imports"), "all": _("All")} if usual else everything) | origins),
        "set": (_("Prompt set"), everything | sets),
        "tag": (_("Tag"), everything | {tag: tag for tag in found.tags}),
        "engine": (_("Engine"), everything | {name: engine_label(name) for name in found.engines}),
        "model": (_("Model"), everything | {name: name for name in found.models}),
    }
    if whole_workspace:
        del choices["set"], choices["tag"]
    if for_citations:
        branded = {"" if code == "auto" else code: _(label) for code, label in BRANDED_LABELS.items()}
        choices["branded"] = (_("Prompts that name a brand"), branded)
    with st.popover(_("Filters"), icon=":material/filter_list:"):
        chosen = {
            name: url.choice(st.selectbox, label, options, name, width=300)
            for name, (label, options) in choices.items()
        }
    for name, value in chosen.items():
        if value:
            st.badge(say.plain(f"{choices[name][0]}: {choices[name][1][value]}"), color="primary")
    return Selection(
        first,
        last,
        usual if not chosen["origin"] else () if chosen["origin"] == "all" else (chosen["origin"],),
        int(chosen["set"]) if chosen.get("set") else None,
        chosen.get("tag") or None,
        chosen["engine"] or None,
        chosen["model"] or None,
        chosen.get("branded") or "auto",  # type: ignore[arg-type]
    )


def grain_picker(default: Grain) -> Grain:
    options = {str(grain): _(label) for grain, label in GRAIN_LABELS.items()}
    return url.segments(_("Grain"), options, "grain", default)  # type: ignore[return-value]

"""The snapshot and the filter bar of the analytics pages."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any, TypeVar

import streamlit as st

from citelens import clock
from citelens.analytics.selection import Facets, Grain, Selection, facets
from citelens.analytics.snapshot import Snapshot
from citelens.errors import SnapshotGoneError
from citelens.i18n import N_, _
from citelens.model.engines import engine_label
from citelens.model.projects import TODO_PROJECT
from citelens.store import prompts
from citelens.ui import say, url
from citelens.ui.calls import ORIGIN_LABELS
from citelens.ui.session import Visit

T = TypeVar("T")
_REMEMBERED = 64
_MOST_FRESH_STARTS = 3
_BRANDED = {"auto": N_("Left out of brand figures"), "include": N_("Counted"), "exclude": N_("Left out of all figures")}
_results: OrderedDict[Hashable, Any] = OrderedDict()
_results_lock = threading.Lock()


def remembered(snapshot: Snapshot, key: Hashable, compute: Callable[[], T]) -> T:
    """Shared by all sessions until the snapshot changes, so the key must name all else that it depends on."""
    key = snapshot.folder, snapshot.version, key
    with _results_lock:
        if key in _results:
            _results.move_to_end(key)
            return _results[key]  # type: ignore[no-any-return]
    result = compute()
    with _results_lock:
        _results[key] = result
        if len(_results) > _REMEMBERED:
            _results.popitem(last=False)
    return result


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


def current_snapshot(visit: Visit, *, with_brands: bool = True) -> tuple[Snapshot, Facets]:
    place = st.empty()

    def show(done: int, total: int) -> None:
        if total > 4:
            place.progress(min(done / total, 1.0), _("Preparing the figures"))

    snapshot = Snapshot(visit.workspace, show, with_brands=with_brands)
    place.empty()
    today = clock.day_of(clock.now(), visit.preferences.zone)
    return snapshot, remembered(snapshot, ("facets", today), lambda: facets(snapshot))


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


def filter_bar(visit: Visit, found: Facets, *, for_citations: bool) -> Selection:
    """Draws into the current container, which should be a horizontal one."""
    first, last = _period(visit, found, "30")
    everything = {"": _("All")}
    sets = {str(set_id): name for set_id, name in prompts.set_names(visit.db, TODO_PROJECT).items()}
    origins = {origin: _(ORIGIN_LABELS[origin]) for origin in found.origins}
    usual = found.citation_origins if for_citations else ()
    choices = {
        "origin": (_("Origin"), ({"": _("Monitors and imports"), "all": _("All")} if usual else everything) | origins),
        "set": (_("Prompt set"), everything | sets),
        "tag": (_("Tag"), everything | {tag: tag for tag in prompts.prompts_by_tag(visit.db, TODO_PROJECT)}),
        "engine": (_("Engine"), everything | {name: engine_label(name) for name in found.engines}),
        "model": (_("Model"), everything | {name: name for name in found.models}),
    }
    if for_citations:
        branded = {"" if code == "auto" else code: _(label) for code, label in _BRANDED.items()}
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
        int(chosen["set"]) if chosen["set"] else None,
        chosen["tag"] or None,
        chosen["engine"] or None,
        chosen["model"] or None,
        chosen.get("branded") or "auto",  # type: ignore[arg-type]
    )


def filters_in_force(visit: Visit, selection: Selection) -> dict[str, str]:
    """Each filter's label and value, in the filter bar's words."""
    named = {
        _("Origin"): _(", ").join(_(ORIGIN_LABELS[origin]) for origin in selection.origins) or _("All"),
        _("Prompt set"): prompts.set_names(visit.db, TODO_PROJECT).get(selection.set_id or 0),
        _("Tag"): selection.tag,
        _("Engine"): selection.engine and engine_label(selection.engine),
        _("Model"): selection.model,
        _("Prompts that name a brand"): _(_BRANDED[selection.branded]),
    }
    return {label: value for label, value in named.items() if value}


def usual_grain(selection: Selection, found: Facets, *, daily_up_to: int) -> Grain:
    if selection.first and selection.last:
        days = (selection.last - selection.first).days + 1
    else:
        days = ((found.last_at or 0) - (found.first_at or 0)) // clock.DAY + 1
    return "day" if days <= daily_up_to else "week" if days <= 200 else "month"


def grain_picker(default: Grain) -> Grain:
    options = {"day": _("Daily"), "week": _("Weekly"), "month": _("Monthly")}
    return url.segments(_("Grain"), options, "grain", default)  # type: ignore[return-value]

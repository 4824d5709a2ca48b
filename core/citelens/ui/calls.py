"""Lists of stored calls, and the dialog that leads from a figure to the answers behind it."""

from collections.abc import Callable, Collection, Sequence
from html import escape
from typing import Any

import streamlit as st
from msgspec import Struct

from citelens.analytics.selection import Scope
from citelens.i18n import N_, _
from citelens.model.calls import NO_PROMPT
from citelens.model.problems import LABELS
from citelens.render import table as cells
from citelens.render.pieces import badge
from citelens.render.spreadsheet import to_csv
from citelens.store import history
from citelens.store.ledger import cost_of
from citelens.text.layout import lay_out, visible_text
from citelens.ui import components, say
from citelens.ui.answers import Reply, show_reply
from citelens.ui.session import Visit, on_its_own

ORIGIN_LABELS = {"playground": N_("Playground"), "monitor": N_("Monitor"), "import": N_("Import")}
_MOST_BEHIND = 500
_PAGE = 5
_READ_AT_ONCE = 1_000


def _state(call: Any) -> str:
    """Empty for a whole answer."""
    if call.problem:
        return _(LABELS[call.problem])
    if call.removed:
        return _("erased") if call.removed == "erased" else _("deleted")
    return _("in flight") if call.status == "pending" else ""


def _excerpt(call: Any) -> str:
    text = " ".join(visible_text(lay_out(call.text[:400])).split()) if call.text else ""
    return text if len(text) <= 90 and len(call.text or "") <= 400 else f"{text[:90]}…"


def _cost(visit: Visit, call: Any) -> cells.Cell:
    has_ended = call.status not in ("unknown", "pending")
    if has_ended and call.tokens_nano is not None and call.search_nano is not None:
        return cells.money(cost_of(call), visit.preferences.currency)
    knows_usage = has_ended and call.searches is not None and call.input_tokens is not None
    return cells.unknown(_("unpriced") if knows_usage else _("unknown"))


def calls_table(
    visit: Visit, found: Sequence[Any], *, chosen: str | None = None, excerpts: bool = False
) -> cells.Table:
    """Rows, and `chosen`, are named by their calls' keys."""

    def row(call: Any) -> list[cells.Cell]:
        state, excerpt = _state(call), _excerpt(call) if excerpts else ""
        prompt = cells.text(
            call.prompt or _("(no prompt)"),
            pick=True,
            before='<i class="chosen"></i>' if call.key == chosen else "",
            after=(badge(state, "warn" if call.problem else "") if state else "")
            + (f"<small>{escape(excerpt)}</small>" if excerpt else ""),
        )
        prompt.extras = (state or _("Answered"), excerpt)[: len(extras)]
        # Sources and searches are reported last, so an answer that broke off with none may have had some.
        nothing = None if call.status == "unknown" else 0
        return [
            prompt,
            cells.term(visit.time(call.at)),
            cells.term(call.model),
            cells.term(_(ORIGIN_LABELS[call.origin])),
            cells.number(call.source_count or nothing if call.answer else None),
            cells.number(nothing if call.searches_made == 0 else call.searches_made),
            _cost(visit, call),
        ]

    extras = (_("Outcome"), _("Start of the answer")) if excerpts else (_("Outcome"),)
    columns = [
        cells.Column(_("Prompt"), numeric=False, extras=extras),
        *(cells.words(label) for label in (_("Time"), _("Model"), _("Origin"))),
        cells.Column(_("Sources")),
        cells.Column(_("Searches")),
        cells.money_column(_("List cost"), visit.preferences.currency),
    ]
    return cells.Table(columns, [row(call) for call in found], ids=[call.key for call in found])


def calls_csv(visit: Visit, ids: Sequence[int], *, excerpts: bool = False) -> bytes:
    """Read a part at a time, because the list may be the whole history."""
    parts = (
        history.calls_by_id(visit.db, ids[start : start + _READ_AT_ONCE], visit.viewpoint)
        for start in range(0, len(ids), _READ_AT_ONCE)
    )
    rows = (row for found in parts for row in calls_table(visit, found, excerpts=excerpts).csv_rows())
    return to_csv(calls_table(visit, [], excerpts=excerpts).csv_header(), rows)


class _Behind(Struct):
    """The calls behind one figure."""

    subject: str
    total: int
    first_ids: Sequence[int]  # as many as can be paged through
    all_ids: Callable[[], Sequence[int]]


@on_its_own
def _dialog(visit: Visit, behind: _Behind, name: str) -> None:
    st.text(behind.subject)
    ids = behind.first_ids
    if not ids:
        say.info(_("There are no answers here that you can open."))
        return
    listing, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    page = footer.pagination(-(-len(ids) // _PAGE), key=f"{name}:page") if len(ids) > _PAGE else 1
    with footer:
        say.caption(
            _("The first {shown:,} of {total:,}; the CSV has all.", shown=len(ids), total=behind.total)
            if behind.total > len(ids)
            else _("{total:,} in all.", total=behind.total)
        )
    found = history.calls_by_id(visit.db, ids[(page - 1) * _PAGE : page * _PAGE], visit.viewpoint)
    if not found:
        return
    chosen = next((call for call in found if call.key == st.session_state.get(f"{name}:chosen")), found[0])
    with listing:
        table = calls_table(visit, found, chosen=chosen.key)
        if picked := components.listing(table, name, _("Calls"), csv=lambda: calls_csv(visit, behind.all_ids())):
            st.session_state[f"{name}:chosen"] = picked
            st.rerun(scope="fragment")
    show_reply(visit, Reply.stored(chosen), name)
    st.page_link(
        "history.py", label=_("Open in History"), icon=":material/open_in_new:", query_params={"call": chosen.key}
    )


def _open_dialog(visit: Visit, behind: _Behind) -> None:
    # The browser remembers a dialog's widgets after it closes, so each opening has keys of its own.
    opened = st.session_state["dialogs_opened"] = st.session_state.get("dialogs_opened", 0) + 1
    st.dialog(_("The answers behind this figure"), width="large")(_dialog)(visit, behind, f"calls:{opened}")


def show_calls(visit: Visit, subject: str, total: int, ids: list[int]) -> None:
    _open_dialog(visit, _Behind(subject, total, ids, lambda: ids))


def show_behind(visit: Visit, subject: str, scope: Scope, condition: str = "true") -> None:
    total, ids = scope.call_ids(condition, _MOST_BEHIND)
    _open_dialog(
        visit, _Behind(subject, total, ids, lambda: ids if total == len(ids) else scope.all_call_ids(condition))
    )


def prompt_labels(visit: Visit, ids: Collection[int]) -> dict[int, str]:
    texts = {NO_PROMPT: _("(no prompt)")} | history.visible_prompts(visit.db, ids, visit.viewpoint)
    return {prompt: texts.get(prompt, _("(a private prompt)")) for prompt in ids}

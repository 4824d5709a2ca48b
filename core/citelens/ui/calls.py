"""Lists of stored calls, and the dialog that leads from a figure to the answers behind it."""

from collections.abc import Collection, Sequence
from html import escape
from typing import Any

import streamlit as st

from citelens.analytics.selection import NO_PROMPT, Scope
from citelens.cost.ledger import cost_of
from citelens.engines.problems import LABELS
from citelens.i18n import N_, _
from citelens.layout import lay_out, visible_text
from citelens.render import table as cells
from citelens.render.pieces import badge
from citelens.store import history
from citelens.ui import components, say
from citelens.ui.answers import Reply, show_reply
from citelens.ui.session import Visit, on_its_own

ORIGIN_LABELS = {"playground": N_("Playground"), "monitor": N_("Monitor"), "import": N_("Import")}
_MOST_BEHIND = 500
_PAGE = 5


def _state(call: Any) -> str:
    if call.problem:
        return badge(_(LABELS[call.problem]), "warn")
    if call.removed:
        return badge(_("erased") if call.removed == "erased" else _("deleted"))
    return badge(_("in flight")) if call.status == "pending" else ""


def calls_table(
    visit: Visit, found: Sequence[Any], *, chosen: int | None = None, excerpts: bool = False
) -> cells.Table:
    currency = visit.preferences.currency

    def row(position: int, call: Any) -> list[cells.Cell]:
        excerpt = " ".join(visible_text(lay_out(call.text[:400])).split())[:90] if excerpts and call.text else ""
        after = _state(call) + (f"<small>{escape(excerpt)}…</small>" if excerpt else "")
        whole = call.tokens_nano is not None and call.search_nano is not None
        unknown = call.status in ("unknown", "pending")
        return [
            cells.text(
                call.prompt or _("(no prompt)"),
                pick=True,
                before='<i class="chosen"></i>' * (position == chosen),
                after=after,
            ),
            cells.term(visit.time(call.at)),
            cells.term(call.model),
            cells.term(_(ORIGIN_LABELS[call.origin])),
            cells.number(call.source_count if call.answer else None),
            cells.number(call.searches_made),
            cells.Cell(None, badge(_("unknown")))
            if unknown
            else cells.money(cost_of(call) if whole else None, currency),
        ]

    columns = [
        *(cells.words(label) for label in (_("Prompt"), _("Time"), _("Model"), _("Origin"))),
        cells.Column(_("Sources")),
        cells.Column(_("Searches")),
        cells.money_column(_("List cost"), currency),
    ]
    return cells.Table(columns, [row(position, call) for position, call in enumerate(found)])


@on_its_own
def _behind(visit: Visit, subject: str, total: int, ids: list[int]) -> None:
    st.text(subject)
    if not ids:
        say.info(_("There are no answers here that you can open."))
        return
    listing, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    page = footer.pagination(-(-len(ids) // _PAGE), key="behind:page") if len(ids) > _PAGE else 1
    with footer:
        say.caption(
            _("The first {shown:,} of {total:,}.", shown=len(ids), total=total)
            if total > len(ids)
            else _("{total:,} in all.", total=total)
        )
    found = history.calls_by_id(visit.db, ids[(page - 1) * _PAGE : page * _PAGE], visit.authors)
    if not found:
        return
    chosen = min(st.session_state.get("behind:chosen", {}).get(page, 0), len(found) - 1)
    with listing:
        if picked := components.table(calls_table(visit, found, chosen=chosen), "calls", _("Calls")):
            st.session_state["behind:chosen"] = {page: picked[0]}
            st.rerun(scope="fragment")
    show_reply(visit, Reply.stored(found[chosen]), "behind")
    st.page_link(
        "history.py",
        label=_("Open in History"),
        icon=":material/open_in_new:",
        query_params={"call": found[chosen].key},
    )


def show_calls(visit: Visit, subject: str, total: int, ids: list[int]) -> None:
    for name in ("behind:page", "behind:chosen"):
        st.session_state.pop(name, None)
    st.dialog(_("The answers behind this figure"), width="large")(_behind)(visit, subject, total, ids)


def show_behind(visit: Visit, subject: str, scope: Scope, condition: str = "true") -> None:
    show_calls(visit, subject, *scope.call_ids(condition, _MOST_BEHIND))


def prompt_labels(visit: Visit, ids: Collection[int]) -> dict[int, str]:
    texts = {NO_PROMPT: _("(no prompt)")} | history.visible_prompts(visit.db, ids, visit.authors)
    return {prompt: texts.get(prompt, _("(a private prompt)")) for prompt in ids}

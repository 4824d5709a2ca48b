"""The dialog that leads from a figure to the answers behind it."""

from collections.abc import Callable, Collection, Sequence

import streamlit as st
from msgspec import Struct

from citelens.app import answers
from citelens.i18n import _
from citelens.model.calls import NO_PROMPT
from citelens.render.calls import calls_csv, calls_table
from citelens.ui import components, say, url
from citelens.ui.answers import show_reply
from citelens.ui.session import Visit, on_its_own

MOST_BEHIND = 500
_PAGE = 5


class _Behind(Struct):
    """The calls behind one figure."""

    subject: str
    total: int
    first_ids: Sequence[int]  # as many as can be paged through
    all_ids: Callable[[], Sequence[int]]


@on_its_own
def _dialog(visit: Visit, behind: _Behind, name: str) -> None:
    st.text(behind.subject)
    ids, context, currency = behind.first_ids, visit.context, visit.preferences.currency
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
    found = list(answers.calls_by_id(context, ids[(page - 1) * _PAGE : page * _PAGE]))
    if not found:
        say.info(_("There are no answers here that you can open."))
        return
    chosen = next((call for call in found if call.key == st.session_state.get(f"{name}:chosen")), found[0]).key

    def every_call() -> bytes:
        return calls_csv(answers.calls_by_id(context, behind.all_ids()), visit.time, currency)

    with listing:
        table = calls_table(found, chosen, visit.time, currency)
        if picked := components.listing(table, name, _("Calls"), csv=every_call):
            st.session_state[f"{name}:chosen"] = picked
            st.rerun(scope="fragment")
    show_reply(visit, answers.reply_of(context, chosen), name)
    parameters = {"call": chosen} | url.place()
    st.page_link("history.py", label=_("Open in History"), icon=":material/open_in_new:", query_params=parameters)


def show_calls(
    visit: Visit, subject: str, total: int, ids: Sequence[int], all_ids: Callable[[], Sequence[int]] | None = None
) -> None:
    """Where `ids` are only the first `MOST_BEHIND` of the `total`, `all_ids` gives the CSV the rest."""
    # The browser remembers a dialog's widgets after it closes, so each opening has keys of its own.
    opened = st.session_state["dialogs_opened"] = st.session_state.get("dialogs_opened", 0) + 1
    behind = _Behind(subject, total, ids, all_ids if all_ids and total > len(ids) else lambda: ids)
    st.dialog(_("The answers behind this figure"), width="large")(_dialog)(visit, behind, f"calls:{opened}")


def prompt_labels(visit: Visit, ids: Collection[int]) -> dict[int, str]:
    texts = {NO_PROMPT: _("(no prompt)")} | answers.prompt_texts(visit.context, ids)
    return {prompt: texts.get(prompt, _("(a private prompt)")) for prompt in ids}

"""Prompt sets: loading, pasting and editing."""

import streamlit as st

from citelens.i18n import _
from citelens.render import table as cells
from citelens.store import prompts
from citelens.store.prompts import TaggedPrompt
from citelens.transfer.prompt_files import MAX_FILE_BYTES, TAG_SEPARATOR, read_prompt_file, read_prompt_text
from citelens.ui import components, say, url
from citelens.ui.session import Visit, on_its_own

_PREVIEW = 8
_SHOWN = 200


def _table(found: list[TaggedPrompt]) -> cells.Table:
    return cells.Table(
        [cells.words(_("Prompt")), cells.words(_("Tags"))],
        [[cells.text(each.text), cells.text(", ".join(each.tags))] for each in found],
    )


@on_its_own
def _add(visit: Visit, names: list[str], current: str | None) -> None:
    name = (
        st.selectbox(_("Prompt set"), names, names.index(current) if current else None, accept_new_options=True)
        if names
        else st.text_input(_("Name of the new set"))
    )
    left, right = st.columns(2)
    text = left.text_area(_("Paste prompts, one a line"), height=140)
    file = right.file_uploader(
        _("Or a text, CSV, TSV or xlsx file"),
        max_upload_size=MAX_FILE_BYTES // 2**20,
        help=_("Head the columns “prompt” and “tags”, in English or Japanese."),
    )
    if not (file or text.strip()):
        st.button(_("Preview"))
        return
    found = read_prompt_file(file.name, file.getvalue()) if file else read_prompt_text(text)
    known = (
        {each.text for each in prompts.prompts_in(visit.db, prompts.find_set(visit.db, name))}
        if name and name in names
        else set()
    )
    there = sum(each.text in known for each in found.prompts)
    say.line(
        _(
            "New: {new:,}. Repeated in the list: {repeated:,}. Already in the set: {there:,}.",
            new=len(found.prompts) - there,
            repeated=found.duplicates,
            there=there,
        )
    )
    components.table(_table(found.prompts[:_PREVIEW]), "preview", _("Preview"), csv=lambda: _table(found.prompts).csv())
    if st.button(_("Add"), type="primary"):
        prompts.save_set(visit.db, name or "", found.prompts)
        st.query_params["set"] = str(prompts.find_set(visit.db, name or ""))
        say.done(_("Saved to “{name}”.", name=name))


@on_its_own
def _edit(visit: Visit, name: str, found: list[TaggedPrompt]) -> None:
    say.caption(
        _("An edited prompt is a new prompt, so that trends stay comparable. Past answers keep the old wording.")
    )
    data = {"text": [each.text for each in found] or [""], "tags": [", ".join(each.tags) for each in found] or [""]}
    columns = {
        "text": st.column_config.TextColumn(_("Prompt"), width="large"),
        "tags": st.column_config.TextColumn(_("Tags")),
    }
    edited = st.data_editor(data, num_rows="dynamic", column_config=columns, hide_index=True)
    if st.button(_("Save"), type="primary"):
        rows = zip(edited["text"], edited["tags"], strict=True)
        kept = [
            TaggedPrompt(text, TAG_SEPARATOR.split(tags) if isinstance(tags, str) else [])
            for text, tags in rows
            if isinstance(text, str)
        ]
        prompts.save_set(visit.db, name, kept, replace=True)
        say.done(_("Saved."))


def add_button(visit: Visit, current: str | None = None) -> None:
    if (
        st.button(
            _("Add prompts"),
            icon=":material/add:",
            type="secondary" if current else "primary",
            disabled=not visit.can_spend,
        )
        and visit.can_spend
    ):
        st.dialog(_("Add prompts"), width="large")(_add)(visit, list(prompts.set_names(visit.db).values()), current)


def no_sets_yet(visit: Visit) -> None:
    say.info(
        _(
            "A prompt set holds the questions that your customers ask. Start with 30 or "
            "more: paste a list, or load a spreadsheet."
        )
    )
    add_button(visit)


def prompt_sets(visit: Visit) -> None:
    sizes = prompts.set_sizes(visit.db)
    names = {str(set_id): name for set_id, name in prompts.set_names(visit.db).items() if set_id in sizes}
    if not names:
        no_sets_yet(visit)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = url.choice(st.selectbox, _("Prompt set"), names, "set", next(iter(names)), width=300)
        found = prompts.prompts_in(visit.db, int(chosen))
        add_button(visit, names[chosen])
        if st.button(_("Edit"), icon=":material/edit:", disabled=not visit.can_spend) and visit.can_spend:
            st.dialog(_("Edit"), width="large")(_edit)(visit, names[chosen], found)
        consequence = _("Its prompts and schedules are removed. Past answers and their figures stay.")
        if components.confirmed(_("Delete"), consequence, f"delete_set:{chosen}", disabled=not visit.can_spend):
            prompts.delete_set(visit.db, int(chosen))
            say.done(_("Deleted."))
    say.caption(
        _("The first {shown:,} of {total:,}.", shown=_SHOWN, total=len(found))
        if len(found) > _SHOWN
        else _("{total:,} in all.", total=len(found))
    )
    components.table(_table(found[:_SHOWN]), "prompts", _("Prompts"), csv=lambda: _table(found).csv())

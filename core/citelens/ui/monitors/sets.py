"""Prompt sets: loading, pasting and editing."""

import streamlit as st

from citelens.app import prompts
from citelens.i18n import _
from citelens.model.monitoring import MAX_SET_NAME_LENGTH, TaggedPrompt
from citelens.readers.prompt_files import TAG_SEPARATOR
from citelens.readers.sheets import MAX_FILE_BYTES, sheet_of_text, sheets_of_file
from citelens.render import table as cells
from citelens.ui import components, say, url
from citelens.ui.monitors.sheet_picker import pick_prompts
from citelens.ui.session import Visit, on_its_own

_PREVIEW = 8
_SHOWN = 200


def _table(found: list[TaggedPrompt]) -> cells.Table:
    return cells.Table(
        [cells.words(_("Prompt")), cells.words(_("Tags"))],
        [[cells.text(each.text), cells.text(", ".join(each.tags))] for each in found],
    )


def choose_set(visit: Visit, key: str, current: str | None = None) -> str:
    """The name of an existing set or of a new one; empty until there is one.

    A typed name reaches us only with the next click, so the button that saves must not be disabled for want of it.
    """
    names = [each.name for each in prompts.list_sets(visit.context)]
    # A set that another tab deletes stays chosen, and is made again, rather than give way to some other set.
    if (chosen := st.session_state.get(f"{key}:existing:{current}")) and chosen not in names:
        names.append(chosen)
    kinds = {"existing": _("An existing set"), "new": _("A new set")}
    if names and st.radio(_("Add to"), kinds, 0, kinds.__getitem__, f"{key}:kind", horizontal=True) == "existing":
        start = names.index(current) if current in names else 0
        # Nothing can be typed here: a new name would be dropped, and the prompts would go to the set shown before.
        return st.selectbox(_("Prompt set"), names, start, key=f"{key}:existing:{current}", filter_mode=None)
    return st.text_input(_("Name of the new set"), max_chars=MAX_SET_NAME_LENGTH, key=f"{key}:new").strip()


@on_its_own
def _add(visit: Visit, current: str | None) -> None:
    name = choose_set(visit, "add_prompts", current)
    left, right = st.columns(2)
    text = left.text_area(_("Paste prompts, one a line"), height=140)
    file = right.file_uploader(
        _("Or a text, CSV, TSV or xlsx file"),
        max_upload_size=MAX_FILE_BYTES // 2**20,
    )
    if not (file or text.strip()):
        st.button(_("Preview"))
        return
    if file and text.strip():
        say.warning(_("There is both a pasted list and a file. Remove one, and add it afterwards."))
        return
    sheets = sheets_of_file(file.name, file.getvalue()) if file else [sheet_of_text(text)]
    found = pick_prompts(sheets, f"sheet:{file.file_id if file else hash(text)}")
    if found is None:
        return
    set_ids = [each.id for each in prompts.list_sets(visit.context) if each.name == name]
    known = {each.text for set_id in set_ids for each in prompts.prompts_in(visit.context, set_id)}
    if known and st.session_state.get("add_prompts:kind") == "new":
        say.info(_("There is a set named “{name}” already; the prompts will be added to it.", name=name))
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
        st.query_params["set"] = str(prompts.add_prompts(visit.context, name, found.prompts).set_id)
        say.done(_("Saved to “{name}”.", name=name))


@on_its_own
def _edit(visit: Visit, set_id: int, found: list[TaggedPrompt]) -> None:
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
        prompts.edit_set(visit.context, set_id, shown=found, edited=kept)
        say.done(_("Saved."))


def add_button(visit: Visit, current: str | None = None) -> None:
    if (
        st.button(
            _("Add prompts"),
            icon=":material/add:",
            type="secondary" if current else "primary",
            disabled=not visit.context.can_change,
        )
        and visit.context.can_change
    ):
        st.dialog(_("Add prompts"), width="large")(_add)(visit, current)


def no_sets_yet(visit: Visit) -> None:
    say.info(
        _(
            "A prompt set holds the questions that your customers ask. Start with 30 or "
            "more: paste a list, or load a spreadsheet."
        )
    )
    add_button(visit)


def set_picker(visit: Visit, width: int) -> tuple[int, str]:
    """The id and name of the set in the URL, which every tab of the page shares. There must be a set."""
    names = {str(each.id): each.name for each in prompts.list_sets(visit.context)}
    chosen = url.choice(st.selectbox, _("Prompt set"), names, "set", next(iter(names)), width=width, filter_mode=None)
    return int(chosen), names[chosen]


def _delete_button(visit: Visit, set_id: int, name: str) -> None:
    deletion = prompts.plan_deletion(visit.context, set_id)
    warning = f"{_('Delete “{name}”?', name=name)} {deletion.warning}"
    # With its open runs, since a click on an older warning must not stop one that has started since.
    about = set_id, deletion.stopped_runs
    if components.confirmed(_("Delete"), warning, "delete_set", about=about, disabled=not visit.context.can_change):
        with say.errors():
            prompts.delete_set(visit.context, set_id)
            say.done(_("Deleted."))


def prompt_sets(visit: Visit) -> None:
    if not prompts.list_sets(visit.context):
        no_sets_yet(visit)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        set_id, name = set_picker(visit, 300)
        found = prompts.prompts_in(visit.context, set_id)
        add_button(visit, name)
        if (
            st.button(_("Edit"), icon=":material/edit:", disabled=not visit.context.can_change)
            and visit.context.can_change
        ):
            st.dialog(_("Edit"), width="large")(_edit)(visit, set_id, found)
        _delete_button(visit, set_id, name)
    say.caption(
        _("The first {shown:,} of {total:,}.", shown=_SHOWN, total=len(found))
        if len(found) > _SHOWN
        else _("{total:,} in all.", total=len(found))
    )
    components.table(_table(found[:_SHOWN]), "prompts", _("Prompts"), csv=lambda: _table(found).csv())

"""Importing saved responses, and exporting the project."""

from datetime import date

import streamlit as st

from citelens import clock
from citelens.app import analysis, exporting, importing
from citelens.app.projects import list_projects
from citelens.app.settings import told_truly
from citelens.errors import CitelensError
from citelens.i18n import _, ngettext
from citelens.model.import_tally import ImportTally
from citelens.model.imports import PastImport
from citelens.model.projects import ProjectState
from citelens.readers.saved_files import SUFFIXES, uploaded
from citelens.render import table as cells
from citelens.ui import asking, components, downloads, say, url
from citelens.ui.session import Visit

_LISTED_IMPORTS = 5


def _rejections_csv(tally: ImportTally) -> bytes:
    columns = [cells.words(_("File")), cells.Column(_("Line")), cells.words(_("Reason"))]
    rows = [[cells.text(each.file), cells.number(each.line), cells.text(each.reason)] for each in tally.rejections]
    if unlisted := tally.rejected - len(rows):
        rows.append([cells.text(""), cells.number(None), cells.text(_("Not listed: {n:,} more.", n=unlisted))])
    return cells.Table(columns, rows).csv()


def _show(tally: ImportTally) -> None:
    (say.warning if tally.rejected else say.info)(" ".join([tally.describe(), *tally.notes]))
    if tally.rejected:
        columns = [cells.words(_("Reason")), cells.words(_("Where")), cells.Column(_("Rejected"))]
        rows = [
            [cells.text(each.text), cells.text(each.places()), cells.number(each.count)] for each in tally.reasons()
        ]
        components.table(
            cells.Table(columns, rows), "rejected", _("Rejected records"), csv=lambda: _rejections_csv(tally)
        )
    if tally.stored:
        st.page_link(
            "citations.py", label=_("See who is cited"), icon=":material/leaderboard:", query_params=url.place()
        )


def import_form(visit: Visit) -> None:
    say.heading(_("Import"))
    say.caption(
        _(
            "Saved responses of Gemini, OpenAI, Anthropic, Perplexity or a gateway: JSON, JSON Lines, server-sent "
            "events, gzip, batch output or a Citelens export. No key is needed, nothing is "
            "added twice, and the budget is not touched."
        )
    )
    context = visit.context
    if context.is_demo:
        say.info(_("Leave the demo to import your own data."))
    elif context.project.state is ProjectState.ARCHIVED:
        say.info(_("“{name}” is archived. Restore it to change it.", name=context.project.name))
    elif not context.can_change:
        say.info(_("Viewers cannot change anything. Ask an admin for the member role."))
    else:
        _upload_form(visit)


def _upload_form(visit: Visit) -> None:
    whole_folder = st.toggle(_("A whole folder"))
    uploads = st.file_uploader(
        _("Files"),
        SUFFIXES if whole_folder else None,
        "directory" if whole_folder else True,
        label_visibility="collapsed",
    )
    files = [uploaded(each.name, each) for each in uploads]
    is_meant = True
    if mixing := importing.mixing_warning(visit.context, files):
        say.warning(mixing)
        is_meant = st.checkbox(_("Import it here all the same"), key=f"mix:{[each.file_id for each in uploads]}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        today = clock.day_of(clock.now(), visit.preferences.zone)
        day = st.date_input(
            _("Day, for records with no time"), None, date(2015, 1, 2), today, format="YYYY-MM-DD", width=240
        )
        model = st.text_input(_("Model, for records that name none"), width=260).strip()
        undecided = importing.needs_keeping_decision(visit.context, files)
        started = st.button(_("Import"), type="primary", disabled=not files or undecided or not is_meant)
    if undecided:
        asking.keeping_question(visit)
    elif started and is_meant:
        bar = st.progress(0.0)
        try:
            st.session_state["imported"] = importing.import_files(
                visit.context,
                files,
                time=day.isoformat() if day else None,
                model=model or None,
                no_time_advice=_("Or choose a day above, and import again."),
                on_progress=lambda read, total: bar.progress(min(read / (total or 1), 1.0)),
            )
        except CitelensError as error:
            say.error(str(error))
        finally:
            # Also if the page is left half-way: what was stored by then stays.
            analysis.analyse_soon(visit.context)
        bar.empty()
    if "imported" in st.session_state:
        _show(st.session_state["imported"])
    say.caption(_("Gzip or split a file over 200 MB. To give a response its prompt and time, wrap it like this:"))
    st.code('{"prompt": "…", "time": "2027-01-02T09:30:00+09:00", "response": {…}}', language=None)


def _undo_button(visit: Visit, past: PastImport) -> None:
    context = visit.context
    with st.popover(_("Undo"), icon=":material/undo:", disabled=not (context.is_admin and context.can_change)):
        st.text(past.warning())
        # Every project has an import of this number.
        if st.button(_("Yes, go ahead"), key=f"undo_import:{context.project.key}:{past.number}", type="primary"):
            with say.errors(), st.spinner(_("Undoing…")):
                undone = importing.undo_import(context, past.number)
                st.session_state.pop("imported", None)
                say.done(told_truly(_("Undone. Calls removed: {n:,}.", n=undone.removed), undone.scrubbed))


def past_import_list(visit: Visit) -> None:
    context, shown = visit.context, st.session_state.get("imports_shown", _LISTED_IMPORTS)
    if not (found := importing.past_imports(context, shown + 1)):
        return
    say.heading(_("Past imports"))
    if not context.is_admin:
        say.caption(_("Only an admin can undo an import."))
    for past in found[:shown]:
        with st.container(horizontal=True, vertical_alignment="center", border=True, key=f"import:{past.number}"):
            with st.container(gap=None):
                st.text(past.name)
                calls = ngettext("{n:,} call", "{n:,} calls", past.calls)
                author = past.author if context.actor.is_signed_in else ""
                say.caption(" · ".join(filter(None, [visit.time(past.at), calls, author])))
            _undo_button(visit, past)
    if len(found) > shown:
        st.button(_("Show older"), on_click=st.session_state.update, kwargs={"imports_shown": shown * 4})


def export_button(visit: Visit) -> None:
    context = visit.context
    name, is_one_of_several = context.project.name, len(list_projects(context)) > 1
    if context.is_admin:
        said = [_("Every call, brand, prompt set, schedule, price and cap. It imports back to the same figures.")]
    elif context.is_limited:
        said = [_("Every call that you can see, with brands, prompt sets and schedules.")]
    else:
        said = [_("Every call that you can see, with brands, prompt sets, schedules, prices and caps.")]
    if context.is_admin and context.actor.is_signed_in:
        said.append(_("Other people's Playground calls go with their costs and counts, but no text."))
    say.heading(_("Export"))
    say.caption(" ".join(said))
    if is_one_of_several:
        only = _("It holds only the project “{name}”.", name=name)
        say.caption(f"{only} {_('To copy every project, run “citelens backup”.')}" if context.is_admin else only)
    downloads.button(
        _("Export this project") if is_one_of_several else _("Export everything"),
        lambda: exporting.export_zipped(context),
        "export.jsonl.gz",
        "application/gzip",
        disabled=context.is_demo,
        icon=":material/download:",
    )

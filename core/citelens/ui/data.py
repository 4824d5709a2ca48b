"""Importing saved responses, and exporting everything."""

import gzip
import io
from datetime import date

import streamlit as st

from citelens import clock
from citelens.errors import CitelensError
from citelens.i18n import _, ngettext
from citelens.jobs.scrubbing import scrub_briefly, told_truly
from citelens.render import table as cells
from citelens.transfer.exporting import export_lines
from citelens.transfer.importing import SUFFIXES, Importer, holds_gemini
from citelens.transfer.tally import Tally
from citelens.transfer.undoing import PastImport, past_imports, undo_import
from citelens.ui import asking, components, say
from citelens.ui.session import Visit

_LISTED_IMPORTS = 5


def _rejections_csv(tally: Tally) -> bytes:
    columns = [cells.words(_("File")), cells.Column(_("Line")), cells.words(_("Reason"))]
    rows = [[cells.text(each.file), cells.number(each.line), cells.text(each.reason)] for each in tally.rejections]
    if unlisted := tally.rejected - len(rows):
        rows.append([cells.text(""), cells.number(None), cells.text(_("Not listed: {n:,} more.", n=unlisted))])
    return cells.Table(columns, rows).csv()


def _show(tally: Tally) -> None:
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
        st.page_link("citations.py", label=_("See who is cited"), icon=":material/leaderboard:")


def import_form(visit: Visit) -> None:
    say.heading(_("Import"))
    say.caption(
        _(
            "Saved responses of Gemini, OpenAI, Anthropic, Perplexity or a gateway: JSON, JSON Lines, server-sent "
            "events, gzip, batch output or a Citelens export. No key is needed, nothing is "
            "added twice, and the budget is not touched."
        )
    )
    if not visit.can_spend or visit.is_demo:
        say.info(
            _("Leave the demo to import your own data.")
            if visit.is_demo
            else _("Viewers cannot change anything. Ask an admin for the member role.")
        )
        return
    whole_folder = st.toggle(_("A whole folder"))
    files = st.file_uploader(
        _("Files"),
        SUFFIXES if whole_folder else None,
        "directory" if whole_folder else True,
        label_visibility="collapsed",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        today = clock.day_of(clock.now(), visit.preferences.zone)
        day = st.date_input(
            _("Day, for records with no time"), None, date(2015, 1, 2), today, format="YYYY-MM-DD", width=240
        )
        model = st.text_input(_("Model, for records that name none"), width=260).strip()
        undecided = visit.workspace.keeps_sources(visit.preferences) is None and any(map(holds_gemini, files))
        started = st.button(_("Import"), type="primary", disabled=not files or undecided)
    if undecided:
        asking.keeping_question(visit)
    elif started:
        bar, before, total = st.progress(0.0), 0, sum(file.size for file in files) or 1
        try:
            importer = Importer(
                visit.workspace,
                visit.context.project.id,
                author=visit.author,
                time=day and day.isoformat(),
                model=model or None,
                restores=visit.is_admin,
                no_time_advice=_("Or choose a day above, and import again."),
            )
            for file in files:
                importer.add_file(file.name, file, lambda read: bar.progress(min((before + read) / total, 1.0)))  # noqa: B023
                before += file.size
            st.session_state["imported"] = importer.flush()
        except CitelensError as error:
            say.error(str(error))
        bar.empty()
    if "imported" in st.session_state:
        _show(st.session_state["imported"])
    say.caption(_("Gzip or split a file over 200 MB. To give a response its prompt and time, wrap it like this:"))
    st.code('{"prompt": "…", "time": "2027-01-02T09:30:00+09:00", "response": {…}}', language=None)


def _undo_button(visit: Visit, past: PastImport) -> None:
    with st.popover(_("Undo"), icon=":material/undo:", disabled=not visit.is_admin):
        st.text(past.warning())
        if st.button(_("Yes, go ahead"), key=f"undo_import:{past.id}", type="primary"):
            with say.errors(), st.spinner(_("Undoing…")):
                removed = undo_import(visit.db, past.id, visit.role)
                st.session_state.pop("imported", None)
                say.done(told_truly(_("Undone. Calls removed: {n:,}.", n=removed), scrub_briefly(visit.workspace)))


def past_import_list(visit: Visit) -> None:
    shown = st.session_state.get("imports_shown", _LISTED_IMPORTS)
    if not (found := past_imports(visit.db, shown + 1)):
        return
    say.heading(_("Past imports"))
    if not visit.is_admin:
        say.caption(_("Only an admin can undo an import."))
    for past in found[:shown]:
        with st.container(horizontal=True, vertical_alignment="center", border=True, key=f"import:{past.id}"):
            with st.container(gap=None):
                st.text(past.name)
                calls = ngettext("{n:,} call", "{n:,} calls", past.calls)
                say.caption(
                    " · ".join(filter(None, [visit.time(past.at), calls, past.author if visit.signed_in else ""]))
                )
            _undo_button(visit, past)
    if len(found) > shown:
        st.button(_("Show older"), on_click=st.session_state.update, kwargs={"imports_shown": shown * 4})


def export_button(visit: Visit) -> None:
    say.heading(_("Export"))
    calls = _("Every call that you can see, with brands, prompt sets, schedules, prices and caps.")
    if visit.is_admin:
        calls = _("Every call, brand, prompt set, schedule, price and cap. It imports back to the same figures.")
    private = _("Other people's Playground calls go with their costs and counts, but no text.")
    say.caption(f"{calls} {private}" if visit.is_admin and visit.signed_in else calls)

    def export() -> bytes:
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3) as file:
            file.writelines(export_lines(visit.db, visit.authors, everyones=visit.is_admin))
        return packed.getvalue()

    st.download_button(
        _("Export everything"),
        export,
        "citelens-export.jsonl.gz",
        "application/gzip",
        on_click="ignore",
        disabled=visit.is_demo,  # simulated answers must not find their way into a real workspace
        icon=":material/download:",
    )

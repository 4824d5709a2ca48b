"""Importing saved responses, and exporting everything."""

import gzip
import io
from datetime import date

import streamlit as st

from citelens import clock
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.render import table as cells
from citelens.transfer.exporting import export_lines
from citelens.transfer.importing import SUFFIXES, Importer, Tally, holds_gemini
from citelens.ui import asking, components, say
from citelens.ui.session import Visit


def _show(tally: Tally) -> None:
    (say.warning if tally.rejected else say.info)(tally.describe())
    if tally.rejections:
        columns = [cells.words(_("File")), cells.Column(_("Line")), cells.words(_("Reason"))]
        rows = [[cells.text(each.file), cells.number(each.line), cells.text(each.reason)] for each in tally.rejections]
        components.table(
            cells.Table(columns, rows[:100]), "rejected", _("Rejected records"), csv=cells.Table(columns, rows).csv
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
                author=visit.author,
                time=day and day.isoformat(),
                model=model or None,
                restores=visit.is_admin,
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
    say.caption(
        _("For files over 200 MB, use “citelens import”. To give a response its prompt and time, wrap it like this:")
    )
    st.code('{"prompt": "…", "time": "2027-01-02T09:30:00+09:00", "response": {…}}', language=None)


def export_button(visit: Visit) -> None:
    say.heading(_("Export"))
    say.caption(
        _(
            "Every call that you can see, with brands and prompt sets. It imports back to the same "
            "figures. Each table has its own CSV, and Citations has a report."
        )
    )

    def export() -> bytes:
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3) as file:
            file.writelines(export_lines(visit.db, visit.authors))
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

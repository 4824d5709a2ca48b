"""The check of the connections, in Settings."""

import streamlit as st

from citelens.app import doctor
from citelens.app.connections import usable_engines
from citelens.i18n import _
from citelens.render.checkup import LABELS, VERDICTS, Report
from citelens.ui import downloads, say
from citelens.ui.session import Visit, on_its_own

_MARKS = {
    "ok": ":green[:material/check_circle:]",
    "note": ":orange[:material/info:]",
    "failed": ":red[:material/cancel:]",
    "not_checked": ":gray[:material/remove:]",
}


@st.fragment(run_every=0.5)
@on_its_own
def _wait(visit: Visit) -> None:
    if not doctor.latest_check(visit.context).is_running:
        st.rerun()
    say.info(_("Checking… This usually takes under a minute."))


def _show(visit: Visit, report: Report) -> None:
    currency = visit.preferences.currency
    (st.error if report.failures else st.success)(say.plain(report.summary(currency)))
    with st.container(horizontal=True):
        for section in report.sections:
            with st.container(border=True, width=380, height="stretch", gap="xxsmall"):
                st.markdown(f"**{say.plain(section.title)}**")
                for check in section.checks:
                    detail = " · ".join(
                        filter(None, ["" if check.verdict == "ok" else _(VERDICTS[check.verdict]), check.detail])
                    )
                    small = f"&ensp;:small[:gray[{say.plain(detail)}]]" if detail else ""
                    st.markdown(f"{_MARKS[check.verdict]} {say.plain(_(LABELS[check.name]))}{small}")
    downloads.name_after(None)  # it is the workspace's, and made to be shared
    downloads.button(
        _("Download the report"),
        lambda: report.text(currency),
        "doctor.txt",
        "text/plain",
        icon=":material/download:",
    )


def check_connections(visit: Visit) -> None:
    if not (visit.context.can_change and usable_engines(visit.context, visit.typed_keys)):
        return
    say.heading(_("Check the connections"))
    say.caption(
        _(
            "A few real calls, one in Japanese, show whether each provider works as Citelens assumes. "
            "The report has no key and no content, so it can be shared."
        )
    )
    latest = doctor.latest_check(visit.context)
    if latest.is_running:
        _wait(visit)
        return
    with say.errors():
        plan = doctor.describe_check(visit.context, (), visit.typed_keys)
        with st.popover(_("Run the check"), icon=":material/stethoscope:"):
            say.line(plan)
            if st.button(_("Yes, make the calls"), type="primary", key=f"doctor:{latest.number}"):
                doctor.start_check(visit.context, (), visit.typed_keys)
                st.rerun()
        if latest.error:
            say.error(latest.error)
        elif latest.report:
            _show(visit, latest.report)

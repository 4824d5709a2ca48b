from citelens.i18n import _
from citelens.ui import say, session, url
from citelens.ui.monitors import alerts, runs, schedules, sets

visit = session.visit()
say.title(_("Monitors"), _("One answer says little. Ask the same prompts again and again, unattended."))

url.show_tabs(
    {
        "runs": (_("Runs"), lambda: runs.run_tab(visit)),
        "sets": (_("Prompt sets"), lambda: sets.prompt_sets(visit)),
        "schedules": (_("Schedules"), lambda: schedules.schedule_tab(visit)),
        "alerts": (_("Alerts"), lambda: alerts.alert_tab(visit)),
    }
)

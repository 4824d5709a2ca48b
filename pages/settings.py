from citelens.i18n import _
from citelens.ui import connections, doctor, projects, say, session, settings

visit = session.visit()
say.title(_("Settings"), _("The language is yours alone; the rest applies to the whole workspace."))

settings.personal(visit)
connections.connections(visit)
doctor.check_connections(visit)
if visit.context.is_admin:
    projects.manage_projects(visit)
    settings.region(visit)
    settings.keeping(visit)
    settings.retention_times(visit)
else:
    say.caption(_("Admins also set the time zone, the currency, what is kept and for how long."))

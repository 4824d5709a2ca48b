from citelens.i18n import _
from citelens.ui import brands, say, session

visit = session.visit()
say.title(_("Brands"), _("Yours and your competitors'. An edit applies to all history."))

brands.brand_list(visit)
brands.category_list(visit)

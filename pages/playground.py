from citelens.app.connections import usable_engines
from citelens.i18n import _
from citelens.model.access import Role
from citelens.model.runs import RunKind
from citelens.ui import asked, asking, models, pasted, playground, say, session, url

visit = session.visit()
say.title(_("Playground"), _("Ask a question, and see which source backs each sentence."))


def ask() -> None:
    context, tab = visit.context, asking.this_tab(visit, RunKind.QUESTION)
    in_form = None
    if context.actor.role is Role.VIEWER:
        say.info(_("Viewers cannot change anything. Ask an admin for the member role."))
    elif context.can_change and usable_engines(context, visit.typed_keys):
        in_form = playground.question_form(visit, tab)
    elif context.can_change:
        playground.welcome(visit)
    asked.result(visit, tab, in_form)


url.show_tabs(
    {"ask": (_("Ask"), ask), "paste": (_("Paste or upload a response"), lambda: pasted.pasted_response(visit))}
)
models.await_models()

"""The engines' cards in Settings: which have a key, and whether it works."""

import streamlit as st

from citelens import engines
from citelens.i18n import _
from citelens.model.engines import ENGINES
from citelens.model.problems import Problem
from citelens.ui import say
from citelens.ui.keys import folded_key_form, try_connection
from citelens.ui.models import forget_models
from citelens.ui.session import Visit


def _test(visit: Visit, engine: str) -> None:
    found = try_connection(visit.connect(engine))
    if isinstance(found, Problem):
        say.error(found.message)
    else:
        st.success(_("It works. Models listed: {n}.", n=len(found)), icon=":material/check:")


def connections(visit: Visit) -> None:
    say.heading(_("Connections"))
    say.caption(
        _(
            "Endpoints and server-side keys are set where Citelens runs, never from a "
            "browser. A test only lists models, and costs nothing."
        )
    )
    settings = visit.workspace.settings
    served = engines.connected_engines(settings)
    with st.grid(4, min_column_width=230):
        for name, engine in ENGINES.items():
            connection = engines.caller(name).connection(settings)
            with st.container(border=True, height="stretch"):
                typed = name in visit.typed_keys
                state = (
                    f":green-badge[{_('Key in this tab') if typed else _('Server key')}]"
                    if typed or name in served
                    else f":gray-badge[{_('No key')}]"
                )
                st.markdown(f"**{engine.label}{' · Vertex AI' * connection.vertex}** {state}")
                if not engine.is_installed:
                    say.caption(
                        _("This engine needs the “{extra}” extra of Citelens; install it first.", extra=engine.extra)
                    )
                elif connection.needs_base_url and not connection.base_url:
                    say.caption(_("Set CITELENS_GATEWAY_BASE_URL to use an OpenAI-compatible gateway."))
                elif visit.can_spend:
                    _connection_actions(visit, name, has_key=typed or name in served)


def _connection_actions(visit: Visit, engine: str, *, has_key: bool) -> None:
    if has_key:
        with st.container(horizontal=True):
            tested = st.button(_("Test"), key=f"test:{engine}")
            if engine in visit.typed_keys and st.button(_("Forget the key"), key=f"forget:{engine}"):
                del visit.typed_keys[engine]
                forget_models(engine)
                st.rerun()
        with st.container(), say.errors():
            if tested:
                _test(visit, engine)
    if not visit.is_demo:
        folded_key_form(visit, engine)

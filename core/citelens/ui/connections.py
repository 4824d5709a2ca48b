"""The engines' cards in Settings: which have a key, and whether it works."""

import streamlit as st

from citelens.app.connections import EngineStatus, KeySource, engine_statuses, try_connection
from citelens.i18n import _
from citelens.model.problems import Problem
from citelens.ui import say
from citelens.ui.keys import folded_key_form
from citelens.ui.models import forget_models
from citelens.ui.session import Visit


def _test(visit: Visit, engine: str) -> None:
    found = try_connection(visit.context, engine, visit.typed_keys)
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
    with st.grid(4, min_column_width=230):
        for status in engine_statuses(visit.context, visit.typed_keys):
            with st.container(border=True, height="stretch"):
                _card(visit, status)


def _card(visit: Visit, status: EngineStatus) -> None:
    engine = status.engine
    badge = {
        KeySource.TYPED: f":green-badge[{_('Key in this tab')}]",
        KeySource.SERVER: f":green-badge[{_('Server key')}]",
        KeySource.NONE: f":gray-badge[{_('No key')}]",
    }[status.key]
    st.markdown(f"**{engine.label}{' · Vertex AI' if status.is_vertex else ''}** {badge}")
    if not engine.is_installed:
        say.caption(_("This engine needs the “{extra}” extra of Citelens; install it first.", extra=engine.extra))
    elif status.lacks_endpoint:
        say.caption(_("Set CITELENS_GATEWAY_BASE_URL to use an OpenAI-compatible gateway."))
    elif visit.context.can_change:
        _connection_actions(visit, engine.name, has_key=status.key is not KeySource.NONE)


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
    if not visit.context.is_demo:
        folded_key_form(visit, engine)

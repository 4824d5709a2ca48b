"""Compare: the form for variants of a question, and what it shows under it."""

import streamlit as st

from citelens.app import results
from citelens.app.asking import MAX_VARIANTS, check_repeats, compare
from citelens.i18n import _
from citelens.model.engines import model_spec
from citelens.model.setup import Request
from citelens.render.results import letter
from citelens.ui import asking, say
from citelens.ui.models import model_picker
from citelens.ui.options import repeats_field
from citelens.ui.results import following_link, show_run, side_by_side
from citelens.ui.session import Visit


def _restore(visit: Visit, tab: asking.Tab) -> None:
    """A reload empties the form, while the URL still names the comparison that was asked from it."""
    requests, repeats = asking.asked_on_show(visit, tab)
    if requests:
        st.session_state.update({"variants": max(len(requests), 2), "compare:repeats": repeats})
    for variant, request in enumerate(requests):
        name, follows_first = letter(variant), variant > 0 and request.prompt == requests[0].prompt
        st.session_state[f"prompt:{name}"] = "" if follows_first else request.prompt
        st.session_state[f"system:{name}"] = request.system or ""
        st.session_state[f"model:{name}"] = model_spec(request.engine, request.model)


def variants_form(visit: Visit, tab: asking.Tab) -> None:
    if "prompt:A" not in st.session_state:
        _restore(visit, tab)
    st.session_state.setdefault("variants", 2)
    editors, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    count = (
        controls.segmented_control(
            _("Variants"), range(2, MAX_VARIANTS + 1), required=True, key="variants", persist_state="session"
        )
        or 2
    )
    with controls:
        repeats = repeats_field("compare:repeats", 3)
    requests: list[Request] = []
    for variant, column in enumerate(editors.columns(count)):
        name = letter(variant)
        with column.container(border=True):
            hint = _("The same as A") if requests else _("Ask something that needs a search")
            prompt = st.text_area(
                _("Prompt {letter}", letter=name),
                key=f"prompt:{name}",
                placeholder=hint,
                height=96,
                persist_state="session",
            )
            system = st.text_area(_("System instruction"), key=f"system:{name}", height=68, persist_state="session")
            engine, model = model_picker(visit, f"model:{name}")
        requests.append(
            Request(
                prompt if prompt.strip() or not requests else requests[0].prompt,
                model=model,
                engine=engine,
                system=system.strip() or None,
            )
        )
    asked = controls.button(_("Compare"), type="primary", icon=":material/compare:", disabled=tab.is_busy)
    with st.container(gap="xsmall"), say.errors():
        check_repeats(repeats)
        say.caption(asking.cost_note(visit, requests, repeats))
        if requests[0].prompt and len(set(requests)) < len(requests):
            say.caption(_("Some variants are the same. Each is paid for, and only noise can tell them apart."))
        if asked and not tab.is_busy:
            asking.follow(tab, compare(visit.context, requests, repeats, visit.typed_keys))


def _stored_answers(visit: Visit, keys: list[str]) -> None:
    with following_link(visit, keys):
        found = results.compare_answers(visit.context, keys)
        if found.lacks_some:
            say.info(_("There is no such answer, or it is private to its author."))
        side_by_side(visit, found.variants, "-".join(keys))


def comparison(visit: Visit, tab: asking.Tab) -> None:
    if asking.shows_progress(visit, tab):
        return
    if calls := st.query_params.get("calls"):
        _stored_answers(visit, calls.split(","))
    elif key := asking.key_on_show(visit, tab):
        if asking.show_aftermath(visit, key):
            show_run(visit, key, as_received=asking.shows_as_received(visit, tab, key))
    else:
        say.caption(_("Any two stored answers can be compared too: open one in History, and choose “Pick to compare”."))

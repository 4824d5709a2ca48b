"""The Playground's last question: while it runs, once it is answered, and after a reload."""

from functools import partial

import streamlit as st

from citelens.app import prompts
from citelens.app.asking import Asked, measure_confidence, plan_measuring
from citelens.app.results import Repeats
from citelens.i18n import _
from citelens.model.monitoring import TaggedPrompt
from citelens.ui import asking, say
from citelens.ui.answers import show_repeat_grid, show_replies
from citelens.ui.monitors.sets import choose_set
from citelens.ui.results import show_code, show_run
from citelens.ui.session import Visit


def _save_to_set(visit: Visit, prompt: str) -> None:
    with st.popover(_("Save to a prompt set"), icon=":material/playlist_add:"), st.container(width=320), say.errors():
        name = choose_set(visit, "save_prompt")
        if st.button(_("Save")):
            prompts.add_prompts(visit.context, name, [TaggedPrompt(prompt)])
            say.done(_("Saved to “{name}”.", name=name))


def _measure(visit: Visit, tab: asking.Tab, key: str) -> None:
    if (plan := plan_measuring(visit.context, key)) is None:
        return
    clicked = st.button(
        _("Measure confidence"),
        icon=":material/replay:",
        help=_("Asks again, to see how often each source comes back."),
    )
    say.caption(asking.cost_note(visit, [plan.request], plan.repeats))
    if clicked:
        measure_confidence(visit.context, key, visit.typed_keys)
        asking.follow(tab, Asked(key, is_new=True))


def _under_the_form(tab: asking.Tab, key: str, visit: Visit, repeats: Repeats) -> None:
    if repeats.prompt.split() != st.session_state.get("prompt", "").split():
        say.caption(_("The answer to: {prompt}", prompt=repeats.prompt[:200]))
    _chosen, actions = show_replies(visit, repeats.replies, f"playground:{key}", repeats.first)
    with say.errors(), actions:
        show_code(visit, repeats, "playground")
        if visit.context.can_change and not visit.outage:
            _save_to_set(visit, repeats.prompt)
            _measure(visit, tab, key)
    show_repeat_grid(visit, repeats.replies, "playground")


def result(visit: Visit, tab: asking.Tab) -> None:
    if asking.shows_progress(visit, tab):
        return
    if (key := asking.key_on_show(visit, tab)) and asking.show_aftermath(visit, key):
        show_run(visit, key, as_received=key == tab.key, show_one=partial(_under_the_form, tab, key))

"""The Playground's last question: while it runs, once it is answered, and after a reload."""

from functools import partial

import streamlit as st

from citelens.app import prompts
from citelens.app.asking import Asked, measure_confidence, plan_measuring
from citelens.app.connections import usable_engines
from citelens.app.results import Repeats
from citelens.i18n import _
from citelens.model.engines import model_spec
from citelens.model.monitoring import TaggedPrompt
from citelens.model.setup import Request
from citelens.render.setups import describe_setup, excerpt
from citelens.ui import asking, say
from citelens.ui.answers import show_repeat_grid, show_replies
from citelens.ui.monitors.sets import choose_set
from citelens.ui.results import offer_deleting_run, show_code, show_run
from citelens.ui.session import Visit

_SHOWN_LENGTH = 200


def _save_to_set(visit: Visit, prompt: str) -> None:
    with st.popover(_("Save to a prompt set"), icon=":material/playlist_add:"), st.container(width=320), say.errors():
        name = choose_set(visit, "save_prompt")
        if st.button(_("Save")):
            prompts.add_prompts(visit.context, name, [TaggedPrompt(prompt)])
            say.done(_("Saved to “{name}”.", name=name))


def _measure(visit: Visit, tab: asking.Tab, key: str) -> None:
    if (plan := plan_measuring(visit.context, key)) is None:
        return
    has_key = visit.context.is_demo or plan.request.engine in usable_engines(visit.context, visit.typed_keys)
    clicked = st.button(
        _("Measure confidence"),
        icon=":material/replay:",
        help=_("Asks again, to see how often each source comes back."),
        disabled=not has_key,
    )
    say.caption(asking.cost_note(visit, [plan.request], plan.repeats) if has_key else _("Enter a key to ask again."))
    if clicked:
        measure_confidence(visit.context, key, visit.typed_keys)
        asking.follow(tab, Asked(key, is_new=True))


def _say_what_was_asked(repeats: Repeats, in_form: Request | None) -> None:
    """Once the form holds something else, it no longer says what this is the answer to."""
    setup, asked = repeats.setup, (repeats.prompt.split(), repeats.setup, repeats.image_count)
    if in_form and asked == (in_form.prompt.split(), in_form.setup, len(in_form.images)):
        return
    others = [in_form] if in_form else []
    prompt = excerpt(repeats.prompt, _SHOWN_LENGTH, [each.prompt for each in others])
    options = describe_setup(setup, repeats.image_count, limit=_SHOWN_LENGTH, among=others)
    words = " · ".join([prompt, model_spec(setup.engine, setup.model), *options])
    say.caption(_("The answer to: {prompt}", prompt=words))
    if in_form and repeats.image_count and not in_form.images and asked[0] == in_form.prompt.split():
        say.caption(_("Images are never stored. To ask this again, attach them under Options."))


def _under_the_form(tab: asking.Tab, key: str, in_form: Request | None, visit: Visit, repeats: Repeats) -> None:
    _say_what_was_asked(repeats, in_form)
    _chosen, actions = show_replies(visit, repeats.replies, f"playground:{key}", repeats.first)
    with say.errors(), actions:
        show_code(visit, repeats, "playground")
        if visit.context.can_change and not visit.outage:
            _save_to_set(visit, repeats.prompt)
            offer_deleting_run(visit, key, _("Delete"))
            _measure(visit, tab, key)
    show_repeat_grid(visit, repeats.replies, "playground")


def result(visit: Visit, tab: asking.Tab, in_form: Request | None) -> None:
    if asking.shows_progress(visit, tab):
        return
    if (key := asking.key_on_show(visit, tab)) and asking.show_aftermath(visit, key):
        show_run(
            visit,
            key,
            as_received=asking.shows_as_received(visit, tab, key),
            show_one=partial(_under_the_form, tab, key, in_form),
        )

"""The dialog that shows what counts as a brand's mentions, and excludes what should not."""

import secrets
from html import escape

import streamlit as st

from citelens.app.brands import Example, Spelling, exclude_phrases, find_matches
from citelens.i18n import N_, _
from citelens.model.monitoring import Brand
from citelens.render import table as cells
from citelens.ui import components, say
from citelens.ui.session import Visit, on_its_own

EXCLUSION_HELP = N_(
    "The name does not count inside these phrases, in answers or prompts. "
    "A spelling of the name alone, such as “Line” for LINE, is excluded only exactly as written."
)


def _examples(examples: list[Example]) -> cells.Cell:
    lines = (
        f'<span class="whole">{escape(each.before)}<b>{escape(each.match)}</b>{escape(each.after)}</span>'
        for each in examples
    )
    return cells.Cell("\n".join(map(str, examples)), "<br>".join(lines))


def _picked_spelling(spellings: list[Spelling], key: str, *, can_exclude: bool) -> str | None:
    columns = [cells.words(_("Spelling")), cells.Column(_("Answers")), cells.words(_("Examples"))]
    rows = [
        [cells.text(each.text, pick=can_exclude), cells.number(each.answers), _examples(each.examples)]
        for each in spellings
    ]
    picked = components.table(cells.Table(columns, rows, ids=[each.text for each in spellings]), key, _("Spelling"))
    if can_exclude:
        say.caption(_("Is one of these not the brand? Click its spelling, or type the phrase around it."))
    return spellings[picked[0]].text if picked else None


def _phrase_to_exclude(key: str) -> str | None:
    with st.form(f"{key}:form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        phrase = st.text_input(
            _("Not a mention in"),
            placeholder=_("Phrases such as “Zoom in”"),
            help=_(EXCLUSION_HELP),
            width=360,
            key=key,
        )
        return phrase.strip() if st.form_submit_button(_("Exclude")) else None


@on_its_own
def _dialog(visit: Visit, brand: Brand, opening: str) -> None:
    found = find_matches(visit.context, brand.id)
    say.line(found.describe())
    field = f"{opening}:phrase"
    if found.spellings and (
        spelling := _picked_spelling(found.spellings, f"matches-{brand.id}", can_exclude=visit.context.can_change)
    ):
        st.session_state[field] = f'"{spelling}"' if "," in spelling else spelling
    if (
        visit.context.can_change
        and (found.spellings or found.branded_prompts)
        and (phrase := _phrase_to_exclude(field))
    ):
        with say.errors():
            exclude_phrases(visit.context, brand.id, [phrase])
            say.done(_("Saved. It applies to all history."))
    if brand.exclusions:
        say.caption(_("Excluded for {name}: {phrases}", name=brand.name, phrases=", ".join(brand.exclusions)))
    if found.branded_prompts:
        say.caption(_("Prompts that name a tracked brand are left out of every brand's figures, by default."))
        label = _("Prompts that name it")
        rows = [[cells.text(prompt)] for prompt in found.branded_prompts]
        components.table(cells.Table([cells.words(label)], rows), f"branded-prompts-{brand.id}", label)


def show_matches(visit: Visit, brand: Brand) -> None:
    title = say.plain(_("What counts as {name}", name=brand.name))
    st.dialog(title, width="large")(_dialog)(visit, brand, secrets.token_hex(4))

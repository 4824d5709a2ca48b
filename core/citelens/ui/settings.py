"""The Settings page."""

import streamlit as st
from babel.numbers import list_currencies

from citelens.app import settings
from citelens.app.settings import MAX_RETENTION_DAYS, RetentionChange, time_zones, told_truly
from citelens.errors import CitelensError
from citelens.i18n import LANGUAGES, _, language, ngettext
from citelens.pricing.money import Currency
from citelens.ui import asking, components, gate, say
from citelens.ui.edits import EditedForm
from citelens.ui.session import Visit, on_its_own


def personal(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.segmented_control(
            _("Language"), list(LANGUAGES), default=language.get(), required=True, format_func=LANGUAGES.__getitem__
        )
        if chosen != language.get():
            st.session_state["language"] = chosen
            st.rerun()
        if (actor := visit.context.actor).is_signed_in:
            roles = (_("viewer"), _("member"), _("admin"))
            st.button(_("Sign out"), on_click=gate.sign_out)
            say.caption(f"{actor.name} · {roles[actor.role - 1]}")


def _currency_codes(stored: str) -> list[str]:
    return list(dict.fromkeys(["USD", "JPY", "EUR", "GBP", *sorted({*list_currencies(), stored})]))


def _currency(code: str, rate: float, *, is_new_rate: bool, shown_code: str) -> Currency:
    if code not in ("USD", shown_code) and not is_new_rate:
        raise CitelensError(_("Give the rate too: how many {code} make 1 USD.", code=code))
    if code == "USD" == shown_code and rate != 1:
        raise CitelensError(_("Give the currency too: the code that this rate is for, like JPY."))
    return Currency(code, 1.0 if code == "USD" else rate)


def region(visit: Visit) -> None:
    say.heading(_("Time zone and currency"))
    stored, form = visit.preferences, EditedForm("region")
    with st.form("region", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        zone = form.field(
            st.selectbox,
            "time_zone",
            stored.zone.key,
            _("Time zone"),
            time_zones(),
            width=260,
            help=_("For days, months, caps and schedules."),
        )
        codes = _currency_codes(stored.currency.code)
        code = form.field(st.selectbox, "currency", stored.currency.code, _("Show amounts in"), codes, width=170)
        rate = form.field(
            st.number_input,
            "rate",
            stored.currency.per_usd,
            _("Units for 1 USD"),
            0.0001,
            1e6,
            format="%.4f",
            width=190,
        )
        if not st.form_submit_button(_("Save"), key="save_region"):
            return
    with say.errors():
        # A rate means nothing without its currency, so the two are saved together.
        if "currency" in form.edited or "rate" in form.edited:
            currency = _currency(code, rate, is_new_rate="rate" in form.edited, shown_code=form.shown("currency"))
            settings.set_currency(visit.context, currency)
        if "time_zone" in form.edited:
            settings.set_time_zone(visit.context, zone)
        form.finish(_("Saved."))


def keeping(visit: Visit) -> None:
    say.heading(_("What is kept"))
    preferences, keeps = visit.preferences, settings.keeps_sources(visit.context)
    if keeps is None:
        asking.keeping_question(visit)
    else:
        asking.explain_terms()
        fixed = settings.is_keeping_fixed(visit.context)
        if st.toggle(_("Keep Gemini's links, domains and queries"), keeps, disabled=fixed) != keeps and not fixed:
            settings.decide_keeping(visit.context, not keeps)
            say.done(_("Saved."))
        if fixed and not visit.context.is_demo:
            say.caption(_("CITELENS_KEEP_SOURCES decides this."))
    follow = st.toggle(
        _("Follow Google's redirects, to find each cited page"),
        preferences.follow_links,
        disabled=not keeps and not preferences.follow_links,
    )
    titles = st.toggle(_("Also read each page's title"), preferences.read_titles, disabled=not follow)
    say.caption(
        _(
            "Google's terms forbid following these links by program. If you turn this on, the last "
            "30 days' links are followed in the background, two a second."
        )
    )
    if follow != preferences.follow_links:
        settings.follow_links(visit.context, follow)
        say.done(_("Saved."))
    if titles != preferences.read_titles:
        settings.read_titles(visit.context, titles)
        say.done(_("Saved."))
    consequence = _(
        "Every stored Gemini answer loses its links, domains and queries, and leaves the "
        "citation figures, for good. Its text and cost stay."
    )
    if components.confirmed(_("Erase kept Gemini sources"), consequence, "erase_sources"):
        with st.spinner(_("Erasing…")):
            erased = settings.erase_gemini_sources(visit.context)
        say.done(told_truly(_("Erased. Answers affected: {n:,}.", n=erased.answers), erased.is_scrubbed))
    if settings.is_scrub_owed(visit.context):
        say.warning(_(settings.STILL_OWED))


def _retention_labels() -> dict[str, str]:
    return {"history_days": _("Playground answers"), "monitoring_days": _("Monitored and imported answers")}


def _save_retention(visit: Visit, form: EditedForm, proposal: RetentionChange) -> None:
    with st.spinner(_("Erasing…")):
        erased = settings.change_retention(visit.context, proposal)
    form.finish(told_truly(_("Saved."), erased.is_scrubbed))


@on_its_own
def _confirm_erasure(visit: Visit, form: EditedForm, proposal: RetentionChange) -> None:
    for name, days in proposal.days.items():
        say.line(
            ngettext("{kind}: kept for {n} day", "{kind}: kept for {n} days", days, kind=_retention_labels()[name])
        )
    say.warning(_("Saving erases the text and links of stored answers now, for good: {n:,}.", n=proposal.answers))
    with st.container(horizontal=True):
        # Keyed by the proposal, so that a click can confirm no other.
        confirmed = st.button(_("Erase and save"), type="primary", key=f"erase:{proposal}")
        if st.button(_("Cancel"), key="keep_answers"):
            st.rerun()
    if confirmed:
        _save_retention(visit, form, proposal)


def retention_times(visit: Visit) -> None:
    say.heading(_("Retention"))
    say.caption(
        _(
            "After this many days, an answer's text, links and queries are erased. Its "
            "prompt, domain counts, mentions and cost stay."
        )
    )
    form = EditedForm("retention")
    with st.form("retention", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for name, label in _retention_labels().items():
            stored = getattr(visit.preferences, name)
            form.field(st.number_input, name, stored, label, 1, MAX_RETENTION_DAYS, width=240)
        if not st.form_submit_button(_("Save"), key="save_retention"):
            return
    if not form.edited:
        form.finish(_("Saved."))
    with say.errors():
        proposal = settings.plan_retention(visit.context, **form.edited)
        if proposal.answers:
            st.dialog(_("Erase older answers?"))(_confirm_erasure)(visit, form, proposal)
        else:
            _save_retention(visit, form, proposal)

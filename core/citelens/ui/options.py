"""The options of a Playground question.

Two of Streamlit's habits would pay for a call without what was typed: a popover that closes drops its text, and a
number field with bounds holds back a number outside them. So the options are in a panel on the page, and their bounds
are checked here. A line under the panel says which options will be sent.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

import streamlit as st
from msgspec import Struct

from citelens import clock
from citelens.app.asking import MAX_IMAGE_BYTES, check_temperature
from citelens.app.connections import model_options
from citelens.i18n import _
from citelens.model.engines import DEFAULT_RETRIEVAL_THRESHOLD
from citelens.model.setup import Image, Request
from citelens.render.setups import OPTION_LABELS, describe_options, is_set
from citelens.text.domains import parse_site
from citelens.ui import say
from citelens.ui.session import Visit

_KEPT: dict[str, Any] = {"persist_state": "session"}


class _Attachment(Struct, frozen=True):
    name: str
    image: Image


def _attachments() -> dict[str, _Attachment]:
    """Kept apart from the uploader, which forgets its files when the page is left."""
    attached: dict[str, _Attachment] = st.session_state.setdefault("attachments", {})
    return attached


def _attach(uploader: str) -> None:
    for file in st.session_state[uploader]:
        attachment = _Attachment(file.name, Image(file.getvalue(), file.type))
        if attachment not in _attachments().values():
            _attachments()[file.file_id] = attachment
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1


def _detach(file_id: str) -> None:
    _attachments().pop(file_id, None)


def _images_field() -> None:
    uploader = f"images:{st.session_state.get('uploads', 0)}"
    st.file_uploader(
        _("Images"),
        ["png", "jpg", "jpeg", "webp"],
        accept_multiple_files=True,
        max_upload_size=MAX_IMAGE_BYTES // 2**20,
        key=uploader,
        on_change=_attach,
        args=(uploader,),
    )
    with st.container(horizontal=True, key="attachments"):
        for file_id, attachment in _attachments().items():
            st.button(
                say.plain(_("Remove {name}", name=attachment.name)),
                key=f"detach:{file_id}",
                icon=":material/close:",
                on_click=_detach,
                args=(file_id,),
            )


def _thinking_field(levels: Sequence[str]) -> None:
    """Models differ in their levels. The wish is kept, and holds for each model that has that level."""
    key, wish = f"thinking:{'-'.join(levels)}", st.session_state.get("thinking")
    st.session_state[key] = wish if wish in levels else None
    st.segmented_control(
        _("Thinking level"), levels, key=key, on_change=lambda: st.session_state.update(thinking=st.session_state[key])
    )


def _fields(offered: Collection[str], levels: Sequence[str]) -> None:
    """Each keeps its value in the session under the option's own name, also while a model does not offer it."""
    instruction, images = st.columns([3, 2])
    instruction.text_area(_("System instruction"), key="system", **_KEPT)
    with images:
        _images_field()
    with st.container(horizontal=True, gap="medium"):
        if "temperature" in offered:
            st.number_input(
                _("Temperature"),
                value=None,
                step=0.1,
                key="temperature",
                placeholder=_("The model's default"),
                width=240,
                **_KEPT,
            )
        if "thinking" in offered:
            _thinking_field(levels)
        if "retrieval_threshold" in offered:
            st.slider(
                _("Dynamic retrieval threshold"),
                0.0,
                1.0,
                DEFAULT_RETRIEVAL_THRESHOLD,
                key="retrieval_threshold",
                width=280,
                **_KEPT,
            )
        if "time_range" in offered:
            st.date_input(
                _("Only pages from these days"),
                [],
                date(1995, 1, 1),
                key="time_range",
                format="YYYY-MM-DD",
                width=280,
                **_KEPT,
            )
        if "exclude_domains" in offered:
            st.text_input(
                _("Excluded domains"), key="exclude_domains", placeholder="example.com, example.org", width=280, **_KEPT
            )
    with st.container(horizontal=True, gap="medium"):
        if "url_context" in offered:
            st.toggle(_("URL context: read links in the prompt"), key="url_context", **_KEPT)
        if "code_execution" in offered:
            st.toggle(_("Code execution"), key="code_execution", **_KEPT)


def _wishes(today: date) -> dict[str, Any]:
    """Every option that the user has set, whether or not the chosen model takes it."""
    wishes: dict[str, Any] = {name: st.session_state.get(name) for name in OPTION_LABELS}
    days = wishes["time_range"]
    wishes |= {
        "system": (wishes["system"] or "").strip(),
        "images": [attachment.name for attachment in _attachments().values()],
        "time_range": days and (days[0], days[1] if len(days) > 1 else max(days[0], today)),  # one day: from then on
        "exclude_domains": (wishes["exclude_domains"] or "").replace(",", " ").replace("、", " ").split(),
    }
    return {name: value for name, value in wishes.items() if is_set(value)}


def restore_options(request: Request) -> None:
    """Fills the fields in as they were for this request. Call it before they are drawn."""
    values = {name: getattr(request, name, None) for name in OPTION_LABELS if name != "images"}
    values["exclude_domains"] = ", ".join(request.exclude_domains)
    st.session_state.update({name: value for name, value in values.items() if is_set(value)})
    for number, image in enumerate(request.images, 1):
        _attachments()[f"restored:{number}"] = _Attachment(_("Image {number}", number=number), image)


def _show_in_force(sent: Mapping[str, Any], left_out: Mapping[str, Any]) -> None:
    badges = [f":blue-badge[{say.plain(phrase)}]" for phrase in describe_options(sent, limit=60)]
    if badges:
        st.markdown(f":small[{say.plain(_('Will be sent with the prompt:'))}] {' '.join(badges)}")
    if phrases := describe_options(left_out, limit=60):
        say.caption(_("Not sent, because this model does not take it: {options}", options=" · ".join(phrases)))


def options_button() -> None:
    is_open = st.session_state.get("options:open", False)
    st.button(
        _("Options"),
        key="options",
        icon=":material/expand_less:" if is_open else ":material/tune:",
        on_click=lambda: st.session_state.update({"options:open": not is_open}),
    )


def repeats_field(key: str, default: int, help: str | None = None) -> int:
    """Takes any whole number, which must be checked before anything is asked."""
    st.session_state.setdefault(key, default)
    repeats: int = st.number_input(_("Repeats"), step=1, key=key, width=130, help=help, **_KEPT)
    return repeats


def options_form(visit: Visit, engine: str, model: str) -> dict[str, Any]:
    """The optional fields of a `Request`. Raises if one is not valid, once the whole form is drawn."""
    takes = model_options(visit.context, engine, model)
    offered, levels = takes.fields, takes.thinking_levels
    with st.container(key="options-panel"):
        if st.session_state.get("options:open"):
            with st.container(border=True):
                _fields(offered, levels)
    wishes = _wishes(clock.day_of(clock.now(), visit.preferences.zone))
    sent = {
        name: value for name, value in wishes.items() if name in offered and (name != "thinking" or value in levels)
    }
    # The threshold has a value without anyone setting it, so it is not missed.
    left_out = {name: value for name, value in wishes.items() if name not in (*sent, "retrieval_threshold")}
    with st.container(key="in-force", gap="xsmall"):
        _show_in_force(sent, left_out)
    check_temperature(sent.get("temperature"))
    if "images" in sent:
        sent["images"] = tuple(attachment.image for attachment in _attachments().values())
    sent["exclude_domains"] = tuple(parse_site(each).host for each in sent.get("exclude_domains", ()))
    return sent

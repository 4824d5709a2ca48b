"""Mounts our own markup and figures. The markup is made in `render`, which escapes all outside text."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from citelens.i18n import _
from citelens.render.pieces import asset
from citelens.render.table import Table
from citelens.ui import downloads

_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".citelens");
  // A rerun must not undo a pinned highlight, a threshold or a sort.
  if (root.shown === data) return;
  root.innerHTML = root.shown = data;
  %s;
}"""
_LINKS = {
    "view": "linkView(root.firstElementChild)",
    "table": 'linkTable(root.firstElementChild, (picked) => setTriggerValue("picked", picked))',
}


@cache
def _component(name: str) -> Callable[..., Any]:
    return st.components.v2.component(
        f"citelens_{name}",
        html='<div class="citelens"></div>',
        css=asset("base.css") + asset(f"{name}.css"),
        js=asset(f"{name}.js") + _MOUNT % _LINKS[name],
    )


def view(html: str, key: str) -> None:
    _component("view")(data=html, key=key)


def csv_button(name: str, make: Callable[[], bytes]) -> None:
    """The name is the widget's key, and up to its first colon, the file's name."""
    downloads.button(
        "CSV",
        make,
        f"{name.partition(':')[0]}.csv",
        "text/csv",
        key=f"{name}:csv",
        type="tertiary",
        icon=":material/download:",
    )


def _clicked(content: Table, name: str, label: str, csv: Callable[[], bytes] | None) -> str | None:
    with st.container(gap=None, horizontal_alignment="right"):
        click = _component("table")(data=content.html(label), key=name, on_picked_change=lambda: None).picked
        csv_button(name, csv or content.csv)
    return str(click) if click else None


def table(content: Table, name: str, label: str, *, csv: Callable[[], bytes] | None = None) -> tuple[int, int] | None:
    """The (row, column) in `content` of the cell that was just clicked, if any, wherever it was when it was drawn."""
    click = _clicked(content, name, label, csv)
    found = content.find(click) if click else None
    if click and not found:
        st.toast(_("That row has changed or gone. The table is now up to date."))
    return found


def listing(content: Table, name: str, label: str, *, csv: Callable[[], bytes] | None = None) -> Any:
    """The id of the row that was just clicked, if any, even if newer rows have since pushed it off the page."""
    drawn = st.session_state.get(f"{name}:drawn", {})
    st.session_state[f"{name}:drawn"] = now = dict(zip(content.row_tokens(), content.ids or (), strict=True))
    click = _clicked(content, name, label, csv)
    return (drawn | now).get(click.partition(" ")[0]) if click else None


def chart(figure: Any, name: str, label: str) -> dict[str, Any] | None:
    """The point that was just clicked, if any."""
    # A new key after each click lets go of the selection, which would otherwise dim the rest and fire again.
    clicks = st.session_state.get(f"{name}:clicks", 0)
    key = f"{name}:{clicks}"
    points = st.session_state.get(key, {}).get("selection", {}).get("points")
    if points:
        st.session_state[f"{name}:clicks"] = clicks + 1
        key = f"{name}:{clicks + 1}"
    st.plotly_chart(
        figure, key=key, on_select="rerun", selection_mode="points", config={"displayModeBar": False}, alt=label
    )
    return dict(points[0]) if points else None


def button_about(subject: object, label: str, key: str, **more: Any) -> bool:
    """A button that acts only on the `subject` that the page showed when it was clicked.

    Another tab may have deleted that since, so that the page now falls back on something else.
    """
    shown = f"{key}:subject"
    if not st.button(label, key=key, on_click=st.session_state.update, args=[{shown: subject}], **more):
        return False
    if st.session_state.get(shown) != subject:
        message = _("Nothing was done: what this page showed has changed. Look again, and click if it is right.")
        st.toast(message, icon=":material/warning:", duration="long")
        return False
    return True


def confirmed(label: str, consequence: str, key: str, *, about: object = None, disabled: bool = False) -> bool:
    """A button that says what will be lost, and asks again."""
    with st.popover(label, icon=":material/delete:", disabled=disabled):
        st.text(consequence)
        return button_about(about, _("Yes, go ahead"), key, type="primary") and not disabled

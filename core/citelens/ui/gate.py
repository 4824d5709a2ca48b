"""Lets in only those who may see the workspace, and shows everyone else the way in."""

from collections.abc import Callable
from functools import cache
from typing import NoReturn

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from citelens.app import access
from citelens.app.sign_ins import SignIn
from citelens.i18n import _
from citelens.model.access import OPERATOR, Actor
from citelens.settings import Settings, load_settings
from citelens.ui import say

server_settings: Callable[[], Settings] = cache(load_settings)


def has_provider() -> bool:
    try:
        return "auth" in st.secrets
    except StreamlitSecretNotFoundError:
        return False


def _current_sign_in() -> SignIn | None:
    """None if nobody is signed in, or they have since signed out in any tab."""
    if not st.user.get("is_logged_in"):
        return None
    sign_in = SignIn.from_claims(server_settings(), st.user)
    if sign_in.role is None:
        return sign_in
    cut_off = sign_in.cut_off()
    # A tab may hold a newer sign-in than the one that was ended; it goes too, if it was open at the time.
    has_moved = cut_off != st.session_state.setdefault("cut_off", cut_off)
    return None if has_moved or sign_in.issued_at <= cut_off else sign_in


def is_signed_out() -> bool:
    return has_provider() and _current_sign_in() is None


def sign_out() -> None:
    sign_in = _current_sign_in()
    if sign_in and sign_in.role:
        sign_in.end()
    st.logout()


def forget_session(*kept: str) -> None:
    for name in set(st.session_state) - {"language", "demo", "project", "cut_off", *kept}:
        del st.session_state[name]


def refuse(message: str, button: tuple[str, str, Callable[[], None]] | None = None) -> NoReturn:
    """`button` is a key, a label and what it does."""
    st.title("Citelens", anchor=False)
    say.info(message)
    if button:
        key, label, action = button
        st.button(label, key, on_click=action, type="primary")
    st.stop()


def identify() -> Actor:
    """Stops the page for anyone who may not see it."""
    if not has_provider():
        if access.has_allow_list(server_settings()) or not access.is_local(st.context.ip_address, st.context.headers):
            refuse(
                _(
                    "Citelens is shared only with sign-in. Add an [auth] section to secrets.toml, "
                    "and set CITELENS_ADMINS."
                )
            )
        return OPERATOR
    sign_in = _current_sign_in()
    if sign_in is None:
        forget_session()  # typed keys and answers
        refuse(_("Sign in to see this workspace."), ("sign_in", _("Sign in"), st.login))
    if sign_in.role is None:
        refuse(_why_not_allowed(sign_in), ("sign_out", _("Sign out"), sign_out))
    return Actor(sign_in.author, sign_in.role)


def _why_not_allowed(sign_in: SignIn) -> str:
    if sign_in.author:
        return _("{email} is not on the allow-list. Ask an admin.", email=sign_in.author)
    if st.user.get("email") and st.user.get("email_verified") is None and not sign_in.settings.trust_email:
        return _(
            "The sign-in provider did not say that this account's email is verified. If your organisation "
            "controls its addresses, as with Entra ID or Okta, an admin can set CITELENS_TRUST_EMAIL."
        )
    return _("This account has no verified email, so it is not on the allow-list. Ask an admin.")

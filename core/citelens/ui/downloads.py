"""Streamlit serves a download to anyone who has its address; this asks for the same sign-in as the pages do."""

import re

import msgspec
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# Not the fonts and images of Streamlit's own pages, under /static/media/.
_DOWNLOAD = re.compile(r"(?<!/static)/media/")


def _may_download(request: Request) -> bool:
    from citelens import access
    from citelens.ui import session

    if not session.has_provider():
        return access.is_local(request.client.host if request.client else None, request.headers)
    # Streamlit has no public way to read its cookie outside a page. The sign-in tests cover this one.
    from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

    user = msgspec.json.decode(_get_signed_cookie_with_chunks(request.cookies, "_streamlit_user") or b"{}")
    return access.role_of(session.server_settings(), user.get("email"), user.get("email_verified")) is not None


class DownloadGate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_download = scope["type"] == "http" and _DOWNLOAD.search(scope["path"])
        refused = is_download and not _may_download(Request(scope))
        await (PlainTextResponse("Forbidden", 403) if refused else self._app)(scope, receive, send)

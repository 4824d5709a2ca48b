"""Applies the sign-in to the requests that Streamlit answers without running a page."""

import re
from typing import TYPE_CHECKING

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

if TYPE_CHECKING:
    from citelens.app.sign_ins import SignIn

# Not the fonts and images of Streamlit's own pages, under /static/media/.
_DOWNLOAD = re.compile(r"(?<!/static)/media/")


def _sign_in_of(request: Request) -> "SignIn":
    # Streamlit has no public way to read its cookie outside a page. The sign-in tests cover this one.
    from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

    from citelens.app.sign_ins import SignIn
    from citelens.ui.gate import server_settings

    claims = msgspec.json.decode(_get_signed_cookie_with_chunks(request.cookies, "_streamlit_user") or b"{}")
    return SignIn.from_claims(server_settings(), claims)


def _is_theirs(sign_in: "SignIn", path: str) -> bool:
    """A download is only for whom it was made. One that is not there is refused too, so that the two look alike."""
    from streamlit import runtime
    from streamlit.runtime.media_file_storage import MediaFileKind

    from citelens.model.access import Actor
    from citelens.ui import downloads

    file = runtime.get_instance().media_file_mgr.read_file(path.rpartition("/media/")[2])
    if file is None or sign_in.role is None:
        return False
    return file.kind is not MediaFileKind.DOWNLOADABLE or downloads.is_for(
        Actor(sign_in.author, sign_in.role), file.content
    )


def _may_download(request: Request) -> bool:
    from citelens.app import access
    from citelens.ui.gate import has_provider, server_settings

    if has_provider():
        sign_in = _sign_in_of(request)
        return sign_in.is_in_force() and _is_theirs(sign_in, request.url.path)
    address = request.client.host if request.client else None
    return not access.has_allow_list(server_settings()) and access.is_local(address, request.headers)


def _sign_out(request: Request) -> None:
    if (sign_in := _sign_in_of(request)).is_in_force():
        sign_in.end()


def _never_cached(send: Send) -> Send:
    """A copy in the browser's cache, or a proxy's, would outlast both a sign-out and an erasure."""

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)["Cache-Control"] = "no-store"
        await send(message)

    return sending


class DownloadGate:
    """Streamlit would serve a download to anyone who has its address."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _DOWNLOAD.search(scope["path"]):
            await self._app(scope, receive, send)
        elif await run_in_threadpool(_may_download, Request(scope)):
            await self._app(scope, receive, _never_cached(send))
        else:
            await PlainTextResponse("Forbidden", 403)(scope, receive, send)


class SignOutRecorder:
    """Streamlit would only drop the cookie, which may hold a newer sign-in than the tab that signs out."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].endswith("/auth/logout"):
            await run_in_threadpool(_sign_out, Request(scope))
        await self._app(scope, receive, send)

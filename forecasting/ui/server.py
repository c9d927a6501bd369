"""The web server around the pages: its start, the hosts that it answers to, and its headers."""

import asyncio
import ctypes
import gc
import inspect
import os
import pkgutil
import platform
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forecasting.errors import InputError
from forecasting.ui import downloads

NAVIGATION = Path(__file__).with_name("navigation.py")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # glibc's numbers for its options
# Each rerun is a new thread, which glibc hands one of several heaps, and each heap keeps the tables
# freed in it. So there is one heap, and large arrays stay out of it and go back to the system.
ALLOCATOR = {M_ARENA_MAX: 1, M_MMAP_THRESHOLD: 4 << 20, M_TRIM_THRESHOLD: 16 << 20}
PREPARING = "preparing"
COOKIE = "lookback_workspace"
COOKIE_SECONDS = 180 * 86_400


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    if platform.libc_ver()[0] == "glibc":
        for option, value in ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(option, value)
    threading.Thread(target=_prepare, daemon=True, name=PREPARING).start()
    yield


def middleware() -> list[Middleware]:
    return [
        Middleware(_only_allowed_hosts),
        Middleware(_with_downloads),
        Middleware(_after_preparing),
        Middleware(_with_page_headers),
    ]


def _prepare() -> None:
    """Load all that the first page needs, while the browser fetches its scripts."""
    with suppress(InputError):  # The first page will meet it again, and show it.
        import_module("forecasting.ui.services").prepare()
    panels = import_module("forecasting.ui.panels")
    for panel in pkgutil.walk_packages(panels.__path__, f"{panels.__name__}."):
        import_module(panel.name)
    inspect.stack()  # Streamlit's first element calls it, and a first call is slow.
    # Streamlit collects garbage after every rerun. Walking all these modules each time nearly
    # doubles a rerun's cost, and frozen objects are passed over.
    gc.freeze()


def _only_allowed_hosts(app: ASGIApp) -> ASGIApp:
    """Streamlit holds only its websocket to `server.allowedHosts`, not downloads or uploads."""
    hosts = [f"[{host}]" if ":" in host else host for host in st.get_option("server.allowedHosts")]
    return TrustedHostMiddleware(app, hosts or ["*"], www_redirect=False)


def _with_downloads(app: ASGIApp) -> ASGIApp:
    """Matched by the end of the path, since a proxy or `server.baseUrlPath` may put more before."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        folder, _, token = scope.get("path", "").rpartition("/")
        if scope["type"] == "http" and folder.endswith(f"/{downloads.FOLDER}"):
            await (await asyncio.to_thread(downloads.response, token))(scope, receive, send)
        else:
            await app(scope, receive, send)

    return serve


def _after_preparing(app: ASGIApp) -> ASGIApp:
    """Sessions wait for the imports, since two threads importing pandas can see half of it."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            for thread in threading.enumerate():
                if thread.name == PREPARING:
                    await asyncio.to_thread(thread.join)
        await app(scope, receive, send)

    return serve


def _with_page_headers(app: ASGIApp) -> ASGIApp:
    """The HTML comes with a hint to fetch Plotly early and, in a class, the workspace's cookie."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_headers(Request(scope))]
            await send(message)

        await app(scope, receive, send_with_headers)

    return serve


def _headers(request: Request) -> list[tuple[bytes, bytes]]:
    if "text/html" not in request.headers.get("accept", ""):
        return []
    extra = Response(status_code=204)
    for script in _plotly_scripts():
        extra.headers.append("link", f"<./{script}>; rel=modulepreload; crossorigin")
    if os.environ.get("LOOKBACK_JOIN_CODE") and COOKIE not in request.cookies:
        # The token never appears in an address, so no shared link can carry it.
        secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
        token = secrets.token_urlsafe(32)
        extra.set_cookie(COOKIE, token, COOKIE_SECONDS, httponly=True, secure=secure)
    return extra.raw_headers


@cache
def _plotly_scripts() -> list[str]:
    """Nearly every page has a chart, yet Streamlit asks for these 5 MB only on meeting one."""
    root = Path(st.__file__).with_name("static")
    return [path.relative_to(root).as_posix() for path in root.glob("static/js/PlotlyChart.*.js")]

"""What lives as long as the server does: the dispatcher, and in a class the workspace cookie."""

import asyncio
import ctypes
import gc
import os
import pkgutil
import platform
import secrets
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from forecasting.errors import InputError

NAVIGATION = Path(__file__).with_name("navigation.py")
M_ARENA_MAX = -8
PREPARING = "preparing"
COOKIE = "lookback_workspace"
COOKIE_SECONDS = 180 * 86_400


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    if platform.libc_ver()[0] == "glibc":
        # Each rerun is a new thread, and with a heap for each the freed arrays are never reused.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    # The imports and the first series load while the browser is still fetching its scripts.
    threading.Thread(target=_prepare, daemon=True, name=PREPARING).start()
    yield


def _prepare() -> None:
    with suppress(InputError):  # The first page will meet it again, and show it.
        import_module("forecasting.ui.services").prepare()
    for panel in pkgutil.iter_modules([str(NAVIGATION.with_name("panels"))]):
        import_module(f"forecasting.ui.panels.{panel.name}")
    # Streamlit collects garbage after every rerun. Walking all these modules each time took four
    # fifths of the server's time, and frozen objects are passed over.
    gc.freeze()


def middleware() -> list[Middleware]:
    cookie = Middleware(BaseHTTPMiddleware, dispatch=_give_cookie)
    return [Middleware(_after_preparing), *[cookie] * bool(os.environ.get("LOOKBACK_JOIN_CODE"))]


def _after_preparing(app: ASGIApp) -> ASGIApp:
    """Sessions wait for the imports, since two threads importing pandas can see half of it."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            for thread in threading.enumerate():
                if thread.name == PREPARING:
                    await asyncio.to_thread(thread.join)
        await app(scope, receive, send)

    return serve


async def _give_cookie(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Any:
    """The token never appears in an address, so no shared link can carry it."""
    response = await respond(request)
    if "text/html" in request.headers.get("accept", "") and COOKIE not in request.cookies:
        secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
        token = secrets.token_urlsafe(32)
        response.set_cookie(COOKIE, token, COOKIE_SECONDS, httponly=True, secure=secure)
    return response

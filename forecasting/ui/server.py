"""What lives as long as the server does: the dispatcher, and in a class the workspace cookie."""

import os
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

from forecasting.errors import InputError

NAVIGATION = Path(__file__).with_name("navigation.py")
COOKIE = "lookback_workspace"
COOKIE_SECONDS = 180 * 86_400


@asynccontextmanager
async def lifespan(app: Any) -> AsyncIterator[None]:
    # The imports and the first series load while the browser is still fetching its scripts.
    threading.Thread(target=_prepare, daemon=True).start()
    yield


def _prepare() -> None:
    with suppress(InputError):  # The first page will meet it again, and show it.
        import_module("forecasting.ui.services").prepare()


def middleware() -> list[Middleware]:
    if not os.environ.get("LOOKBACK_JOIN_CODE"):
        return []
    return [Middleware(BaseHTTPMiddleware, dispatch=_give_cookie)]


async def _give_cookie(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Any:
    """The token never appears in an address, so no shared link can carry it."""
    response = await respond(request)
    if "text/html" in request.headers.get("accept", "") and COOKIE not in request.cookies:
        secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
        token = secrets.token_urlsafe(32)
        response.set_cookie(COOKIE, token, COOKIE_SECONDS, httponly=True, secure=secure)
    return response

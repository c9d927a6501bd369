"""What the app's HTML comes with: a hint to fetch Plotly early, and in a class the cookie."""

import os
import secrets
from functools import cache
from pathlib import Path

import streamlit
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "lookback_workspace"
COOKIE_SECONDS = 180 * 86_400


def with_page_headers(app: ASGIApp) -> ASGIApp:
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
    root = Path(streamlit.__file__).with_name("static")
    return [path.relative_to(root).as_posix() for path in root.glob("static/js/PlotlyChart.*.js")]

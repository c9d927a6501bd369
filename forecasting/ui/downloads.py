"""Zip files that are written while they are sent. Streamlit's own downloads are held in memory."""

import io
import secrets
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from cachetools import LRUCache
from starlette.responses import PlainTextResponse, Response, StreamingResponse

from forecasting.errors import InputError

Files = Mapping[str, Iterable[bytes]]  # name -> content, in pieces

FOLDER = "download"
MOST_OFFERS = 1_000


@dataclass(frozen=True)
class Offer:
    name: str
    files: Callable[[], Files]
    large: bool  # Compressing a gigabyte takes longer than sending it.


_offers: LRUCache[str, Offer] = LRUCache(MOST_OFFERS)
_lock = threading.Lock()


def new_token() -> str:
    """Whoever has it can download, so it cannot be guessed."""
    return secrets.token_urlsafe(24)


def address(token: str, offer: Offer) -> str:
    """A relative address at which `response` serves the offer, in place of the token's last one."""
    with _lock:
        _offers[token] = offer
    return f"{FOLDER}/{token}"


def response(token: str) -> Response:
    with _lock:
        offer = _offers.get(token)
    if offer is None:
        return PlainTextResponse("This download has lapsed. Reload Lookback's page.", 404)
    try:
        files = offer.files()
    except InputError as error:
        return PlainTextResponse(str(error), 409)
    headers = {"content-disposition": f'attachment; filename="{offer.name}"'}
    return StreamingResponse(zipped(files, offer.large), 200, headers, "application/zip")


class _Outbox(io.RawIOBase):
    """Keeps what is written until it is taken."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(data)
        return len(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def zipped(files: Files, large: bool = False) -> Iterator[bytes]:
    outbox, level = _Outbox(), 0 if large else 1
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, pieces in files.items():
            with archive.open(name, "w", force_zip64=large) as member:
                for piece in pieces:
                    member.write(piece)
                    yield outbox.take()
    yield outbox.take()

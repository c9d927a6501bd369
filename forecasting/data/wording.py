"""Small pieces of the reader's notes and messages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import SupportsFloat


def counted(count: SupportsFloat, noun: str) -> str:
    number = f"{float(count):,.1f}".removesuffix(".0")
    return f"{number} {noun}" + ("" if number == "1" else "s")


def quoted(text: object) -> str:
    """A user's text, cut short enough for a sentence."""
    text = str(text)
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def listed(texts: Iterable[object], most: int = 6) -> str:
    texts = list(texts)
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def folded(text: str) -> str:
    """The same for texts that differ only in case, in Unicode form, or in a final . or .0."""
    return re.sub(r"\.0?$", "", unicodedata.normalize("NFKC", text).casefold())


def natural_order(texts: Sequence[str]) -> list[int]:
    """The positions of the texts, sorted as people sort them: "shop 2" before "shop 10"."""

    def key(position: int) -> tuple[str, str]:
        text = texts[position]
        return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(24), text.casefold()), text

    return sorted(range(len(texts)), key=key)

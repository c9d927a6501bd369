"""Small pieces of the reader's notes and messages."""

from collections.abc import Iterable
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

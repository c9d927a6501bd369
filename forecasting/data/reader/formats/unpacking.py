"""Takes a table out of its zip or gzip wrapping, and tells what kind of file it is."""

import gzip
import io
import re
import shutil
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from forecasting.data.choices import NeedsChoice
from forecasting.data.reader.limits import MAX_UNPACKED_BYTES, check_unpacked_size
from forecasting.data.wording import listed, quoted
from forecasting.errors import InputError, setting

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".tsf", ".parquet"}
_TABLE_SUFFIXES |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_HEADER_BYTES = 2**14
_TSF_HEADER = re.compile(rb"(?m)^@attribute \S+ \S+\s+@(frequency|horizon|missing|equallength) ")


@dataclass(frozen=True)
class Unpacked:
    content: bytes
    kind: Literal["text", "workbook", "parquet", "tsf"]
    member: str | None = None  # the file that was taken from a zip file of several
    members: tuple[str, ...] = ()


def unpack(content: bytes, member: str | None, wrappings: int = 2) -> Unpacked:
    """The table inside up to `wrappings` layers of zip or gzip, and its kind, judged by content.

    Of several files in a zip file, it is the one named `member`, or else the largest.
    """
    try:
        if content.startswith(b"\x1f\x8b") and wrappings:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_UNPACKED_BYTES + 1)
            check_unpacked_size(len(content))
            return unpack(content, member, wrappings - 1)
        if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return _from_zip(content, member, wrappings)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError(
            "The file is a damaged or password-protected archive or workbook. "
            "Download or export it again, or unpack it and give the table itself."
        ) from None
    if content.startswith(b"PAR1"):
        return Unpacked(content, "parquet")
    if _TSF_HEADER.search(content[:_HEADER_BYTES]):
        return Unpacked(content, "tsf")
    return Unpacked(content, "workbook" if content.startswith(b"\xd0\xcf\x11\xe0") else "text")


def _from_zip(content: bytes, member: str | None, wrappings: int) -> Unpacked:
    archive = zipfile.ZipFile(io.BytesIO(content))
    sizes = {file.filename: file.file_size for file in archive.infolist() if not file.is_dir()}
    if _WORKBOOK_PARTS & sizes.keys():
        check_unpacked_size(sum(sizes.values()))
        return Unpacked(content, "workbook")
    names = [name for name in sizes if not PurePosixPath(name).name.startswith(".")]
    names = [
        name for name in names if PurePosixPath(name).suffix.lower() in _TABLE_SUFFIXES
    ] or names
    if not names or not wrappings:
        raise InputError("The zip file holds no table. Unpack it and give the table itself.")
    if member and len(names) > 1 and member not in names:
        message = f"The zip file has no {quoted(member)}. Give {setting('sheet')} one of"
        raise NeedsChoice(f"{message} {listed(names)}.", "sheet", names)
    name = member if member in names else max(names, key=sizes.__getitem__)
    check_unpacked_size(sizes[name])
    unpacked = io.BytesIO()
    with archive.open(name) as file:
        shutil.copyfileobj(file, unpacked)  # One `read` would hold the content twice.
    inner = unpack(unpacked.getvalue(), None, wrappings - 1)
    return replace(inner, member=name, members=tuple(names)) if len(names) > 1 else inner

"""CSV downloads in which no text can act as a spreadsheet formula."""

import re
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from forecasting.data.cores import LONG, each

# Spreadsheets set to other separators start a new cell at a semicolon or a tab, quoted or not.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 without the index. Text that starts like a formula gets an apostrophe in front."""
    return b"".join(csv_pieces(frame))


def csv_pieces(frame: pd.DataFrame) -> Iterator[bytes]:
    """`csv_bytes`, made a few megabytes at a time."""
    header = pd.DataFrame(columns=[_defused(str(name)) for name in frame.columns])
    # With CRLF line ends the writer quotes a name that holds either character.
    yield header.to_csv(index=False, lineterminator="\r\n").encode()
    # Arrow writes the rows some ten times faster than pandas.
    rows = pa.table({str(k): _cells(column) for k, (_, column) in enumerate(frame.items())})
    pieces = [rows.slice(first, LONG) for first in range(0, len(rows), LONG)]
    yield from each(_lines, pieces, len(rows))


def _lines(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    csv.write_csv(rows, sink, csv.WriteOptions(include_header=False, eol="\r\n"))
    return bytes(sink.getvalue())


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "M" and not column.dt.microsecond.any():
        column = column.dt.as_unit("s")
    elif column.dtype.kind not in "biufM":
        column = column.astype("str").astype("category").map(_defused).astype("str")
    return pa.array(column, from_pandas=True)


def _defused(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return _FORMULA_START.sub(r"\1'", cell)

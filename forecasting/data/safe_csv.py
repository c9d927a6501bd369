"""CSV downloads in which no text can act as a spreadsheet formula."""

import re

import pandas as pd

# Spreadsheets set to other separators start a new cell at a semicolon or a tab, quoted or not.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 without the index. Text that starts like a formula gets an apostrophe in front."""
    safe = frame.apply(
        lambda column: column if column.dtype.kind in "biufM" else column.map(_defused)
    )
    header = [_defused(str(name)) for name in frame.columns]
    # With CRLF line ends the writer quotes a cell that holds either character.
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
    return text.encode()


def _defused(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return _FORMULA_START.sub(r"\1'", cell)

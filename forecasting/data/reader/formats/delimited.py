"""Reads CSV and other delimited text: decodes it, finds its separator and splits it into cells.

Each line becomes a row, so titles and footnotes are still in place for the next stage.
"""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from forecasting.config.reading import Reading
from forecasting.data.choices import NeedsChoice
from forecasting.data.cores import release_memory
from forecasting.data.reader.limits import MAX_PERIOD_COLUMNS, check_shape
from forecasting.data.reader.table import Report
from forecasting.data.reader.tables.cells import Kind, kind_of
from forecasting.data.wording import quoted
from forecasting.errors import InputError, setting

_NO_SEPARATOR = "\x1f"
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "none": _NO_SEPARATOR}
# A table has too few letters to tell one legacy encoding from another: left to choose among all,
# detectors take German for Chinese. So the commonest is assumed, and a note says so.
_DETECTED = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ONE_CELL = re.compile(r'^"((?:[^"\r\n]|"")*+)"(?=\r?$)', re.MULTILINE)
_OPENING_CHARACTERS = 2**19
_MARKUP = re.compile(r'\s*(<(!doctype|\?xml|html|table)|[\[{]\s*([\[{"]|$))', re.IGNORECASE)


def text_columns(content: bytes, reading: Reading, report: Report) -> list[pa.Array]:
    """Columns of equal length, null where a line has fewer cells than the longest."""
    text = original = decoded(content, reading.encoding, report)
    lines = _opening_lines(text)
    if not lines:
        raise InputError("The file is empty. Export it again, with its rows.")
    if _MARKUP.match(lines[0]):
        raise InputError(
            "The file is a web page, XML or JSON, not a table. Save it as CSV, Excel or Parquet."
        )
    if _in_one_cell(lines):
        text = _without_line_quotes(text)
        lines = _opening_lines(text)
        report.notes.append("Whole lines were in quotes, which are now taken off.")
    chosen = reading.separator or _find_separator(lines)
    separator = separator_character(chosen)
    report.guessed["separator"] = {"\t": "tab", " ": "space"}.get(chosen, chosen)
    if separator == " ":
        text, separator = _with_tabs(text, lines), "\t"
        lines = _opening_lines(text)
    is_as_saved = text is original and report.guessed["encoding"] == "utf-8"
    data = content if is_as_saved else text.encode()  # A copy may take hundreds of megabytes.
    del text, original
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator))
        return _split(data, separator, widths.most_common(1)[0][0])
    except (pa.ArrowInvalid, csv.Error):
        raise _open_quote() from None


def separator_character(chosen: str) -> str:
    """The character for a value of `Reading.separator`, which may be its name."""
    separator = _NAMED.get(chosen, chosen)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(
            f"Give {setting('separator')} one character, or tab, space or none, "
            f"not {quoted(chosen)}."
        )
    return separator


def _opening_lines(text: str) -> list[str]:
    lines = islice(io.StringIO(text[:_OPENING_CHARACTERS], newline=""), 400)
    return [line.rstrip("\r\n") for line in lines if line.strip()]


def decoded(content: bytes, encoding: str | None, report: Report) -> str:
    """The file's text, in the given encoding or else in the detected one."""
    if not encoding:
        import chardet

        found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_DETECTED)
        encoding = found["encoding"]
    if not encoding:
        raise InputError(
            "The file is binary, or text in an unusual encoding. Save it as CSV, Excel or Parquet, "
            f"or name its encoding with {setting('encoding')}."
        )
    try:
        text = content.decode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"The file cannot be read as {quoted(encoding)}. Give {setting('encoding')} another "
            "name, such as utf-8, utf-16, cp1250 or shift_jis."
        ) from None
    name = codecs.lookup(encoding).name
    # A run reads newer files with the same options, and those may have more than ASCII.
    report.guessed["encoding"] = name = "utf-8" if name in ("ascii", "utf-8-sig") else name
    if name != "utf-8":
        report.notes.append(
            f"Read the text as {name}, not UTF-8. If letters look wrong, name another encoding, "
            f"such as cp1250 or shift_jis ({setting('encoding')})."
        )
    return text.removeprefix("\ufeff")


def _in_one_cell(lines: list[str]) -> bool:
    """Whether a spreadsheet opened the file in a single column, and saved it that way."""
    cells = [match[1] for match in map(_ONE_CELL.match, lines) if match]
    rows = [cell for cell in cells if re.search("[,;\t|]", cell) and kind_of(cell) is Kind.TEXT]
    return 2 * len(rows) > len(lines) or any(re.search('""[,;]|[,;]""', row) for row in rows)


def _without_line_quotes(text: str) -> str:
    """Undo the quoting that `_in_one_cell` found."""
    return _ONE_CELL.sub(lambda line: line[1].replace('""', '"'), text)


def _with_tabs(text: str, lines: list[str]) -> str:
    """Put tabs between columns that are lined up with blanks.

    A date and a time of day stay in one cell if the header has one name for both.
    """
    names = [line.lstrip("# ").split() for line in lines if not line.lstrip()[0].isdecimal()]
    width = len(lines[len(lines) // 2].split())
    one_name = names and not any(len(row) == width for row in names)
    whole = r'"[^"\n]*"' + (r"|\d[-/.]\d+ \d\d?:\d\d" if one_name else "")
    text = re.sub(r"(?m)^[ \t]*(# +)?|[ \t]+(?=\r?$)", "", text)
    return re.sub(rf"({whole})|[ \t]+", lambda match: match[1] or "\t", text)


def _find_separator(lines: list[str]) -> str:
    """The character between the cells, or "space", or "none" for a single column."""
    from clevercsv import Detector

    # Titles and comments would mislead the detector, so it sees the lines that have digits.
    body = ([line for line in lines if re.search(r"\d", line) and line[0] != "#"] or lines)[-30:]
    # It sees only the start of long lines, where a wide table may have commas within its ids.
    for mark in "\t;|":
        counts = {line.count(mark) for line in body}
        if len(body[0]) > 600 and len(counts) == 1 and min(counts) > body[0].count(","):
            return mark
    sample = "\n".join(line[:600] for line in [lines[0], *body])
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    separator = dialect.delimiter if dialect else ""
    values = sum(kind_of(line.strip(' "')) is not Kind.TEXT for line in body)
    if not separator:
        return (
            "none" if 2 * values > len(body) or " " not in body[len(body) // 2].strip() else "space"
        )
    if separator == "," and values == len(body) and _is_one_column(lines):
        return "none"
    return separator


def _is_one_column(lines: list[str]) -> bool:
    """Whether lines such as `12,5` are one number each."""
    if kind_of(lines[0].strip(' "')) is Kind.TEXT:
        titles = [line for line in lines if kind_of(line.strip(' "')) is Kind.TEXT]
        return "," not in titles[-1]
    if not all("," in line for line in lines):
        return True
    firsts = [line.partition(",")[0] for line in lines]
    if not all(re.fullmatch(r"-?[\d.]+,\d+", line) for line in lines) or any(
        re.search(r"\.(?!\d{3}\b)", first) for first in firsts
    ):
        return False
    if all(first.isdecimal() for first in firsts):
        steps = {np.sign(int(b) - int(a)) for a, b in pairwise(firsts)}
        if steps <= {1} or steps == {-1}:  # years, dates or a row count
            return False
    raise NeedsChoice(
        f"A line such as {quoted(lines[0])} can be one number with a comma in it, or two numbers. "
        f"Give {setting('separator')} the value 'none' for one, or ',' for two.",
        "separator",
        ("none", ","),
    )


def _split(data: bytes, separator: str, width: int) -> list[pa.Array]:
    """Split UTF-8 text into columns. Most of its lines have `width` cells.

    Arrow is fast but takes only lines of one width, so the others are parsed here and put back.
    """
    lines = max(data.count(b"\n"), data.count(b"\r", 0, _OPENING_CHARACTERS))
    check_shape(lines - 1, width, MAX_PERIOD_COLUMNS)
    odd: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = next(csv.reader([row.text], delimiter=separator), [])
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # Only a single thread knows the number of a line.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    usual, rows = len(table), len(table) + len(odd)
    if rows < lines and data.count(b'"') % 2:
        raise _open_quote()
    columns = table.columns
    del table
    widest = max([width, *map(len, odd.values())])
    check_shape(rows, widest, MAX_PERIOD_COLUMNS)
    places = np.array(list(odd), int) - np.arange(len(odd))  # of odd rows, among the usual ones
    order = np.insert(np.arange(usual), places, np.arange(usual, rows)) if odd else None
    merged = []
    for position in range(widest):
        chunks = columns.pop(0).chunks if columns else [pa.nulls(usual, pa.string())]
        rest = [row[position] if position < len(row) else None for row in odd.values()]
        column = pa.concat_arrays([*chunks, pa.array(rest, pa.string())])
        merged.append(column.take(order) if odd else column)
        release_memory(rows * widest)
    return merged


def _open_quote() -> InputError:
    return InputError(
        'A quotation mark (") in the file is never closed, or a line is too long, so the rows '
        "cannot be told apart. Remove the stray mark, or export the file again."
    )

"""Text becomes columns of cells, one row for each line, with titles and notes still in place."""

import csv
import io
import re
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from forecasting.data.cells import Kind, kind_of
from forecasting.data.choices import NeedsChoice
from forecasting.data.limits import MAX_PERIOD_COLUMNS, check_shape
from forecasting.data.table import Report
from forecasting.data.wording import quoted
from forecasting.errors import InputError
from forecasting.experiment.reading import Reading

_NO_SEPARATOR = "\x1f"
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "none": _NO_SEPARATOR}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OPENING_CHARACTERS = 2**19
_ONE_CELL = re.compile(r'^"((?:[^"\r\n]|"")*+)"(?=\r?$)', re.MULTILINE)
_MARKUP = re.compile(r'\s*(<(!doctype|\?xml|html|table)|[\[{]\s*([\[{"]|$))', re.IGNORECASE)


def text_columns(content: bytes, reading: Reading, report: Report) -> list[pa.Array]:
    """Columns of equal length, null where a line has fewer cells than the longest."""
    text = _decode(content, reading.encoding, report)
    lines = _opening_lines(text)
    if not lines:
        raise InputError("The file is empty. Export it again, with its rows.")
    if _MARKUP.match(lines[0]):
        raise InputError(
            "The file is a web page, XML or JSON, not a table. Save it as CSV, Excel or Parquet."
        )
    if _in_one_cell(lines):
        text = _ONE_CELL.sub(lambda line: line[1].replace('""', '"'), text)
        lines = _opening_lines(text)
        report.notes.append("Whole lines were in quotes, which are now taken off.")
    chosen = reading.separator or _separator(lines)
    separator = _NAMED.get(chosen, chosen)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(
            f"--separator takes one character, or tab, space or none, not {quoted(chosen)}."
        )
    report.guessed["separator"] = {"\t": "tab", " ": "space"}.get(chosen, chosen)
    if separator == " ":
        text, separator = _with_tabs(text, lines), "\t"
        lines = _opening_lines(text)
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator))
        data = text.encode()
        del text
        return _split(data, separator, widths.most_common(1)[0][0])
    except (pa.ArrowInvalid, csv.Error):
        raise _open_quote() from None


def _opening_lines(text: str) -> list[str]:
    lines = islice(io.StringIO(text[:_OPENING_CHARACTERS], newline=""), 400)
    return [line.rstrip("\r\n") for line in lines if line.strip()]


def _in_one_cell(lines: list[str]) -> bool:
    """Whether a spreadsheet opened the file in a single column, and saved it that way."""
    cells = [match[1] for match in map(_ONE_CELL.match, lines) if match]
    rows = [cell for cell in cells if re.search("[,;\t|]", cell) and kind_of(cell) is Kind.TEXT]
    return 2 * len(rows) > len(lines) or any(re.search('""[,;]|[,;]""', row) for row in rows)


def _with_tabs(text: str, lines: list[str]) -> str:
    """Columns that are lined up with blanks. A date and its clock under one name stay together."""
    names = [line.lstrip("# ").split() for line in lines if not line.lstrip()[0].isdecimal()]
    width = len(lines[len(lines) // 2].split())
    one_name = names and not any(len(row) == width for row in names)
    whole = r'"[^"\n]*"' + (r"|\d[-/.]\d+ \d\d?:\d\d" if one_name else "")
    text = re.sub(r"(?m)^[ \t]*(# +)?|[ \t]+(?=\r?$)", "", text)
    return re.sub(rf"({whole})|[ \t]+", lambda match: match[1] or "\t", text)


def _decode(content: bytes, encoding: str | None, report: Report) -> str:
    if encoding:
        try:
            text = content.decode(encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"The file cannot be read as {quoted(encoding)}. Give --encoding another name, "
                "such as utf-8, utf-16, cp1252 or cp1250, or leave it out."
            ) from None
    else:
        from charset_normalizer import from_bytes

        # Its own ranking prefers cp1252 where valid UTF-8 has a symbol such as a true minus.
        matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1)
        match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
        text, encoding = (str(match), match.encoding) if match else ("\0", None)
    opening = text[:4096]
    if len(re.findall("[\0-\x08]", opening)) > len(opening) / 100:
        raise InputError(
            "The file is binary, or text in an unusual encoding. Save it as CSV, Excel or Parquet, "
            "or name its encoding with --encoding."
        )
    report.guessed["encoding"] = encoding
    return text.removeprefix("\ufeff")


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector

    # Titles and notes follow no dialect, and they rarely end in a cell as data do.
    body = ([line for line in lines if re.search(r"\d", line) and line[0] != "#"] or lines)[-30:]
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
        "Give --separator none for one, or --separator , for two.",
        "separator",
        ("none", ","),
    )


def _split(data: bytes, separator: str, width: int) -> list[pa.Array]:
    """Arrow reads the lines of the usual width, and the few others are put back among them."""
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
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),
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
    if not odd:
        return [columns.pop(0).combine_chunks() for _ in names]
    widest = max(width, *map(len, odd.values()))
    check_shape(rows, widest, MAX_PERIOD_COLUMNS)
    is_odd = np.zeros(rows, bool)
    is_odd[list(odd)] = True
    order = np.where(is_odd, usual + is_odd.cumsum(), (~is_odd).cumsum()) - 1
    merged = []
    for position in range(widest):
        chunks = columns.pop(0).chunks if columns else [pa.nulls(usual, pa.string())]
        rest = [row[position] if position < len(row) else None for row in odd.values()]
        merged.append(pa.concat_arrays([*chunks, pa.array(rest, pa.string())]).take(order))
    return merged


def _open_quote() -> InputError:
    return InputError(
        'A quotation mark (") in the file is never closed, or a line is too long, so the rows '
        "cannot be told apart. Remove the stray mark, or export the file again."
    )

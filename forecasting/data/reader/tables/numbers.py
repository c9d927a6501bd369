"""A column of cells becomes numbers, whichever way a country or a ledger writes them."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecasting.data.choices import NeedsChoice
from forecasting.data.reader.table import SAMPLE_ROWS, Report, as_text, factorised, matching
from forecasting.data.reader.vocabulary import MISSING, TRUTH
from forecasting.data.wording import quoted
from forecasting.errors import setting

_CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥₹₽₩₺₪]|EUR|USD|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|Rs\.?|Fr\.)"
)
_SPACE = "[ \u00a0\u202f\u2009]"
_GROUP = "[ \u00a0\u202f\u2009'’_]"
_SIGN = "[-+−–(]?"
_NUMBER = (
    rf'^(?:=")?(?P<sign>{_SIGN}){_SPACE}*(?P<currency>{_CURRENCY}?){_SPACE}*(?P<inner>{_SIGN})'
    rf"{_SPACE}*(?P<digits>[0-9]+(?:(?:[.,]|{_GROUP})[0-9]+)*\.?|[.,][0-9]+)"
    rf"(?P<exponent>(?:[eE][-+]?[0-9]{{1,3}})?)(?P<minus>-?)\)?{_SPACE}*"
    rf"(?P<suffix>(?:[A-Za-z%‰°ºµμ²³/*#†‡$€£¥₹₽łč]{{1,6}}[23.]?|°{_SPACE}[CF])?)\)?$"
)
_WHOLE = r"(?:\d*|[1-9]\d{{0,2}}(?:[{0} ]\d{{2,3}})*[{0} ]\d{{3}})"
_WITH_POINT = rf"^{_WHOLE.format(',')}(?:\.\d*)?$"
_WITH_COMMA = rf"^{_WHOLE.format('.')}(?:,\d*)?$"
_LARGEST = 1e300  # Beyond this, sums overflow; no measurement is so large.
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}
_FLAG = re.compile(r"[bcdefinprsuzEPRV]{1,3}|[*#†‡]+|CR|DR|Cr|Dr")  # "provisional" and the like


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # [rows], with a point as the decimal mark where the cell leaves it open
    with_comma: np.ndarray  # [rows], with a comma there; the same array if no cell is open
    mark: str | None = None  # "point" or "comma", from the first cell that shows which
    doubt: str = ""  # the first cell that can be read both ways
    unit: str = ""
    unread: np.ndarray | None = None  # [rows] text that is neither a number nor a missing marker
    markers: int = 0  # cells such as NA or ?
    infinite: int = 0  # cells such as inf
    truth: bool = False


def is_number(cell: str) -> bool:
    """Whether `read_numbers` would find a number in this cell."""
    match = re.match(_NUMBER, cell)
    digits = re.sub(_GROUP, " ", match["digits"]) if match else "none"
    return bool(re.match(_WITH_POINT, digits) or re.match(_WITH_COMMA, digits))


def read_numbers(column: pa.Array) -> Numbers:
    """NaN stands for every cell that is not a finite number."""
    if not pa.types.is_string(column.type):
        values, infinite = _finite(column.cast(pa.float64(), safe=False))
        return Numbers(values, values, infinite=infinite, truth=pa.types.is_boolean(column.type))
    if (plain := _plain(column)) is not None:
        return plain
    encoded = pc.dictionary_encode(column.fill_null(""))
    cells = as_text(encoded.dictionary)
    if matching(cells, "[０-９]").any():
        cells = pc.utf8_normalize(cells, "NFKC")
    return _spelled_out(cells, encoded.indices.to_numpy())


def _plain(column: pa.Array) -> Numbers | None:
    """The quick way, for bare numbers whose opening cells leave no doubt about the decimal mark."""
    _, offsets, text = column.buffers()
    bounds = np.frombuffer(offsets, np.int32)[column.offset :][: len(column) + 1]
    characters = np.frombuffer(text or b"", np.uint8)[bounds[0] : bounds[-1]]
    point, comma = (ord(mark) in characters for mark in ".,")
    opening = column[:SAMPLE_ROWS]
    telling = matching(opening, "[.,]") & ~matching(opening, r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
    if (point and comma) or ((point or comma) and not telling.any()):
        return None
    # The same text, not copied, in which empty cells are null.
    filled = pa.array(bounds[1:] > bounds[:-1]).buffers()[1]
    column = pa.StringArray.from_buffers(len(column), pa.py_buffer(bounds), text, filled)
    if comma:
        column = pc.replace_substring(column, ",", ".")
    try:
        values, infinite = _finite(column.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    mark = "point" if point else "comma" if comma else None
    markers = int(np.count_nonzero(np.isnan(values))) - column.null_count - infinite  # "NaN"
    return Numbers(values, values, mark, markers=markers, infinite=infinite)


def _spelled_out(cells: pa.Array, codes: np.ndarray) -> Numbers:
    """Read the distinct `cells`, in order of first appearance, and spread them by `codes`."""
    lower = pc.utf8_lower(cells)
    empty = pc.equal(cells, "").to_numpy(zero_copy_only=False)
    marker = pc.is_in(lower, pa.array(sorted(MISSING))).to_numpy(zero_copy_only=False)
    marker = marker | matching(cells, r"^: [a-z]+$|^[$€£]\s*-$")
    infinite = matching(lower, "^[-+]?inf(inity)?$")
    words = lower.filter(~(empty | marker))
    if 0 < len(words) < 9 and set(words.to_pylist()) <= TRUTH.keys():
        values = np.array([TRUTH.get(word, np.nan) for word in lower.to_pylist()])[codes]
        return Numbers(values, values, truth=True)

    found = pc.extract_regex(cells, _NUMBER)
    parts = {
        field.name: part.fill_null("")
        for field, part in zip(found.type, found.flatten(), strict=True)
    }
    digits = pc.replace_substring_regex(parts["digits"], _GROUP, " ")
    point = _value(digits, parts["exponent"], _WITH_POINT, ",")
    comma = _value(digits, parts["exponent"], _WITH_COMMA, ".")
    factors, unit = _factors(parts)
    point, comma = point * factors, comma * factors
    telling = np.flatnonzero(np.isnan(point) != np.isnan(comma))
    mark = None if not len(telling) else "comma" if np.isnan(point[telling[0]]) else "point"
    point, comma = np.where(np.isnan(point), comma, point), np.where(np.isnan(comma), point, comma)
    doubtful = np.flatnonzero((point != comma) & ~np.isnan(point))
    values = point[codes]
    return Numbers(
        values,
        comma[codes] if len(doubtful) else values,
        mark,
        cells[doubtful[0]].as_py() if len(doubtful) else "",
        unit,
        (np.isnan(point) & ~marker & ~empty)[codes],
        int((marker & ~infinite)[codes].sum()),
        int(infinite[codes].sum()),
    )


def _value(digits: pa.Array, exponent: pa.Array, pattern: str, grouping: str) -> np.ndarray:
    plain = pc.replace_substring(pc.replace_substring(digits, grouping, ""), " ", "")
    plain = pc.binary_join_element_wise(pc.replace_substring(plain, ",", "."), exponent, "")
    fits = pc.and_(pc.match_substring_regex(digits, pattern), pc.not_equal(digits, ""))
    return _finite(pc.if_else(fits, plain, None).cast(pa.float64()))[0]


def _factors(parts: dict[str, pa.Array]) -> tuple[np.ndarray, str]:
    """What signs and suffixes multiply each cell by (NaN for a foreign unit), and the unit."""
    signs = pc.binary_join_element_wise(parts["sign"], parts["inner"], parts["minus"], "")
    negative = matching(signs, "[-−–(]") | matching(parts["suffix"], "^D[Rr]$")
    codes, suffixes = factorised(parts["suffix"])
    written = [suffix for suffix in suffixes if suffix]
    units = [suffix for suffix in written if not _FLAG.fullmatch(suffix)]
    bare = matching(parts["digits"], "[1-9]") & ~matching(parts["suffix"], ".")
    # A K on every cell is a unit, such as kelvin; beside an M or a bare number it is a thousand.
    scaled = set(units) <= _SCALES.keys() and (len(units) > 1 or bare.any())
    unit = units[0] if units and not scaled else ""
    factors = [
        _SCALES[suffix] if scaled and suffix in units else np.nan if suffix in units[1:] else 1.0
        for suffix in suffixes
    ]
    currency = next((symbol for symbol in pc.unique(parts["currency"]).to_pylist() if symbol), "")
    return np.where(negative, -1, 1) * np.array(factors)[codes], unit or currency


def _finite(numbers: pa.Array) -> tuple[np.ndarray, int]:
    """The numbers [rows] with NaN for the infinite ones, and how many those are."""
    values = numbers.to_numpy(zero_copy_only=False)
    infinite = (values >= _LARGEST) | (values <= -_LARGEST)
    count = int(np.count_nonzero(infinite))
    return np.where(infinite, np.nan, values) if count else values, count


def with_decimal_mark(
    numbers: dict[str, Numbers], decimal: str | None, report: Report
) -> dict[str, np.ndarray]:
    """Settle cells like 1,234: by the user, their column, the other columns, or the separator."""
    shown = {found.mark for found in numbers.values() if found.mark}
    usual = next(iter(shown)) if len(shown) == 1 else None
    values = {}
    for name, found in numbers.items():
        mark = decimal or found.mark or usual
        if found.doubt and not mark:
            if not _is_surely_point(found, report.guessed.get("separator")):
                raise NeedsChoice(
                    f"{quoted(found.doubt)} in {quoted(name)} can be read with a decimal mark or "
                    "with a thousands separator, and the file does not settle it. Give "
                    f"{setting('decimal')} as point or comma.",
                    "decimal",
                    ("point", "comma"),
                )
            if "," in found.doubt:
                doubt = quoted(found.doubt)
                report.notes.append(f"The comma in {doubt} is read as marking thousands.")
        values[name] = found.with_comma if mark == "comma" else found.values
    report.guessed["decimal"] = decimal or usual or (None if shown else "point")
    if report.guessed["decimal"] == "comma":
        report.notes.append("Numbers are read with a decimal comma.")
    return values


def _is_surely_point(found: Numbers, separator: str | None) -> bool:
    # Spreadsheets with decimal commas separate by semicolons, never by commas.
    if separator == "," or found.unit in ("$", "£"):
        return True
    # A bare 987 beside 1.234 looks like a column of whole numbers with grouped thousands.
    bare = np.abs(found.values[found.values == found.with_comma])
    return "." in found.doubt and separator != ";" and not ((bare >= 100) & (bare < 1000)).any()

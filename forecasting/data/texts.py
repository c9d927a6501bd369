"""Labelled texts as a panel: each text is a short series, with one word in each row.

The panel's one column of `labels` holds the words, and its one column of `values` the text's label,
0 or 1. Its `ids` give each text's label as written, its `part` ("test" for the test half of an
archive, else "train") and a `key` that is equal for texts with the same words. Texts are in the
order of part and key, which shuffles them in a way that the file's order cannot change.
"""

import csv
import gzip
import hashlib
import io
import re
import tarfile
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecasting.config.reading import Reading
from forecasting.data import sources
from forecasting.data.choices import Choices
from forecasting.data.files.cache import cached
from forecasting.data.files.storage import sha256
from forecasting.data.panel import Panel
from forecasting.data.reader.formats.delimited import decoded, separator_character
from forecasting.data.reader.formats.parquet import parquet_table
from forecasting.data.reader.formats.unpacking import unpack
from forecasting.data.reader.formats.workbooks import sheet_columns
from forecasting.data.reader.limits import check_unpacked_size
from forecasting.data.reader.table import Report, as_text
from forecasting.data.reader.tables.headers import distinct
from forecasting.data.wording import counted, listed, quoted
from forecasting.errors import InputError, setting

READING_FIELDS = ("sheet", "encoding", "separator")  # the others are about times and numbers
MAX_WORDS = 30_000_000
_REVIEW = re.compile(r"(?:^|/)(train|test)/(pos|neg)/[^/.][^/]*\.txt$")
_NO_WORD = r"<br ?/?>|[^\pL\pM\pN' <]+|<"
_ARCHIVE_LABELS = {"neg": "negative", "pos": "positive"}


def load(source: str, reading: Reading, text: str | None = None, label: str | None = None) -> Panel:
    """The texts of a source. Columns that are not named are guessed."""
    digest, content = sources.locate(source)

    def panel(text: str | None, label: str | None) -> Panel:
        key = sha256(f"texts {digest} {reading.model_dump_json()} {[text, label]}".encode())
        return cached(key, lambda: replace(read(content(), reading, text, label), key=key))

    try:
        found = panel(None, None)  # Most runs name the very columns that were guessed.
    except InputError:
        if not (text or label):
            raise
        found = panel(text, label)
    if text not in (None, text_column(found)) or label not in (None, found.default_target):
        found = panel(text, label)
    return replace(found, name=sources.source_name(source))


def text_column(panel: Panel) -> str:
    """The file's column that the words came from."""
    return str(panel.labels.columns[0])


def label_names(panel: Panel) -> tuple[str, str]:
    """The labels that 0 and 1 stand for."""
    first, second = panel.choices.ids[panel.default_target]
    return first, second


def words_of(text: str) -> list[str]:
    """The words of one text, found as those of a file are."""
    return _spaced(pa.array([text.encode(errors="replace").decode()]))[0].as_py().split()


def read(content: bytes, reading: Reading, text: str | None, label: str | None) -> Panel:
    """The panel in an archive laid out as the IMDB reviews are, or in a table."""
    report, parts = Report(), None
    if _is_tar(content):
        table = _archive(content)
        parts, text = table.pop("part").to_numpy(), text or "review"
    else:
        table = _table(content, reading, report)
    text, label = _columns(table, text, label)
    spaced = _spaced(pa.array(table[text], pa.large_string()))
    # A label is the same in any case, and is shown as it is first written.
    written = table[label].groupby(table[label].str.casefold()).transform("first").to_numpy()
    ids = pd.DataFrame({"label": written, "part": "train" if parts is None else parts})
    ids["key"] = [
        hashlib.blake2b(b" ".join(words.split()), digest_size=8).hexdigest()
        for words in spaced.cast(pa.large_binary()).to_pylist()
    ]
    usable = (written != "") & (pc.binary_length(spaced).to_numpy() > 0)
    if not usable.all():
        report.notes.append(f"Left out {counted((~usable).sum(), 'row')} without words or a label.")
    ids = ids[usable].sort_values(["part", "key", "label"], ascending=[False, True, True])
    names = tuple(sorted(set(ids["label"]), key=str.casefold))
    if len(names) != 2:
        raise _not_two_valued(label, names)
    split = pc.utf8_split_whitespace(spaced.take(ids.index.to_numpy()))
    lengths = pc.list_value_length(split).to_numpy()
    if lengths.sum() > MAX_WORDS:
        raise InputError(
            f"The texts have {lengths.sum():,} words, and the limit is {MAX_WORDS:,}. "
            "Leave out some rows."
        )
    values = np.repeat((ids["label"] == names[1]).to_numpy(np.int8), lengths)
    return Panel(
        key="",
        name="",
        values=pd.DataFrame({label: values}),
        labels=pd.DataFrame({text: pc.dictionary_encode(split.flatten()).to_pandas()}),
        times=None,
        step=None,
        default_target=label,
        notes=tuple(report.notes),
        guessed=reading.changed(**report.guessed),
        choices=Choices(ids={label: names}, time_columns=tuple(table.columns)),
        starts=lengths.cumsum() - lengths,
        first_periods=np.zeros(len(lengths), int),
        ids=ids.reset_index(drop=True),
    )


def _spaced(texts: pa.Array) -> pa.Array:
    """In lower case, with blanks in place of all but letters, digits and apostrophes."""
    lower = pc.replace_substring(pc.utf8_lower(texts), "\u2019", "'")
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(lower, _NO_WORD, " "))


def _is_tar(content: bytes) -> bool:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read(262).endswith(b"ustar")
    except (OSError, EOFError, zlib.error):
        return False


def _archive(content: bytes) -> pd.DataFrame:
    """The labelled reviews, read in passing: no file is ever written."""
    rows = []
    try:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:gz") as archive:
            for member in archive:
                check_unpacked_size(member.offset_data + member.size)
                place = _REVIEW.search(member.name)
                if place and member.isfile() and (file := archive.extractfile(member)):
                    review = file.read().decode(errors="replace")
                    rows.append((review, _ARCHIVE_LABELS[place[2]], place[1]))
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        raise InputError("The archive is damaged or cut off. Download it again.") from None
    if not rows:
        raise InputError(
            "The archive has no .txt files in folders named train/pos and train/neg. Give a table "
            "with a column of texts and a column of labels instead."
        )
    return pd.DataFrame(rows, columns=["review", "sentiment", "part"])


def _table(content: bytes, reading: Reading, report: Report) -> pd.DataFrame:
    """All cells as text. The reader of series cannot serve: it finds a table by its numbers."""
    file = unpack(content, reading.sheet)
    if file.kind == "parquet":
        table = parquet_table(file.content, report)
        return pd.DataFrame({name: table.text(name).to_pandas() for name in table.names})
    if file.kind == "workbook":
        columns, _ = sheet_columns(file.content, None if file.members else reading.sheet, report)
        cells = pd.DataFrame(dict(enumerate(as_text(each).to_pandas() for each in columns)))
    else:
        cells = _delimited(decoded(file.content, reading.encoding, report), reading.separator)
    cells = cells[(cells != "").any(axis=1)]
    if len(cells) < 2:
        raise InputError("The file has no rows. Give a column of texts and a column of labels.")
    # A label comes again further down its column, and a column's name does not.
    if any(_is_label(own) and own.iloc[0] in set(own.iloc[1:]) - {""} for _, own in cells.items()):
        report.notes.append("The file has no header, so its columns are numbered.")
        return cells.set_axis(distinct([""] * cells.shape[1]), axis=1)
    return cells.iloc[1:].set_axis(distinct(cells.iloc[0].tolist()), axis=1)


def _delimited(text: str, separator: str | None) -> pd.DataFrame:
    lines = text.strip("\r\n").split("\n")
    if not separator:
        separator = "\t" if "\t" in lines[0] else max(",;|", key=lines[0].count)
    separator = separator_character(separator)
    # Files with tabs seldom quote their cells, and a text may well begin with a quotation mark.
    bare = separator == "\t" and len({line.count("\t") for line in lines if line.strip()}) == 1
    try:
        cells = pd.read_csv(
            io.StringIO(text),
            delimiter=separator,
            header=None,
            dtype=str,
            na_filter=False,
            quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
        )
    except ValueError as error:
        raise InputError(
            f"The file cannot be read as a table ({str(error).split(': ', 1)[-1].strip()}). Put "
            f"each text in double quotes, or name the {setting('separator')}."
        ) from None
    return cells.apply(lambda column: column.fillna("").str.strip(' \t\r\n"'))


def _is_label(column: pd.Series) -> bool:
    return len(set(column.str.casefold()) - {""}) == 2


def _wordiness(column: pd.Series) -> tuple[int, int]:
    return column.head(1_000).str.count(" ").sum(), column.head(1_000).str.len().sum()


def _columns(table: pd.DataFrame, text: str | None, label: str | None) -> tuple[str, str]:
    """By default the column with the most words, and the only one with two values."""
    for name, option in ((text, "features"), (label, "target")):
        if name and name not in table:
            raise InputError(
                f"The file has no column {quoted(name)}. Give {setting(option)} one of "
                f"{listed(table.columns, 12)}."
            )
    labels = [label] if label else [n for n in table if n != text and _is_label(table[n])]
    others = [name for name in table if name not in labels]
    text = text or max(others, key=lambda name: _wordiness(table[name]), default=None)
    if not text or not labels or text in labels:
        raise InputError(
            "Classifying needs a column of texts, and another with exactly two values, such as "
            f"yes and no. The file has {listed(table.columns, 12)}. Name the labels with "
            f"{setting('target')}."
        )
    if labels[1:]:
        raise InputError(
            f"{listed(labels)} each have two values. Name the label with {setting('target')}."
        )
    return text, labels[0]


def _not_two_valued(label: str, names: tuple[str, ...]) -> InputError:
    return InputError(
        f"The label {quoted(label)} must have exactly two values, and has {len(names):,}: "
        f"{listed(names)}. Merge them into two, or choose another {setting('target')}."
    )

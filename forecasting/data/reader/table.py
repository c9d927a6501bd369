"""What passes between the reader's stages: raw cells, typed records, and the report."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SAMPLE_ROWS = 200
_PADDING = " \t\r\n\u00a0\u202f\u200b\u200e\u200f\ufeff\x1a\x00\"'"


@dataclass
class Report:
    notes: list[str] = field(default_factory=list)
    guessed: dict[str, Any] = field(default_factory=dict)  # fields of `Reading`


@dataclass(frozen=True)
class Table:
    """Choosing rows only changes `rows`; a column is gathered when it is asked for."""

    cells: dict[str, pa.Array]  # text, or the types of a Parquet file
    rows: np.ndarray  # positions in the arrays; in a text file or a sheet, the line less one
    units: dict[str, str] = field(default_factory=dict)
    unnamed: frozenset[str] = frozenset()  # columns whose name the reader made up
    overflow: tuple[pa.Array, ...] = ()  # cells to the right of the last name
    ids: tuple[str, ...] = ()  # the columns that tell series apart, where the format says so

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return list(self.cells)

    def column(self, name: str) -> pa.Array:
        cells = self.cells[name]
        return cells.slice(self.rows[0], len(self)) if self._is_stretch else cells.take(self.rows)

    @cached_property
    def _is_stretch(self) -> bool:
        """Whether the rows follow one another, so that a column needs no copy."""
        rows = self.rows
        spans_all = len(rows) > 0 and rows[-1] - rows[0] == len(rows) - 1
        return bool(spans_all and (rows[1:] > rows[:-1]).all())

    def text(self, name: str) -> pa.Array:
        return as_text(self.column(name))

    def sample(self, name: str) -> list[str]:
        """Some cells that are not empty, spread evenly over the rows."""
        spread = self.take(slice(None, None, len(self) // SAMPLE_ROWS + 1))
        return [cell for cell in spread.text(name).to_pylist() if cell]

    def take(self, rows: np.ndarray | slice) -> "Table":
        return replace(self, rows=self.rows[rows])

    def without(self, names: list[str]) -> "Table":
        return replace(
            self, cells={name: self.cells[name] for name in self.cells if name not in names}
        )


@dataclass(frozen=True)
class Records:
    """The file's rows as numbers and times, sorted by series and then by time.

    Unlike a panel's rows they may repeat a time, and they leave out the times in a gap.
    """

    series: np.ndarray  # [n] each record's row in `ids`
    ids: pd.DataFrame  # [series, id columns]
    values: dict[str, np.ndarray]  # [n] each
    labels: dict[str, pd.Categorical]  # [n] each
    clock: np.ndarray | None = None  # [n] microseconds from 1970
    offsets: np.ndarray | None = None  # [n] minutes east of UTC
    steady_offset: int | None = None  # what `clock` is kept in, if not the wall clock

    def take(self, rows: np.ndarray) -> "Records":
        return replace(
            self,
            series=self.series[rows],
            values={name: column[rows] for name, column in self.values.items()},
            labels={name: label[rows] for name, label in self.labels.items()},
            clock=None if self.clock is None else self.clock[rows],
            offsets=None if self.offsets is None else self.offsets[rows],
        )


def run_starts(keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys [n] begins."""
    return np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))


def as_text(cells: pa.Array) -> pa.Array:
    """Cells as text without padding; an absent cell is empty."""
    return pc.utf8_trim(cells.cast(pa.string()).fill_null(""), _PADDING)


def factorised(cells: pa.Array) -> tuple[np.ndarray, list[Any]]:
    """Codes [rows] into the distinct cells, which are in order of first appearance."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()


def matching(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells [rows] contain the pattern."""
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)

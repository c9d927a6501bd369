"""Finding one's way among many series: searching their ids, and adding them up."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from forecasting.arrays import Floats, Integers
from forecasting.data.panel import Panel


def search(panel: Panel, text: str) -> np.ndarray:
    """[series] whether each has every word of the text in its ids or their names, in any case."""
    found = np.ones(panel.series_count, bool)
    for word in text.casefold().replace(",", " ").split():
        found &= _searchable(panel).str.contains(word, regex=False).to_numpy()
    return found


def sums(panel: Panel, values: Floats, series: Integers | None = None) -> Floats:
    """[rows] -> [periods] the sum over these series, by default all; NaN where none has a value."""
    counted = ~np.isnan(values)
    if series is not None:
        counted &= np.isin(np.arange(panel.series_count), series).repeat(panel.lengths)
    periods, length = panel.periods[counted], panel.period_count
    totals = np.bincount(periods, values[counted], length)
    return np.where(np.bincount(periods, minlength=length) > 0, totals, np.nan)


@lru_cache(maxsize=1)
def total(panel: Panel) -> Panel:
    """One series to look at: each column's sum over the series that have a value in a period."""
    values = pd.DataFrame({name: sums(panel, v.to_numpy()) for name, v in panel.values.items()})
    return replace(panel.as_one_series(values, values[[]]), key=f"{panel.key}-total")


@lru_cache(maxsize=2)
def _searchable(panel: Panel) -> pd.Series:
    text = pd.Series("", panel.ids.index, "str")
    for name, cells in panel.ids.astype("str").items():
        text += " " + cells.where(~cells.str.isdecimal(), f"{name} " + cells)
    return text.str.casefold()

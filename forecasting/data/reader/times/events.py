"""Whether rows are readings or events, which decides how they are combined and what a gap means.

A reading, such as a temperature, has a value at every time, and a time without a row is missing.
An event, such as a sale, adds to its period, and a period without one is 0.
"""

from dataclasses import dataclass

import numpy as np

from forecasting.config.reading import Reading
from forecasting.data.reader.table import Records, run_starts
from forecasting.data.reader.vocabulary import names_amount, names_level, names_money, names_terms

_FEWEST_SIGNS = 5  # repeated periods or gaps; fewer are slips among readings


@dataclass(frozen=True)
class Combining:
    rule: str  # "mean", "sum" or "last": how the rows of a period become one
    averaged: frozenset[str]  # the columns that take the mean instead, such as a price
    zeros: bool  # whether a period without a row is 0
    copies: bool  # whether repeated rows are the same reading, exported again

    def rule_of(self, name: str) -> str:
        return "mean" if name in self.averaged else self.rule


def choose_combining(
    records: Records, periods: np.ndarray, irregular: bool, target: str, reading: Reading
) -> Combining:
    """What the user asked for, or else what suits the records at these `periods` [n]."""
    values, same_series = records.values[target], np.diff(records.series) == 0
    distance = np.diff(periods)
    repeats = same_series & (distance == 0)
    sizes = np.diff(np.flatnonzero(np.r_[True, ~repeats]), append=len(periods))
    changed = np.diff(np.nan_to_num(values)) != 0
    copies = (
        bool(repeats.any() and changed[repeats].mean() < 0.05 and changed[~repeats].mean() > 0.3)
        if not repeats.all()
        else False
    )
    crowded = not copies and np.count_nonzero(sizes > 1) >= _FEWEST_SIGNS
    # Two exports overlap in one stretch, while the number of sales differs from day to day.
    uneven = crowded and np.mean(np.diff(sizes) != 0) > 0.2
    # Where few periods have two sales, many have none. Corrected readings leave no such gaps.
    gaps = np.count_nonzero(distance[same_series] > 1)
    uneven = uneven and (np.mean(sizes > 1) > 0.4 or 2 * gaps >= np.count_nonzero(sizes > 1))
    throughout = not copies and np.mean(sizes > 1) > 0.8 and names_amount(target)
    # Only the earlier half is judged, so that later values cannot change how those are read.
    early = periods <= np.median(periods)
    sparse = _only_periods_with_a_sale(values[early], distance[same_series & ~repeats], target)
    events = (uneven or sparse or (irregular and len(periods) > 2 * _FEWEST_SIGNS)) and _adds_up(
        target, values[early], records.series[early]
    )
    if reading.aggregate == "count":
        return Combining("sum", frozenset(), reading.empty_periods != "missing", False)
    summed = events or throughout or reading.empty_periods == "zero" or (reading.total and crowded)
    rule = reading.aggregate or ("sum" if summed else "mean")
    zeros = rule == "sum" and (events or (throughout and reading.ids is None))
    averaged = levels(records.values, target) if rule == "sum" and not reading.aggregate else ()
    if reading.empty_periods:
        zeros = reading.empty_periods == "zero"
    return Combining(rule, frozenset(averaged), bool(zeros), copies)


def levels(columns: dict[str, np.ndarray], target: str) -> list[str]:
    """The columns beside the target whose sum means nothing: prices, rates and flags."""
    others = [name for name in columns if name != target and not names_amount(name)]
    return [
        name for name in others if names_level(name) or names_terms(name) or is_flag(columns[name])
    ]


def is_flag(column: np.ndarray) -> bool:
    """Whether the observed values of a column [n] are all 0 or 1."""
    return not ((column != 0) & (column != 1) & ~np.isnan(column)).any()


def _adds_up(name: str, values: np.ndarray, series: np.ndarray) -> bool:
    """Whether the values [n] are amounts: by their name, or as they jump about widely."""
    if names_amount(name) or names_level(name):
        return names_amount(name)
    known = ~np.isnan(values)
    values, series = values[known], series[known]
    if len(values) < 3:
        return False
    starts = run_starts(series)
    lengths = np.diff(starts, append=len(values))
    centred = values - np.repeat(np.add.reduceat(values, starts) / lengths, lengths)
    spread = np.abs(centred).mean() > 0.12 * np.abs(values).mean()
    alike = np.mean(values == np.median(values)) > 0.8  # one price, or one unit at a time
    centred /= np.abs(centred).max() or 1
    jumps = centred[1:] @ centred[:-1] <= 0.5 * (centred @ centred)
    return bool(jumps and (spread or alike or names_money(name)))


def _only_periods_with_a_sale(values: np.ndarray, distances: np.ndarray, name: str) -> bool:
    """Whether the gaps stand for zeros: there are many, and values come near 0 but never are."""
    values, gaps = values[~np.isnan(values)], np.count_nonzero(distances > 1)
    if gaps < _FEWEST_SIGNS or not len(values) or (values == 0).any() or np.mean(values < 0) > 0.1:
        return False
    whole = not (values % 1).any()
    if whole and np.mean(values == 1) >= 0.05:
        return True
    low, usual = np.quantile(values, [0.05, 0.5])
    return bool(gaps > 0.3 * len(distances) and low < 0.7 * usual and (whole or names_amount(name)))

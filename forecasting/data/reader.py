"""From a file's bytes to a series."""

import io

import pandas as pd

from forecasting.data.series import Series, TimeStep
from forecasting.data.unpacking import unpack
from forecasting.experiment.reading import Reading


def read(content: bytes, reading: Reading, dates: tuple[str, str] | None = None) -> Series:
    """Reads a clean CSV whose first column is the time."""
    frame = pd.read_csv(io.BytesIO(unpack(content, None).content))
    text = frame.pop(frame.columns[0])
    form = "%d.%m.%Y %H:%M:%S" if "." in text[0] else "%b-%y" if text[0][0].isalpha() else "ISO8601"
    frame.index = pd.DatetimeIndex(pd.to_datetime(text, format=form))
    gap = frame.index.to_series().diff().median()
    step = TimeStep("P1M") if gap.days > 27 else TimeStep.of_length(gap.value // 1000)
    values = frame.select_dtypes("number").astype(float)
    labels = frame.drop(columns=values.columns).astype("category")
    if not reading.row_order:
        values = values.mask(values == -9999).groupby(level=0).mean()
        values = values.asfreq("MS" if step.months else gap)
        values = values.loc[dates[0] : dates[1]] if dates else values
        labels = labels[~labels.index.duplicated()].reindex(values.index)
    times, target = pd.DatetimeIndex(values.index), values.columns[0]
    values, labels = values.reset_index(drop=True), labels.reset_index(drop=True)
    return Series("", "", values, labels, times, step, target)

"""A series' values, and its calendar profiles and autocorrelation, which are remembered."""

import threading
from functools import partial

import pandas as pd
import streamlit as st
from cachetools import LRUCache, cached

from forecasting.arrays import Floats
from forecasting.charts import base
from forecasting.charts.series import autocorrelation_chart, profile_chart, series_chart
from forecasting.data.panel import Panel
from forecasting.metrics import patterns
from forecasting.ui.controls import show_chart
from forecasting.ui.glossary import define
from forecasting.ui.zoom import zoomable
from forecasting.windows.layout import Layout

HEADINGS = {"hour": "Daily profile", "weekday": "Weekly profile", "month": "Yearly profile"}


def _by_key(series: Panel, *more: object) -> tuple[object, ...]:
    return series.key, *more


@cached(LRUCache(96), key=_by_key, lock=threading.Lock())
def _profile(series: Panel, column: str, grouping: str) -> pd.DataFrame:
    return patterns.profile(series, column, grouping)


@cached(LRUCache(16), key=_by_key, lock=threading.Lock())
def _autocorrelation(series: Panel, column: str, lags: int) -> Floats:
    return patterns.autocorrelation(series.values[column].to_numpy(), lags).copy()


def values(series: Panel, first_period: int, columns: list[str], layout: Layout) -> None:
    """One series with its splits shaded. One of many may begin later than the layout's calendar."""
    splits = {
        split: range(periods.start - first_period, periods.stop - first_period)
        for split, periods in layout.bounds.items()
    }
    zoomable("series", series, range(series.rows), partial(series_chart, series, columns, splits))


def profiles(series: Panel, column: str) -> None:
    groupings = patterns.groupings(series)
    for grouping, place in zip(groupings, st.columns(len(groupings) or 1), strict=False):
        with place:
            st.subheader(HEADINGS[grouping], help=define("profile"))
            title = base.with_unit(series, column)
            show_chart(profile_chart(_profile(series, column, grouping), grouping, title), grouping)


def autocorrelation(series: Panel, layout: Layout) -> None:
    window = layout.window
    st.subheader("Autocorrelation", help=define("autocorrelation"))
    st.caption(
        "How alike two values of the target are at each distance. The shaded distances are those "
        "between the first target and the rows that a window reads."
    )
    correlations = _autocorrelation(
        series, window.target, max(24, 2 * (window.lookback + window.delay))
    )
    show_chart(autocorrelation_chart(correlations, layout), "autocorrelation")

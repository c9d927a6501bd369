"""The training tensor: its numbers, the whole of it as a staircase, and its shapes."""

import json
from contextlib import suppress
from dataclasses import asdict

import pandas as pd
import streamlit as st

from forecasting.baselines.registry import Baselines
from forecasting.config.experiment import Experiment
from forecasting.config.presets import PRESETS
from forecasting.data import sources
from forecasting.data.wording import counted, listed
from forecasting.errors import InputError
from forecasting.locations import ASSETS
from forecasting.metrics import wording
from forecasting.tasks.forecasting import signature_of
from forecasting.ui import state
from forecasting.ui.charts.windows import staircase_chart
from forecasting.ui.controls import show_chart
from forecasting.ui.glossary import define
from forecasting.ui.text import plain
from forecasting.windows.layout import SPLIT_NAMES
from forecasting.windows.pictures import corner, derived_columns, staircase
from forecasting.windows.windowed import Windows

BOOK_PRESET = "book-sales-rnn"
# A bundled monthly series, cut to the 348 months of the book's.
STAND_IN, STAND_IN_SINCE = "bookstore-jobs", "1990-10-01"
_DRAW = (ASSETS / "tensor.js").read_text("utf-8")


@state.callback
def set_up_book_sales() -> None:
    preset = PRESETS[BOOK_PRESET]
    with suppress(InputError):
        sources.fetch(preset.data)
    state.reset()
    if sources.is_available(preset.data):
        state.set_up(preset.data, dict(preset.options))
        return
    state.set_up(STAND_IN, preset.options | {"since": STAND_IN_SINCE})
    state.say(
        "The book's sales figures could not be downloaded. This is the same set-up on 348 months "
        "of US bookstore jobs, which gives the same tensor shape."
    )


def numbers(windows: Windows, experiment: Experiment) -> None:
    found = corner(windows, experiment.training.start != "scratch", wording.row)
    padded = any("padding" in kinds for kinds in found.kinds)
    st.caption(
        plain(
            f"Each row of this table is one window of {windows.window.target}: the blue values "
            "are read, and the orange one is to be predicted. “t−3” is 3 rows before the origin."
            + " Grey zeros are padding, where the series has no past yet."
            * padded
        ),
        help=define("tensor", "scaling", "padding", "origin"),
    )
    # With every "<" escaped, no text of the user's can end the script.
    data = json.dumps(asdict(found), allow_nan=False).replace("<", "\\u003c")
    script = f"(\n{_DRAW})(document.getElementById('tensor'), {data})"
    st.html(
        f"<div id='tensor' class='tensor'></div><script>{script}</script>",
        unsafe_allow_javascript=True,
    )


def whole(windows: Windows) -> None:
    picture, count = staircase(windows), len(windows.origins["train"])
    which = (
        f"The first training windows of {len(picture.titles)} of the series"
        if picture.titles
        else f"Training windows 1 to {picture.examples[-1]:,} of {count:,}"
    )
    st.subheader("From further away")
    st.caption(
        f"{which}, one to a row, with colours for the values before scaling."
        + " Evenly spaced rows and samples stand for the rest." * picture.thinned
    )
    show_chart(staircase_chart(windows, picture), "staircase")


def shapes(baselines: Baselines, experiment: Experiment) -> None:
    """The tensors that a model really gets, and where their columns come from."""
    windows, prepared = baselines.windows, baselines.features.preparation
    window, names = windows.window, [fit.name for fit in prepared.columns]
    table = {
        "split": [SPLIT_NAMES[split] for split in windows.origins],
        "periods" if windows.pooled else "rows": [
            f"{len(rows):,}" for rows in windows.layout.bounds.values()
        ],
        "windows × samples × columns": [
            f"{len(origins):,} × {window.samples:,} × {len(names):,}"
            for origins in windows.origins.values()
        ],
    }
    st.table(pd.DataFrame(table), hide_index=True, border="horizontal")
    added = derived_columns(baselines.features)
    lines = [f"{counted(len(names) - len(added), 'column')} from the file"]
    lines[0] += f" and {len(added):,} derived: {listed(added, 12)}." if added else "."
    if future := signature_of(experiment, baselines).future_columns:
        lines.append(
            f"A second tensor, windows × {window.horizon:,} × {future:,}, holds what is known of "
            "each target in advance."
        )
    if windows.left_out:
        lines.append(
            f"{windows.left_out:,} windows are left out: they lack a target, or over half of "
            "their inputs would be filled in."
        )
    lines.append(wording.thinning(windows))
    st.caption(plain(" ".join(lines)), help=define("derived column", "known in advance"))

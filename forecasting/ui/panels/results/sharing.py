"""Downloads and the link that restores a set-up."""

import io
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from forecasting.config.experiment import Experiment
from forecasting.metrics.intervals import DEFAULT_LEVEL
from forecasting.runs.explaining import keras_code
from forecasting.runs.planning import setups
from forecasting.runs.store.run import Run
from forecasting.ui import address, downloads, state
from forecasting.ui.text import problems_shown

LARGE_EXPORT_ROWS = 1_000_000


def share(experiments: list[Experiment]) -> None:
    experiment = experiments[0]
    with st.popover("Share the set-up", icon=":material/link:"):
        st.caption("This link restores the data, window, models and training. It carries no runs.")
        st.code(address.link_to(experiments), language=None, width=420)
        st.download_button(
            "Experiment file",
            experiment.model_dump_json(indent=2),
            "experiment.json",
            "application/json",
            icon=":material/download:",
            on_click="ignore",
            help="For `lookback train experiment.json`, or to drop on the Series page.",
        )


def code(experiments: list[Experiment]) -> None:
    networks = [each for each in experiments if each.model.is_network and each.forecasts]
    if networks and st.button("Show the code", icon=":material/code:"):
        st.session_state["code shown"] = True
    if networks and st.session_state.get("code shown"):  # It stays open when a run ends.
        _code(networks)


@st.dialog(
    "This set-up in stock Keras",
    width="large",
    on_dismiss=lambda: st.session_state.pop("code shown"),
)
def _code(experiments: list[Experiment]) -> None:
    st.caption(
        "It runs as it stands wherever Lookback has this data. With the download, it needs only "
        "Keras and NumPy. Its random numbers differ from Lookback's, so its errors will a little."
    )
    for tab, each in zip(st.tabs([e.model.label for e in experiments]), experiments, strict=True):
        with tab, problems_shown():
            source = keras_code.script(each, setups.OPENING | setups.chosen_in(each))
            st.download_button(
                "Download the code with its data",
                partial(_code_with_data, each, source),
                f"keras-{each.model.name}.zip",
                "application/zip",
                icon=":material/download:",
                on_click="ignore",
            )
            st.code(source)


def _code_with_data(experiment: Experiment, source: str) -> bytes:
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **keras_code.arrays(experiment))
    files = {"train.py": [source.encode()], keras_code.arrays_name(experiment): [arrays.getvalue()]}
    return b"".join(downloads.zipped(files))


def report(
    run: Run, newer: str | None = None, level: int = DEFAULT_LEVEL, plan: pd.DataFrame | None = None
) -> None:
    client = state.client()  # The download is made outside the session's thread.
    st.download_button(
        "Download the report",
        lambda: client.report(run, newer, level, plan),
        f"lookback-{run.id}.html",
        "text/html",
        icon=":material/description:",
        on_click="ignore",
        help="One page to hand over, with the charts, errors, coverage and caveats.",
    )


def export(
    run: Run, newer: str | None = None, level: int = DEFAULT_LEVEL, plan: pd.DataFrame | None = None
) -> None:
    client = state.client()  # The download is made outside the session's thread.
    offer = downloads.Offer(
        f"lookback-{run.id}.zip",
        lambda: client.export(run, newer, level, plan),
        large=run.setup.rows > LARGE_EXPORT_ROWS,
    )
    st.link_button(
        "Export the model",
        downloads.address(st.session_state.setdefault("export", downloads.new_token()), offer),
        icon=":material/folder_zip:",
        help="A stock Keras model, its tables, and a short script that reproduces the forecast.",
    )

"""A session's edits to the plan of known inputs.

They belong to the data and not to one run, so a refit or another model follows them too. The
address holds them, as it holds the set-up.
"""

import numpy as np
import streamlit as st
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from forecasting.client import Forecast
from forecasting.config.experiment import DAMAGED_LINK, packed, unpacked
from forecasting.data.panel import Panel
from forecasting.errors import InputError
from forecasting.windows.windowed import Windows

Value = FiniteFloat | str
Cell = tuple[str, int, int, str]  # the start of the panel's key, the series, the period, the column
Edits = tuple[tuple[tuple[int, str], Value], ...]  # (the panel's row, the column) and its new value

KEY_LENGTH = 8
LONGEST_TOKEN = 5_000  # Proxies commonly refuse an address of over 8,000 characters.
_IN_THE_ADDRESS = TypeAdapter(list[tuple[Cell, Value]])


def edits_of(filed: Forecast) -> Edits:
    """Those that fall inside the plan of this forecast, which follows the file."""
    windows = filed.task.windows
    panel, numbers, found = windows.panel, windows.series_of(filed.origins), []
    for (key, series, period, column), value in _edits().items():
        if key == _key(panel) and column in windows.window.known:
            rows = windows.layout.target_rows(filed.origins[numbers == series]).ravel()
            found += [
                ((row, column), value) for row in rows[panel.periods[rows] == period].tolist()
            ]
    return tuple(found)


def edit(windows: Windows, row: int, column: str, value: Value | None) -> None:
    """With None, the cell has the file's value again."""
    panel, series = windows.panel, int(windows.series_of(np.array([row]))[0])
    cell = _key(panel), series, int(panel.periods[row]), column
    if value is None:
        _edits().pop(cell, None)
    else:
        _edits()[cell] = value


def undo(panel: Panel) -> None:
    st.session_state["plan edits"] = {c: v for c, v in _edits().items() if c[0] != _key(panel)}


def token() -> str:
    """The edits as text for the address. It is empty if there are none, or too many."""
    text = packed(_IN_THE_ADDRESS.dump_json(sorted(_edits().items()))) if _edits() else ""
    return text if len(text) <= LONGEST_TOKEN else ""


def restore(text: str) -> None:
    try:
        st.session_state["plan edits"] = dict(_IN_THE_ADDRESS.validate_json(unpacked(text)))
    except ValidationError:
        raise InputError(DAMAGED_LINK) from None


def _edits() -> dict[Cell, Value]:
    found: dict[Cell, Value] = st.session_state.setdefault("plan edits", {})
    return found


def _key(panel: Panel) -> str:
    return panel.key[:KEY_LENGTH]

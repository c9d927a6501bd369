"""The browser's address, which holds the set-up, the runs on show and the edits to a plan."""

import json
from contextlib import suppress
from urllib.parse import urlencode

import streamlit as st

from forecasting.config.experiment import Experiment
from forecasting.errors import InputError
from forecasting.ui import plans, state
from forecasting.ui.services import DEFAULT_DATA

SLOTS = ("train", "results", "forecast", "study", "refit")  # The last awaits its refit.
MOST_RUNS = 12
MOST_MODELS = 4
# `st.query_params` adds a history entry for each change, and one more after each page switch,
# which traps the Back button. The page's name is in the script so that it runs again there.
_REWRITE = """<script>(() => {{ /* {page} */
  const url = new URL(location);
  for (const [name, value] of Object.entries({values}))
    value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  history.replaceState(history.state, "", url);
  // A link to another page gets the set-up just before it is opened in a new tab, or copied.
  window.lookbackCarry ??= (event) => {{
    const link = event.target.closest?.("a[href]");
    const toPage = /NavLink|PageLink|DropdownLink/.test(link?.dataset.testid);
    if (toPage && link.origin === location.origin) link.search = location.search;
  }};
  for (const kind of ["pointerdown", "focusin"]) addEventListener(kind, window.lookbackCarry, true);
}})()</script>"""


def read() -> None:
    """Take over a link's set-up, once: from then on the session leads and the address follows."""
    if not st.session_state.get("address read"):
        st.session_state["address read"] = True
        _adopt()


def forget() -> None:
    """Empty the address without taking over its set-up."""
    st.query_params.clear()
    st.session_state.update({"address read": True} | {f"watched {slot}": [] for slot in SLOTS})


@state.callback
def _adopt() -> None:
    try:
        if token := st.query_params.get("setup"):
            state.adopt(Experiment.from_token(token))
            others = filter(None, st.query_params.get("also", "").split(".")[: MOST_MODELS - 1])
            models = {each.model.name: each.model for each in map(Experiment.from_token, others)}
            models.pop(Experiment.from_token(token).model.name, None)
            st.session_state["more_models"] = list(models.values())
        if token := st.query_params.get("plan"):
            plans.restore(token)
    finally:  # Afterwards, since a new set-up clears the runs.
        for slot in SLOTS:
            ids = filter(str.isalnum, st.query_params.get(slot, "").split("-")[:MOST_RUNS])
            st.session_state[f"watched {slot}"] = list(ids)


def write(page: str) -> None:
    """Put the set-up, the shown runs and the plan's edits into the address.

    Only letters, digits, `-`, `_` and `.` reach the script: run ids, and tokens made here.
    """
    values = {slot: "-".join(st.session_state[f"watched {slot}"]) for slot in SLOTS}
    values["plan"] = plans.token()
    with suppress(InputError):  # While the data cannot be read, the address stays as it is.
        chosen = state.options() or state.more_models() or state.data() != DEFAULT_DATA
        values |= _tokens(state.experiments()) if chosen else {"setup": "", "also": ""}
    st.html(_REWRITE.format(page=page, values=json.dumps(values)), unsafe_allow_javascript=True)


def link_to(chosen: list[Experiment]) -> str:
    """An address that restores the set-up and gives access to nothing else."""
    root = (st.context.url or "").rpartition("/")[0]
    return f"{root}/train?" + urlencode({k: v for k, v in _tokens(chosen).items() if v})


def _tokens(chosen: list[Experiment]) -> dict[str, str]:
    return {"setup": chosen[0].token(), "also": ".".join(each.token() for each in chosen[1:])}

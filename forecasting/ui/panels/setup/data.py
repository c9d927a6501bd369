"""Choosing, uploading, fetching and removing data."""

import streamlit as st

from forecasting.config.experiment import Experiment
from forecasting.data import sources
from forecasting.data.catalogue import CATALOGUE
from forecasting.data.choices import NeedsChoice
from forecasting.data.panel import Panel
from forecasting.errors import InputError
from forecasting.ui import state
from forecasting.ui.controls import bound
from forecasting.ui.panels import classroom
from forecasting.ui.panels.setup import reading
from forecasting.ui.services import DEFAULT_DATA
from forecasting.ui.text import plain, problems_shown, show_problem


def picker() -> None:
    store = state.store()
    names = {name: entry.title for name, entry in CATALOGUE.items()} | store.uploads()
    names.setdefault(state.data(), "The link's file")
    repeated = {name for name in names.values() if list(names.values()).count(name) > 1}
    labels = {s: f"{name} ({s[-6:]})" if name in repeated else name for s, name in names.items()}
    bound(
        st.selectbox,
        "source",
        state.data(),
        state.choose_data,
        "Data",
        list(names),
        format_func=labels.get,
    )
    drop_zone("Or drop your own file")
    if state.data() in store.uploads() and st.button(
        "Remove this file", type="tertiary", icon=":material/delete:"
    ):
        _confirm_removal()


def drop_zone(label: str) -> None:
    key = f"{label} {st.session_state.get('uploads', 0)}"
    st.file_uploader(
        label,
        key=key,
        on_change=_take_upload,
        args=(key,),
        help="CSV, text, Excel or Parquet; also zipped. An experiment.json restores its settings.",
    )


@state.callback
def _take_upload(key: str) -> None:
    """Store the dropped file, which the widget would forget on a page switch, and empty it."""
    file = st.session_state[key]
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    if file and file.name.lower().endswith(".json"):
        state.adopt(Experiment.from_json(file.getvalue()))
    elif file:
        awaited = _is_missing()
        source = state.store().upload(file.name, file.getvalue())
        if awaited:
            state.supply(source)
        elif source != state.data():
            state.choose_data(source)


def name() -> str:
    return "The link's file" if _is_missing() else state.store().source_name(state.data())


def _is_missing() -> bool:
    """Whether the set-up is for a file that has not been uploaded here."""
    try:
        state.store().check_access(state.data())
    except InputError:
        return True
    return state.data() not in CATALOGUE and not sources.is_available(state.data())


@st.dialog("Remove this file?")
def _confirm_removal() -> None:
    name = state.store().source_name(state.data())
    st.markdown(plain(f"Lookback's copy of {name} will be deleted. Your own file is not touched."))
    if st.button("Yes, remove it", type="primary"):
        with problems_shown():
            state.store().remove_upload(state.data())
            state.choose_data(DEFAULT_DATA)
            st.rerun()


def series_or_remedy() -> Panel | None:
    """The chosen series; else what stands in the way, with the controls that clear it."""
    source = state.data()
    if source in CATALOGUE and not sources.is_available(source):
        _download(source)
        return None
    if _is_missing():
        st.info(
            "This set-up is for a file that is not in your workspace. Add the file, and the "
            "settings are kept."
        )
        drop_zone("Drop the set-up's file here")
        st.button(f"Use {CATALOGUE[DEFAULT_DATA].title} instead", on_click=_start_over)
        return None
    try:
        return state.series()
    except NeedsChoice as question:
        reading.ask(question)
    except InputError as error:
        show_problem(error)
    reading.remedies()
    return None


def _start_over() -> None:
    state.reset()
    state.choose_data(DEFAULT_DATA)


def _download(name: str) -> None:
    title = CATALOGUE[name].title
    st.info(f"**{title}** belongs to its publisher, so it is fetched once and then kept.")
    with st.container(horizontal=True):
        wanted = st.button("Download it", type="primary", icon=":material/download:")
        st.button(f"Use {CATALOGUE[DEFAULT_DATA].title} instead", on_click=_start_over)
    if wanted:
        with st.empty(), problems_shown():  # A problem takes the bar's place.

            def advance(share: float) -> None:
                st.progress(min(share, 1.0), "Downloading")

            advance(0)
            sources.fetch(name, advance)
            st.rerun()
    if (member := classroom.member()) and not member.teacher:
        st.caption("If the server is offline, your teacher can supply the file here.")
        return  # The whole class would train on what one student uploads.
    download = CATALOGUE[name].download
    assert download
    if file := st.file_uploader(
        f"Offline? Get [the file]({download.url}) elsewhere and drop it here"
    ):
        with problems_shown():
            sources.accept_upload(name, file.getvalue())
            st.rerun()

"""Choosing, uploading and fetching data; how it was read, and the controls that correct that."""

from contextlib import suppress
from functools import partial
from itertools import combinations

import streamlit as st

from forecasting.config.experiment import Experiment
from forecasting.config.fields import fields, spelled
from forecasting.config.reading import Reading
from forecasting.config.window import Window
from forecasting.data import browsing, sources
from forecasting.data.catalogue import CATALOGUE
from forecasting.data.choices import NeedsChoice
from forecasting.data.panel import Panel
from forecasting.data.wording import quoted
from forecasting.errors import InputError
from forecasting.ui import state
from forecasting.ui.controls import bound, control, controls, folded
from forecasting.ui.glossary import define
from forecasting.ui.panels import classroom
from forecasting.ui.panels.setup.browsing import TOTAL, series_picker
from forecasting.ui.services import DEFAULT_DATA
from forecasting.ui.text import bullets, plain, problems_shown, show_problem
from forecasting.windows.defaults import column_notes

MOST_ANSWERS = 30
MOST_LISTED_IDS = 200
RESAMPLINGS = {
    "PT1H": "hours",
    "P1D": "days",
    "P7D": "weeks",
    "P1M": "months",
    "P3M": "quarters",
    "P1Y": "years",
}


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
        _ask(question)
    except InputError as error:
        show_problem(error)
    with st.expander("Correct how the file is read", expanded=bool(_corrected())):
        corrections(None)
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


def _ask(question: NeedsChoice) -> None:
    st.warning(plain(question.message), icon=":material/help:")
    field = fields(Reading)[question.field]
    with st.container(horizontal=True):
        for option in question.options[:MOST_ANSWERS]:
            value = {"where": (option.partition("=")[::2],), "time": (option,)}.get(field.name)
            value = value or field.parse(option)
            answer = {field.name: value}
            st.button(plain(option), on_click=state.callback(state.change_reading), kwargs=answer)


def series_choice(series: Panel) -> None:
    """For a workbook, its sheet. For a long file that is narrowed down, the ids that are kept."""
    if len(series.choices.sheets) > 1:
        sheets = series.choices.sheets
        shown = series.guessed.sheet if series.guessed.sheet in sheets else sheets[0]
        bound(st.selectbox, "sheet", shown, _choose_sheet, "Sheet", sheets)
    chosen = dict(series.guessed.where)
    for column, value in chosen.items():
        values, choose = series.choices.ids.get(column, ()), partial(_choose_series, chosen, column)
        if value in values and len(values) <= MOST_LISTED_IDS:
            bound(st.selectbox, f"where {column}", value, choose, plain(column), values)
        else:
            bound(st.text_input, f"typed where {column}", value, choose, plain(column))
    if chosen or series.guessed.total:
        everything = {"where": (), "total": False, "first_series": False}
        st.button("Back to all the series", on_click=_reread, kwargs=everything)


def one_of_many(series: Panel) -> tuple[Panel, int] | None:
    """The series to look at, or their total, with the period in which it begins."""
    if series.series_count == 1:
        return series, 0
    number = series_picker(series, "series", total=True)
    if number is None:
        return None
    if number == TOTAL:
        shown, first = browsing.total(series), 0
        changes: dict[str, object] = {"total": True}
    else:
        shown, first = series.select(number), int(series.first_periods[number])
        changes = {
            "where": tuple((dict(series.guessed.where) | shown.ids.iloc[0].to_dict()).items())
        }
    with st.container(horizontal=True, vertical_alignment="center"):
        what = "the total" if number == TOTAL else "this series"
        st.caption(f"One model learns from all {series.series_count:,} series.", width="content")
        st.button(
            f"Work on {what} alone",
            type="tertiary",
            icon=":material/filter_alt:",
            on_click=_reread,
            kwargs=changes,
        )
    return shown, first


@state.callback
def _reread(**changes: object) -> None:
    state.change_reading(**changes)


def _corrected() -> dict[str, object]:
    """The defaults of the reading options that the user has changed."""
    changed = state.reading().model_dump(exclude_defaults=True)
    return {name: fields(Reading)[name].default for name in changed}


def _choose_sheet(sheet: str) -> None:
    """Another sheet may be laid out otherwise. If it cannot be read as this one, it is guessed."""
    try:
        sources.load(state.data(), state.reading().changed(sheet=sheet))
    except InputError:
        state.change_reading(**_corrected() | {"sheet": sheet})
    else:
        state.change_reading(sheet=sheet)


def _choose_series(chosen: dict[str, str], column: str, value: str) -> None:
    """Set one id column's value, and keep as many of the other ids as still name a series."""
    others = [pair for pair in chosen.items() if pair[0] != column]
    for count in range(len(others), -1, -1):
        for kept in combinations(others, count):
            with suppress(InputError):
                where = (*kept, (column, value))
                sources.load(state.data(), state.reading().changed(where=where))
                return state.change_reading(where=where)
    raise InputError(f"No series has {quoted(value)} in {quoted(column)}.")


def reading_report(series: Panel, window: Window) -> None:
    """What the reader did, and the controls to correct it."""
    if notes := [*series.notes, *column_notes(series, window)]:
        bullets(notes)
    else:
        st.caption("Nothing needed mending.")
    label = "Correct how it is read: ids, resampling, a date range and more"
    folded(label, lambda: corrections(series), "reading")


def corrections(series: Panel | None) -> None:
    reading, apply = state.reading(), state.change_reading
    guessed = series.guessed if series else reading

    def guessable(*names: str) -> None:
        for name in names:
            guess = getattr(guessed, name)
            found = "automatic" if guess in (None, ()) else f"found: {spelled(guess)}"
            control(reading, name, apply, placeholder=found)

    def columns(name: str) -> None:
        if not (series and (names := series.choices.time_columns)):
            control(reading, name, apply, "typed ", placeholder="automatic")
            return
        field, chosen = fields(Reading)[name], getattr(guessed, name)
        chosen = series.ids.columns if chosen is None and name == "ids" else chosen
        bound(
            st.multiselect,
            name,
            [column for column in names if column in list(() if chosen is None else chosen)],
            lambda picked: apply(**{name: tuple(picked)}),
            field.title,
            names,
            help=field.description,
            select_all=False,
            placeholder="None",
        )

    many, rows, time, text = st.columns(4)
    with many:
        columns("ids")
        guessable("wide")
        controls(reading, ("total", "keep_id_numbers", "plain_cells"), apply)
    with rows:
        frequencies = list(dict.fromkeys([*RESAMPLINGS, *filter(None, [reading.resample])]))
        bound(
            st.selectbox,
            "resample",
            reading.resample,
            lambda v: apply(resample=v),
            "Resample to",
            frequencies,
            index=None,
            placeholder="as in the file",
            format_func=lambda frequency: RESAMPLINGS.get(frequency, frequency),
            help=define("frequency"),
        )
        guessable("aggregate", "empty_periods")
        for name in ("since", "until"):
            control(reading, name, apply, placeholder="such as 2024-01-31")
    with time:
        columns("time")
        guessable("date_order", "timezone")
        controls(reading, ("plain_calendar", "row_order"), apply)
    with text:
        guessable("encoding", "separator", "decimal", "header_line")
        control(reading, "keep_sentinels", apply)
    st.button("Read it as guessed", on_click=_reread, kwargs=_corrected())

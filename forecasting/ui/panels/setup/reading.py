"""How a file was read, which of its series are meant, and the controls that correct both."""

from contextlib import suppress
from functools import partial
from itertools import combinations

import streamlit as st

from forecasting.config.fields import fields, spelled
from forecasting.config.reading import Reading
from forecasting.config.window import Window
from forecasting.data import browsing, sources
from forecasting.data.choices import NeedsChoice
from forecasting.data.panel import Panel
from forecasting.data.wording import quoted
from forecasting.errors import InputError
from forecasting.ui import state
from forecasting.ui.controls import bound, control, controls, folded
from forecasting.ui.glossary import define
from forecasting.ui.panels.setup.browsing import TOTAL, series_picker
from forecasting.ui.text import bullets, plain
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


def ask(question: NeedsChoice) -> None:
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


def report(series: Panel, window: Window) -> None:
    """What the reader did, and the controls to correct it."""
    if notes := [*series.notes, *column_notes(series, window)]:
        bullets(notes)
    else:
        st.caption("Nothing needed mending.")
    label = "Correct how it is read: ids, resampling, a date range and more"
    folded(label, lambda: _corrections(series), "reading")


def remedies() -> None:
    """The same controls, for a file that cannot be read as it is."""
    with st.expander("Correct how the file is read", expanded=bool(_corrected())):
        _corrections(None)


def _corrections(series: Panel | None) -> None:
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

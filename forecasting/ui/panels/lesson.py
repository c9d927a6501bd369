"""The course's contents, and a lesson: one screen at a time, each fitting a projector."""

from concurrent.futures import wait
from functools import partial
from typing import Any

import streamlit as st

from forecasting.locations import PAGES
from forecasting.ui import state
from forecasting.ui.charts.lessons import HEIGHT, TEXT, opened_at
from forecasting.ui.controls import show_chart
from forecasting.ui.teaching import Choice, Control, Guess, Lesson, Screen, Shown, drawing

POLL_SECONDS = 0.3
FORWARD: dict[str, Any] = {"icon": ":material/arrow_forward:", "icon_position": "right"}
STYLE = """<style>
.st-key-words p { font-size: 1.1rem }
.st-key-point p { font-size: 1.25rem; font-weight: 600 }
/* A large screen is seen from as far away as a small one, so all of the lesson grows. Plotly's
   type has fixed sizes, so a chart is laid out in a smaller box, and then scaled. */
@media (min-width: 1800px) and (min-height: 920px) { html { --grown: 1.28 } }
@media (min-width: 1800px) and (min-height: 1050px) { html { --grown: 1.48 } }
html { font-size: calc(16px * var(--grown, 1)) !important }
.st-key-lesson .stElementContainer:has(.stPlotlyChart) {
  width: calc(100% / var(--grown, 1)); overflow: visible;
  margin-bottom: calc(HEIGHTpx * (var(--grown, 1) - 1));
}
.st-key-lesson .js-plotly-plot { transform: scale(var(--grown, 1)); transform-origin: 0 0 }
/* On a phone the same shrinks a chart with its labels, and most of all a diagram that is wide. */
@media (max-width: 640px) {
  [class*="st-key-picture-"] { --grown: 0.72; overflow: clip }
  [class*="st-key-picture-wide-"] { --grown: 0.4 }
  .st-key-lesson .stElementContainer:has(.stPlotlyChart) { max-width: none }
  [data-testid="stLayoutWrapper"]:has(> .st-key-words) { min-width: 100% }
}
.st-key-lesson text[style*="fill: TEXT"] { fill: currentColor !important }
</style>""".replace("HEIGHT", str(HEIGHT)).replace("TEXT", TEXT)


def contents(pages: list[tuple[Lesson, st.Page]]) -> None:
    st.title("A short course")
    minutes = sum(lesson.minutes for lesson, _ in pages)
    st.markdown(
        f"{len(pages)} lessons, {minutes} minutes in all. Each shows a task, asks you to guess, "
        "and lets you try it. Take them in order."
    )
    with st.container(key="contents", gap="xxsmall"):
        for lesson, page in pages:
            link, summary, time, reading = st.columns([9, 12, 2, 16], vertical_alignment="center")
            link.page_link(page, label=f"**{lesson.number}\\. {lesson.title}**")
            summary.markdown(lesson.summary)
            time.markdown(f"{lesson.minutes} min")
            reading.caption(lesson.reading)
    st.caption(
        "Chollet: *Deep Learning with Python*, 3rd edition. Ekman: *Learning Deep Learning*. "
        "FPP: Hyndman and Athanasopoulos, *Forecasting: Principles and Practice*, 2nd edition."
    )


def show(lesson: Lesson, following: st.Page) -> None:
    st.html(STYLE)
    with st.container(key="lesson", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title(lesson.title)
            number = _chosen_screen(lesson)
        screen = lesson.screens[number - 1]
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.container(key="words").markdown(screen.text)
            choice = _chosen(screen.control) if screen.control else None
        stage, sentence, footer = st.empty(), st.empty(), st.empty()
        shown = _waited_for(lesson, screen, choice, stage)
        with stage.container():
            _pictures(shown)
        with sentence.container(key="point", horizontal=True, vertical_alignment="center"):
            if number == 1:
                verdict = _guess(lesson.guess, f"guess {lesson.name}")
            else:
                st.markdown(screen.closing(choice, shown.numbers))
        with footer.container(horizontal=True, vertical_alignment="center"):
            if number == 1:
                st.markdown(verdict, width="stretch")
            else:
                _ways_further(lesson, shown)
            if number < len(lesson.screens):
                onward = partial(st.session_state.update, screen=number + 1)
                st.button("Next", type="primary", on_click=onward, **FORWARD)
            else:
                st.page_link(following, label=f"Next: {following.title}", **FORWARD)


def _chosen_screen(lesson: Lesson) -> int:
    """Counted from 1. An address that sets a control and names no screen opens that control's."""
    numbers = range(1, len(lesson.screens) + 1)
    if st.session_state.get("lesson shown") != lesson.name and "screen" not in st.query_params:
        named = (
            number
            for number, screen in enumerate(lesson.screens, 1)
            if screen.control and screen.control.name in st.query_params
        )
        st.session_state["screen"] = next(named, 1)
    st.session_state["lesson shown"] = lesson.name
    chosen = st.segmented_control(
        "Screen",
        numbers,
        default=1,
        required=True,
        format_func=lambda number: lesson.screens[number - 1].name,
        label_visibility="collapsed",
        key="screen",
        bind="query-params",
    )
    return chosen or 1


def _chosen(control: Control) -> Choice:
    """Controls are kept in the address, so that a link opens a lesson as it was shown."""
    kept: dict[str, Any] = {"key": control.name, "bind": "query-params"}
    if not control.options:
        return int(
            st.slider(control.label, 1, control.most, int(control.default), width=340, **kept)
        )
    chosen = st.segmented_control(
        control.label, control.options, default=control.default, required=True, **kept
    )
    return chosen or control.default


def _waited_for(lesson: Lesson, screen: Screen, choice: Choice | None, stage: Any) -> Shown:
    work = drawing(lesson, screen, choice)
    while not wait([work.shown], POLL_SECONDS).done:
        doing = "Drawing"
        if work.training:
            doing = f"Training network {len(work.training)}, a {work.training[-1]}: "
            doing += f"{work.share:.0%}" if work.share else "getting ready"
        with stage.container(height=HEIGHT, border=False, vertical_alignment="center"):
            st.progress(work.share, doing)
    return work.shown.result()


def _pictures(shown: Shown) -> None:
    places = st.columns(shown.widths or len(shown.pictures), gap="medium")
    for place, (caption, picture) in zip(places, shown.pictures.items(), strict=True):
        with place.container(gap=None):
            st.markdown(f"**{caption}**")
            if isinstance(picture, str):
                st.space()
                st.code(picture, wrap_lines=True)
            else:
                wide = len(shown.pictures) == 1 and picture.layout.xaxis.visible is False
                with st.container(key=f"picture {'wide ' * wide}{caption}"):
                    show_chart(opened_at(picture, st.query_params.get("step")), caption)


def _guess(guess: Guess, key: str) -> str:
    """Ask, and give what to say to the answer."""
    st.markdown(guess.question, width="stretch")
    guessed = st.pills("Your guess", guess.options, key=key, label_visibility="collapsed")
    if guessed is None:
        return ":gray[Make a guess, then go on.]"
    verdict = ":green[**Right.**]" if guessed == guess.answer else ":orange[**Not quite.**]"
    return f"{verdict} {guess.because}"


def _ways_further(lesson: Lesson, shown: Shown) -> None:
    explorer = lesson.explorer
    if st.button("Show the code", icon=":material/code:"):
        _code(shown.code)
    if st.button("Open in the explorer"):
        state.adopt(explorer.experiment)
        state.say(f"From the lesson: {explorer.task}")
        st.switch_page(PAGES / f"{explorer.page}.py")
    st.caption(f"On the {explorer.page.capitalize()} page, {explorer.task}", width="stretch")


@st.dialog("The code behind this picture", width="large")
def _code(script: str) -> None:
    st.caption("Save it as a file, and run it with the Python in which Lookback is installed.")
    st.code(script)

"""The script that Streamlit runs for every page view."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from forecasting.errors import InputError
from forecasting.locations import ASSETS, PAGES
from forecasting.ui import address, state
from forecasting.ui.classroom import challenge
from forecasting.ui.panels import classroom, lesson
from forecasting.ui.panels.setup import signposts
from forecasting.ui.services import DEFAULT_DATA, services
from forecasting.ui.teaching import Lesson, lessons
from forecasting.ui.text import plain, problems_shown, show_problem

SCREENS = {
    "series": "show_chart",
    "windows": "view_week",
    "train": "model_training",
    "results": "table_chart",
    "forecast": "trending_up",
    "experiments": "science",
}


def _page(name: str, icon: str | None) -> st.Page:
    shown = icon and f":material/{icon}:"
    return st.Page(PAGES / f"{name}.py", title=name.capitalize(), icon=shown)


def _lessons() -> list[st.Page]:
    listed: list[tuple[Lesson, st.Page]] = []
    contents = following = st.Page(
        partial(lesson.contents, listed), title="Contents", url_path="learn"
    )
    for each in reversed(lessons()):  # Each links to the one after it.
        show = partial(lesson.show, each, following)
        following = st.Page(show, title=each.title, url_path=f"learn-{each.name}")
        listed.insert(0, (each, following))
    return [contents, *(page for _, page in listed)]


def _messages(url_path: str) -> None:
    """What `state.say` was told. Its place is always there, so that no chart is redrawn."""
    place, message = st.empty(), st.session_state.get("message")
    if message and message.setdefault("page", url_path) != url_path:
        del st.session_state["message"]
    elif message:
        with place.container(
            key="message", horizontal=True, vertical_alignment="center", wrap=False
        ):
            if message["refusal"]:
                show_problem(InputError(message["text"]))
            else:
                st.info(plain(message["text"]), icon=":material/info:")
            st.button(
                "Close", type="tertiary", on_click=st.session_state.pop, args=("message", None)
            )


def _show() -> None:
    member = classroom.member()
    screens: Mapping[str, str | None] = SCREENS
    if services().classroom:  # Without icons, its further links fit a projector's 1280 pixels.
        teacher = ["teacher"] * bool(member and member.teacher)
        screens = dict.fromkeys([*SCREENS, "challenge", *teacher])
    learn = [*_lessons(), _page("glossary", "dictionary")]
    sections = {"": [_page(name, icon) for name, icon in screens.items()], "Learn": learn}
    page = st.navigation(sections, position="top")
    st.set_page_config(page_title=f"{page.title} · Lookback")
    if not classroom.admit(member):
        return
    services().start_worker(after_first_chart=page.url_path.split("-")[0] in ("", "learn"))
    address.read()
    address.write(page.url_path)
    _messages(page.url_path)
    with st.empty():
        if not page.url_path and state.data() == DEFAULT_DATA:
            signposts.welcome(learn[0])
        elif member:
            challenge.reminder(page.url_path)
    try:
        page.run()
        signposts.onward(page.url_path)
    except InputError as error:
        show_problem(error)
        with st.container(horizontal=True):
            st.page_link(PAGES / "series.py", label="Choose data", icon=":material/show_chart:")
            st.page_link(
                PAGES / "windows.py", label="Change the window", icon=":material/view_week:"
            )
            st.button("Reset the settings", on_click=state.reset, type="tertiary")


st.set_page_config(page_title="Lookback", page_icon=":material/timeline:", layout="wide")
st.logo(str(ASSETS / "logo.svg"), size="large")
st.html(ASSETS / "app.css")
with problems_shown():
    _show()

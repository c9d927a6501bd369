from itertools import pairwise

from playwright.sync_api import expect

from forecasting.ui.teaching import lessons
from tests.browser.driver import bounds
from tests.helpers import wait_for


def test_the_contents_lead_to_each_lesson_whose_task_fits_one_screen(app):
    app.open("learn")
    for lesson in lessons():
        app.sees(lesson.reading)
    for lesson in lessons():
        app.page.get_by_test_id("stPageLink").get_by_text(lesson.title).click()
        expect(app.page.locator("h1")).to_have_text(lesson.title)
        assert app.page.url.split("?")[0].endswith(f"/learn-{lesson.name}")
        assert app.traces()
        expect(app.page.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
        app.page.go_back()


def test_a_lesson_from_the_guess_to_the_next_lesson(app):
    app.open("learn-windows")
    app.page.get_by_text("▶ Play").click(force=True)
    app.sees("[1, 2, 3] → 4")
    app.click("7", "radio")
    app.sees("Not quite.")
    app.page.get_by_role("button", name="Next").click()
    app.click("Lookback 5", "radio")
    app.sees("leaves only 5 examples")
    app.page.get_by_role("button", name="Show the code").click()
    app.sees("examples(lookback=5, step=1, delay=1)")
    app.page.keyboard.press("Escape")
    app.click("Split and scale", "radio")
    app.page.get_by_text("Next: Baselines").click()
    app.sees("It is Sunday night")


def test_a_link_keeps_the_controls_and_the_explorer_gets_the_set_up(app):
    app.open("learn-one-step?cell=LSTM&step=5")
    app.sees("Time step 5")
    app.sees("old carry")
    app.click("Open in the explorer")
    app.sees("SimpleRNN 4")
    app.sees("From the lesson: add a GRU")


def test_a_phone_shows_the_menu_and_a_whole_diagram_without_overprinting(app):
    app.page.set_viewport_size({"width": 390, "height": 844})
    app.open("learn-one-step?screen=Inside+a+cell")
    expect(app.page.get_by_test_id("stMainMenu")).to_be_in_viewport(ratio=1)
    labels = [app.chart().get_by_text(text).first for text in ("old h", "× 0.8", "tanh", "new h")]

    def apart_and_on_screen():
        boxes = bounds(*labels)
        apart = all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))
        return apart and boxes[-1]["x"] + boxes[-1]["width"] < 390

    wait_for(apart_and_on_screen)


def test_training_shows_its_progress(app):
    app.page.goto(f"{app.url}/learn-dropout?percent=30")
    app.sees("Training network 1, a GRU")
    app.sees("With 30% dropout")
    expect(app.button("Open in the explorer")).to_be_in_viewport(ratio=1)

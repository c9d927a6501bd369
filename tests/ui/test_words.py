"""Settings that are kept or given up, and words that agree with what is on screen."""

import io
import re
from types import SimpleNamespace

import pandas as pd
import pytest

from forecasting import api
from forecasting.config.experiment import Experiment
from forecasting.config.presets import PRESETS
from forecasting.config.tasks import TASKS
from forecasting.config.training import Training
from forecasting.data import sources
from forecasting.errors import InputError
from forecasting.locations import APP_ROOT, PAGES
from forecasting.metrics import wording
from forecasting.metrics.verdicts import Verdict
from forecasting.runs.explaining import history, textbook
from forecasting.runs.planning import setups
from forecasting.runs.store.records import CurvePoint
from forecasting.runs.store.workspace import Store
from forecasting.runs.studies import summaries
from forecasting.runs.studies.trials import Trial
from forecasting.ui.glossary import define
from forecasting.ui.text import in_app_words, title
from tests.helpers import quick_run, stores, wave
from tests.ui.visiting import labelled, shown, text_of

pytestmark = pytest.mark.slow

SOURCES = [*(APP_ROOT / "forecasting").rglob("*.py"), *PAGES.glob("*.py")]


def found_in_source(pattern):
    return {found for path in SOURCES for found in re.findall(pattern, path.read_text("utf-8"))}


def test_every_term_that_is_asked_for_is_defined():
    calls = found_in_source(r"\bdefine\(((?:\"[^\"]+\",?\s*)+)")
    terms = {term for call in calls for term in re.findall('"(.+?)"', call)}
    assert len(terms) > 30
    assert all(len(define(term)) > len(term) + 20 for term in terms)


def test_a_message_names_only_controls_that_exist(visit):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet in ("one", "two"):
            stores(2, 60).to_excel(writer, sheet_name=sheet, index=False)
    app, labels = visit("series", data=Store().upload("book.xlsx", book.getvalue())), set()
    for name in ("series", "windows", "train", "forecast", "experiments"):
        shown(app.switch_page(PAGES / f"{name}.py"))
        labels |= {getattr(element, "label", "").strip("*") for element in app._tree}
    named = found_in_source(r"\bsetting\(['\"](\w+)['\"]\)")
    # The server is given `ray`, and the other tasks have pages of their own.
    named -= {"ray", *(name for task in TASKS.values() for name in task.model_fields)}
    assert [name for name in named if title(name) not in labels] == []


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            {"learning_rate": "1,000"},
            "“Learning rate” must be a number, such as 0.005, not '1,000'.",
        ),
        ({"epochs": 0}, "“Epochs” must be at least 1, not '0'."),
        ({"schedule": "x"}, "“Schedule” must be 'cosine' or 'constant', not 'x'."),
    ],
)
def test_a_refused_value_gets_a_sentence(values, message):
    with pytest.raises(InputError) as refusal:
        Training.checked(values)
    assert in_app_words(refusal.value.message) == message


@pytest.mark.parametrize(
    ("skill", "sentence"),
    [
        (0, "Level with naive. The error is the same."),
        (0.004, "Level with naive. The error is 0.4% lower."),
        (-3.05, "Not shown to differ from naive. The error is 305.0% higher, but"),
    ],
)
def test_a_large_gap_that_chance_could_explain_is_not_called_level(skill, sentence):
    found = Verdict(word="level", skill=skill, interval=(-1, 1))
    assert wording.verdict(found, "naive").startswith(sentence)


def test_data_in_json_is_named_as_such():
    with pytest.raises(InputError, match="save it as CSV"):
        Experiment.from_json(wave(5).to_json(date_format="iso"))


@pytest.mark.parametrize("changes", [{"since": "2012-01-01"}, {"row_order": True}])
def test_another_reading_keeps_the_window(changes):
    options, lost = setups.reread("beijing", {"target": "pressure", "horizon": 3}, changes)
    before = setups.experiment_of("beijing", {"target": "pressure", "horizon": 3}).window
    assert (setups.experiment_of("beijing", options).window, lost) == (before, [])


def test_another_store_or_sheet_keeps_what_applies_and_names_the_rest():
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        stores(3).to_excel(writer, sheet_name="one", index=False)
        stores(3).drop(columns="promotion").to_excel(writer, sheet_name="two", index=False)
    source = Store().upload("book.xlsx", book.getvalue())
    chosen = {"target": "visits", "lookback": 9, "known": ("promotion",), "sheet": "one"}
    store = {"where": (("store", "north 2"),)}
    assert setups.reread(source, chosen, store) == (chosen | store, [])
    options, lost = setups.reread(source, chosen, {"sheet": "two"})
    assert (options, lost) == ({"target": "visits", "lookback": 9, "sheet": "two"}, ["known"])
    assert setups.reread(source, chosen, {"resample": "P7D"})[1] == ["lookback"]


def test_a_link_holds_no_more_choices_than_were_made():
    for chosen in ({}, {"lookback": 30, "epochs": 3}, {"model": "lstm", "start": "best"}):
        assert setups.chosen_in(setups.experiment_of("sine", chosen)) == chosen


def test_the_zero_padded_example_has_the_books_shape_offline(visit, monkeypatch):
    def offline(name, *_):
        if name == "book-sales":
            raise InputError("There is no network.")

    monkeypatch.setattr(sources, "fetch", offline)
    app = visit("windows", data="sine")
    shown(labelled(app.button, "Show the zero-padded example").click().run())
    assert app.table[0].value.iloc[0, -1] == "266 × 277 × 1"
    assert "could not be downloaded" in text_of(app)


def test_shapes_count_and_name_the_derived_columns(visit):
    app = visit("windows", data="bookstore-jobs", options={"lags": (12,)})
    assert app.table[0].value.iloc[0, -1].endswith("× 36 × 4")
    assert "1 column from the file and 3 derived: 'jobs, lag 12', 'year cycle" in text_of(app)


def point(epoch, validation):
    return CurvePoint(
        member=0, step=int(10 * epoch), total_steps=40, epoch=epoch, seconds=0, train=1,
        validation=validation,
    )  # fmt: skip


def test_the_chart_draws_what_counts_and_the_words_explain_its_star():
    points = [point(0, 5), point(0.5, 1), point(1, 4.9), point(2, 5.2), point(2.5, 1)]
    assert [p.epoch for p in history.counting(points, going=True)] == [0, 1, 2, 2.5]
    drawn = history.History(history.counting(points), 0, kept_update=0)
    result = SimpleNamespace(best_steps=[0], ending="early")
    run = SimpleNamespace(result=result, experiment=api.describe("sine"))
    star, ending = history.explanations(run, drawn)
    assert "Epoch 1 is lower, but" in star
    assert ending == "Training ended early: the 1 epoch after epoch 1 went no lower."


@pytest.mark.parametrize("keep", ["best", "last"])
def test_the_words_say_which_weights_an_ensemble_kept(keep):
    run = quick_run(seeds=2, keep=keep)
    said = history.explanations(run, history.history(run, Store()))
    assert f"each keeps its {keep} weights" in said[0]


def test_training_longer_keeps_the_name_and_goes_on_from_the_kept_epoch():
    first = quick_run(start="scratch")
    Store().annotate(first.id, "mine", "a note")
    longer = api.train_longer(api.get_run("mine"))
    assert (longer.name, longer.note) == ("mine, round 2", "a note")
    assert first.kept_updates == [40]
    assert [p.epoch for p in history.history(longer, Store()).points] == [0, 1, 2, 3, 4]


def test_results_holds_errors_as_numbers_and_lists_a_ticked_old_run(visit):
    runs = [api.train(api.describe(wave(60), model="baseline", seed=k)) for k in range(12)]
    table = visit("results", **{"watched results": [runs[0].id]}).dataframe[0].value
    assert table["validation error"].dtype == float
    assert table["run"].tolist() == [run.title for run in (*runs[:1:-1], runs[0])]


def test_a_preset_keeps_its_figures_with_fewer_epochs(visit):
    preset = PRESETS["electricity-day-ahead"]
    app = visit("train", data=preset.data, options=preset.options | {"epochs": 2})
    assert preset.published in text_of(app)


def test_a_recording_shows_before_its_data_is_here(visit):
    preset, recording = PRESETS["jena-lstm"], textbook.recording("jena-lstm")
    said = text_of(visit("train", data=preset.data, options=preset.options))
    assert "Recorded, not live" in said
    assert recording.command in said
    assert recording.points[-1].epoch == preset.options["epochs"]


def test_the_error_without_missing_codes_is_that_of_the_other_windows():
    table = wave(400)
    table.loc[370, "y"] = -9999
    options = {"model": "baseline", "baseline": "naive", "lookback": 4, "delay": 1}
    run = api.train(api.describe(table, row_order=True, **options))
    misses = table["y"].diff().abs()[340:].drop(range(371, 375))
    assert textbook.without_missing_codes(run) == (1, 4, pytest.approx(misses.mean()))


def test_a_study_says_when_its_figures_are_a_baselines_or_all_alike():
    run = SimpleNamespace(experiment=api.describe("sine"))

    def trials(*errors):
        each = [{"model": error, "naive": 3, "linear": 2} for error in errors]
        return [Trial(number=0, options={}, mae=errors, errors=errors) for errors in each]

    assert "improved on the linear baseline" in summaries.why_no_winner(run, trials(2, 2.5))
    assert "same error" in summaries.why_no_winner(run, trials(1, 1))
    assert summaries.why_no_winner(run, trials(1, 2)) is None

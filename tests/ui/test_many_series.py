"""The pages on panels, with a plan and with several targets."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from forecasting import api
from forecasting.data import browsing, sources
from forecasting.locations import PAGES
from forecasting.metrics import wording
from forecasting.runs.loading import task_for
from forecasting.runs.planning import setups
from forecasting.runs.predictions import series_errors
from forecasting.runs.store.workspace import Store
from forecasting.runs.studies import summaries, trials
from forecasting.ui import plans
from forecasting.ui.panels.results.diagnosis import VIEWS
from forecasting.ui.panels.setup.browsing import MOST_LISTED
from forecasting.windows.pictures import corner
from tests.helpers import stores, wait_for, wave
from tests.ui.visiting import labelled, shown, text_of

pytestmark = pytest.mark.slow

SLOTS = ("train", "forecast", "results")


def test_search_and_total_agree_with_pandas():
    table = stores(12).dropna()
    panel = api.load(table)
    found = np.flatnonzero(browsing.search(panel, "NORTH 1"))
    assert [panel.title(number) for number in found] == ["north 1", "north 10", "north 11"]
    expected = table.groupby("time")["sales"].sum()
    assert browsing.total(panel).values["sales"].to_numpy() == pytest.approx(expected.to_numpy())


def test_the_browser_gets_only_a_page_of_ids(visit):
    app = visit("series", data=sources.resolve(stores(80, 30)))
    assert len(labelled(app.selectbox, "Series").options) == 1 + MOST_LISTED
    shown(labelled(app.text_input, "Search the 80 series").set_value("79").run())
    assert labelled(app.selectbox, "Series").options == ["north 79"]
    shown(labelled(app.button, "Work on this series alone").click().run())
    assert app.session_state["options"]["where"] == (("store", "north 79"),)


@pytest.mark.parametrize("options", [{}, {"targets": ("sales", "visits")}])
def test_every_page_shows_a_panel_and_its_run(visit, options):
    source = sources.resolve(stores())
    experiment = api.describe(source, model="baseline", horizon=7, **options)
    run = api.train(experiment)
    session = {f"watched {slot}": [run.id] for slot in SLOTS}
    app = visit("series", data=source, options=setups.chosen_in(experiment), **session)
    for name in ("windows", "train", "forecast", "experiments", "results"):
        assert not shown(app.switch_page(PAGES / f"{name}.py")).error
    assert app.metric[0].label == "Baseline: validation MASE"
    worst = series_errors(run, "validation")
    assert app.dataframe[1].value["MASE"].tolist() == sorted(worst["MASE"], reverse=True)
    if options:
        shown(labelled(app.selectbox, "Target to show").set_value("visits").run())
        error = run.tested_scores[1].errors["model"].validation
        assert app.metric[0].value.replace("\\", "") == wording.number(error)
    for view in VIEWS:
        app.session_state["view"] = view
        assert not shown(app).error


def test_an_edited_plan_moves_its_series_and_outlasts_a_refit(visit, monkeypatch):
    run = api.train(api.describe(stores(), periods=7, model="baseline", baseline="linear"))
    app = visit("forecast", **{"watched forecast": [run.id]})
    assert "No forecast for 1 series" in text_of(app)
    shown(labelled(app.selectbox, "Series").set_value(2).run())
    before = app.dataframe[-2].value["forecast"].to_numpy()
    plan = api.Client.local().forecast(run).only(1).plan
    place = int(np.flatnonzero(plan["promotion"] == 0)[0])
    panel = api.load(stores())
    cell = panel.key[: plans.KEY_LENGTH], 2, int(panel.periods[plan.index[place]]), "promotion"
    app.session_state["plan edits"] = {cell: 1.0}
    assert "Your edits raise it" in text_of(shown(app))
    assert app.dataframe[-2].value["forecast"].to_numpy()[place] - before[place] > 5

    shown(labelled(app.button, "Refit on all the data first").click().run())
    wait_for(lambda: "refitted on all rows" in text_of(shown(app)))
    assert "Your edits raise it" in text_of(app)
    assert "reload" not in text_of(app)
    monkeypatch.setattr(plans, "LONGEST_TOKEN", 10)
    assert "would not outlast a reload" in text_of(shown(app))
    shown(labelled(app.button, "Undo 1 edit to the plan").click().run())
    assert "Your edits" not in text_of(app)


def test_the_forecast_page_says_what_it_made_of_an_upload_before_it_trains(visit):
    source = Store().upload("sales.csv", stores().to_csv(index=False).encode())
    app = visit("forecast", data=source)
    periods = labelled(app.number_input, "Forecast the next periods")
    said = text_of(shown(periods.set_value(7).run()))
    assert "knowing promotion in advance" in said
    assert "told apart by 'store'" in said
    said = text_of(shown(labelled(app.number_input, periods.label).set_value(10).run()))
    assert "7 of the 10 periods" in said + " ".join(error.value for error in app.error)
    assert "In every error quoted" not in said


def test_a_backtest_after_a_forecast_is_of_that_forecast(visit):
    source = sources.resolve(wave(120, freq="MS"))
    run = api.refit(api.train(api.describe(source, periods=6)))
    app = visit("experiments", data=source, **{"watched forecast": [run.id]})
    labelled(app.button, "Start").click().run()
    wait_for(lambda: "Over 4 folds" in text_of(shown(app)))
    assert Store().get(app.session_state["watched study"][0]).experiment == run.experiment
    shown(labelled(app.radio, "Of").set_value("The set-up on the Train page").run())
    assert "4 runs of the GRU" in text_of(app)


def test_one_press_gives_what_the_command_gives(visit):
    source = sources.resolve(wave(120, freq="MS"))
    expected = api.forecast(api.refit(api.train(api.describe(source, periods=12))))
    link = setups.experiment_of(source, {"epochs": 3})  # As the Train page leaves it.
    app = visit("forecast", data=source, options=setups.chosen_in(link))
    labelled(app.button, "Train and forecast").click().run()
    wait_for(lambda: "refitted on all rows" in text_of(shown(app)))
    columns = ["forecast", "lower", "upper"]
    pd.testing.assert_frame_equal(app.dataframe[0].value[columns], expected[columns], rtol=1e-4)


@pytest.mark.parametrize("table", [stores(), wave(200)[["y"]].cumsum()])
@pytest.mark.parametrize("start", ["scratch", "last"])
def test_the_printed_cells_are_what_the_network_gets(table, start):
    task = task_for(api.describe(table, lookback=6, min_history=1, start=start))
    shown = corner(task.windows, task.relative, wording.row)
    read = task.inputs["past"].read(task.window_set(np.array(shown.origins)))[..., 0]
    assert np.array(shown.scaled, float) == pytest.approx(read, abs=0.0051)


def test_a_sweep_on_a_panel_is_ranked_in_its_measure_and_gives_a_failure_in_full(visit):
    experiment = api.describe(stores(), model="baseline", baseline="linear", min_history=None)
    sweep = api.search(experiment, space={"lookback": [2, 14, 130]}, method="sweep", folds=1)
    *scored, failed = api.trials(sweep)
    app = visit("experiments", data=experiment.data, **{"watched study": [sweep.id]})
    errors = app.table[0].value["Baseline MASE"].str.replace("\\", "").tolist()
    assert errors == [wording.number(trial.errors["model"]) for trial in scored]
    assert "Sweep on 1 fold for each trial, varying lookback" in text_of(app)
    assert failed.problem in text_of(app)


def test_a_search_says_that_its_time_ran_out(monkeypatch):
    clock = itertools.count(step=10)
    monkeypatch.setattr(trials, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    experiment = api.describe(wave(200), model="baseline")
    run = api.search(experiment, space={"lookback": [2, 4, 6, 8]}, method="bayesian", seconds=1)
    done = len(api.trials(run))
    assert (
        summaries.cut_short(run, done)
        == f"Its time budget of 1 s ran out after {done} of 4 trials."
    )

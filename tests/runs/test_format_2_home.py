"""Every kind of thing that Lookback 0.2 stores, in a home that it made from generated data.

`expected.json` holds what 0.2 made of each run, and `class.json` of the class. Never write the home
again to make a test pass: users have homes like it, so a change needs a migration.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from forecasting import api
from forecasting.classroom import marking
from forecasting.classroom.challenges import challenges
from forecasting.classroom.workspaces import Classroom
from forecasting.cli import reports
from forecasting.runs.explaining import comparing
from forecasting.runs.explaining.replay import Replay
from forecasting.runs.predictions import predictions
from forecasting.runs.sequences.results import simulated
from forecasting.runs.store.database import Database
from forecasting.runs.store.workspace import Store

STORED = Path(__file__).parent / "homes" / "varied-2"
EXPECTED = json.loads((STORED / "expected.json").read_bytes())
CLASS = json.loads((STORED / "class.json").read_bytes())


def having(key):
    return [name for name, expected in EXPECTED.items() if key in expected]


@pytest.fixture(autouse=True)
def stored_home(home):
    shutil.copytree(STORED, home)


@pytest.fixture(params=["as stored", "rebuilt"])
def database(request, home):
    if request.param == "rebuilt":
        (home / "runs.sqlite").unlink()
    return Database(home)


def test_every_run_and_upload_is_listed(database):
    store = Store(database)
    rows = comparing.overview(store.runs())
    assert {row.run.name: (row.state, row.run.note) for row in rows} == {
        name: (expected["state"], f"A note on {name}.") for name, expected in EXPECTED.items()
    }
    assert set(store.uploads().values()) == {
        f"{name}.csv" for name in ("hourly", "shops", "monthly", "reviews", "system")
    }
    for row in rows:
        reports.print_run(row.run, as_json=False)
        reports.print_run(row.run, as_json=True)


def test_the_class_keeps_its_members_and_its_challenge(database):
    room = Classroom(database, "students", "teacher")
    assert room.member("first browser").teacher
    room.join("a new browser", "students", personal_code=CLASS["personal_code"])
    student = room.member("a new browser")
    assert student == room.member("second browser")
    (challenge,) = challenges(database)
    assert [entry.run for entry in challenge.entries()] == student.store.runs() != []
    assert marking.board(challenge)[["model", "test"]].to_numpy().tolist() == CLASS["board"]


@pytest.mark.parametrize("name", having("forecast"))
def test_the_forecast_and_its_intervals_are_the_same(name):
    table, expected = api.forecast(api.get_run(name)), EXPECTED[name]
    assert table.iloc[:, :-3].to_numpy().tolist() == expected["labels"]
    np.testing.assert_allclose(table.iloc[:, -3:], expected["forecast"], 1e-4, 1e-5)
    totals = pd.DataFrame(table.attrs["totals"]).iloc[:, -3:]
    np.testing.assert_allclose(totals, expected["totals"], 1e-4, 1e-5)


@pytest.mark.parametrize("name", having("windows"))
def test_the_held_out_forecasts_are_the_same(name):
    held_out, expected = predictions(api.get_run(name), "validation"), EXPECTED[name]
    assert len(held_out.origins) == expected["windows"]
    errors = held_out.metrics()["MAE"]
    assert errors[list(expected["mae"])].to_dict() == pytest.approx(expected["mae"], rel=1e-4)


def test_a_classifier_and_a_simulation_give_the_same_answers():
    words = api.classify(api.get_run("text"), "The plot was bad, the film good.")
    np.testing.assert_allclose(words["probability"], EXPECTED["text"]["probabilities"], 1e-4)
    expected = pd.DataFrame(EXPECTED["simulation"]["test"])
    found = simulated(api.get_run("simulation"), "test")[list(expected)]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-4)


def test_studies_keep_their_errors():
    assert api.backtest_report(api.get_run("backtest")).mae == EXPECTED["backtest"]["errors"]
    assert [t.mae for t in api.trials(api.get_run("search"))] == EXPECTED["search"]["trials"]


def test_the_replay_has_each_epoch():
    replay = Replay.of(api.get_run("network").folder)
    assert replay.updates.tolist() == [0, 30, 60]
    assert replay.forecasts.shape == (3, len(replay.places))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["network", "shops"])
def test_training_longer_begins_where_the_stored_run_ended(name):
    old = api.get_run(name)
    before, after = (
        {(point.member, point.step): point.validation for point in run.folder.curves()}
        for run in (old, api.train_longer(old, epochs=1))
    )
    assert after[0, 0] == pytest.approx(before[0, old.result.best_steps[0]], rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["shops", "next"])
def test_a_stored_run_can_be_refitted(name):
    table = api.forecast(api.refit(api.get_run(name)))
    before = np.array(EXPECTED[f"{name}-refit"]["forecast"])[:, 0]
    np.testing.assert_allclose(table["forecast"], before, rtol=0.1)

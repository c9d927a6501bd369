"""The forecasts of a fixed validation stretch, as they were after each epoch."""

import numpy as np
import pytest

from forecasting import api
from forecasting.runs.explaining import replay
from forecasting.runs.loading import task_for
from forecasting.runs.predictions import predictions
from tests.helpers import quick_run, wave


def test_the_kept_frame_is_the_runs_own_forecast_however_few_frames_remain(monkeypatch):
    monkeypatch.setattr(replay, "MOST_FRAMES", 4)
    run = quick_run(start="scratch", epochs=13)
    found, held_out = replay.Replay.of(run.folder), predictions(run, "validation")
    assert len(found.epochs) <= 6
    assert found.epochs[[0, -1]].tolist() == [0, run.folder.curves()[-1].epoch]
    kept = found.forecasts[found.updates.tolist().index(run.kept_updates[0])]
    assert kept == pytest.approx(held_out.values[: replay.MOST_TARGETS, 0], rel=1e-4)
    assert found.actual == pytest.approx(held_out.actual[: replay.MOST_TARGETS, 0])
    assert np.abs(kept - found.actual).mean() < np.abs(found.forecasts[0] - found.actual).mean() / 2


@pytest.mark.parametrize(("frequency", "targets"), [("h", 120), ("D", 60)])
def test_the_stretch_has_few_enough_seasons_to_tell_them_apart(frequency, targets):
    task = task_for(api.describe(wave(freq=frequency), horizon=1))
    assert len(replay.Replay.blank(task).places) == targets

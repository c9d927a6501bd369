"""How the forecasts of one fixed stretch of validation change while a model learns."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from forecasting.arrays import Floats, Integers
from forecasting.charts import base
from forecasting.runs.store.folder import RunFolder
from forecasting.tasks.forecasting import ForecastTask
from forecasting.tasks.task import Outputs
from forecasting.worker.protocol import Point

FILE = "replay.npz"
SEASONS = 5  # Many more would blur into a band.
MOST_TARGETS = 120
FEWEST_PLACES = 60  # A shorter stretch is drawn after some of its series' past.
MOST_FRAMES = 60


@dataclass(frozen=True)
class Replay:
    """All that a chart needs, so that watching a run never has to load its data."""

    places: Floats  # [targets] on the time axis
    naive: Floats  # [targets]
    actual_places: Floats  # [rows]
    actual: Floats  # [rows]
    dated: np.ndarray  # whether places are times
    titles: np.ndarray  # the first target with its unit, and its series if there are many
    naive_errors: Floats  # on the training and the validation sample behind the curves
    updates: Integers  # [frames]
    epochs: Floats  # [frames] the ends of epochs, and the newest point
    forecasts: Floats  # [frames, targets], of the first ensemble member

    @classmethod
    def of(cls, folder: RunFolder) -> Self | None:
        if not (folder.path / FILE).exists():
            return None
        arrays = folder.read_arrays(FILE)
        return cls(*(arrays[field.name] for field in fields(cls)))

    @classmethod
    def blank(cls, task: ForecastTask) -> Self:
        """The stretch before anything has been forecast. The task must have validation rows."""
        windows, baselines, origins = task.windows, task.forecasters[0].baselines, _stretch(task)
        panel, series = windows.panel, int(windows.series_of(origins)[0])
        rows = windows.layout.target_rows(origins).ravel()
        back = np.arange(max(0, FEWEST_PLACES - len(rows)), 0, -1)
        rows = np.concatenate([rows[0] - windows.window.step * back, rows])
        rows = rows[(rows >= panel.starts[series]) & (rows < windows.stacking.stops[series])]
        naive_errors = [
            windows.targets(sample).error(baselines.predict("naive", sample), task.objective.power)
            for sample in task.curve_origins
        ]
        titles = base.with_unit(panel, windows.window.target), panel.title(series) * windows.pooled
        return cls(
            places=base.places(panel, windows.layout.target_rows(panel.periods[origins]).ravel()),
            naive=baselines.predict("naive", origins).ravel(),
            actual_places=base.places(panel, panel.periods[rows]),
            actual=windows.observed[rows],
            dated=np.array("type" in base.time_axis(panel)),
            titles=np.array(titles),
            naive_errors=np.array(naive_errors),
            updates=np.zeros(0, int),
            epochs=np.zeros(0),
            forecasts=np.zeros((0, len(origins) * windows.window.horizon)),
        )


class Recorder:
    """Turns the outputs in each point of the curves into forecasts, and stores them."""

    def __init__(self, task: ForecastTask, folder: RunFolder) -> None:
        self.task, self.folder, self.origins = task, folder, _stretch(task)
        self.fixed = vars(Replay.blank(task))
        self.frames: dict[int, tuple[float, Floats]] = {}  # by update
        self.every = 1  # epochs from one frame to the next

    @classmethod
    def if_watchable(cls, task: object, folder: RunFolder) -> Self | None:
        if not (isinstance(task, ForecastTask) and task.experiment.model.learns):
            return None
        return cls(task, folder) if len(task.held_out["validation"]) else None

    def add(self, point: Point, kept_update: int) -> None:
        """A long run keeps ever fewer epochs, but always the one whose weights are kept."""
        assert point.outputs is not None
        self.every *= 2 if len(self.frames) > MOST_FRAMES else 1
        self.frames = {
            update: frame
            for update, frame in self.frames.items()
            if update < point.update and (frame[0] % self.every == 0 or update == kept_update)
        }
        made = self.task.predictions(Outputs(self.origins, point.outputs))[0]
        self.frames[point.update] = point.epoch, made.values.ravel()
        epochs, forecasts = zip(*self.frames.values(), strict=True)
        frames = {"updates": list(self.frames), "epochs": epochs, "forecasts": forecasts}
        self.folder.write_arrays(FILE, self.fixed | {k: np.array(v) for k, v in frames.items()})


def _stretch(task: ForecastTask) -> Integers:
    """The first validation origins of the best-covered series, with their targets end to end."""
    windows, window = task.windows, task.windows.window
    origins = task.held_out["validation"]
    series = windows.series_of(origins)
    origins = origins[series == np.bincount(series).argmax()]
    season = min(windows.panel.seasons.values(), default=MOST_TARGETS)
    chosen, targets = [origins[0]], np.clip(SEASONS * season, FEWEST_PLACES, MOST_TARGETS)
    while len(chosen) * window.horizon < targets:
        place = origins.searchsorted(chosen[-1] + window.horizon * window.step)
        if place == len(origins):
            break
        chosen.append(origins[place])
    return np.array(chosen)

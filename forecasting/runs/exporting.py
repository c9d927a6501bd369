"""A run as files that work without Lookback."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from forecasting.arrays import Floats, Integers, spread
from forecasting.data.files.safe_csv import csv_pieces
from forecasting.locations import ASSETS
from forecasting.runs.forecasts import Forecast
from forecasting.runs.predictions import predictions_table, trained_weights
from forecasting.runs.store.run import Run
from forecasting.tasks.forecasting import ForecastTask
from forecasting.worker import protocol
from forecasting.worker.pool import Workers, answer

EXPORTED_NAMES = (
    *(
        "model.keras",
        "forecast.py",
        "classify.py",
        "simulate.py",
        "experiment.json",
        "settings.json",
    ),
    *("table.csv", "future.csv", "windows.csv", "predictions.csv", "forecast.csv"),
)
# The script builds its training windows in memory, so it gets a spread of them this large.
SCRIPT_WINDOW_VALUES = 20_000_000
SCRIPT_TARGETS = 200_000


def export_files(run: Run, workers: Workers, ahead: Forecast) -> dict[str, Iterable[bytes]]:
    """File name -> content, whose pieces are made as they are read.

    A model that is no Keras network comes without model and script.
    """
    task = ahead.task
    files: dict[str, Iterable[bytes]] = {
        "experiment.json": [run.experiment.model_dump_json(indent=2).encode()],
        "settings.json": [_settings(task, ahead.origins)],
        "table.csv": csv_pieces(_past_table(task)),
        "forecast.csv": csv_pieces(ahead.table),
    }
    if future := task.inputs.get("future"):
        files["future.csv"] = csv_pieces(
            pd.DataFrame(future.values, None, task.features.future_names)
        )
    if run.scores:
        files["predictions.csv"] = csv_pieces(predictions_table(run, ahead.level))
    if run.experiment.model.is_network:
        scale = None if task.is_scaled else task.forecasters[0].scales(ahead.origins).item()
        members = tuple(trained_weights(run, workers))
        job = protocol.Export(run.experiment.model, task.signature, members, scale)
        files["model.keras"] = [answer(workers, job).content]
        files["windows.csv"] = csv_pieces(_script_windows(task, ahead.origins))
        # The same text for every run: nothing that a user typed ever becomes code.
        files["forecast.py"] = [(ASSETS / "export" / "forecast.py").read_bytes()]
    return files


def _settings(task: ForecastTask, origins: Integers) -> bytes:
    windows = task.windows
    features = []
    for fit in task.features.preparation.columns:
        relative = bool(fit.local_deviation) and (task.relative or windows.pooled)
        deviation = fit.local_deviation if relative and not windows.pooled else fit.deviation
        features.append(
            {
                "name": fit.name,
                "mean": fit.mean,
                "deviation": deviation,
                "relative_to_origin": relative,
            }
        )
    settings = {
        "window": windows.window.model_dump(mode="json"),
        "targets": windows.window.all_targets,
        "input_offsets": windows.layout.input_offsets.tolist(),
        "target_offsets": windows.layout.target_offsets.tolist(),
        "features": features,
        "scalings": {name: source.scalings.tolist() for name, source in task.inputs.items()},
        "baseline": task.forecasters[0].correction.start,
        "never_negative": bool((windows.floors(origins) == 0).all()),
    }
    return json.dumps(settings, indent=2, ensure_ascii=False).encode()


def _past_table(task: ForecastTask) -> pd.DataFrame:
    """Time, the targets as observed, then the scaled inputs, in the rows that a model reads."""
    panel, features, past = task.windows.panel, task.features, task.inputs["past"]
    columns = {"time": panel.periods if panel.times is None else panel.times[panel.periods]}
    for number, forecaster in enumerate(task.forecasters, 1):
        columns["target" + f" {number}" * (number > 1)] = forecaster.windows.observed
    observed = pd.DataFrame(columns, features.table_rows(np.arange(panel.rows)))
    scaled = pd.DataFrame(
        past.values, None, [f"scaled {f.name}" for f in features.preparation.columns], copy=False
    )
    return pd.concat([observed.reindex(scaled.index), scaled], axis=1)


def _script_windows(task: ForecastTask, last_origins: Integers) -> pd.DataFrame:
    """A row for each window: its split and origin, the baseline's forecasts, and its scaling."""
    signature, origins = task.signature, task.windows.origins
    most = SCRIPT_WINDOW_VALUES // (signature.samples * len(signature.groups))
    most = max(256, min(most, SCRIPT_TARGETS // signature.steps))

    def whole(origins: Integers) -> Integers:
        missing = [np.isnan(f.windows.actual(origins)).any(axis=1) for f in task.forecasters]
        return origins[~np.any(missing, axis=0)]

    parts = {
        "train": whole(spread(origins["train"], most)),
        "validation": whole(spread(origins["validation"], most // 4)),
        "future": last_origins,
    }
    chosen = np.concatenate(list(parts.values()))
    windows, forecasters = task.window_set(chosen), task.forecasters
    groups: dict[str, Floats] = {
        "baseline": np.stack([forecaster.starts(chosen) for forecaster in forecasters], 2),
        "scale": np.hstack([forecaster.scales(chosen) for forecaster in forecasters]),
        "floor": np.hstack([forecaster.windows.floors(chosen) for forecaster in forecasters]),
        "centre": windows.centres,
        "gain": windows.gains,
        "guide": windows.guides,
    }
    columns = {
        f"{name} {number}": column
        for name, values in groups.items()
        for number, column in enumerate(values.reshape(len(chosen), -1).T, 1)
    }
    splits = np.repeat(list(parts), [len(part) for part in parts.values()])
    return pd.DataFrame(
        {"split": splits, "origin": windows.origins, **columns, "first row": windows.first_rows}
    )

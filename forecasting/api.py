"""Lookback from Python. These functions wait for their runs, and word every message for Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from forecasting.client import Client, Watcher
from forecasting.config.experiment import Experiment
from forecasting.config.options import flatten, overridden
from forecasting.config.reading import Reading
from forecasting.data import sources
from forecasting.data.panel import Panel
from forecasting.errors import InputError, worded
from forecasting.locations import user_path
from forecasting.metrics.intervals import DEFAULT_LEVEL
from forecasting.runs import exporting
from forecasting.runs.explaining import keras_code
from forecasting.runs.explaining import report as reports
from forecasting.runs.planning import checks, describing
from forecasting.runs.store.run import Run
from forecasting.runs.store.workspace import Store
from forecasting.runs.studies import backtests
from forecasting.runs.studies.trials import Trial
from forecasting.runs.studies.trials import trials as ranked_trials

__all__ = [
    "InputError",
    "arrays",
    "backtest",
    "backtest_report",
    "classify",
    "describe",
    "export",
    "forecast",
    "get_run",
    "load",
    "next_periods",
    "refit",
    "report",
    "runs",
    "search",
    "train",
    "train_longer",
    "trials",
]

Data: TypeAlias = str | Path | pd.DataFrame | pd.Series


def load(data: Data, **reading: Any) -> Panel:
    """Read data into clean series.

    Args:
        data: a catalogue name, a file's path or a pandas table.
        **reading: the options of `lookback inspect`, with underscores. `where` may be a dict.

    Returns:
        The series, with `values` [rows, columns], `times`, `step` (the frequency) and `notes`,
        which say what the reader did to the data.

    Example:
        >>> api.load("bookstore-jobs", since="2010-01-01").values.tail()
    """
    series = sources.load(sources.resolve(data), Reading.checked(_with_pairs(reading)))
    return replace(series, notes=tuple(map(worded, series.notes)))


def describe(
    data: Data | None = None,
    *,
    preset: str | None = None,
    like: Experiment | Path | str | None = None,
    periods: int | None = None,
    **options: Any,
) -> Experiment:
    """Put an experiment together: data, window, model and training.

    Args:
        data: as for `load`. With `preset` or `like`, it replaces their data.
        preset: the name of a textbook experiment to start from.
        like: another experiment, or the path of its file, to start from.
        periods: set it up to forecast this many rows after the end, as `lookback next` does.
        **options: the options of `lookback train`, with underscores. They override the start.

    Returns:
        A frozen experiment, in which what was left open has the default for this data.

    Example:
        >>> experiment = api.describe("bookstore-jobs", horizon=6, units=[8], epochs=3)
    """
    source, options = None if data is None else sources.resolve(data), _with_pairs(options)
    if preset and like:
        raise InputError("Give a preset or an experiment to start from, not both.")
    if periods is not None:
        if preset or like:
            base = describe(source, preset=preset, like=like)
            experiment = describing.next_periods(base, periods, **options)
        else:
            experiment = describing.describe_next(_named(source), periods, **options)
        checks.check_used(experiment, options)
        return experiment
    if preset:
        return describing.from_preset(preset, source, **options)
    if like:
        base = like if isinstance(like, Experiment) else _read_experiment(user_path(like))
        if not source and base.data.startswith("file:") and not sources.is_available(base.data):
            raise InputError("That experiment's data is not on this machine. Name the file too.")
        return describing.describe(source or base.data, **overridden(flatten(base), options))
    return describing.describe(_named(source), **options)


def _named(source: str | None) -> str:
    if source is None:
        raise InputError("Name the data (a file or a catalogue name) or a preset.")
    return source


def next_periods(experiment: Experiment, periods: int) -> Experiment:
    """Set an experiment's window to forecast the rows right after the end of its data.

    Args:
        experiment: from `describe`.
        periods: how many consecutive rows to forecast.

    Returns:
        What `describe(..., periods=)` gives, with the settings that were chosen in this one.

    Example:
        >>> api.next_periods(experiment, 12).window.horizon
    """
    return describing.next_periods(experiment, periods)


def arrays(experiment: Experiment) -> dict[str, np.ndarray]:
    """The cleaned and scaled data of an experiment, as the app's Keras code reads it.

    Args:
        experiment: from `describe`.

    Returns:
        The table `past` [rows, columns], `future` if the model reads one, and for each of "train"
        and "validation" the windows' `origins`, scaled `targets` and `weights`, under names such
        as `train_origins`. Validation is the sample behind the curves.

    Example:
        >>> api.arrays(experiment)["past"].shape
    """
    return keras_code.arrays(experiment)


def train(experiment: Experiment, watch: Watcher | None = None, ray: str | None = None) -> Run:
    """Train a model and wait for it. Ctrl-C stops it and keeps the best weights.

    Args:
        experiment: from `describe`.
        watch: called with the run a few times a second while it trains.
        ray: the address of a Ray cluster to train on.

    Returns:
        The stored run, with `id`, `scores`, `result` and a `state` of "finished", "stopped" or
        "diverged". A run that fails raises `InputError`.

    Example:
        >>> run = api.train(experiment)
        >>> run.scores.mae.validation
    """
    client = Client.local(ray)
    return _for_python(client.wait(client.train(experiment), watch))


def train_longer(run: Run, epochs: int | None = None, watch: Watcher | None = None) -> Run:
    """Go on from a run's best weights, or finish a backtest or search that was cut off.

    Args:
        run: an ended run. One that kept no weights starts again.
        epochs: how many more; by default as many as before. It is refused for a study, a refit
            and a baseline.
        watch: as for `train`.

    Returns:
        A new run; for a study, the same run.

    Example:
        >>> api.train_longer(run, epochs=2).scores.mae.validation
    """
    client = Client.local()
    return _for_python(client.wait(client.resume(run, epochs), watch))


def refit(run: Run, watch: Watcher | None = None) -> Run:
    """Fit a run again on all the rows, with all that validation chose.

    Args:
        run: an ended run, whose validation errors the new run's intervals reuse.
        watch: as for `train`.

    Returns:
        A new run to forecast with. It holds no rows out, so its `scores` are None. A run that
        held none out is returned as it is.

    Example:
        >>> api.forecast(api.refit(run))
    """
    if not run.holds_rows_out:
        return run
    client = Client.local()
    return _for_python(client.wait(client.refit(run), watch))


def forecast(run: Run, data: Data | None = None, level: int = DEFAULT_LEVEL) -> pd.DataFrame:
    """Forecast beyond the end of the data.

    Args:
        run: an ended run.
        data: newer data with the same columns and frequency; by default the run's own.
        level: the interval's coverage in percent: 50, 80, 90 or 95.

    Returns:
        A table with the columns time, forecast, lower and upper, after the id columns of many
        series and `target` for several targets. Its `attrs["notes"]` holds what you should know,
        `attrs["totals"]` a record of each series' sum over the horizon with its interval, and
        `attrs["skipped"]` why a series has no forecast.

    Example:
        >>> api.forecast(run, level=90)[["time", "forecast"]]
    """
    ahead = Client.local().forecast(run, None if data is None else sources.resolve(data), level)
    notes, totals = tuple(map(worded, ahead.notes)), ahead.totals.to_dict("records")
    ahead.table.attrs.update(notes=notes, totals=totals, skipped=ahead.skipped)
    return ahead.table


def classify(run: Run, text: str) -> pd.DataFrame:
    """Read a text with a run that classifies texts.

    Args:
        run: an ended run whose task is "text".
        text: up to 1,000 words.

    Returns:
        A table with a row for each `word`: the `probability` of the label `attrs["label"]`, had
        the text ended there. The last row is the answer for the whole text.

    Example:
        >>> texts = pd.DataFrame({"text": [f"{w} {n}" for n in range(50) for w in ("good", "bad")]})
        >>> texts["liked"] = ["yes", "no"] * 50
        >>> reader = api.train(api.describe(texts, task="text", lookback=4, epochs=1))
        >>> api.classify(reader, "A good film.")
    """
    found = Client.local().word_scores(run, text)
    table = pd.DataFrame({"word": found.words, "probability": found.probabilities})
    table.attrs["label"] = found.labels[1]
    return table


def export(run: Run, folder: str | Path) -> list[Path]:
    """Write a run as a stock Keras model, with its tables and a script that needs no Lookback.

    Args:
        run: an ended run. A model that is no network comes without the model and the script.
        folder: made if need be. No file in it is ever replaced.

    Returns:
        The paths written.

    Example:
        >>> api.export(run, "exported")
    """
    place = user_path(folder)
    try:
        if taken := [n for n in exporting.EXPORTED_NAMES if (place.resolve() / n).exists()]:
            raise InputError(f"{folder} already holds {taken[0]}. Export to a new folder.")
        files = Client.local().export(run)
        place.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with (place / name).open("xb") as file:
                file.writelines(content)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    return [place / name for name in files]


def report(run: Run, file: str | Path, level: int = DEFAULT_LEVEL) -> Path:
    """Write a run's forecast, errors, coverage and caveats as one page that needs no network.

    Args:
        run: an ended run.
        file: the HTML file to write. Only an earlier report is ever replaced.
        level: as for `forecast`.

    Returns:
        The path written.

    Example:
        >>> api.report(run, "report.html")
    """
    path = user_path(file)
    try:
        content = Client.local().report(run, level=level)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and not reports.is_replaceable(path):
            raise InputError(
                f"{file} holds something other than a report, so it is kept. Give another name, "
                "or delete the file first."
            )
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from None
    return path


def backtest(
    experiment: Experiment, watch: Watcher | None = None, ray: str | None = None, **settings: Any
) -> Run:
    """Train afresh on each of several forward-chaining folds, and wait for them.

    Args:
        experiment: from `describe`.
        watch: as for `train`.
        ray: as for `train`.
        **settings: `folds`, and `mode`, which is "expanding" or "rolling".

    Returns:
        A run for `backtest_report`.

    Example:
        >>> tested = api.backtest(api.describe("sine", model="baseline"), folds=2)
    """
    client = Client.local(ray)
    return _for_python(client.wait(client.backtest(experiment, **settings), watch))


def backtest_report(run: Run) -> backtests.BacktestReport:
    """Read a backtest's outcome.

    Args:
        run: from `backtest`.

    Returns:
        A report with `folds` (each finished fold's MAE, for the model and the baselines), `mae`
        (the same over all folds) and `verdicts` (the model against each baseline).

    Example:
        >>> api.backtest_report(tested).verdicts["naive"].word
    """
    return backtests.backtest_report(run)


def search(
    experiment: Experiment, watch: Watcher | None = None, ray: str | None = None, **settings: Any
) -> Run:
    """Try settings on folds that end before the test rows, and wait for them.

    Args:
        experiment: from `describe`. It gives every setting that is not varied.
        watch: as for `train`.
        ray: as for `train`.
        **settings: `space` (setting -> the values to try), `method` ("sweep", "random" or
            "bayesian"), the most `trials`, the most `seconds`, and the `folds` for each trial.

    Returns:
        A run for `trials`.

    Example:
        >>> baseline = api.describe("sine", model="baseline")
        >>> searched = api.search(baseline, space={"lookback": [12, 48]}, method="sweep")
    """
    client = Client.local(ray)
    return _for_python(client.wait(client.search(experiment, **settings), watch))


def trials(run: Run) -> list[Trial]:
    """Read a search's outcome.

    Args:
        run: from `search`.

    Returns:
        The trials, best first, each with its `options`, its `mae` beside the baselines', and the
        `problem` if it could not be trained.

    Example:
        >>> api.trials(searched)[0].options
    """
    return [trial.changed(problem=worded(trial.problem)) for trial in ranked_trials(run)]


def runs() -> list[Run]:
    """List the stored runs, those made in the app and by commands too.

    Returns:
        The runs, newest first.

    Example:
        >>> [stored.title for stored in api.runs()]
    """
    return [_for_python(run) for run in Store().runs()]


def get_run(id_or_name: str) -> Run:
    """Find a stored run.

    Args:
        id_or_name: its id, or the name that it was given in the app.

    Returns:
        The run as it stands now.

    Example:
        >>> api.get_run(run.id).state
    """
    return _for_python(Store().get(id_or_name))


def _for_python(run: Run) -> Run:
    return replace(run, message=worded(run.message))


def _with_pairs(options: dict[str, Any]) -> dict[str, Any]:
    """`where` may be a mapping, which is how Python callers would write it."""
    where = options.get("where")
    if isinstance(where, dict):
        return options | {"where": tuple((key, str(value)) for key, value in where.items())}
    return options


def _read_experiment(path: Path) -> Experiment:
    try:
        return Experiment.from_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None

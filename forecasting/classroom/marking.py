"""Closing a challenge: each entry meets the test rows, and all are ranked beside the baselines."""

import json
import threading

import numpy as np
import pandas as pd

from forecasting.baselines.registry import REGISTRY
from forecasting.classroom.challenges import Challenge, ChallengeEntry
from forecasting.classroom.overseeing import students
from forecasting.data.files.safe_csv import csv_bytes
from forecasting.errors import InputError, worded
from forecasting.metrics.scores import HELD_OUT, measure_of
from forecasting.runs.explaining.comparing import Row
from forecasting.runs.loading import baselines_for
from forecasting.runs.predictions import restored, trained_weights
from forecasting.runs.store.run import Run
from forecasting.runs.training import member_outputs
from forecasting.tasks.task import Outputs
from forecasting.windows.windowed import Windows
from forecasting.worker.pool import Workers

_marking = threading.Lock()  # A teacher may have several tabs.


def close(challenge: Challenge, workers: Workers) -> None:
    """Take no more entries, and score those that have no errors yet. It can be called again."""
    database, mine = challenge.database, challenge.id
    database.write("UPDATE challenges SET state = 'marking' WHERE id = ? AND state = 'open'", mine)
    with _marking:
        baselines = baselines_for(challenge.experiment.changed(data=challenge.full_source))
        for entry in challenge.entries():
            if entry.test is not None:
                continue
            try:
                outcome = [*_errors(entry.run, baselines.windows, workers), ""]
            except InputError as error:
                outcome = [None, None, error.message]
            database.write(
                "UPDATE entries SET validation = ?, test = ?, problem = ?"
                " WHERE challenge = ? AND workspace = ?",
                *(*outcome, mine, entry.workspace),
            )
        errors = {n: [baselines.error(n, split) for split in HELD_OUT] for n in baselines.names}
        database.write(
            "UPDATE challenges SET state = 'closed', baselines = ? WHERE id = ?",
            *(json.dumps(errors), mine),
        )


def measure(challenge: Challenge) -> str:
    """The name of the error by which entries are ranked."""
    windows = baselines_for(challenge.experiment).windows
    return measure_of(windows.pooled, windows.window.power)


def board(challenge: Challenge) -> pd.DataFrame:
    """A closed challenge's entries and baselines, best on the test rows first.

    Only students have ranks, and equal errors share one. `places gained` is from the validation
    rank to the test rank.
    """
    entries = challenge.entries()
    table = pd.DataFrame(map(_cells, entries), columns=[*_COLUMNS])
    table = table.astype({"validation": float, "test": float})
    for split in HELD_OUT:
        table[f"{split} rank"] = table[split].rank(method="min").astype("Int64")
    table["places gained"] = table["validation rank"] - table["test rank"]
    baselines = pd.DataFrame(
        {"nickname": "", "model": f"{method.label} baseline"}
        | dict(zip(HELD_OUT, challenge.baselines[name], strict=True))
        for name, method in REGISTRY.items()
        if name in challenge.baselines
    )
    table = pd.concat([table, baselines]).sort_values("test", kind="stable", ignore_index=True)
    ranks = ["validation rank", "test rank", "places gained"]
    return table[[_COLUMNS[0], *ranks, *_COLUMNS[1:]]]


def marks(challenge: Challenge) -> bytes:
    """The board as a CSV file, with a row for every student and none for the baselines."""
    entered = {entry.workspace for entry in challenge.entries()}
    absent = [s.nickname for s in students(challenge.database) if s.workspace not in entered]
    table = board(challenge).query("nickname != ''")
    missing = pd.DataFrame({"nickname": absent, "note": "Handed nothing in."})
    table = pd.concat([table, missing], ignore_index=True)
    # A spreadsheet would take the name 007 for the number 7.
    names = table["nickname"].astype("str")
    table["nickname"] = names.where(pd.to_numeric(names, errors="coerce").isna(), "'" + names)
    named = {split: f"{split} {measure(challenge)}" for split in HELD_OUT}
    return csv_bytes(table.rename(columns=named))


_COLUMNS = ("nickname", "validation", "test", "model", "lookback", "sentence", "note")


def _cells(entry: ChallengeEntry) -> tuple[object, ...]:
    run = entry.run
    made = (Row(run, run.state).model, str(run.experiment.window.lookback)) if run else ("", "")
    errors = entry.validation, entry.test
    return entry.nickname, *errors, *made, entry.sentence, worded(entry.problem)


def _errors(run: Run | None, windows: Windows, workers: Workers) -> list[float | None]:
    """The validation and the test error, on the same windows whatever the run's lookback.

    Nothing is fitted again: the run keeps its weights, its scaling and its baselines.
    """
    if run is None:
        raise InputError("The run is damaged.")
    task, weights = restored(run, windows.panel), trained_weights(run, workers)
    errors: list[float | None] = []
    for split in HELD_OUT:
        origins = windows.origins[split]
        outputs = np.mean(member_outputs(task, run.experiment, weights, origins, workers), axis=0)
        forecasts = task.predictions(Outputs(origins, outputs))[0].values
        if not np.isfinite(forecasts).all():
            raise InputError("Some of the run's forecasts are not numbers.")
        errors.append(float(windows.targets(origins).error(forecasts, windows.window.power)))
    return errors

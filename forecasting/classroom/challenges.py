"""A challenge: the teacher fixes what is forecast, and each student hands in one run.

Students get a file of their own that ends with the validation rows, so no page, download or export
can show them a test row. The file with all rows is in nobody's workspace; only `marking` reads it.
"""

import json
import secrets
import sqlite3
import time
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from forecasting.config.experiment import Experiment
from forecasting.config.options import Options, flatten
from forecasting.config.reading import Reading
from forecasting.data import sources
from forecasting.data.catalogue import CATALOGUE
from forecasting.data.panel import Panel
from forecasting.data.reader.formats.parquet import as_parquet
from forecasting.errors import InputError, setting
from forecasting.runs.loading import baselines_for
from forecasting.runs.planning.describing import describe
from forecasting.runs.store.database import Database
from forecasting.runs.store.run import Run
from forecasting.runs.store.workspace import Store
from forecasting.windows.defaults import leaks, periods_with_target
from forecasting.windows.windowed import Windows

LONGEST_TITLE, LONGEST_SENTENCE = 80, 300
# Which values are forecast, and what may be known of their future. The rest is the students'.
_FIXED = ("target", "targets", "known", "delay", "horizon", "cuts", "span", "check_end")


@dataclass(frozen=True)
class ChallengeEntry:
    """A run that was handed in. Its errors are there once the challenge has closed."""

    workspace: str
    nickname: str
    run: Run | None  # None if it has been damaged since
    sentence: str
    validation: float | None
    test: float | None
    problem: str  # why it could not be scored


@dataclass(frozen=True)
class Challenge:
    database: Database
    id: str
    title: str
    state: Literal["open", "marking", "closed"]
    experiment: Experiment  # the teacher's window, on the students' file
    full_source: str
    baselines: dict[str, list[float]]  # name -> the validation and the test error, once closed

    @classmethod
    def from_row(cls, database: Database, row: sqlite3.Row) -> Self:
        experiment, baselines = Experiment.from_json(row["experiment"]), row["baselines"]
        about = row["id"], row["title"], row["state"]
        return cls(database, *about, experiment, row["full_source"], json.loads(baselines))

    @property
    def fixed(self) -> Options:
        """The settings that a run must have to be handed in."""
        # With several targets, the step is also the distance between them.
        spacing = ["step"] * (self.experiment.window.horizon > 1)
        flat = flatten(self.experiment)
        return {name: flat[name] for name in (*_FIXED, *spacing, *Reading.model_fields, "task")}

    def departures(self, experiment: Experiment) -> list[str]:
        """The fixed settings that an experiment on the challenge's data has changed."""
        flat = flatten(experiment)
        return [name for name, value in self.fixed.items() if flat[name] != value]

    def objection(self, run: Run) -> str:
        """Why a run cannot be handed in; empty if it can."""
        if run.experiment.data != self.experiment.data:
            return "It was trained on other data."
        if run.plan.is_study or run.plan.refit:
            return "It is a backtest, a search or a refit."
        if changed := self.departures(run.experiment):
            return f"It has changed what the challenge fixes: {', '.join(map(setting, changed))}."
        return "" if run.scores else "It has no validation error."

    def hand_in(self, store: Store, run_id: str, sentence: str) -> None:
        """Enter one of a workspace's runs, in the place of any that it entered before."""
        run, sentence = store.get(run_id), " ".join(sentence.split())[:LONGEST_SENTENCE]
        if objection := self.objection(run):
            raise InputError(f"{run.title} cannot be handed in. {objection}")
        if not sentence:
            raise InputError("Say in a sentence why you chose this run.")
        with self.database.transaction() as db:
            is_open = "SELECT 1 FROM challenges WHERE id = ? AND state = 'open'"
            if not db.execute(is_open, (self.id,)).fetchone():
                raise InputError("The challenge has closed, and takes no more runs.")
            db.execute(
                "INSERT OR REPLACE INTO entries (challenge, workspace, run, sentence)"
                " VALUES (?, ?, ?, ?)",
                (self.id, store.workspace, run.id, sentence),
            )
            # The challenge holds its entries as a workspace would, so that none can be deleted.
            db.execute(
                "INSERT OR IGNORE INTO holds (workspace, run, since) VALUES (?, ?, ?)",
                (self.id, run.id, time.time()),
            )
            db.execute(
                "DELETE FROM holds WHERE workspace = :it"
                " AND run NOT IN (SELECT run FROM entries WHERE challenge = :it)",
                {"it": self.id},
            )

    def entries(self) -> list[ChallengeEntry]:
        rows = self.database.query(
            "SELECT * FROM entries JOIN workspaces ON workspace = id WHERE challenge = ?"
            " ORDER BY lower(nickname)",
            self.id,
        )
        runs = {run.id: run for run in Store(self.database, self.id).runs()}
        outcome = ("sentence", "validation", "test", "problem")
        return [
            ChallengeEntry(
                row["id"], row["nickname"], runs.get(row["run"]), *(row[n] for n in outcome)
            )
            for row in rows
        ]


def challenges(database: Database) -> list[Challenge]:
    """Newest first. Only the newest can be open."""
    rows = database.query("SELECT * FROM challenges ORDER BY created DESC")
    return [Challenge.from_row(database, row) for row in rows]


def exposure(database: Database, experiment: Experiment) -> str:
    """How students could see the test rows of a challenge on this set-up; empty if they cannot."""
    source = experiment.data
    if source in CATALOGUE:
        return "This data is in the catalogue, where any student can open all of its rows."
    holders = "SELECT 1 FROM uploads JOIN workspaces ON workspace = id WHERE NOT teacher"
    if database.query(f"{holders} AND source = ?", source):
        return "A student has uploaded this very file, and can open all of its rows."
    earlier = "SELECT 1 FROM challenges WHERE source = ? OR teachers_source = ? AND shown_share > ?"
    if database.query(earlier, source, source, _shown_share(_windows(experiment))):
        return "An earlier challenge has handed out some of these test rows."
    return ""


def open_challenge(
    store: Store, title: str, experiment: Experiment, practice: bool = False
) -> Challenge:
    """Open a challenge on the teacher's set-up. For `practice`, the test rows need be no secret."""
    database, title = store.database, " ".join(title.split())[:LONGEST_TITLE]
    store.check_access(experiment.data)
    windows = _windows(experiment)
    if not title:
        raise InputError("Give the challenge a title.")
    if not practice and (exposed := exposure(database, experiment)):
        raise InputError(f"{exposed} Upload a file that they do not have, or open it for practice.")
    bounds, name = windows.layout.bounds, f"Challenge: {title}"
    first = bounds["train"].start
    full, reading = _stored(windows, range(first, bounds["test"].stop), name)
    shown, _ = _stored(windows, range(first, bounds["test"].start), name)
    # Validation ends with its last value, since empty rows at the end of a file are not read.
    end = periods_with_target(sources.load(shown, reading), experiment.window.target)
    window = dict(experiment.window) | {"cuts": (bounds["validation"].start - first, end)}
    window |= {"span": None, "targets": (), "check_end": False}
    del window["features"]
    students = describe(shown, **dict(reading), **window)
    with database.transaction() as db:
        if db.execute("SELECT 1 FROM challenges WHERE state != 'closed'").fetchone():
            raise InputError("Another challenge is open. Close it first.")
        db.execute(
            "INSERT INTO challenges (id, created, title, state, experiment, source, full_source,"
            " teachers_source, shown_share) VALUES (?, ?, ?, 'open', ?, ?, ?, ?, ?)",
            (
                *(secrets.token_hex(8), time.time(), title, students.model_dump_json()),
                *(shown, full, experiment.data, _shown_share(windows)),
            ),
        )
    return challenges(database)[0]


def _windows(experiment: Experiment) -> Windows:
    experiment.check_forecasts("A challenge")
    windows = baselines_for(experiment).windows
    if experiment.window.all_targets[1:]:
        raise InputError(f"A challenge has one target. Clear {setting('targets')}.")
    if not all(len(origins) for origins in windows.origins.values()):
        raise InputError(
            f"A challenge needs validation and test rows. Set {setting('split')} to 70/15/15, say."
        )
    return windows


def _shown_share(windows: Windows) -> float:
    return windows.layout.bounds["test"].start / windows.layout.rows


def _stored(windows: Windows, periods: range, name: str) -> tuple[str, Reading]:
    """Store these periods of the cleaned series as a file. Returns its source and its reading."""
    panel, window = windows.panel, windows.window
    rows = (panel.periods >= periods.start) & (panel.periods < periods.stop)
    ids = panel.ids.iloc[windows.stacking.series].reset_index(drop=True)
    ids = ids if panel.series_count > 1 else ids[[]]
    # The last rows of a column that repeats the target's future would be the first test values.
    values = panel.values.drop(columns=list(leaks(panel, window.target)))
    table, time_columns = pd.concat([ids, values, panel.labels], axis=1), []
    if panel.times is not None:
        time_columns = ["time of the row" if "time" in table else "time"]
        table.insert(0, time_columns[0], panel.times[panel.periods])
    reading = Reading(
        time=tuple(time_columns),
        ids=tuple(ids),
        row_order=windows.row_order,
        plain_cells=True,
        keep_id_numbers=True,
        keep_sentinels=True,
    )
    source = sources.store_file(name, as_parquet(table[rows]))
    wanted = _observed(panel, window.target, rows) - [[periods.start], [0]]
    if not np.array_equal(_observed(sources.load(source, reading), window.target), wanted):
        raise InputError(
            "These rows do not read the same once the test rows are cut off, so they cannot be "
            f"marked fairly. Choose one series, or a regular frequency with {setting('resample')}."
        )
    return source, reading


def _observed(panel: Panel, target: str, rows: np.ndarray | bool = True) -> np.ndarray:
    """[2, values] the periods at which the target has a value, and those values."""
    values = panel.values[target].to_numpy()
    return np.array([panel.periods, values])[:, rows & ~np.isnan(values)]

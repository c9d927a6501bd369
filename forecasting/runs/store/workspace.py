"""The runs of one workspace: submit, list, stop, name and delete."""

import secrets
import sqlite3
import time
from dataclasses import dataclass, field

from forecasting import locations
from forecasting.data import sources
from forecasting.errors import InputError
from forecasting.runs.store import queue
from forecasting.runs.store.backup import LOCAL_WORKSPACE
from forecasting.runs.store.database import Database
from forecasting.runs.store.folder import encode
from forecasting.runs.store.records import Plan
from forecasting.runs.store.run import Run, folder_of, readable_runs
from forecasting.worker.protocol import Weights

_HELD = "SELECT runs.*, name, note FROM runs JOIN holds ON run = id WHERE workspace = ?"


@dataclass(frozen=True)
class Store:
    """Every method reaches only runs that this workspace holds."""

    database: Database = field(default_factory=lambda: Database(locations.home()))
    workspace: str = LOCAL_WORKSPACE

    def submit(self, plan: Plan, weights: list[Weights] | None = None, here: bool = False) -> Run:
        """Queue a run, or with `here` claim it for this process. `weights` are its first ones.

        The same plan is not queued twice, so a double click or a second tab gets the same run.
        """
        self.check_access(plan.experiment.data)
        data_name = self.source_name(plan.experiment.data)
        with self.database.transaction() as db:
            run_id = None if here else self._twin(db, plan)
            if run_id is None:
                self._admit(db)
                run_id = secrets.token_hex(5)
                folder = folder_of(self.database.home, run_id)
                folder.write("plan.json", plan)
                for member, member_weights in enumerate(weights or ()):
                    folder.save_weights(member, member_weights, prefix="initial")
                db.execute(
                    "INSERT INTO runs (id, created, key, plan, data_name, submitter, state)"
                    " VALUES (?, ?, ?, ?, ?, ?, 'queued')",
                    (
                        *(run_id, time.time(), plan.key, encode(plan).decode()),
                        *(data_name, self.workspace),
                    ),
                )
                if here:
                    queue.take(db, self.database.home, run_id)
            db.execute(
                "INSERT INTO holds (workspace, run, since) VALUES (?, ?, ?)"
                " ON CONFLICT (workspace, run) DO UPDATE SET since = excluded.since",
                (self.workspace, run_id, time.time()),
            )
        return self.get(run_id)

    def runs(self) -> list[Run]:
        """Newest first."""
        queue.recover(self.database)
        rows = self.database.query(f"{_HELD} ORDER BY since DESC", self.workspace)
        return [run for run, _ in readable_runs(rows, self.database.home)]

    def damaged(self) -> list[str]:
        """The ids of the runs that `runs` leaves out because their entries cannot be read."""
        rows = self.database.query(_HELD, self.workspace)
        readable = {run.id for run, _ in readable_runs(rows, self.database.home)}
        return [row["id"] for row in rows if row["id"] not in readable]

    def trainings(self) -> list[Run]:
        """The runs that train one model, newest first."""
        return [run for run in self.runs() if not run.plan.is_study]

    def find(self, run_id: str) -> Run | None:
        """None if this workspace holds no such run, or if its entry is damaged."""
        rows = self._rows(run_id)
        return next((run for run, _ in readable_runs(rows, self.database.home)), None)

    def get(self, id_or_name: str) -> Run:
        queue.recover(self.database)
        if rows := self._rows(id_or_name):
            return Run.from_row(rows[0], self.database.home)
        named = [run for run in self.runs() if run.title == id_or_name]
        if len(named) != 1:
            problem = "Several runs are named" if named else "There is no run"
            raise InputError(f"{problem} '{id_or_name}'. `lookback runs` lists their ids.")
        return named[0]

    def annotate(self, run_id: str, name: str, note: str) -> None:
        """Give a run the name and the note that this workspace sees."""
        self.database.write(
            "UPDATE holds SET name = ?, note = ? WHERE workspace = ? AND run = ?",
            *(name.strip()[:100], note[:5_000], self.workspace, run_id),
        )

    def stop(self, run_id: str) -> None:
        """Stop a run and keep its best weights; from one that others hold too, just detach."""
        run = self.get(run_id)
        with self.database.transaction() as db:
            if not self._held_by_others(db, run.id):
                queue.request_stop(db, run.id)
            elif run.active:
                self._let_go(db, run.id)

    def delete(self, run_id: str) -> None:
        """The files go once nobody holds the run and nothing is writing to it."""
        queue.recover(self.database)
        if not self._rows(run_id):  # By its id, even a damaged run can be deleted.
            run_id = self.get(run_id).id
        with self.database.transaction() as db:
            self._let_go(db, run_id)
            if not self._held_by_others(db, run_id):
                queue.request_stop(db, run_id)
        queue.sweep(self.database)

    def resume(self, run_id: str, here: bool = False) -> Run:
        """Queue an ended study again; it goes on from what it has finished."""
        run = self.get(run_id)
        with self.database.transaction() as db:
            self._admit(db)
            changed = db.execute(
                "UPDATE runs SET state = 'queued', message = '', stop_requested = 0"
                " WHERE id = ? AND state NOT IN ('queued', 'running')",
                (run.id,),
            )
            if not changed.rowcount:
                raise InputError(f"Run {run.id} is still going.")
            if here:
                queue.take(db, self.database.home, run.id)
        return self.get(run.id)

    def upload(self, name: str, content: bytes) -> str:
        """Keep a file in this workspace, and return its source."""
        source = sources.store_file(name, content)
        self.database.write(
            "INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?)",
            *(self.workspace, source, sources.source_name(source), len(content)),
        )
        return source

    def uploads(self) -> dict[str, str]:
        """Source -> file name, newest first."""
        mine = "SELECT source, name FROM uploads WHERE workspace = ? ORDER BY rowid DESC"
        return {row["source"]: row["name"] for row in self.database.query(mine, self.workspace)}

    def remove_upload(self, source: str) -> None:
        if any(run.experiment.data == source for run in self.runs()):
            raise InputError("Some of your runs were trained on this file. Delete them first.")
        with self.database.transaction() as db:
            mine = (self.workspace, source)
            listed = db.execute("DELETE FROM uploads WHERE workspace = ? AND source = ?", mine)
            if listed.rowcount:
                queue.remove_if_unneeded(db, self.database.home, source)

    def source_name(self, source: str) -> str:
        return self.uploads().get(source) or sources.source_name(source)

    def check_access(self, source: str) -> None:
        """Raise if this workspace may not read the source."""

    def _rows(self, run_id: str) -> list[sqlite3.Row]:
        return self.database.query(f"{_HELD} AND id = ?", self.workspace, run_id)

    def _admit(self, db: sqlite3.Connection) -> None:
        """Raise if this workspace may not queue another run."""

    def _twin(self, db: sqlite3.Connection, plan: Plan) -> str | None:
        row = db.execute(
            f"{_HELD} AND key = ? AND state IN ('queued', 'running') AND NOT stop_requested",
            (self.workspace, plan.key),
        ).fetchone()
        return row["id"] if row else None

    def _held_by_others(self, db: sqlite3.Connection, run_id: str) -> bool:
        others = "SELECT 1 FROM holds WHERE run = ? AND workspace != ?"
        return db.execute(others, (run_id, self.workspace)).fetchone() is not None

    def _let_go(self, db: sqlite3.Connection, run_id: str) -> None:
        db.execute("DELETE FROM holds WHERE workspace = ? AND run = ?", (self.workspace, run_id))

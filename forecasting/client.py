"""The one door: the app, the commands and Python submit, resume, forecast and export here."""

import re
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from forecasting.config.experiment import Experiment
from forecasting.config.options import with_options
from forecasting.config.studies import Backtest
from forecasting.errors import InputError, setting
from forecasting.metrics.intervals import DEFAULT_LEVEL
from forecasting.models.specs import Baseline
from forecasting.runs import exporting, follow_ups, forecasts
from forecasting.runs.dispatcher import Dispatcher
from forecasting.runs.executing import execute
from forecasting.runs.explaining import report as reports
from forecasting.runs.forecasts import Forecast
from forecasting.runs.planning import checks
from forecasting.runs.sequences import results
from forecasting.runs.store.records import Plan
from forecasting.runs.store.run import Run
from forecasting.runs.store.workspace import Store
from forecasting.runs.studies import searching, study
from forecasting.windows.ends import MissingPlan
from forecasting.worker.local import workers_at
from forecasting.worker.pool import Workers
from forecasting.worker.protocol import Weights

Watcher = Callable[[Run], None]
WATCH_SECONDS = 0.25


@dataclass(frozen=True)
class Client:
    """What one user can do with the runs of one workspace.

    With a server's `dispatcher`, a submitted run joins its queue. Without one, the run belongs to
    this process, which must carry it out with `wait`. Messages and notes keep their marks, for the
    caller to word.
    """

    store: Store
    workers: Workers
    dispatcher: Dispatcher | None = None

    @classmethod
    def local(cls, ray: str | None = None) -> Self:
        """The machine's own workspace, with its own workers or those of a Ray cluster."""
        return cls(Store(), workers_at(ray))

    def check(self, plan: Plan) -> None:
        """Refuse now what would fail in the queue. It never waits for a worker."""
        self.store.check_access(plan.experiment.data)
        if plan.is_study:
            study.first_folds(plan)
        elif not plan.refit:  # A refit repeats a run that passed, and holds no rows out.
            checks.check_trainable(plan.experiment)

    def submit(self, plan: Plan, weights: list[Weights] | None = None) -> Run:
        """Check a plan and store it as a new run, which starts from `weights` if given."""
        return self._admit(plan, lambda here: self.store.submit(plan, weights, here=here))

    def train(self, experiment: Experiment) -> Run:
        """Submit one model's training."""
        return self.submit(Plan(experiment=experiment))

    def backtest(self, experiment: Experiment, **settings: Any) -> Run:
        """Submit a backtest, with the settings of `api.backtest`."""
        experiment.check_forecasts("A backtest")
        return self.submit(Plan(experiment=experiment, backtest=Backtest.checked(settings)))

    def search(self, experiment: Experiment, **settings: Any) -> Run:
        """Submit a search, with the settings of `api.search`."""
        experiment.check_forecasts("A search")
        search = searching.search_of(experiment, **settings)
        return self.submit(Plan(experiment=experiment, search=search))

    def resume(self, run: Run, epochs: int | None = None) -> Run:
        """Submit a new run from the best weights of an ended one, or the rest of a study."""
        if epochs is not None and (reason := _why_epochs_are_fixed(run.plan)):
            raise InputError(f"{reason} Leave out {setting('epochs')}.")
        if run.plan.is_study:
            return self._admit(run.plan, lambda here: self.store.resume(run.id, here=here))
        plan, weights = follow_ups.longer(run, self.workers)
        if epochs is not None:
            plan = plan.changed(experiment=with_options(plan.experiment, epochs=epochs))
        resumed = self.submit(plan, weights)
        if run.name or run.note:  # Each round gets a name of its own, by which it can be found.
            stem = re.sub(r", round \d+$", "", run.name)
            rounds = 1 + (plan.continuation.generation if plan.continuation else 0)
            self.store.annotate(resumed.id, stem and f"{stem[:88]}, round {rounds}", run.note)
        return self.store.get(resumed.id)

    def refit(self, run: Run) -> Run:
        """Submit the run again, on all the rows."""
        run.experiment.check_forecasts("A refit")
        return self.submit(*follow_ups.refit(run, self.workers))

    def wait(self, run: Run, watch: Watcher | None = None) -> Run:
        """Carry out a run that this client submitted, and return it ended. Ctrl-C stops it."""
        done = threading.Event()

        def work() -> None:
            execute(run, self.store.database, self.workers, live=watch is not None)
            done.set()

        threading.Thread(target=work, daemon=True).start()
        with suppress(KeyboardInterrupt):
            while not done.wait(WATCH_SECONDS):
                if watch:
                    watch(run)
        if not done.is_set():
            self.store.stop(run.id)
            done.wait()
        ended = self.store.get(run.id)
        if ended.state in ("failed", "interrupted"):
            raise InputError(f"Run {run.id} did not finish. {ended.message}")
        return ended

    def forecast(
        self,
        run: Run,
        source: str | None = None,
        level: int = DEFAULT_LEVEL,
        plan: pd.DataFrame | None = None,
    ) -> Forecast:
        """The forecast beyond the end of the run's own data, or of a newer source.

        `plan` is some rows of an earlier forecast's `plan`, with other values known in advance.
        """
        self.store.check_access(source or run.experiment.data)
        run.experiment.check_forecasts("A forecast")
        return forecasts.forecast(run, self.workers, source, level, plan)

    def export(
        self,
        run: Run,
        source: str | None = None,
        level: int = DEFAULT_LEVEL,
        plan: pd.DataFrame | None = None,
    ) -> dict[str, Iterable[bytes]]:
        """File name -> content in pieces: the model, and the tables behind that same `forecast`."""
        self.store.check_access(source or run.experiment.data)
        if not run.experiment.forecasts:
            files = results.export_files(run, self.workers)
            return {name: [content] for name, content in files.items()}
        ahead = forecasts.forecast(run, self.workers, source, level, plan, step_back=True)
        return exporting.export_files(run, self.workers, ahead)

    def report(
        self,
        run: Run,
        source: str | None = None,
        level: int = DEFAULT_LEVEL,
        plan: pd.DataFrame | None = None,
    ) -> bytes:
        """One HTML page about that same `forecast`: charts, errors, coverage and caveats."""
        run.experiment.check_forecasts("A report")
        tested = self.store.find(run.plan.refit.run) if run.plan.refit else run
        try:
            ahead: Forecast | str = self.forecast(run, source, level, plan)
        except MissingPlan as missing:  # The run's errors are still worth a report.
            ahead = missing.message
        name = self.store.source_name(source or run.experiment.data)
        return reports.page(run, tested, ahead, name, level, edited=plan is not None).encode()

    def word_scores(self, run: Run, text: str) -> results.WordScores:
        """A classifier's answer after each word of a text."""
        return results.word_scores(run, self.workers, text)

    def _admit(self, plan: Plan, record: Callable[[bool], Run]) -> Run:
        """Every way into the queue passes here. `record(here)` stores the run."""
        if plan.experiment.model.learns:
            self.workers.warm_up()  # The engine loads while the checks read the data.
        self.check(plan)
        checks.check_device(plan.experiment, self.workers)
        run = record(self.dispatcher is None)
        if self.dispatcher:
            self.dispatcher.wake()
        return run


def _why_epochs_are_fixed(plan: Plan) -> str | None:
    if plan.is_study:
        return "A backtest or search goes on with the settings that it began with."
    if plan.refit:
        return "A refit trains for the number of updates that validation kept."
    if isinstance(plan.experiment.model, Baseline):
        return "A baseline is not trained in epochs."
    return None

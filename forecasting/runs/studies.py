"""Carry out a backtest or a search. Each finished fold is stored at once and never redone."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

import numpy as np

from forecasting.errors import InputError
from forecasting.evaluation import wording
from forecasting.evaluation.folds import fold_windows
from forecasting.evaluation.forecaster import Forecaster
from forecasting.evaluation.scores import window_errors
from forecasting.evaluation.verdicts import Verdict, judge
from forecasting.experiment.base import Settings
from forecasting.experiment.experiment import Experiment
from forecasting.experiment.jobs import Floats, Integers
from forecasting.experiment.options import Options, with_options
from forecasting.experiment.studies import Backtest, Search, Value
from forecasting.runs import searching
from forecasting.runs.describing import check_trainable
from forecasting.runs.estimates import estimate
from forecasting.runs.loading import baselines_for, series_for
from forecasting.runs.records import Plan
from forecasting.runs.run import Run
from forecasting.runs.training import Trainer
from forecasting.runs.workers import JobStopped, ShouldStop, WorkerLost, Workers
from forecasting.windows.layout import Layout

Errors = dict[str, Floats]  # "model" and each baseline -> [windows] mean absolute errors


class Trial(Settings):
    number: int
    options: dict[str, Value]
    mae: dict[str, float]  # "model" and each baseline, over all folds; empty if it could not run
    problem: str = ""


@dataclass(frozen=True)
class BacktestReport:
    folds: dict[int, dict[str, float]]  # per finished fold, the MAE of the model and the baselines
    mae: dict[str, float]
    verdicts: dict[str, Verdict]


def backtest_folds(experiment: Experiment, backtest: Backtest) -> list[Experiment]:
    rows, rolling = series_for(experiment).rows, backtest.mode == "rolling"
    windows = fold_windows(experiment.window, rows, backtest.folds, rolling)
    return [experiment.changed(window=window) for window in windows]


def first_folds(plan: Plan) -> list[Experiment]:
    """A backtest's folds, or those of a search's shortest window; raises if they cannot run."""
    if plan.backtest:
        folds = backtest_folds(plan.experiment, plan.backtest)
    else:
        assert plan.search
        space: Options = plan.search.space
        shortest: Options = {
            name: min(space[name]) for name in ("lookback", "delay") if name in space
        }
        folds = searching.trial_folds(plan.experiment, plan.search, shortest)
    check_trainable(folds[-1])
    return folds


def carry_out(run: Run, workers: Workers, should_stop: ShouldStop) -> None:
    if run.plan.search:
        _search(run, run.plan.search, workers, should_stop)
        return
    assert run.plan.backtest
    folds = backtest_folds(run.experiment, run.plan.backtest)

    def one_fold(number: int) -> None:
        if not (run.folder.path / f"fold-{number}.npz").exists():
            errors, _ = fold_errors(folds[number], workers, should_stop)
            run.folder.write_arrays(f"fold-{number}.npz", errors)

    _side_by_side(one_fold, range(len(folds)), workers)


def fold_errors(
    fold: Experiment, workers: Workers, should_stop: ShouldStop
) -> tuple[Errors, Integers]:
    """Train one fold afresh; its errors, and the first target row of each window scored."""
    if should_stop():
        raise JobStopped
    check_trainable(fold)
    baselines = baselines_for(fold)
    forecaster = Forecaster.fit(baselines, fold)
    outcome = Trainer(Plan(experiment=fold), forecaster, workers, should_stop, only_test=True).run()
    if outcome.result.ending == "stopped" or should_stop():
        raise JobStopped
    origins = outcome.arrays["test"]["origins"]
    errors: Errors = {n: window_errors(baselines, n, "test", origins) for n in baselines.names}
    return {"model": outcome.arrays["test"]["errors"]} | errors, origins + fold.window.delay


def backtest_report(run: Run) -> BacktestReport:
    assert run.plan.backtest
    names = {k: f"fold-{k}.npz" for k in range(run.plan.backtest.folds)}
    folds = {
        k: run.folder.read_arrays(n) for k, n in names.items() if (run.folder.path / n).exists()
    }
    pooled = _pooled(list(folds.values()))
    reach = Layout(run.experiment.window, 0).reach
    return BacktestReport(
        folds={number: _means(errors) for number, errors in folds.items()},
        mae=_means(pooled),
        verdicts={n: judge(pooled["model"], e, reach) for n, e in pooled.items() if n != "model"},
    )


def trials(run: Run) -> list[Trial]:
    """The finished trials, best first."""
    return sorted(
        run.folder.read_lines("trials.jsonl", Trial),
        key=lambda trial: (trial.mae.get("model", np.inf), trial.number),
    )


def progress(run: Run) -> tuple[float, str]:
    """The share of the folds or trials that are finished, and the same in words."""
    if run.plan.search:
        done, planned, noun = len(trials(run)), searching.trial_count(run.plan.search), "trials"
    else:
        assert run.plan.backtest
        done = len(list(run.folder.path.glob("fold-*")))
        planned, noun = run.plan.backtest.folds, "folds"
    return done / planned, f"{done} of {planned} {noun} finished"


def size(plan: Plan, earlier: list[Run]) -> str:
    """How many runs a study takes and about how long, going by a middling one."""
    folds = first_folds(plan)
    count, typical, budget = len(folds), folds[len(folds) // 2], None
    if plan.search:
        count, budget = count * searching.trial_count(plan.search), plan.search.seconds
        middle = {name: values[len(values) // 2] for name, values in plan.search.space.items()}
        with suppress(InputError):
            check_trainable(candidate := with_options(typical, **middle))
            typical = candidate
    seconds = count * estimate(typical, earlier)
    took = wording.seconds(min(seconds, budget or seconds))
    return f"{count:,} runs of the {plan.experiment.model.label}, about {took}."


def _search(run: Run, search: Search, workers: Workers, should_stop: ShouldStop) -> None:
    began, targets = time.monotonic(), searching.shared_targets(run.experiment, search)
    done = {trial.number: trial for trial in trials(run)}

    def out_of_time() -> bool:
        return bool(done and search.seconds and time.monotonic() - began > search.seconds)

    def one_trial(numbered: tuple[int, Options]) -> None:
        number, options = numbered
        if number in done or out_of_time():
            return
        try:
            folds = searching.trial_folds(run.experiment, search, options)
            scored = [fold_errors(fold, workers, should_stop) for fold in folds]
            shared = np.isin(np.concatenate([rows for _, rows in scored]), targets)
            errors = {n: e[shared] for n, e in _pooled([errors for errors, _ in scored]).items()}
            trial = Trial(number=number, options=options, mae=_means(errors))
        except WorkerLost:
            raise  # No fault of these settings: the search stops, and can go on from here.
        except InputError as error:
            trial = Trial(number=number, options=options, mae={}, problem=str(error))
        run.folder.append("trials.jsonl", trial)
        done[number] = trial

    earlier: list[tuple[Options, float | None]] = []
    while len(earlier) < searching.trial_count(search) and not out_of_time():
        batch = searching.propose(search, run.experiment.training.seed, earlier)
        if not batch:
            break
        numbered = list(enumerate(batch, len(earlier)))
        _side_by_side(one_trial, numbered, workers)
        earlier += [(options, done[k].mae.get("model")) for k, options in numbered if k in done]


def _side_by_side(task: Callable, items: Iterable, workers: Workers) -> None:
    # Unlike an executor's, this pool's threads do not keep a closing server alive.
    with ThreadPool(workers.size) as pool:
        pool.map(task, items, chunksize=1)


def _pooled(folds: list[Errors]) -> Errors:
    """The folds end to end, for the forecasts that all of them have."""
    names = [name for name in (folds[0] if folds else ()) if all(name in fold for fold in folds)]
    return {name: np.concatenate([fold[name] for fold in folds]) for name in names}


def _means(errors: Errors) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in errors.items()}

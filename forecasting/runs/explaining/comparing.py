"""The table of runs. Only runs with the same targets are ranked together, on validation."""

from dataclasses import dataclass, replace
from functools import lru_cache, reduce

import numpy as np

from forecasting.config.fields import spelled
from forecasting.errors import InputError
from forecasting.metrics.verdicts import skill
from forecasting.runs.store.run import Run
from forecasting.windows.datasets import overall
from forecasting.windows.layout import Layout


@dataclass(frozen=True)
class Row:
    run: Run
    state: str  # the run's, or "damaged"
    validation: float | None = None
    measure: str = "MAE"
    spread: tuple[float, float] | None = None  # the lowest and highest seed
    over_naive: float | None = None
    over_best: float | None = None
    seconds: float | None = None
    device: str = ""
    seeds: int = 0  # how many were kept
    group: int | None = None
    shared_validation: float | None = None  # on the targets that the whole group shares
    rank: int | None = None

    @property
    def model(self) -> str:
        plan, model = self.run.plan, self.run.experiment.model
        kind = (
            "backtest" if plan.backtest else "search" if plan.search else "refit" * bool(plan.refit)
        )
        seeds = self.seeds or plan.experiment.training.seeds
        size = spelled(getattr(model, "units", getattr(model, "baseline", "")))
        parts = [f"{model.label} {size}".strip(), f"mean of {seeds}" * (seeds > 1), kind]
        return ", ".join(filter(None, parts))


def overview(runs: list[Run]) -> list[Row]:
    """One row for each run, in the same order. A damaged run gets a row that says so."""
    rows = {run.id: _row(run) for run in runs}
    groups: dict[tuple[object, ...], list[Run]] = {}
    for run in runs:
        if rows[run.id].validation is not None:
            groups.setdefault(_targets(run), []).append(run)
    for number, group in enumerate(groups.values(), 1):
        shared = shared_errors(tuple(group))
        order = sorted(shared, key=lambda run_id: shared[run_id])
        for run in group:
            rank = order.index(run.id) + 1 if run.id in shared and len(order) > 1 else None
            rows[run.id] = replace(
                rows[run.id], group=number, shared_validation=shared.get(run.id), rank=rank
            )
    return list(rows.values())


def comparable(runs: list[Run]) -> bool:
    return len({_targets(run) for run in runs}) == 1


@lru_cache(maxsize=64)
def shared_errors(group: tuple[Run, ...]) -> dict[str, float]:
    """Each run's validation error over the windows that all have. A sampled one sits out."""
    arrays = {}
    for run in group:
        if run.scores and not run.scores.sampled:
            try:
                arrays[run.id] = run.folder.read_arrays("validation.npz")
            except InputError:
                continue
    if not arrays:
        return {}
    shared = reduce(np.intersect1d, (stored["origins"] for stored in arrays.values()))
    if not len(shared):
        return {}
    power = group[0].experiment.window.power
    return {
        run_id: overall(stored["errors"][stored["origins"].searchsorted(shared)], power)
        for run_id, stored in arrays.items()
    }


def _targets(run: Run) -> tuple[object, ...]:
    if not (experiment := run.experiment).forecasts:
        held_out = experiment.window.split, experiment.window.cuts
        return run.setup.data_hash, *held_out, getattr(experiment.task, "warm_up", None)
    layout = Layout(run.experiment.window, run.setup.rows)
    what = run.setup.data_hash, run.setup.measure, run.experiment.window.all_targets[1:]
    return *what, layout.bounds["validation"], *layout.target_offsets.tolist()


def _row(run: Run) -> Row:
    try:
        result, scores = run.result, run.scores
        if result is None:
            return Row(run, run.state)
        row = Row(run, run.state, seconds=result.seconds, device=result.device)
        if result.comparisons:
            first = result.comparisons[0]
            figure = first.model.validation or 0.0
            if first.measure == "accuracy":
                return replace(row, validation=1 - figure, measure="error rate")
            return replace(row, validation=figure, measure="RMSE")
        if scores is None or (error := scores.validation_error()) is None:
            return row
        _targets(run)
    except InputError:
        return Row(run, "damaged")
    seeds = result.member_validation
    return replace(
        row,
        validation=error,
        measure=scores.measure,
        seeds=len(seeds),
        spread=(min(seeds), max(seeds)) if seeds[1:] else None,
        over_naive=skill(error, scores.validation_error("naive") or 0),
        over_best=skill(error, scores.validation_error(scores.best_baseline) or 0),
    )

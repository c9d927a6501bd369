"""A model and the baselines, scored on identical windows."""

from typing import Literal

import numpy as np

from forecasting.arrays import Floats
from forecasting.baselines.registry import BASELINES, Baselines
from forecasting.config.base import Settings
from forecasting.config.window import BaselineName
from forecasting.metrics.diagnosis import Predictions
from forecasting.metrics.intervals import Calibration, Interval
from forecasting.metrics.verdicts import Places, Verdict, judge
from forecasting.windows.datasets import overall

HeldOut = Literal["validation", "test"]
HELD_OUT: tuple[HeldOut, ...] = ("validation", "test")


class SplitScores(Settings):
    """One figure for each held-out split; None for a split without rows."""

    validation: float | None
    test: float | None


class Scores(Settings):
    """Of one target."""

    mae: SplitScores  # in the target's units
    baselines: dict[BaselineName, SplitScores | None]  # their MAE
    # What chooses and judges, and those errors of "model" and of each baseline that exists.
    measure: str
    errors: dict[str, SplitScores]
    # The model's absolute and signed errors as shares of the actual total: "wape" and "bias".
    shares: dict[str, SplitScores]
    best_baseline: BaselineName
    judged_on: HeldOut
    verdicts: dict[BaselineName, Verdict | None]
    calibration: Calibration
    blend: float = 0.0  # the combined baseline's share in the model's forecasts
    spans: dict[HeldOut, tuple[str, str]]  # the times of the first and the last target
    validation_windows: int
    sampled: bool  # scored on an evenly spread sample, because the run was stopped

    @property
    def intervals(self) -> dict[int, Interval]:
        return self.calibration.intervals

    @property
    def to_beat(self) -> tuple[BaselineName, ...]:
        """Naive, and the best baseline if that is another."""
        return tuple(dict.fromkeys(("naive", self.best_baseline)))

    def validation_error(self, name: str = "model") -> float | None:
        """In the `measure`."""
        return self.errors[name].validation if name in self.errors else None


def measure_of(scaled: bool, power: int) -> str:
    return [["MAE", "RMSE"], ["MASE", "RMSSE"]][scaled][power - 1]


def baseline_table(baselines: Baselines) -> dict[BaselineName, SplitScores | None]:
    """Every baseline's MAE over all held-out windows."""
    return {
        name: SplitScores(**{split: baselines.mae(name, split) for split in HELD_OUT})
        if name in baselines.names
        else None
        for name in BASELINES
    }


def window_errors(held_out: Predictions, split: HeldOut) -> dict[str, Floats]:
    """For "model" and each baseline, [2, windows]: the errors that judge, and the absolute ones."""
    baselines, windows, origins = held_out.baselines, held_out.windows, held_out.origins
    own = [
        windows.targets(origins).window_errors(held_out.values, windows.window.power),
        windows.targets(origins, scaled=False).window_errors(held_out.values),
    ]
    chosen = windows.origins[split].searchsorted(origins)
    others: dict[str, Floats] = {
        name: baselines.window_errors(name, split)[:, chosen] for name in baselines.names
    }
    return {"model": np.array(own), **others}


def score(held_out: dict[HeldOut, Predictions], calibration: Calibration) -> Scores:
    baselines, windows = held_out["validation"].baselines, held_out["validation"].windows
    held_out = {split: found for split, found in held_out.items() if len(found.origins)}
    errors = {split: window_errors(found, split) for split, found in held_out.items()}
    judged_on: HeldOut = "test" if "test" in held_out else "validation"
    judged, origins = errors[judged_on], held_out[judged_on].origins
    places, reach = Places.of(windows.panel, origins), windows.layout.reach
    if places is None:  # In a sample, neighbours lie further apart, so fewer of them overlap.
        share = len(origins) / len(windows.origins[judged_on]) / windows.thinning(judged_on)
        reach = int(np.ceil(reach * share))

    # One of several targets may have no values in a split, and so no errors.
    observed = [split for split, found in held_out.items() if not np.isnan(found.actual).all()]

    def by_split(figures: dict[HeldOut, float]) -> SplitScores:
        finite = {split: figures[split] for split in observed if np.isfinite(figures[split])}
        return SplitScores(validation=finite.get("validation"), test=finite.get("test"))

    def mean(name: str, row: int, power: int) -> SplitScores:
        return by_split(
            {split: overall(found[name][row], power) for split, found in errors.items()}
        )

    def span(found: Predictions) -> tuple[str, str]:
        periods, layout = windows.panel.periods[found.origins], windows.layout
        first, last = periods.min() + windows.window.delay, periods.max() + layout.reach
        stamps = windows.panel.stamps([int(first), int(last)])
        return stamps[0], stamps[1]

    return Scores(
        mae=mean("model", 1, 1),
        baselines={name: mean(name, 1, 1) if name in judged else None for name in BASELINES},
        measure=measure_of(windows.pooled, windows.window.power),
        errors={name: mean(name, 0, windows.window.power) for name in judged},
        shares={
            name: by_split({split: found.shares[name] for split, found in held_out.items()})
            for name in ("wape", "bias")
        },
        best_baseline=baselines.best(),
        judged_on=judged_on,
        verdicts={
            name: judge(judged["model"][0], judged[name][0], reach, windows.window.power, places)
            if name in judged and judged_on in observed
            else None
            for name in BASELINES
        },
        calibration=calibration,
        spans={split: span(found) for split, found in held_out.items()},
        validation_windows=len(held_out["validation"].origins),
        sampled=any(len(f.origins) < len(windows.origins[s]) for s, f in held_out.items()),
    )

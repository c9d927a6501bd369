"""The forecasting task: one model corrects a starting forecast of each target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from forecasting.arrays import Floats, Integers, spread
from forecasting.baselines.registry import Baselines
from forecasting.config.experiment import Experiment
from forecasting.config.window import BaselineName
from forecasting.metrics.diagnosis import Predictions
from forecasting.metrics.intervals import Basis
from forecasting.metrics.scores import HELD_OUT, HeldOut, measure_of, score
from forecasting.models.network import Signature
from forecasting.models.objectives import Objective
from forecasting.tasks.forecaster import (
    GUIDES,
    LEVEL_GUIDES,
    Forecaster,
    calibration_of,
    choose_blend,
    choose_start,
)
from forecasting.tasks.task import TRAINING_SAMPLE, VALIDATION_SAMPLE, Outputs, Scored, groups_of
from forecasting.windows.datasets import Examples, Inputs, Targets, WindowSet
from forecasting.windows.features import Features
from forecasting.windows.windowed import Windows

# With guides, each target brings several numbers along.
MOST_TRAINING_TARGETS, MOST_GUIDED_TARGETS = 20_000_000, 3_000_000


def objective_of(experiment: Experiment) -> Objective:
    loss, mean = experiment.training.loss, experiment.window.point == "mean"
    if loss != "quantile":
        return Objective(loss, power=1 + mean)
    return Objective("mse" if mean else "mae", experiment.model.is_network, 1 + mean)


def signature_of(experiment: Experiment, baselines: Baselines) -> Signature:
    """`baselines` are those of the first target. Nothing slow is fitted."""
    window, features = experiment.window, baselines.features
    targets, future_columns = len(window.all_targets), len(features.future_names)
    if window.reads_future and experiment.training.start != "scratch":
        future_columns += targets * (LEVEL_GUIDES + len(GUIDES))
    groups = groups_of(
        features.preparation.sources, experiment.model, window.features, window.target
    )
    width = objective_of(experiment).width
    return Signature(window.samples, groups, window.horizon, targets, width, future_columns)


@dataclass(frozen=True, eq=False)
class ForecastTask:
    """See `task.Task`. The first target's columns are the model's inputs."""

    experiment: Experiment
    forecasters: tuple[Forecaster, ...]  # one for each target

    @classmethod
    def fit(cls, experiment: Experiment, baselines: Sequence[Baselines]) -> Self:
        starts = (
            Forecaster.starting(b, experiment, choose_start(b, experiment)) for b in baselines
        )
        return cls(experiment, tuple(starts))

    @property
    def windows(self) -> Windows:
        return self.forecasters[0].windows

    @property
    def features(self) -> Features:
        return self.forecasters[0].baselines.features

    @property
    def objective(self) -> Objective:
        return objective_of(self.experiment)

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.experiment, self.forecasters[0].baselines)

    @property
    def relative(self) -> bool:
        """A bare network has to produce the level itself, so it must be able to see it."""
        return self.forecasters[0].correction.start is not None

    @cached_property
    def inputs(self) -> Inputs:
        return self.features.inputs(self.relative)

    @property
    def is_scaled(self) -> bool:
        """Errors of several series or targets can be averaged only in their own usual changes."""
        return self.windows.pooled or len(self.forecasters) > 1

    @property
    def measure(self) -> str:
        return measure_of(self.is_scaled, self.objective.power)

    @property
    def held_out(self) -> dict[HeldOut, Integers]:
        return {split: self.windows.origins[split] for split in HELD_OUT}

    def training_origins(self, most: int) -> Integers:
        targets = MOST_GUIDED_TARGETS if self.signature.future_columns else MOST_TRAINING_TARGETS
        per_window = self.signature.steps * self.signature.targets
        return self.windows.teaching_origins(min(most, max(TRAINING_SAMPLE, targets // per_window)))

    @cached_property
    def curve_origins(self) -> tuple[Integers, Integers]:
        training = spread(self.windows.teaching_origins(TRAINING_SAMPLE), TRAINING_SAMPLE)
        return training, spread(self.windows.choosing, VALIDATION_SAMPLE)

    def window_set(self, origins: Integers) -> WindowSet:
        guided = bool(self.forecasters[0].guide_count)
        guides = [f.starts_and_guides(origins)[1] for f in self.forecasters if guided]
        return self._window_set(origins, guides)

    def examples(self, origins: Integers, scored: bool = False) -> Examples:
        values, weights, floors, guides = [], [], [], []
        for forecaster in self.forecasters:
            starts, guide = forecaster.starts_and_guides(origins)
            targets = forecaster.windows.targets(origins, self.is_scaled)
            scales = forecaster.units(origins)
            values.append(np.nan_to_num((targets.values - starts) / scales).clip(-1e30, 1e30))
            weights.append(targets.weights * scales)
            guides.append(guide)
            if scored:
                floors.append((forecaster.windows.floors(origins) - starts) / scales)
        return Examples(
            self._window_set(origins, guides),
            Targets(np.stack(values, 2, dtype=np.float32), np.stack(weights, 2)),
            np.stack(floors, 2) if scored else None,
        )

    def predictions(self, outputs: Outputs) -> list[Predictions]:
        """One for each target."""
        return [
            forecaster.predictions(outputs.origins, outputs.values[:, :, number], self.objective)
            for number, forecaster in enumerate(self.forecasters)
        ]

    def blended(self, blends: Sequence[float]) -> Self:
        """With the combined baseline's share in each target's forecasts. Without any, as it is."""
        if not any(blends):
            return self
        pairs = zip(self.forecasters, blends, strict=True)
        return replace(self, forecasters=tuple(replace(f, blend=blend) for f, blend in pairs))

    def error(self, outputs: Outputs) -> float:
        forecasts = [made.values for made in self.predictions(outputs)]
        return self._targets(outputs.origins).error(np.stack(forecasts, 2), self.objective.power)

    def baseline_lines(self) -> dict[BaselineName, float]:
        """Each baseline's error on the validation sample, comparable with the curves."""
        origins = self.curve_origins[1]
        first, *others = (forecaster.baselines for forecaster in self.forecasters)
        names = [name for name in first.names if all(name in other.names for other in others)]
        if not len(origins):
            return {}
        made = [baselines.forecasts(names, origins) for baselines in (first, *others)]
        targets, power = self._targets(origins), self.objective.power
        return {n: targets.error(np.stack([each[n] for each in made], 2), power) for n in names}

    def score(self, outputs: dict[HeldOut, Outputs], trained: bool) -> Scored:
        basis: Basis = "quantiles" if trained and self.objective.quantiles else "smoothing"
        blends = [0.0] * len(self.forecasters)
        if trained and self.experiment.training.keep == "blend":
            blends = [choose_blend(each) for each in self.predictions(outputs["validation"])]
        made = {split: self.blended(blends).predictions(outputs[split]) for split in HELD_OUT}
        scores = tuple(
            score({"validation": validation, "test": test}, calibration_of(validation, test, basis))
            for validation, test in zip(made["validation"], made["test"], strict=True)
        )
        errors = {
            split: self._targets(outputs[split].origins).window_errors(
                np.stack([each.values for each in made[split]], 2), self.objective.power
            )
            for split in HELD_OUT
        }
        return Scored(
            tuple(s.changed(blend=b) for s, b in zip(scores, blends, strict=True)), errors
        )

    def _targets(self, origins: Integers) -> Targets:
        each = [f.windows.targets(origins, self.is_scaled) for f in self.forecasters]
        return Targets(
            np.stack([t.values for t in each], 2), np.stack([t.weights for t in each], 2)
        )

    def _window_set(self, origins: Integers, guides: list[Floats]) -> WindowSet:
        none = np.empty((len(origins), self.signature.steps, 0), np.float32)
        return self.features.window_set(origins, self.relative, np.concatenate([none, *guides], 2))

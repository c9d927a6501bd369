"""Every baseline, and the ones of a set of windows: fitted on demand, and scored."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from forecasting.arrays import Floats, Integers, spread
from forecasting.baselines import classical, combination, ridge, simple
from forecasting.baselines.effects import Effects, fit_effects
from forecasting.baselines.simple import Predictor
from forecasting.baselines.state import Array, State
from forecasting.config.base import Settings
from forecasting.config.window import BaselineName
from forecasting.errors import InputError
from forecasting.windows.datasets import overall
from forecasting.windows.features import Features
from forecasting.windows.layout import Split
from forecasting.windows.windowed import Windows

COMBINING_TARGETS = 40_000
RECOGNISED_ROWS = 8  # the first values of a series, by which it is known in another file


@dataclass(frozen=True)
class Method:
    """An entry of the registry."""

    label: str
    meaning: str
    fit: Callable[["Baselines"], State]  # sees training rows, and validation for a choice
    predictor: Callable[["Baselines", State], Predictor]
    applies: Callable[[Windows], bool] = lambda _: True
    quick: bool = False  # whether a control can wait for it, however long the series
    per_series: bool = False  # whether its state has a row for each series
    floored: bool = True  # whether it is raised to the zero floor


def _fit_combined(baselines: "Baselines") -> State:
    """Each member's weight, under its name."""
    windows = baselines.windows
    priors = combination.PRIORS[windows.window.point]
    if windows.season and not windows.season.cycle:
        priors = {**priors, "linear": combination.LINEAR_BY_ROWS}
    names = [name for name in baselines.names if name in priors]
    if windows.pooled:  # The network starts from it, and is blended with what differs from it.
        names.remove("linear")
    weights = np.array([priors[name] for name in names])
    origins = spread(windows.choosing, max(200, COMBINING_TARGETS // windows.window.horizon))
    if len(origins):
        forecasts = np.array(list(baselines.forecasts(names, origins).values()))
        # Series share their good and bad stretches of time, so each one more tells less.
        series = len(np.unique(windows.series_of(origins)))
        separate = windows.separate_forecasts(origins) / np.sqrt(series)
        weights = combination.weigh(
            weights, forecasts, windows.targets(origins), windows.window.power, separate, series > 1
        )
    elif baselines.choices.get("combined"):
        weights = np.array([baselines.chosen("combined", name, 0) for name in names])
    else:  # With nothing to check them on, the long shots and a regression on so few stay out.
        weights[(weights < 0.05) | (np.array(names) == "linear")] = 0
    return {name: np.array(w / weights.sum()) for name, w in zip(names, weights, strict=True) if w}


def _combined(baselines: "Baselines", _: State) -> Predictor:
    return lambda origins: baselines.forecasts(["combined"], origins)["combined"]


REGISTRY: dict[BaselineName, Method] = {
    "naive": Method(
        "naive", "the last value", simple.nothing, simple.naive, quick=True, floored=False
    ),
    "seasonal": Method(
        "seasonal",
        "the value one season earlier",
        simple.nothing,
        simple.seasonal,
        applies=lambda windows: windows.season is not None,
        quick=True,
        floored=False,
    ),
    "constant": Method(
        "constant",
        "the training median",
        simple.fit_constant,
        simple.constant,
        quick=True,
        per_series=True,
        floored=False,
    ),
    "linear": Method("linear", "ridge regression on the window", ridge.fit, ridge.predictor),
    "mean": Method(
        "recent mean", "the mean of the latest rows", simple.nothing, simple.recent_mean
    ),
    "intermittent": Method(
        "intermittent",
        "the chance of a sale times its usual size",
        simple.fit_intermittent,
        simple.intermittent,
        applies=simple.is_intermittent,
    ),
    "ets": Method(
        "ETS",
        "exponential smoothing of level, trend and season",
        partial(classical.fit, candidates=classical.ETS),
        classical.Smoother,
        per_series=True,
    ),
    "theta": Method(
        "Theta",
        "a smoothed level with half of the long-run trend",
        partial(classical.fit, candidates=classical.THETA),
        classical.Smoother,
        per_series=True,
    ),
    "damped": Method(
        "damped trend",
        "exponential smoothing with a trend that fades",
        partial(classical.fit, candidates=classical.DAMPED),
        classical.Smoother,
        # With more rows ETS can tell which trend they have, and needs no second opinion.
        applies=lambda windows: not windows.pooled and windows.layout.rows < classical.FIT_PERIODS,
        per_series=True,
    ),
    "combined": Method("combined", "a weighted mean of the others", _fit_combined, _combined),
}
BASELINES = tuple(REGISTRY)

Choices = dict[BaselineName, dict[str, float]]


class BaselineFit(Settings):
    states: dict[BaselineName, State]
    effects: Array  # [series, known columns]
    # [series] numbers that stand for each series' ids and start. None fits any single series.
    series: Array | None

    @property
    def choices(self) -> Choices:
        """What validation chose, for a refit to keep."""
        weights = {name: float(weight) for name, weight in self.states.get("combined", {}).items()}
        return {
            "linear": {"strength": float(self.states["linear"]["strength"])},
            "combined": weights,
        }


@dataclass(frozen=True, eq=False)
class Baselines:
    """Each is fitted when first asked for, so the quick ones never wait for the others."""

    windows: Windows
    saved: BaselineFit | None = None  # use this instead of fitting
    choices: Choices = field(default_factory=dict)  # they stand in for absent validation rows
    _states: dict[BaselineName, State] = field(default_factory=dict, init=False, repr=False)
    _predictors: dict[BaselineName, Predictor] = field(default_factory=dict, init=False, repr=False)
    _errors: dict[tuple[str, Split], Floats] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def features(self) -> Features:
        return Features(self.windows)

    @cached_property
    def effects(self) -> Effects:
        saved = {"effects": self.saved.effects} if self.saved else None
        state = self._per_series(saved, lambda own: {"effects": fit_effects(own.features)})
        return Effects(self.features, state["effects"])

    @cached_property
    def names(self) -> tuple[BaselineName, ...]:
        """The baselines that exist for these series."""
        if self.saved:
            return tuple(self.saved.states)
        return tuple(name for name, method in REGISTRY.items() if method.applies(self.windows))

    @property
    def season(self) -> int | None:
        """Rows in the seasonal baseline's season."""
        return self.windows.season.rows if self.windows.season else None

    @property
    def seasonal_is_naive(self) -> bool:
        """True where every target lies a whole number of seasons after the origin."""
        offsets = self.windows.layout.target_offsets
        return self.season is not None and not (offsets % self.season).any()

    @property
    def fit(self) -> BaselineFit:
        states = {name: self.state(name) for name in self.names}
        return BaselineFit(states=states, effects=self.effects.coefficients, series=self._series)

    def chosen(self, name: BaselineName, what: str, otherwise: float) -> float:
        return self.choices.get(name, {}).get(what, otherwise)

    def state(self, name: BaselineName) -> State:
        if name not in self.names:
            cause = (
                "has no season. Set one, or" if name == "seasonal" else f"has no {name} baseline;"
            )
            raise InputError(f"This series {cause} choose another baseline.")
        states = self._states
        if name not in states:
            method, saved = REGISTRY[name], self.saved.states[name] if self.saved else None
            if method.per_series:
                states[name] = self._per_series(saved, method.fit)
            else:
                states[name] = method.fit(self) if saved is None else saved
        return states[name]

    def predictor(self, name: BaselineName) -> Any:
        predictors = self._predictors
        if name not in predictors:
            predictors[name] = REGISTRY[name].predictor(self, self.state(name))
        return predictors[name]

    def predict(self, name: BaselineName, origins: Integers) -> Floats:
        """[windows] -> [windows, steps], in the target's units."""
        return self.forecasts([name], origins)[name]

    def forecasts(self, names: Iterable[BaselineName], origins: Integers) -> dict[Any, Floats]:
        """`predict` for several baselines, which share the members of the combination."""
        names, made = list(names), dict[Any, Floats]()
        weights = self.state("combined") if "combined" in names else {}
        shape = len(origins), self.windows.window.horizon
        wanted: Any = dict.fromkeys([*(name for name in names if name != "combined"), *weights])
        floors = self.windows.floors(origins) if any(REGISTRY[n].floored for n in wanted) else 0
        for name in wanted:
            values = self.predictor(name)(origins)
            made[name] = np.broadcast_to(
                np.maximum(values, floors) if REGISTRY[name].floored else values, shape
            )
        if weights:
            made["combined"] = np.sum([w * made[name] for name, w in weights.items()], axis=0)
        return {name: made[name] for name in names}

    def disagreement(self, origins: Integers) -> Floats:
        """[windows, steps] how far the combination's members lie from it, on weighted average."""
        weights: Any = self.state("combined")
        made = self.forecasts([*weights, "combined"], origins)
        return np.sum([w * np.abs(made[n] - made["combined"]) for n, w in weights.items()], axis=0)

    def window_errors(self, name: BaselineName, split: Split) -> Floats:
        """[2, windows] remembered: the errors that choose and judge, and the absolute ones."""
        errors, windows = self._errors, self.windows
        if (name, split) not in errors:
            # The slow ones are forecast together, since the combination needs them all.
            waiting = [other for other in self.names if (other, split) not in errors]
            names = [name] if REGISTRY[name].quick else waiting
            origins = windows.origins[split]
            judged, plain = windows.targets(origins), windows.targets(origins, scaled=False)
            for other, forecasts in self.forecasts(names, origins).items():
                absolute = plain.window_errors(forecasts)
                same = not windows.pooled and windows.window.power == 1
                own = absolute if same else judged.window_errors(forecasts, windows.window.power)
                errors[other, split] = np.array([own, absolute])
        return errors[name, split]

    def error(self, name: BaselineName, split: Split) -> float | None:
        """In the windows' own measure: MAE for one series, MASE for many, RMSE for a mean."""
        if name not in self.names or not len(self.windows.origins[split]):
            return None
        return overall(self.window_errors(name, split)[0], self.windows.window.power)

    def mae(self, name: BaselineName, split: Split) -> float | None:
        return (
            None if self.error(name, split) is None else overall(self.window_errors(name, split)[1])
        )

    def is_ready(self, name: BaselineName) -> bool:
        """Whether its validation error can be had without a wait."""
        return REGISTRY[name].quick or (name, "validation") in self._errors

    def best(self) -> BaselineName:
        """The one with the lowest validation error; without validation rows, the combination."""
        if not len(self.windows.origins["validation"]):
            return self.names[-1]
        # Rounded, so that a tie goes to the simpler one.
        return min(self.names, key=lambda name: float(f"{self.error(name, 'validation'):.7g}"))

    @cached_property
    def _series(self) -> Integers:
        """A series keeps its fitted state in any file in which it begins the same way."""
        panel, stacking = self.windows.panel, self.windows.stacking
        early = np.arange(panel.rows) < panel.starts[stacking.series] + RECOGNISED_ROWS
        values = panel.values[self.windows.window.target].to_numpy()
        marks = zip(
            panel.ids.to_numpy().tolist(),
            panel.first_periods.tolist(),
            panel.stamps([0]) * panel.series_count,
            [f"{mean:.6g}" for mean in stacking.means(np.where(early, values, np.nan))],
            strict=True,
        )
        digests = (hashlib.sha256(repr(mark).encode()).digest()[:8] for mark in marks)
        return np.frombuffer(b"".join(digests), "<i8")

    def _per_series(self, saved: State | None, fit: Callable[["Baselines"], State]) -> State:
        """The saved state of the series that it has. Others are fitted on all their rows."""
        if saved is None or self.saved is None:
            return fit(self)
        if self.saved.series is None:
            return saved
        places = {mark: place for place, mark in enumerate(self.saved.series.tolist())}
        found = np.array([places.get(mark, -1) for mark in self._series.tolist()])
        state = {name: values[found] for name, values in saved.items()}
        if (found < 0).any():
            for name, values in fit(self._on_all_rows).items():
                state[name][found < 0] = values[found < 0]
        return state

    @cached_property
    def _on_all_rows(self) -> "Baselines":
        windows = self.windows
        window = windows.window.changed(split=(100, 0, 0), cuts=None, span=None)
        return Baselines(Windows(windows.panel, window, windows.row_order, windows.saved))

"""What is stored about a run: the request, what was fitted, and how it ended."""

import hashlib
from typing import Literal, Self

from forecasting.baselines.registry import Choices
from forecasting.config.base import Settings
from forecasting.config.experiment import Experiment
from forecasting.config.reading import Reading
from forecasting.config.studies import Backtest, Search
from forecasting.config.window import BaselineName
from forecasting.errors import InputError
from forecasting.metrics.comparisons import Comparison
from forecasting.metrics.intervals import Calibration
from forecasting.metrics.scores import Scores
from forecasting.tasks.forecaster import Correction, Fitted
from forecasting.windows.windowed import Preparation
from forecasting.worker.protocol import Point

State = Literal["queued", "running", "finished", "stopped", "diverged", "failed", "interrupted"]
ACTIVE: tuple[State, ...] = ("queued", "running")


class Continuation(Settings):
    """Go on from another run's best weights, which are copied into this run's folder."""

    run: str
    generation: int
    earlier_steps: list[int]  # for each ensemble member, the updates behind those weights


class Kept(Settings):
    """What a refit takes over for one target."""

    start: BaselineName | None
    choices: Choices
    calibration: Calibration
    scores: Scores | None = None  # the earlier run's, which are all that can be said of this one
    # Set for a network that goes on from its weights, and must get its inputs as it knows them.
    preparation: Preparation | None = None
    correction: Correction | None = None


class Refit(Settings):
    """Train on every row, keeping all that validation chose for another run."""

    run: str
    steps: list[int]  # the updates of each ensemble member
    targets: tuple[Kept, ...]


class Plan(Settings):
    experiment: Experiment
    continuation: Continuation | None = None
    refit: Refit | None = None
    backtest: Backtest | None = None
    search: Search | None = None

    @property
    def key(self) -> str:
        """Equal for plans that give the same run."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    @property
    def is_study(self) -> bool:
        return bool(self.backtest or self.search)


class Setup(Settings):
    """Written before the first update."""

    data_hash: str
    rows: int
    time_step: str | None
    unit: str
    reading: Reading  # with the reader's guesses filled in
    fits: tuple[Fitted, ...]  # one for each target of a forecast
    measure: str  # of the curves, such as "MAE"
    # Errors on the validation sample behind the curves, so that lines and curves are comparable.
    baseline_lines: dict[str, float]
    seasonal_is_naive: bool
    reference_seconds: float  # the uncorrected estimate, from which later estimates learn
    # Of a classifier: the words in the order of their tokens, and what 0 and 1 stand for.
    vocabulary: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()

    @property
    def fitted(self) -> Fitted:
        """Of the first target."""
        if not self.fits:
            raise InputError("This applies only to a run that forecasts a series.")
        return self.fits[0]


class CurvePoint(Settings):
    member: int  # of the ensemble
    step: int  # updates so far
    total_steps: int
    epoch: float
    seconds: float
    train: float
    validation: float | None

    @classmethod
    def of(cls, member: int, point: Point) -> Self:
        measured = {
            name: getattr(point, name) for name in ("epoch", "seconds", "train", "validation")
        }
        return cls(member=member, step=point.update, total_steps=point.total_updates, **measured)


class Result(Settings):
    ending: Literal["finished", "early", "stopped", "diverged"]
    reason: str = ""
    seconds: float
    device: str
    versions: dict[str, str]
    steps: int  # updates
    best_steps: list[int]  # for each ensemble member, the update whose weights were kept
    member_validation: list[float]  # for each member; the scores are those of their average
    # One for each target. There are none without validation rows, or after a very early stop.
    target_scores: tuple[Scores, ...]
    comparisons: tuple[Comparison, ...] = ()  # in their place, for a text or a simulation

    @property
    def scores(self) -> Scores | None:
        """Of the first target."""
        return self.target_scores[0] if self.target_scores else None

"""What is predicted from what. Every length counts rows of the series."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from forecasting.config.base import Settings
from forecasting.config.regions import checked_region

MAX_ROWS_BACK = 1_000_000
MAX_SAMPLES = 5_000
MAX_HORIZON = 1_000

Rows = Annotated[int, Field(ge=1, le=MAX_ROWS_BACK)]
Percent = Annotated[int, Field(ge=0, le=100)]
MAX_TARGETS = 16
BaselineName = Literal[
    "naive",
    "seasonal",
    "constant",
    "linear",
    "mean",
    "intermittent",
    "ets",
    "theta",
    "damped",
    "combined",
]


class Window(Settings):
    target: str = Field(title="Column to forecast", description="The target.")
    targets: tuple[str, ...] = Field(
        (),
        max_length=MAX_TARGETS,
        title="Several targets",
        description="All the columns to forecast with one network.",
    )
    features: tuple[str, ...] = Field(
        min_length=1, title="Input columns", description="The columns that the model reads."
    )
    known: tuple[str, ...] = Field(
        (),
        title="Known in advance",
        description="Columns whose future is known, such as a plan or a weather forecast. By "
        "default, those that are filled for the whole horizon after the target ends.",
    )
    lookback: Rows = Field(title="Lookback", description="How many rows a window reaches back.")
    step: Rows = Field(1, title="Step", description="Read every n-th row of the window.")
    delay: Rows = Field(
        1, title="Delay", description="Rows from the last row read to the first target."
    )
    horizon: int = Field(
        1, ge=1, le=MAX_HORIZON, title="Horizon", description="How many targets, a step apart."
    )
    min_history: Rows | None = Field(
        None,
        title="Minimum history",
        description="Keep windows with at least this many rows, padded with zeros on the left.",
    )
    split: tuple[Percent, Percent, Percent] = Field(
        (70, 15, 15), title="Split", description="Training/validation/test shares, in percent."
    )
    cuts: tuple[int, int] | None = Field(
        None, title="Cuts", description="First validation row and first test row; replaces split."
    )
    span: tuple[int, int] | None = Field(
        None, title="Span", description="With cuts: use only the rows from here up to there."
    )
    season: Rows | None = Field(
        None, title="Season", description="Rows in a season; by default the best on training rows."
    )
    calendar: bool = Field(
        True, title="Calendar cycles", description="Add the time of day, week and year as inputs."
    )
    holidays: str | None = Field(
        None,
        title="Public holidays",
        description="Add a region's holidays, such as DE, GB-ENG or AU-VIC.",
    )
    lags: tuple[Rows, ...] = Field(
        (), max_length=20, title="Lags", description="Add the target as it was this many rows ago."
    )
    rolling: tuple[Annotated[int, Field(ge=2, le=MAX_ROWS_BACK)], ...] = Field(
        (),
        max_length=20,
        title="Rolling windows",
        description="Add the target's mean and deviation over this many past rows.",
    )
    future_inputs: bool = Field(
        False,
        title="Inputs at each target",
        description="Show the model each target's calendar and the baselines' forecasts of it. "
        "Columns known in advance turn this on.",
    )
    point: Literal["median", "mean"] = Field(
        "median",
        title="Point forecast",
        description="The median errs least in each period. Means add up to the expected total, "
        "and are the default for a series that is mostly zero.",
    )
    floor: Literal["auto", "zero", "none"] = Field(
        "auto",
        title="Lowest forecast",
        description="Auto keeps forecasts at zero or above, unless the series goes below.",
    )
    check_end: bool = Field(
        True,
        title="Leave out an unfinished last period",
        description="Forecast the last period too if its value is far too low to be complete.",
    )
    partial_targets: bool = Field(
        False,
        title="Train up to the last row",
        description="Keep training windows whose later targets lie beyond the training rows.",
    )
    hold_back: bool = Field(
        True,
        title="Calibrate apart",
        description="Keep half of the validation windows out of all choices, for the intervals.",
    )

    @property
    def all_targets(self) -> tuple[str, ...]:
        """The target, then any others."""
        return tuple(dict.fromkeys((self.target, *self.targets)))

    @property
    def power(self) -> int:
        """Errors are raised to this. Absolute ones favour the median, so a mean takes squares."""
        return 2 if self.point == "mean" else 1

    @property
    def reads_future(self) -> bool:
        return self.future_inputs or bool(self.known)

    @property
    def samples(self) -> int:
        """How many rows of a window the model reads."""
        return -(-self.lookback // self.step)

    @field_validator("holidays")
    @classmethod
    def _known_region(cls, region: str | None) -> str | None:
        return checked_region(region) if region and region.lower() != "none" else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(self.split) != 100 or self.split[0] == 0:
            shares = "/".join(map(str, self.split))
            raise ValueError(
                f"The split must add up to 100 and not start with 0, like 70/15/15, not {shares}."
            )
        if self.samples > MAX_SAMPLES:
            raise ValueError(
                f"A window holds at most {MAX_SAMPLES:,} samples, and this one has "
                f"{self.samples:,}. Shorten the lookback or raise the step."
            )
        if self.min_history and self.min_history > self.lookback:
            raise ValueError(
                f"The minimum history ({self.min_history}) cannot exceed the lookback "
                f"({self.lookback})."
            )
        if len(set(self.features)) < len(self.features):
            raise ValueError("An input column is named twice; name each once.")
        if self.targets and self.target not in self.targets:
            raise ValueError(f"The target '{self.target}' is not among the several targets.")
        if both := [name for name in self.known if name in self.all_targets]:
            raise ValueError(f"'{both[0]}' cannot be both a target and known in advance.")
        if self.span and not self.cuts:
            raise ValueError("A span needs cuts inside it.")
        if self.cuts:
            first, last = self.span or (0, self.cuts[1])
            if not 0 <= first < self.cuts[0] <= self.cuts[1] <= last:
                raise ValueError(f"The cuts must rise and lie inside the span, not {self.cuts}.")
        return self

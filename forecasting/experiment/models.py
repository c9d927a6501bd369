"""The model catalogue: one spec for each name that `--model` takes."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from forecasting.experiment.base import Settings
from forecasting.experiment.window import BaselineName

Width = Annotated[int, Field(ge=1, le=1_024)]
Rate = Annotated[float, Field(ge=0, le=0.9)]


class Model(Settings):
    label: ClassVar[str]
    summary: ClassVar[str]
    # The controls shown before "Advanced" is unfolded.
    basic: ClassVar[tuple[str, ...]] = ()

    name: str


class Gru(Model):
    label = "GRU"
    summary = "Two gates decide how much of the state to keep and how much to rewrite."
    basic = ("units",)

    name: Literal["gru"] = "gru"
    units: tuple[Width, ...] = Field((32,), title="Units per layer", description="One per layer.")


class Baseline(Model):
    label = "Baseline"
    summary = "No network: one of the baselines, kept as a run so that it can forecast."
    basic = ("baseline",)

    name: Literal["baseline"] = "baseline"
    baseline: Literal["best"] | BaselineName = Field(
        "best", title="Baseline", description="Best is the one with the lowest validation error."
    )


ModelSpec = Annotated[Gru | Baseline, Field(discriminator="name")]
MODELS: dict[str, type[Model]] = {"gru": Gru, "baseline": Baseline}

"""The whole description of a run."""

import base64
import json
import zlib
from typing import Self

from pydantic import Field, model_validator

from forecasting.config.base import Settings
from forecasting.config.migrations import FORMAT_VERSION, NewerFormat, upgrade_experiment
from forecasting.config.reading import Reading
from forecasting.config.tasks import Forecasting, TaskField
from forecasting.config.training import Training
from forecasting.config.window import Window
from forecasting.errors import InputError, setting
from forecasting.models.specs import Gru, ModelSpec

MAX_LINK_BYTES = 1_000_000
DAMAGED_LINK = "The link is cut off or damaged. Ask for it again."


class Experiment(Settings):
    """What the form builds, a link encodes, the worker reads and the store keeps."""

    # A field, so that every link and file carries it, however the experiment was written out.
    format: int = Field(FORMAT_VERSION, ge=FORMAT_VERSION, le=FORMAT_VERSION)
    # A catalogue name or a stored file's hash, never a path, so a link cannot name a server file.
    data: str = Field(pattern=r"^([a-z0-9-]+|file:[0-9a-f]{64})$")
    reading: Reading = Reading()
    window: Window
    model: ModelSpec = Gru()
    training: Training = Training()
    task: TaskField = Forecasting()

    @model_validator(mode="after")
    def _check(self) -> Self:
        task = self.task
        unused = Window.model_fields.keys() - (task.window_fields or Window.model_fields)
        only = {name: Window.model_fields[name].default for name in sorted(unused)} | task.fixed
        given = dict(self.window) | dict(self.training)
        for name, value in only.items():
            if given[name] != value:
                raise InputError(
                    f"{setting(name)} does not apply to a run that {task.does}. Leave it out."
                )
        if self.training.loss == "binary" and "loss" not in task.fixed:
            raise InputError(f"The binary loss is for text. Choose another {setting('loss')}.")
        if self.training.keep == "blend" and not self.forecasts:
            raise InputError(f"Only forecasts are blended. Set {setting('keep')} to best or last.")
        return self

    @property
    def forecasts(self) -> bool:
        return isinstance(self.task, Forecasting)

    def check_forecasts(self, what: str = "This") -> None:
        """Refuse `what`, which begins a sentence, to a text's or a simulation's run."""
        if not self.forecasts:
            raise InputError(
                f"{what} applies only to a run that forecasts a series, and this one "
                f"{self.task.does}. Such a run can only be trained, trained longer and exported."
            )

    @classmethod
    def from_json(cls, text: bytes | str) -> Self:
        """Read an experiment file of this or any earlier format."""
        try:
            values = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"That is not an experiment file: {error}.") from None
        names = values.keys() if isinstance(values, dict) else set()
        if values and isinstance(values, list | dict) and not names & {"window", "format"}:
            raise InputError(
                "That is not an experiment file, which is the only JSON that Lookback reads. If it "
                "holds data, save it as CSV, Excel or Parquet."
            )
        return cls.checked(upgrade_experiment(values))

    def token(self) -> str:
        """The whole experiment as text for a link, defaults too, so that it outlives a change."""
        return packed(self.model_dump_json().encode())

    @classmethod
    def from_token(cls, token: str) -> Self:
        try:
            return cls.from_json(unpacked(token))
        except NewerFormat:
            raise
        except ValueError:
            raise InputError(DAMAGED_LINK) from None


def packed(content: bytes) -> str:
    """As letters, digits, `-` and `_`, for a link."""
    return base64.urlsafe_b64encode(zlib.compress(content)).decode().rstrip("=")


def unpacked(token: str) -> bytes:
    try:
        compressed = base64.urlsafe_b64decode(token + "==")
        return zlib.decompressobj().decompress(compressed, MAX_LINK_BYTES)
    except (ValueError, zlib.error):
        raise InputError(DAMAGED_LINK) from None

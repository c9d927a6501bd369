"""The whole description of a run."""

from pydantic import Field

from forecasting.experiment.base import Settings
from forecasting.experiment.models import Gru, ModelSpec
from forecasting.experiment.reading import Reading
from forecasting.experiment.training import Training
from forecasting.experiment.window import Window


class Experiment(Settings):
    """What the form builds, a link encodes, the worker reads and the store keeps."""

    # A catalogue name or a stored file's hash, never a path, so a link cannot name a server file.
    data: str = Field(pattern=r"^([a-z0-9-]+|file:[0-9a-f]{64})$")
    reading: Reading = Reading()
    window: Window
    model: ModelSpec = Gru()
    training: Training = Training()

"""The format version of all that Lookback stores, and how an older experiment is upgraded.

A migration takes plain JSON from one format to the next. It never uses the settings classes,
which describe only the present format. `runs/store/migrations.py` has those for a run's files.
"""

from collections.abc import Callable
from typing import Any

from forecasting.errors import InputError

FORMAT_VERSION = 2

Json = dict[str, Any]


class NewerFormat(InputError):
    def __init__(self, what: str, version: int) -> None:
        super().__init__(
            f"{what} was made by a newer Lookback: it has format {version}, and this one reads "
            f"formats up to {FORMAT_VERSION}. Upgrade Lookback to open it."
        )


def experiment_1_to_2(experiment: Json) -> Json:
    """For links, experiment files and the experiment inside a stored plan.

    Files are also written by hand, so any setting that has a default may be absent.
    """
    window = {"check_end": False, "hold_back": False} | experiment["window"]
    training = {"loss": "mae"} | experiment.get("training", {})
    if experiment.get("model", {}).get("name") == "boosted-trees" and training["loss"] == "huber":
        training["loss"] = "mse"  # which is what they were trained on
    # Of a long file, format 1 read the first series.
    reading = reading_1_to_2(experiment.get("reading", {})) | {"first_series": True}
    return experiment | {"format": 2, "reading": reading, "window": window, "training": training}


def reading_1_to_2(reading: Json) -> Json:
    """The options under which a file gives the rows and values that it gave in format 1."""
    as_then = {"ids": [], "wide": "columns", "empty_periods": "missing"}
    return (
        {"aggregate": "mean"}
        | reading
        | as_then
        | {"plain_calendar": True, "plain_cells": True, "keep_id_numbers": True}
    )


# Each migration stands under the format that it starts from.
EXPERIMENT_MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: experiment_1_to_2}


def format_of(document: Any, what: str) -> int:
    """The format that a JSON document declares; 1 if it declares none. `what` starts a message."""
    if not isinstance(document, dict):
        raise InputError(f"{what} must hold a JSON object, not {type(document).__name__}.")
    version = document.get("format", 1)
    if type(version) is not int or version < 1:
        raise InputError(f"{what} has a 'format' that is not a whole number from 1 up.")
    if version > FORMAT_VERSION:
        raise NewerFormat(what, version)
    return version


def upgrade_experiment(experiment: Any) -> Json:
    """An experiment of any released format, in the present one."""
    for version in range(format_of(experiment, "This experiment"), FORMAT_VERSION):
        try:
            experiment = EXPERIMENT_MIGRATIONS[version](experiment)
        except (AttributeError, LookupError, TypeError):
            raise InputError(
                "This experiment is incomplete or wrongly laid out. Compare it with one that "
                "Lookback has saved."
            ) from None
    return dict(experiment)

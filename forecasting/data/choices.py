"""What a user can choose between when the reader guessed, or could not guess."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from forecasting.errors import InputError


class NeedsChoice(InputError):
    """The file can be read in several ways: set `field` of the `Reading` to one of `options`."""

    def __init__(self, message: str, field: str, options: Sequence[str]) -> None:
        super().__init__(message)
        self.field = field
        self.options = tuple(options)


@dataclass(frozen=True)
class Choices:
    sheets: tuple[str, ...] = ()  # a workbook's sheets, or the tables in a zip file
    ids: dict[str, tuple[str, ...]] = field(default_factory=dict)  # id column -> its values
    time_columns: tuple[str, ...] = ()  # every column of the file, any of which may hold the time

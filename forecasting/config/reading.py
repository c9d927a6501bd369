"""How a file becomes a panel. `None` leaves a choice to the reader, which reports its guess."""

from typing import Literal

from pydantic import Field, field_validator

from forecasting.config.base import Settings
from forecasting.config.regions import checked_timezone


class Reading(Settings):
    row_order: bool = Field(
        False,
        title="Take rows as they stand",
        description="No sorting, gap filling or cleaning, as in the textbooks.",
    )
    where: tuple[tuple[str, str], ...] = Field(
        (), title="Series", description="In a long file, keep the rows where COLUMN=VALUE."
    )
    ids: tuple[str, ...] | None = Field(
        None,
        title="Id columns",
        description="The columns that tell series apart; none for one series.",
    )
    first_series: bool = Field(
        False, title="Only the first series", description="Of a long file, read just the first."
    )
    total: bool = Field(False, title="Add the series up", description="Read their total as one.")
    wide: Literal["columns", "series"] | None = Field(
        None,
        title="Wide table as",
        description="Whether quantities side by side are columns of one series, or a series each.",
    )
    sheet: str | None = Field(None, title="Sheet", description="The workbook's sheet to read.")
    encoding: str | None = Field(
        None, title="Encoding", description="The text encoding, such as utf-8 or cp1250."
    )
    separator: str | None = Field(
        None, title="Separator", description="The character between cells."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, title="Decimal mark", description="Whether 1,234 is a thousand or a little over one."
    )
    header_line: int | None = Field(
        None, ge=0, title="Header line", description="The line with the names; 0 for none."
    )
    time: tuple[str, ...] | None = Field(
        None, title="Time columns", description="The columns that hold the time; empty for none."
    )
    date_order: Literal["day-first", "month-first"] | None = Field(
        None, title="Date order", description="Whether 01/02/2024 is 1 February or 2 January."
    )
    timezone: str | None = Field(
        None,
        title="Time zone",
        description="Whose clock changes the times follow, such as Europe/Berlin.",
    )
    plain_calendar: bool = Field(
        False,
        title="Plain calendar",
        description="The same hours on each open day, a fixed day of each month, days of 24 hours.",
    )
    plain_cells: bool = Field(
        False,
        title="Take cells as they stand",
        description="Every blank cell is missing, and each spelling of a category is its own.",
    )
    keep_id_numbers: bool = Field(
        False,
        title="Keep numbers that look like ids",
        description="Treat columns such as batch_no as measurements.",
    )
    keep_sentinels: bool = Field(
        False,
        title="Keep values like -9999",
        description="Treat them as measurements instead of as missing.",
    )
    resample: str | None = Field(
        None, title="Resample to", description="A coarser frequency, such as PT1H, P1D, P7D or P1M."
    )
    aggregate: Literal["mean", "sum", "last", "count"] | None = Field(
        None,
        title="Combine rows by",
        description="How the rows of a period become one: events are summed, readings averaged.",
    )
    empty_periods: Literal["zero", "missing"] | None = Field(
        None,
        title="A period with no row is",
        description="Zero in a table of events, such as sales, and missing among readings.",
    )
    since: str | None = Field(None, title="From", description="The first date to keep.")
    until: str | None = Field(None, title="Until", description="The last date to keep.")

    @field_validator("ids")
    @classmethod
    def _none_is_no_column(cls, ids: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return () if ids == ("none",) else ids and tuple(dict.fromkeys(map(str.strip, ids)))

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        return checked_timezone(name) if name else None

"""`lookback forecast`: a stored run's forecast, printed or written where it replaces no data."""

import csv
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecasting.cli.options import as_json, interval_level
from forecasting.cli.output import note, print_json, print_table, say
from forecasting.cli.running import connect, finished
from forecasting.errors import InputError
from forecasting.locations import user_path

if TYPE_CHECKING:
    from forecasting.client import Client
    from forecasting.config.experiment import Experiment
    from forecasting.runs.store.run import Run

LAST_COLUMNS = ["time", "forecast", "lower", "upper"]
MOST_PRINTED = 1_000
LONGEST_HEADER = 10_000


def forecast_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that `forecast` and `next` share."""
    decorators = [
        click.option(
            "--out",
            type=click.Path(dir_okay=False),
            callback=lambda _, __, path: user_path(path) if path else None,
            help="Write a CSV file here. Only an earlier forecast is ever replaced.",
        ),
        interval_level,
        click.option(
            "--refit/--no-refit",
            default=None,
            help="First fit again on all the rows. [on for next, off for forecast]",
        ),
        as_json,
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


@click.command()
@click.argument("run")
@click.option("--data", metavar="FILE", help="Apply the run to this newer file.")
@forecast_options
def forecast(run: str, data: str | None, out: Path | None, **options: Any) -> None:
    """Forecast beyond the end of the data with a stored RUN."""
    client = connect()
    from forecasting.data import sources
    from forecasting.metrics.intervals import check_level

    check_level(options["level"])
    stored = client.store.get(run)
    newer = None if data is None else sources.resolve(data)
    check_replaceable(out, stored.experiment, newer)
    deliver(client, stored, newer, out, **options)


def deliver(
    client: "Client",
    run: "Run",
    newer: str | None,
    out: Path | None,
    level: int,
    refit: bool | None,
    as_json: bool,
) -> None:
    """Refit if asked, then print the forecast or write it to `out`."""
    from forecasting.data.files.safe_csv import csv_bytes
    from forecasting.metrics.wording import apart

    if refit and run.holds_rows_out:
        run = finished(client, client.refit(run), as_json)
    ahead = client.forecast(run, newer, level)
    table = ahead.table
    note(*ahead.notes)
    if out:
        content = csv_bytes(ahead.for_people())
        check_replaceable(out, run.experiment, newer, _header(content))
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            out.write_bytes(content)
        except OSError as error:
            raise InputError(f"{out} cannot be written: {error.strerror}.") from None
    if as_json:
        rows = table.to_dict("records")
        more = {"totals": ahead.totals.to_dict("records"), "skipped": ahead.skipped}
        print_json({"run": run.id, "level": level, "forecast": rows, "notes": ahead.notes, **more})
    elif out:
        say(f"Wrote {len(table):,} rows to {out}.")
    else:
        cells = ahead.for_people().head(MOST_PRINTED).itertuples(index=False)
        print_table(list(table), ([*row[:-3], *apart(*row[-3:])] for row in cells))
        if len(table) > MOST_PRINTED:
            note(f"These are the first {MOST_PRINTED:,} of {len(table):,} rows; --out writes all.")


def check_replaceable(
    out: Path | None,
    experiment: "Experiment",
    newer: str | None = None,
    columns: list[str] | None = None,
) -> None:
    """Refuse an `out` that holds anything but an earlier forecast.

    A file is judged by what is in it, so no spelling of its path and no later edit hides it.
    Before training, its last columns must be a forecast's. Once the forecast's `columns` are
    known, it must have just those.
    """
    if out is None:
        return
    try:
        path = Path(os.path.realpath(out))
        if not path.is_file() or not path.stat().st_size:
            return
        with path.open("rb") as file:
            header = _header(file.read(LONGEST_HEADER))
        alike = header == columns if columns else header[-len(LAST_COLUMNS) :] == LAST_COLUMNS
        # A forecast can itself be the data that a run was trained on.
        read = [experiment.data, *filter(None, [newer])]
        if alike and not (experiment.window.target in header and _is_one_of(path, read)):
            return
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.") from None
    raise InputError(
        f"{out} holds something other than an earlier forecast with these columns, so it is "
        "kept. Give --out another name, or delete the file first."
    )


def _header(content: bytes) -> list[str]:
    lines = content[:LONGEST_HEADER].decode("utf-8-sig", "replace").splitlines()
    return next(csv.reader(lines), [])


def _is_one_of(path: Path, read: list[str]) -> bool:
    """Whether the file has the content or, since it may have grown, the name of a source."""
    from forecasting.data.files.storage import file_hash
    from forecasting.data.sources import source_name

    return f"file:{file_hash(path)}" in read or path.name in map(source_name, read)

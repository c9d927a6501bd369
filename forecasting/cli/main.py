"""The `lookback` command. Commands import what they need when called, so that help is instant."""

import sys
from typing import Any

import click

from forecasting.cli import looking, serving, studying, taking, training
from forecasting.cli.output import note
from forecasting.errors import InputError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="lookback")
def lookback() -> None:
    """Explore a time series and forecast it with recurrent networks.

    DATA is a name from `lookback datasets`, or a file.
    """


for module in (serving, looking, training, taking, studying):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            lookback.add_command(command)


def main(arguments: list[str] | None = None) -> Any:
    """Bad input exits 2 with one message; so does a job that the worker could not do."""
    try:
        return lookback(arguments, prog_name="lookback")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(2)

"""The entry point of `lookback`. It imports next to nothing, so Ctrl-C is handled at once."""

import io
import sys
from typing import Any

from forecasting.cli.interrupts import exit_at_once, on_ctrl_c


def main(arguments: list[str] | None = None) -> Any:
    """Bad input exits 2 with one message; so does a job that the worker could not do."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of some id.
        sys.stdout.reconfigure(errors="backslashreplace")
    with on_ctrl_c(exit_at_once):
        from forecasting.cli.commands import lookback
        from forecasting.cli.output import note
        from forecasting.errors import InputError

        try:
            return lookback(arguments, prog_name="lookback")
        except InputError as error:
            note(f"Error: {error.message}")
            sys.exit(2)

"""`lookback report`: a run as one page to hand over."""

import click

from forecasting.cli.options import as_json, interval_level
from forecasting.cli.output import print_json, say
from forecasting.cli.running import connect


@click.command()
@click.argument("run")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False),
    help="The HTML file to write. Only an earlier report is ever replaced.",
)
@interval_level
@as_json
def report(run: str, out: str, level: int, as_json: bool) -> None:
    """Write RUN's forecast, errors, coverage and caveats as one HTML file."""
    stored = connect(early=False).store.get(run)
    from forecasting import api

    path = api.report(stored, out, level)
    if as_json:
        print_json({"run": stored.id, "file": str(path)})
    else:
        say(f"Wrote the report to {out}.")

"""`lookback inspect`: how a file is read."""

from typing import Any

import click

from forecasting.cli.options import as_json, given, reading_options
from forecasting.cli.output import print_json, print_table, say


@click.command()
@click.argument("data")
@reading_options
@as_json
def inspect(data: str, as_json: bool, **options: Any) -> None:
    """Say how DATA is read: its times, its columns, and what was put in order."""
    from forecasting.config.reading import Reading
    from forecasting.data import sources
    from forecasting.data.summary import summarise
    from forecasting.metrics.wording import moment, number

    panel = sources.load(sources.resolve(data), Reading.checked(given(options)))
    report = summarise(panel)
    if as_json:
        return print_json(report)
    times = ""
    if panel.step:
        first, last = moment(panel, 0), moment(panel, panel.period_count - 1)
        times = f", {panel.step.duration(1)} apart, {first} to {last}"
    say(f"{panel.name}: {report['rows']:,} rows{times}", "")
    print_table(
        ["column", "count", "min", "max", "mean"],
        (
            [name, f"{column['count']:,}", *(number(column[k]) for k in ("min", "max", "mean"))]
            for name, column in report["columns"].items()
        ),
    )
    return say("", f"The default target is {panel.default_target}.", *report["notes"])

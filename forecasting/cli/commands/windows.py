"""`lookback windows`: the windows of a series, and the errors to beat."""

from typing import Any

import click

from forecasting.cli.options import as_json, given, window_options
from forecasting.cli.output import note, print_json, print_table, say


@click.command()
@click.argument("data")
@window_options
@as_json
def windows(data: str, as_json: bool, **options: Any) -> None:
    """Show the windows of DATA and the errors of the baselines."""
    from forecasting.cli.reports import print_errors, windows_report
    from forecasting.data import sources
    from forecasting.metrics import wording
    from forecasting.runs.loading import baselines_for
    from forecasting.runs.planning.describing import describe

    baselines = baselines_for(describe(sources.resolve(data), **given(options)))
    report, panel = windows_report(baselines), baselines.windows.panel
    note(*panel.notes, *filter(None, [wording.thinning(baselines.windows)]))
    if as_json:
        return print_json(report)
    say(wording.task(panel, baselines.windows.window), "")
    print_table(
        ["split", "windows x samples x columns"],
        ([split, " x ".join(f"{n:,}" for n in shape)] for split, shape in report["shape"].items()),
    )
    left_out = report["left_out"]
    say(f"{left_out:,} windows were left out for missing values." if left_out else "")
    return print_errors(report["baselines"])

"""A run as one HTML page that needs no network: forecast, errors, coverage and caveats."""

import tomllib
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import plotly.io
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from forecasting.charts import base
from forecasting.charts.predictions import coverage_chart, errors_chart, forecast_chart, total_chart
from forecasting.errors import worded
from forecasting.locations import APP_ROOT, ASSETS
from forecasting.metrics import wording
from forecasting.metrics.scores import HELD_OUT, Scores
from forecasting.runs.explaining.remarks import evidence, remarks
from forecasting.runs.forecasts import Forecast
from forecasting.runs.loading import panel_for
from forecasting.runs.predictions import predictions, series_errors
from forecasting.runs.store.run import Run

FIRST_LINES = b"<!doctype html>\n<!-- A Lookback report -->"
CHARTED_SERIES = 8
LISTED_SERIES = 20
LISTED_SKIPS = 200


@dataclass(frozen=True)
class Block:
    """A heading, and under it whichever of the rest it has."""

    heading: str
    lines: tuple[str, ...] = ()
    chart: Markup | None = None
    table: pd.DataFrame | None = None  # of text


def page(
    run: Run, tested: Run | None, ahead: Forecast | str, data_name: str, level: int, edited: bool
) -> str:
    """The report on `run`.

    Args:
        tested: the run with the held-out forecasts: `run`, or the one that it refits if that is
            still stored.
        ahead: the forecast, or why there is none.
        edited: whether the forecast follows another plan than the file's.
    """
    window = run.experiment.window
    panel = ahead.task.windows.panel if isinstance(ahead, Forecast) else panel_for(run.experiment)
    tested = tested if tested and tested.scores else None
    sections: dict[str, list[Block]] = {"Forecast": [], "Errors": [], "Coverage": []}
    for target, name in enumerate(window.all_targets):
        if isinstance(ahead, Forecast):
            sections["Forecast"] += _forecast(ahead, target)
        if run.tested_scores:
            sections["Errors"].append(_errors(name, run.tested_scores[target]))
        if tested:
            sections["Errors"] += _breakdown(tested, target)
            sections["Coverage"] += _coverage(tested, target, level)
    if isinstance(ahead, str):
        sections["Forecast"] = [Block("There is no forecast", (ahead,))]
    cautions = list(ahead.cautions) if isinstance(ahead, Forecast) else []
    cautions += ["The plan was edited by hand, and is not the one in the file."] * edited
    cautions += remarks(tested) if tested else []
    grounds = ahead.evidence if isinstance(ahead, Forecast) else tuple(evidence(run, level))
    caveats = [
        Block("What the forecast rests on", grounds),
        Block("Keep in mind", tuple(cautions)),
        Block("How the file was read", panel.notes),
    ]
    sections["Caveats"] = [block for block in caveats if block.lines]
    if isinstance(ahead, Forecast) and ahead.skipped:
        table = pd.DataFrame(list(ahead.skipped.items())[:LISTED_SKIPS], columns=["series", "why"])
        heading = f"No forecast for {len(ahead.skipped):,} series"
        heading += f": the first {LISTED_SKIPS}" * (len(ahead.skipped) > LISTED_SKIPS)
        sections["Caveats"].append(Block(heading, table=table))
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(ASSETS), autoescape=True)
    templates.filters["worded"] = lambda text: worded(text, lambda name: f"the setting “{name}”")
    return templates.get_template("report.html").render(
        title=f"{data_name}: {', '.join(window.all_targets)}",
        task=wording.task(panel, window),
        run=run,
        today=date.today(),
        sections=sections,
        plotly=Markup(get_plotlyjs()),
    )


def is_replaceable(path: Path) -> bool:
    """Whether a file is empty or an earlier report."""
    with path.open("rb") as file:
        return file.read(len(FIRST_LINES)) in (b"", FIRST_LINES)


def _forecast(ahead: Forecast, target: int) -> list[Block]:
    """The one series or, of many, their total and the largest few."""
    windows, numbers = ahead.task.forecasters[target].windows, ahead.numbers[:, target]
    name, sizes, blocks = windows.window.target, numbers[..., 0].sum(axis=1), []
    many = windows.panel.series_count > 1
    if many:
        lines = (
            f"Over all periods and series, the forecasts add up to {wording.number(sizes.sum())}.",
            "The series' intervals do not add up, so the total has none.",
            "The series with the largest forecasts follow. The forecast's CSV file has them all.",
        )
        chart = _html(total_chart(windows, ahead.origins, numbers[..., 0]))
        blocks.append(Block(f"{name}: the total of {len(sizes):,} series", lines, chart))
    for place in np.argsort(-np.abs(sizes))[:CHARTED_SERIES].tolist():
        one, origin = ahead.only(place), int(ahead.origins[place])
        total = wording.estimate(one.totals.iloc[target, -3:], ahead.level)
        rows = [wording.apart(*row) for row in numbers[place]]
        table = pd.DataFrame(rows, columns=["forecast", "lower", "upper"])
        table.insert(0, "time", one.for_people()["time"].to_numpy()[: len(table)])
        series = windows.panel.title(int(windows.series_of(one.origins)[0]))
        blocks.append(
            Block(
                f"{name}: {series}" if many else name,
                (f"The total over the {len(table):,} periods is {total}.",) * (len(table) > 1),
                _html(forecast_chart(windows, origin, numbers[place], ahead.level)),
                None if many else table,
            )
        )
    return blocks


def _errors(target: str, scores: Scores) -> Block:
    splits = [split for split in HELD_OUT if getattr(scores.errors["model"], split) is not None]
    table = pd.DataFrame({"forecast": list(map(wording.label, scores.errors))})
    for split in splits:
        errors = (getattr(each, split) for each in scores.errors.values())
        table[f"{split} {scores.measure}"] = list(map(wording.number, errors))
    wape, bias = (
        getattr(scores.shares.get(name), scores.judged_on, None) for name in ("wape", "bias")
    )
    verdicts = {name: scores.verdicts[name] for name in scores.to_beat}
    lines = [
        f"{scores.measure} is the {wording.MEASURES[scores.measure]}; lower is better.",
        f"On the {scores.judged_on} rows, the errors come to {wording.percent(wape)} of the actual "
        f"total (WAPE), and the bias is {wording.percent(bias, signed=True)}.",
        *(wording.verdict(found, name) for name, found in verdicts.items() if found),
    ]
    if scores.judged_on == "validation":
        lines.append("There are no test rows. The verdicts use validation, so they are optimistic.")
    return Block(f"{target}: the model and the baselines", tuple(lines), table=table)


def _breakdown(run: Run, target: int) -> list[Block]:
    split = run.tested_scores[target].judged_on
    held_out = predictions(run, split, target)
    name, panel = held_out.windows.window.target, held_out.windows.panel
    blocks = [
        Block(
            f"{name}: error on the {split} rows, by {wording.GROUPINGS[grouping]}",
            chart=_html(errors_chart(held_out, grouping)),
        )
        for grouping in held_out.groupings[:1]
    ]
    if panel.series_count > 1:
        worst = series_errors(run, split, target).head(LISTED_SERIES)
        table = worst.map(wording.number).assign(
            WAPE=worst["WAPE"].map(wording.percent),
            bias=worst["bias"].map(lambda share: wording.percent(share, signed=True)),
        )
        table.insert(0, "series", [panel.title(number) for number in worst.index])
        blocks.append(Block(f"{name}: the series with the largest scaled errors", table=table))
    return blocks


def _coverage(run: Run, target: int, level: int) -> list[Block]:
    scores = run.tested_scores[target]
    held_out, calibration = predictions(run, scores.judged_on, target), scores.calibration
    if level not in calibration.intervals:
        return []
    name = held_out.windows.window.target
    share = held_out.coverage(calibration, level)
    blocks = [Block(name, (wording.coverage(share, level, scores.judged_on),))]
    for grouping in held_out.groupings[:2]:
        chart = coverage_chart(held_out.coverage_by(grouping, calibration, level), grouping, level)
        blocks.append(Block(f"{name}: by {wording.GROUPINGS[grouping]}", chart=_html(chart)))
    return blocks


def _html(chart: go.Figure) -> Markup:
    """Plotly's own HTML, which escapes the text in it, in the colours of the app's light theme."""
    theme = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text("utf-8"))["theme"]
    colours = dict(zip(base.THEME, theme["light"]["chartCategoricalColors"], strict=True))

    def recoloured(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: recoloured(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [recoloured(item, key) for item in value]
        return colours.get(value, value) if key.endswith("color") else value

    figure = recoloured(chart.to_dict())
    figure["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
    options = {"include_plotlyjs": False, "full_html": False, "validate": False}
    return Markup(plotly.io.to_html(figure, {"displayModeBar": False}, **options))

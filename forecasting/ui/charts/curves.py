"""Training and validation errors as they grow, over the baselines' lines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from forecasting.experiment.jobs import Floats
from forecasting.runs.records import CurvePoint, Setup
from forecasting.ui.charts import base

LOG_SCALE_RATIO = 3
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")
LABEL_GAP = 0.065  # of the chart's height


@dataclass(frozen=True)
class Curves:
    name: str
    points: list[CurvePoint]
    epochs: int
    start: str | None = None  # what step 0 is
    kept_step: int | None = None


def curves_chart(runs: list[Curves], setup: Setup, height: int = 400) -> go.Figure:
    """The runs must be scored on the same targets as `setup`, whose baselines are drawn."""
    traces = [trace for number, run in enumerate(runs) for trace in _traces(run, number, len(runs))]
    errors = [
        e for run in runs for p in run.points for e in (p.train, p.validation) if e is not None
    ]
    lines = _lines(setup, errors)
    low, high = min(*errors, *lines.values(), np.inf), max(*errors, *lines.values(), 0)
    logarithmic = high > LOG_SCALE_RATIO * low > 0
    scaled: Any = np.log10 if logarithmic else float
    margin = 0.1 * ((scaled(high) - scaled(low)) or high or 1)
    bottom, top, end = scaled(low) - margin, scaled(high) + margin, max(run.epochs for run in runs)
    notes, free = [], bottom
    for name, level in sorted(lines.items(), key=lambda item: item[1]):
        traces.append(base.forecast_line([0, end], [level, level], name, showlegend=False))
        label = "naive = seasonal" if name == "naive" and setup.seasonal_is_naive else name
        free = max(scaled(level), free)  # Labels of close lines move apart.
        notes.append(base.note(1, free, label, base.COLOURS[name], xref="paper", xanchor="left"))
        free += LABEL_GAP * (top - bottom)
    first = next((run for run in runs if run.points and run.start), None)
    if first and first.points[0].validation:
        arrow: dict[str, Any] = {
            "showarrow": True,
            "ax": 25,
            "ay": 28 if first.points[0].train > first.points[0].validation else -28,
            "xanchor": "left",
            "arrowcolor": base.MUTED,
        }
        notes.append(
            base.note(0, scaled(first.points[0].validation), f"step 0: {first.start}", **arrow)
        )
    title = f"mean absolute error ({setup.unit})" if setup.unit else "mean absolute error"
    return base.figure(
        traces,
        height,
        annotations=notes,
        showlegend=True,
        margin={"l": 10, "r": 125 if setup.seasonal_is_naive else 75, "t": 30, "b": 10},
        xaxis={"title": "epoch", "range": [-0.01 * end, 1.01 * end], "zeroline": False},
        yaxis={"title": title, "range": [bottom, top]}
        | ({"type": "log", "minorloglabels": "complete"} if logarithmic else {}),
    )


def _lines(setup: Setup, errors: list[float]) -> dict[str, float]:
    """Naive always; the others unless they are so far up that they would flatten the curves."""
    lines: dict[str, float] = {str(name): level for name, level in setup.baseline_lines.items()}
    ceiling = 1.5 * max([*errors, lines.get("naive", 0)])
    if setup.seasonal_is_naive:
        lines.pop("seasonal", None)
    return {name: level for name, level in lines.items() if level <= ceiling}


def _traces(run: Curves, number: int, count: int) -> list[base.Trace]:
    colour = base.MODEL_COLOURS[number % len(base.MODEL_COLOURS)]
    prefix, traces = f"{run.name}: " * (count > 1), []
    for kind, label, width, dash in (
        ("train", "training", 1.8, "dot"),
        ("validation", "validation", 3, "solid"),
    ):
        epochs, values = _by_seed(run.points, kind)
        if not len(epochs):
            continue
        if len(values) > 1 and kind == "validation":
            low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
            traces.append(base.band(epochs, low, high, f"{prefix}range of the seeds", colour))
        trace = base.line(epochs, np.nanmean(values, axis=0), prefix + label, colour, width, dash)
        if kind == "validation":
            symbol = SYMBOLS[number % len(SYMBOLS)]
            trace |= {
                "mode": "lines+markers",
                "marker": {"size": 7, "symbol": symbol, "maxdisplayed": 25},
            }
        traces.append(trace)
    for point in run.points:
        if point.step == run.kept_step and point.validation is not None:
            kept = base.dots([point.epoch], [point.validation], "weights kept", colour, 18, "star")
            traces.append(kept | {"showlegend": number == 0})
    return traces


def _by_seed(points: list[CurvePoint], kind: str) -> tuple[Floats, Floats]:
    """[points] epochs and [seeds, points] errors, NaN beyond where a seed has got to."""
    known = [point for point in points if getattr(point, kind) is not None]
    epochs = np.unique([point.epoch for point in known])
    curves = []
    for member in sorted({point.member for point in known}):
        own = np.array([(p.epoch, getattr(p, kind)) for p in known if p.member == member])
        curves.append(np.interp(epochs, own[:, 0], own[:, 1], right=np.nan))
    return epochs, np.array(curves)

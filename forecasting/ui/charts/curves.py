"""Training and validation errors as they grow, over the baselines' lines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from forecasting.arrays import Floats
from forecasting.charts import base
from forecasting.metrics import wording
from forecasting.runs.explaining.textbook import Recording
from forecasting.runs.store.records import CurvePoint, Setup

LOG_SCALE_RATIO = 3
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")
FAR_RATIO = 1.6
HEADROOM = 1.35
FAR_PANEL = 0.84  # where the upper panel starts, as a share of the height
LABEL_PIXELS = 18
FEW_EPOCHS = 6  # Up to here, Plotly would also mark half epochs.


@dataclass(frozen=True)
class Curves:
    name: str
    points: list[CurvePoint]
    epochs: float
    start: str | None = None  # what the run forecasts before training
    kept_update: int | None = None


def curves_chart(runs: list[Curves], setup: Setup | Recording, height: int = 400) -> go.Figure:
    """The runs' curves over the baselines of `setup`, which must have the same targets."""
    traces = [trace for number, run in enumerate(runs) for trace in _traces(run, number, len(runs))]
    errors = [
        e for run in runs for p in run.points for e in (p.train, p.validation) if e is not None
    ]
    near, far = _lines(setup, errors)
    end = max(run.epochs for run in runs)
    levels = [*errors, *near.values()]
    # A bare network starts far above, and would flatten the part where the contest is decided.
    newest = [e for run in runs for p in run.points[-1:] for e in (p.train, p.validation) if e]
    top = min(max(levels), HEADROOM * max([*newest, *near.values()]))
    main = _Axis("y", min(levels), top, (0, FAR_PANEL - 0.06 if far else 1))
    title = wording.MEASURES[setup.measure]
    title += f" ({setup.unit})" * bool(setup.unit and setup.measure in ("MAE", "RMSE"))
    axes: dict[str, Any] = {"yaxis": main.layout | {"title": title}}
    notes, labels = [], []
    panels = [(main, near)]
    if far:
        low, high = min(far.values()), max(far.values())
        panels.append((upper := _Axis("y2", 0.9 * low, 1.1 * high, (FAR_PANEL, 1)), far))
        axes["yaxis2"] = upper.layout | {
            "tickvals": [setup.baseline_lines["naive"]],
            "tickformat": ",.3~r",
        }
    for axis, lines in panels:
        free = -np.inf
        for name, level in sorted(lines.items(), key=lambda item: item[1]):
            look: dict[str, Any] = {"showlegend": False, "yaxis": axis.name}
            traces.append(base.forecast_line([0, end], [level, level], name, **look))
            labels.append(label := wording.label(name))
            free = max(axis.share(level), free)  # Labels of close lines move apart.
            place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "middle"}
            notes.append(base.note(1, free, label, base.COLOURS[name], **place))
            free += LABEL_PIXELS / (height - 125)
    first = next((run for run in runs if run.points and run.start), None)
    if first and (start := first.points[0].validation):
        text = f"before training: {first.start}" + f" ({wording.number(start)})" * (start > top)
        look = {"showarrow": start <= top, "ax": 25, "ay": -12, "xanchor": "left", "xshift": 0}
        height_there = main.place(start) if start <= top else main.ends[1]
        notes.append(base.note(0, height_there, text, **look, yanchor="bottom", font={"size": 13}))
    return base.figure(
        traces,
        height,
        annotations=notes,
        showlegend=True,
        legend=base.WIDE_LEGEND,
        margin={"l": 64, "r": 16 + 7 * max(map(len, labels), default=0), "b": 64, "t": 56},
        xaxis={"title": "epoch", "range": [-0.01 * end, 1.01 * end], "zeroline": False}
        | ({"dtick": 1} if end <= FEW_EPOCHS else {}),
        **axes,
    )


@dataclass(frozen=True)
class _Axis:
    """A y axis over part of the chart's height; logarithmic where the errors differ widely."""

    name: str
    low: float
    high: float
    domain: tuple[float, float]

    @property
    def logarithmic(self) -> bool:
        return self.high > LOG_SCALE_RATIO * self.low > 0

    @property
    def ends(self) -> tuple[float, float]:
        low, high = self.place(self.low), self.place(self.high)
        margin = 0.1 * (high - low or high or 1)
        return low - margin, high + margin

    @property
    def layout(self) -> dict[str, Any]:
        ticks = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
        return {"range": self.ends, "domain": self.domain} | (ticks if self.logarithmic else {})

    def place(self, error: float) -> float:
        return float(np.log10(error)) if self.logarithmic else error

    def share(self, error: float) -> float:
        """How far up the whole chart an error lies, from 0 to 1."""
        return float(np.interp(self.place(error), self.ends, self.domain))


def _lines(
    setup: Setup | Recording, errors: list[float]
) -> tuple[dict[str, float], dict[str, float]]:
    """The baselines near the curves, and those so far above that they need a panel of their own.

    Only naive and the best are drawn.
    """
    best = min(setup.baseline_lines.items(), key=lambda item: item[1], default=("naive", 0))[0]
    lines = {str(n): level for n, level in setup.baseline_lines.items() if n in ("naive", best)}
    ceiling = FAR_RATIO * max([*errors, min(lines.values(), default=0)])
    near = {name: level for name, level in lines.items() if level <= ceiling}
    return near, {n: level for n, level in lines.items() if ceiling < level <= lines["naive"]}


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
            traces.append(base.band(epochs, low, high, f"{prefix}range of the members", colour))
        trace = base.line(epochs, np.nanmean(values, axis=0), prefix + label, colour, width, dash)
        if kind == "validation":
            symbol = SYMBOLS[number % len(SYMBOLS)]
            trace |= {
                "mode": "lines+markers",
                "marker": {"size": 7, "symbol": symbol, "maxdisplayed": 25},
            }
        traces.append(trace)
    for point in run.points:
        if point.step == run.kept_update and point.validation is not None:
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

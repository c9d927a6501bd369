"""What all charts share: one colour for each meaning, thinning, and the time axis."""

import html
import textwrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
from tsdownsample import MinMaxDownsampler

from forecasting.arrays import Floats, Integers
from forecasting.data.panel import Panel
from forecasting.metrics.wording import label

# Streamlit swaps these for the light or dark theme's colours, listed in .streamlit/config.toml.
# The report does the same with the light ones.
THEME = tuple(f"#{number:06}" for number in range(1, 11))
MODEL_COLOURS = THEME[:4]
COLOURS = {
    "model": THEME[0],
    **dict(
        zip(("naive", "seasonal", "linear", "constant", "actual", "read"), THEME[4:], strict=True)
    ),
}
# The live chart shows one of these at a time, and elsewhere they wait in the legend.
COLOURS |= {"mean": THEME[7], "intermittent": THEME[7], "ets": THEME[2], "theta": THEME[3]}
COLOURS |= {"damped": THEME[7], "combined": THEME[1]}
MUTED = "rgba(138, 147, 160, 0.6)"
SHADE = "rgba(138, 147, 160, 0.14)"
DARKER_SHADE = "rgba(138, 147, 160, 0.3)"
DASHES = {"naive": "dash", "seasonal": "dashdot", "linear": "12px,4px", "constant": "dot"}
DASHES |= dict.fromkeys(
    ("mean", "intermittent", "ets", "theta", "damped", "combined"), "8px,3px,2px,3px"
)
for _name in ("the commoner label", "the mean", "logistic regression", "the linear filter"):
    COLOURS[_name], DASHES[_name] = COLOURS["linear"], DASHES["linear"]
MOST_POINTS = 2_000
FONT_SIZE = 15
# From the chart's top edge. Placed by the plot's, it stays over the lines when a tab widens.
LEGEND = {"orientation": "h", "x": 0, "yref": "container", "y": 1, "yanchor": "top"}
# For a narrow chart: from the very corner, so that it seldom needs a second line.
WIDE_LEGEND = LEGEND | {"xref": "container", "font": {"size": FONT_SIZE - 1}}

Trace = dict[str, Any]


def figure(traces: list[Trace], height: int = 360, **layout: Any) -> go.Figure:
    """A figure in the app's style, from plain dicts: validating them would be most of the work."""
    font = {"font": {"size": FONT_SIZE}}
    for name in {"xaxis", "yaxis", *(key for key in layout if key[1:5] == "axis")}:
        axis = layout[name] = {"tickfont": {"size": FONT_SIZE - 1}, **layout.get(name, {})}
        if isinstance(axis.get("title"), str):
            low, high = axis.get("domain", (0, 1))
            room = (high - low) * (height - 60) if name[0] == "y" else 1_000
            axis["title"] = {"text": _wrapped(axis["title"], room), **font}
    layout["margin"] = _margins(len(traces), layout) | layout.get("margin", {})
    defaults = {
        "height": height,
        "legend": LEGEND | font,
        "hoverlabel": {"namelength": -1, **font},
        **font,
    }
    return go.Figure({"data": traces, "layout": defaults | layout}, _validate=False)


def _wrapped(title: str, pixels: float) -> str:
    """An axis title on at most two lines that fit. Its spaces stay, for screen readers."""
    width = max(16, int(pixels / (FONT_SIZE / 2)))
    lines = textwrap.wrap(title, width, max_lines=2, placeholder="…", drop_whitespace=False)
    return "<br>".join(map(chart_text, lines))


def _margins(traces: int, layout: dict[str, Any]) -> dict[str, int]:
    """Room for the usual labels. Plotly widens a margin that is too small, by drawing twice."""
    top = 50 if layout.get("showlegend", traces > 1) else 30
    return {"l": 88, "r": 28, "t": top, "b": 80 if "title" in layout["xaxis"] else 60}


def chart_text(text: object) -> str:
    """Text that Plotly shows letter for letter, in a hover template too."""
    return html.escape(str(text), quote=False).replace("%{", "%\u2060{").replace("$", "&#36;")


def line(
    x: Any, y: Any, name: str, colour: str, width: float = 2, dash: str = "solid", **more: Any
) -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "name": chart_text(name),
        "line": style,
    } | more


def dots(
    x: Any, y: Any, name: str, colour: str, size: float = 8, symbol: str = "circle", **more: Any
) -> Trace:
    marker = {"color": colour, "size": size, "symbol": symbol}
    return line(x, y, name, colour, mode="markers", marker=marker) | more


def bars(x: Any, y: Any, name: str, colour: str, **more: Any) -> Trace:
    return {
        "type": "bar",
        "x": x,
        "y": y,
        "name": chart_text(name),
        "marker": {"color": colour},
    } | more


def stacked_axes(titles: list[str]) -> dict[str, Any]:
    """Axes `y`, `y2`, ... from the top down, for panels that share the x axis."""
    count = len(titles)
    return {
        f"yaxis{k + 1 if k else ''}": {
            "title": title,
            "domain": [1 - (k + 0.94) / count, 1 - (k + 0.06) / count],
        }
        for k, title in enumerate(titles)
    }


def band(x: Any, low: Any, high: Any, name: str, colour: str, **more: Any) -> Trace:
    outline = np.concatenate([x, x[::-1]]), np.concatenate([high, low[::-1]])
    style = {"fill": "toself", "fillcolor": colour, "opacity": 0.22, "hoverinfo": "skip"}
    return line(*outline, name, colour, width=0) | style | more


def forecast_line(x: Any, y: Any, name: str, **more: Any) -> Trace:
    """A line for "actual", "model" or a baseline, in that meaning's colour and dash."""
    width = 1.5 if name in DASHES else 2.2
    return line(x, y, label(name), COLOURS[name], width, DASHES.get(name, "solid"), **more)


def stretch(start: float, end: float, name: str, fill: str = SHADE) -> dict[str, Any]:
    """A labelled, shaded range of the x axis."""
    text = {"text": name, "textposition": "top center", "font": {"size": FONT_SIZE - 1}}
    box = {"type": "rect", "x0": start, "x1": end, "y0": 0, "y1": 1, "yref": "paper"}
    return box | {"fillcolor": fill, "line": {"width": 0}, "layer": "below", "label": text}


def note(x: float, y: float, text: str, colour: str | None = None, **place: Any) -> dict[str, Any]:
    font = {"size": FONT_SIZE, **({"color": colour} if colour else {})}
    return {"x": x, "y": y, "text": chart_text(text), "font": font, "showarrow": False} | place


def thin(values: Floats, most: int = MOST_POINTS) -> Integers:
    """Positions that keep each stretch's lowest and highest value, so no spike is lost."""
    if len(values) <= most:
        return np.arange(len(values))
    kept = MinMaxDownsampler().downsample(np.ascontiguousarray(values), n_out=most // 2 * 2)
    return np.unique(np.concatenate([[0, len(values) - 1], kept.astype(int)]))


def places(series: Panel, periods: Any) -> Floats:
    """Where periods lie on the x axis: epoch milliseconds, or without times their numbers.

    Periods before the first one, which are padding, and after the last one have places too.
    """
    periods, last = np.asarray(periods), series.period_count - 1
    if series.times is None or series.step is None:
        return periods.astype(float)
    times = series.times.to_numpy()[periods.clip(0, last)].astype("M8[ms]")
    for outside, edge in ((periods < 0, 0), (periods > last, last)):
        if outside.any():
            times[outside] = series.step.shifted(series.times[edge], periods[outside] - edge)
    return times.astype(float)


def time_axis(series: Panel, **more: Any) -> dict[str, Any]:
    dated = series.times is not None and series.step is not None
    return ({"type": "date"} if dated else {"title": "row"}) | more


def with_unit(series: Panel, column: str) -> str:
    unit = series.units.get(column)
    return (
        f"{column} ({unit})" if unit and unit not in column and not column.endswith(")") else column
    )

"""What the lessons draw with: large type, bars of errors, diagrams, and a play button."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from forecasting.charts import base
from forecasting.charts.base import Trace

HEIGHT = 380  # With the title, the words and the buttons, one screen of 720 pixels.
SIZE = 17
FRAME_MILLISECONDS = 1_300
INK, GREY = base.COLOURS["actual"], base.COLOURS["constant"]
# A drawn chart keeps its colours when the theme is switched, which would make its text vanish.
# The page's style sheet gives text of this grey the theme's colour instead.
TEXT = "rgb(128, 128, 129)"
BLUE, ORANGE, PURPLE = base.MODEL_COLOURS[:3]
# Fills are translucent, so that the text on them can be read in both themes.
BLUE_FILL, ORANGE_FILL = "rgba(47, 140, 231, 0.32)", "rgba(240, 120, 30, 0.36)"
BASELINES = {
    "naive": "naive: the last value",
    "seasonal": "seasonal: a {season} earlier",
    "linear": "linear: a weighted sum",
    "constant": "constant: the average",
    "zero": "baseline: always 0",
    "counting": "baseline: counting words",
    "coin": "baseline: tossing a coin",
}

Point = tuple[float, float]


def font(size: int = SIZE, colour: str = TEXT) -> dict[str, Any]:
    return {"size": size, "color": colour}


def chart(traces: list[Trace], **layout: Any) -> go.Figure:
    """A figure for the back of a lecture hall. It cannot be zoomed, so a stray drag is harmless."""
    for name in {"xaxis", "yaxis", *(key for key in layout if key[1:5] == "axis")}:
        axis = layout[name] = {"tickfont": font(SIZE - 2), "fixedrange": True} | layout.get(
            name, {}
        )
        if "title" in axis:
            axis["title"] = {"text": axis["title"], "font": font(SIZE - 1), "standoff": 8}
    legend = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "font": font(SIZE - 1)}
    margin = {"l": 72, "r": 12, "t": 36, "b": 52} | layout.pop("margin", {})
    defaults = {"legend": legend, "hovermode": False, "margin": margin}
    return base.figure(traces, HEIGHT, **defaults | layout)


def words(x: Any, y: Any, texts: Any, size: int = SIZE, colour: str = TEXT, **more: Any) -> Trace:
    """Text at one point, or at several. It is a trace, so that frames can hold it."""
    x, y, texts = (np.ravel(each).tolist() for each in np.broadcast_arrays(x, y, texts))
    look = {"textfont": font(size, colour), "showlegend": False, "cliponaxis": False}
    return {"type": "scatter", "mode": "text", "x": x, "y": y, "text": texts} | look | more


def error_bars(
    errors: dict[str, float],
    title: str,
    spelling: str = "{:.2f}",
    colours: dict[str, str] | None = None,
    season: str = "day",
    **layout: Any,
) -> go.Figure:
    """One bar under another, each with its number. Baselines are hatched, and explained."""
    colours = {name: base.COLOURS.get(name, GREY) for name in BASELINES} | (colours or {})
    labels = [BASELINES.get(name, name).format(season=season) for name in errors]
    values = list(errors.values())
    bars = base.bars(values, labels, "errors", BLUE, orientation="h", ids=list(errors)) | {
        "marker": {
            "color": [colours.get(name, BLUE) for name in errors],
            "pattern": {"shape": ["/" * (name in BASELINES) for name in errors], "solidity": 0.6},
        },
        "text": [spelling.format(value) for value in values],
        "width": min(0.8, 0.18 * len(errors)),
        "textposition": "outside",
        "textfont": font(SIZE + 1),
        "constraintext": "none",
        "cliponaxis": False,
    }
    return chart(
        [bars],
        showlegend=False,
        xaxis={"title": title, "range": [0, 1.2 * max(values)], "showticklabels": False},
        yaxis={"autorange": "reversed", "tickfont": font(SIZE - 1), "ticksuffix": "  "},
        **{"margin": {"t": 12, "l": 200, "b": 36}} | layout,
    )


def board(traces: list[Trace], width: float, height: float, **layout: Any) -> go.Figure:
    """A diagram, with (0, 0) at its lower left."""
    x, y = ({"range": [0, end], "visible": False} for end in (width, height))
    x |= layout.pop("xaxis", {})
    margin = {"l": 4, "r": 4, "t": 4, "b": 4}
    return chart(traces, showlegend=False, xaxis=x, yaxis=y, margin=margin, **layout)


def boxes(x: Any, y: Any, width: float, height: float, fill: str, name: str = "") -> Trace:
    """Rectangles around some centres."""
    x, y = (np.ravel(each)[:, None] for each in np.broadcast_arrays(x, y))
    xs = x + width / 2 * np.array([-1, 1, 1, -1, -1, np.nan])
    ys = y + height / 2 * np.array([-1, -1, 1, 1, -1, np.nan])
    outline = base.line(xs.ravel().tolist(), ys.ravel().tolist(), name, base.MUTED, 1)
    return outline | {"fill": "toself", "fillcolor": fill, "showlegend": False}


def arrow(path: Sequence[Point], colour: str = GREY, width: float = 2, **more: Any) -> Trace:
    x, y = zip(*path, strict=True)
    sizes = [0] * (len(path) - 1) + [10 + width]
    head = {"symbol": "arrow", "angleref": "previous", "size": sizes, "color": colour, "opacity": 1}
    head["line"] = {"width": 0}
    return base.line(x, y, "", colour, width, mode="lines+markers", marker=head) | more


def playable(figure: go.Figure, frames: list[list[Trace]]) -> go.Figure:
    """Add a play button and a slider, which run in the browser. Frames are named from 1.

    Every frame has the figure's traces, in the same order.
    """
    names = [str(number) for number in range(1, len(frames) + 1)]

    def go_to(label: str, names: list[str], milliseconds: int) -> dict[str, Any]:
        timing = {"frame": {"duration": milliseconds}, "transition": {"duration": 0}}
        return {
            "label": label,
            "method": "animate",
            "args": [names, timing | {"mode": "immediate"}],
        }

    place = {"y": 0, "yanchor": "top", "xanchor": "left"}
    # Plotly lightens a button under the pointer, so its text is dark in both themes.
    button = {"type": "buttons", "x": 0, "pad": {"t": 18}, "showactive": False}
    button |= {"bgcolor": "#CDE9FA", "borderwidth": 0, "font": font(SIZE, "#18212F")}
    slider = {"x": 0.09, "len": 0.55, "pad": {"t": 14}, "font": font(SIZE - 2), "ticklen": 0}
    slider |= {"currentvalue": {"visible": False}, "bgcolor": GREY, "borderwidth": 0}
    layout = figure.to_dict()["layout"] | {
        "updatemenus": [place | button | {"buttons": [go_to("▶ Play", names, FRAME_MILLISECONDS)]}],
        "sliders": [place | slider | {"steps": [go_to(n, [n], 0) for n in names]}],
    }
    layout["margin"] |= {"b": 72}
    played = [{"name": name, "data": data} for name, data in zip(names, frames, strict=True)]
    return go.Figure({"data": frames[0], "layout": layout, "frames": played}, _validate=False)


def opened_at(figure: go.Figure, frame: str | None) -> go.Figure:
    """An animation at the frame of this name. Any other figure stays as it is."""
    names = [each.name for each in figure.frames]
    if frame not in names:
        return figure
    whole = figure.to_dict()
    whole["data"] = whole["frames"][names.index(frame)]["data"]
    whole["layout"]["sliders"][0]["active"] = names.index(frame)
    return go.Figure(whole, _validate=False)

"""The size of a lesson's pictures, and the bar chart that several lessons share."""

import plotly.graph_objects as go

from forecasting.ui.charts import base

HEIGHT = 350  # With the question, the controls and the text, one screen of 720 pixels.


def bars_chart(
    groups: dict[str, dict[str, float]], title: str, naive: float | None = None
) -> go.Figure:
    """One colour and pattern for each group, over the same labels; optionally the naive line."""
    traces = []
    for number, (name, errors) in enumerate(groups.items()):
        bars = base.bars(list(errors), list(errors.values()), name, base.MODEL_COLOURS[number])
        bars["marker"]["pattern"] = {"shape": "/" * number, "solidity": 0.8}
        traces.append(
            bars
            | {
                "texttemplate": "%{y:#.3r}",
                "textposition": "outside",
                "showlegend": len(groups) > 1,
            }
        )
    top = 1.18 * max(
        naive or 0, *(error for errors in groups.values() for error in errors.values())
    )
    if naive:
        traces.append(base.forecast_line([0, 1], [naive, naive], "naive", xaxis="x2"))
    across = {"overlaying": "x", "range": [0, 1], "visible": False}
    return base.figure(
        traces, HEIGHT, showlegend=True, xaxis2=across, yaxis={"title": title, "range": [0, top]}
    )

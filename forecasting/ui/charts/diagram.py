"""A network's layers and shapes, as a line of boxes and as Graphviz text."""

from html import escape
from itertools import pairwise

from forecasting.data.wording import counted
from forecasting.models.network import Network

ACROSS_UP_TO = 7


def branches(network: Network) -> bool:
    return any(after.inputs != (before.name,) for before, after in pairwise(network.layers))


def layer_strip(network: Network, derived_columns: int = 0) -> str:
    """HTML for the layers in order, each with the shape of what it gives for one window."""
    boxes, before = [], None
    forecasts = not (network.signature.vocabulary or network.signature.every_step)
    for layer in network.layers:
        label, shape = layer.label, " × ".join(map(str, layer.shape))
        if layer.name == "tokens":
            shape = f"{layer.shape[0]} words"
        elif before is None and len(layer.shape) == 2:
            shape = f"{counted(layer.shape[0], 'sample')} × {counted(layer.shape[1], 'column')}"
            shape += f" ({derived_columns} derived)" * bool(derived_columns)
        elif layer.name == "output" and forecasts:
            label = "Forecast, low and high" if network.signature.width > 1 else "Forecast"
        if len(layer.shape) == 1:
            shape = counted(layer.width, "number")
        shape += f" · {layer.parameters:,} weights" * bool(layer.parameters)
        joint = "" if before is None else "→" if before in layer.inputs else "·"
        kind = "learns" * bool(layer.parameters)
        boxes.append(
            f"{joint}<div class='{kind}'><b>{escape(label)}</b><small>{shape}</small></div>"
        )
        before = layer.name
    return f"<section class='layers'>{''.join(boxes)}</section>"


def diagram(network: Network) -> str:
    """The network as a graph of layers. Its labels never hold a user's text."""
    direction = "LR" if len(network.layers) <= ACROSS_UP_TO else "TB"
    lines = [
        f'digraph {{ rankdir={direction}; bgcolor="transparent"; ranksep=0.25',
        'node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=12,'
        ' fontcolor="#18212F", color="#8A93A0"]; edge [color="#8A93A0"]',
    ]
    for layer in network.layers:
        shape = " × ".join(map(str, layer.shape))
        count = f"\\n{layer.parameters:,} weights" * bool(layer.parameters)
        fill = "#CDE9FA" if layer.parameters else "#F2F5F9"
        lines.append(f'"{layer.name}" [label="{layer.label}\\n{shape}{count}", fillcolor="{fill}"]')
        lines += [f'"{source}" -> "{layer.name}"' for source in layer.inputs]
    return "\n".join([*lines, "}"])

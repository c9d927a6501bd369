"""Cells of one unit, with weights chosen by hand, and every number on their wires."""

import numpy as np

from forecasting.charts import base
from forecasting.ui.charts import lessons as draw
from forecasting.ui.charts.cells import cell_diagram
from forecasting.ui.listings import listing
from forecasting.ui.teaching import Shown

INPUTS = [1, 0, 0, 0, -1, 0, 0, 0]
WEIGHTS = {  # of the input x, of the state h, and the bias
    "candidate": (1.5, 0.8, 0),
    "update": (-2, 0.5, 1),
    "reset": (0.5, 1, 0),
    "forget": (-1, 0.5, 2.5),
    "input": (3, 0.5, -2),
    "output": (0.5, 0.5, 1),
}


def gate(name: str, x: float, h: float) -> float:
    """A share between 0 and 1: the sigmoid of a weighted sum."""
    on_x, on_h, bias = WEIGHTS[name]
    return 1 / (1 + np.exp(-(on_x * x + on_h * h + bias)))


def step(cell: str, x: float, h: float, carry: float) -> dict[str, float]:
    on_x, on_h, _ = WEIGHTS["candidate"]
    if cell == "SimpleRNN":
        return {"h": np.tanh(on_x * x + on_h * h)}
    if cell == "GRU":
        update, reset = gate("update", x, h), gate("reset", x, h)
        candidate = np.tanh(on_x * x + reset * on_h * h)
        h = update * h + (1 - update) * candidate
        return {"update": update, "reset": reset, "candidate": candidate, "h": h}
    gates = {name: gate(name, x, h) for name in ("forget", "input", "output")}
    candidate = np.tanh(on_x * x + on_h * h)
    carry = gates["forget"] * carry + gates["input"] * candidate
    return gates | {"candidate": candidate, "carry": carry, "h": gates["output"] * np.tanh(carry)}


def run(cell: str, inputs: list[int], h: float = 0) -> list[dict[str, float]]:
    steps = [{"h": h}]
    for x in inputs:
        steps.append(step(cell, x, steps[-1]["h"], steps[-1].get("carry", 0)))
    return steps[1:]


def in_two_halves(carried: bool) -> tuple[list[float], list[float]]:
    """The state after each time step of one long pass, and of its second half run on its own."""
    inputs = [1, 0, 0, 1, 0, 0, 0, 0]
    whole = [float(each["h"]) for each in run("SimpleRNN", inputs)]
    second = run("SimpleRNN", inputs[4:], h=whole[3] if carried else 0)
    return whole, [float(each["h"]) for each in second]


STEPS = np.arange(1, len(INPUTS) + 1)


def unrolled() -> Shown:
    states, places = [f"{each['h']:.2f}" for each in run("SimpleRNN", INPUTS)], 1.3 * STEPS + 0.1
    fixed = [
        draw.boxes(places, 5, 0.62, 2.4, base.SHADE),
        draw.words(places, 5, "cell", 19),
        draw.words(places, 1, INPUTS, 24),
        draw.words(0.45, [1, 5.6, 9], ["input x", "state h", "output"], 19),
        *(draw.arrow([(x, 1.8), (x, 3.8)]) for x in places),
        *(draw.arrow([(x, 6.2), (x, 8.2)]) for x in places),
        *(draw.arrow([(x - 0.99, 5), (x - 0.31, 5)], draw.BLUE, 3) for x in places),
    ]
    frames = [
        [
            draw.boxes(places[now], 5, 0.62, 2.4, draw.ORANGE_FILL),
            *fixed,
            draw.words(places, 9, states[: now + 1] + ["?"] * (len(STEPS) - now - 1), 24, name="h"),
            draw.words(places[1:][: now + 1] - 0.67, 5.6, states[:-1][: now + 1], 18, draw.BLUE),
        ]
        for now in range(len(STEPS))
    ]
    picture = draw.playable(draw.board(frames[0], 11, 10), frames)
    return Shown({"One SimpleRNN cell, drawn once for each time step": picture})


def inside(cell: str) -> Shown:
    steps, side = run(cell, INPUTS), {"xaxis": "x2", "yaxis": "y2"}
    states = [each["h"] for each in steps]
    history = [
        base.bars(STEPS, INPUTS, "input x", base.DARKER_SHADE, width=0.5, **side),
        base.line(STEPS, states, "state h", draw.BLUE, 3, **side, mode="lines+markers"),
    ]
    if cell == "LSTM":
        carries = [each["carry"] for each in steps]
        history.append(base.line(STEPS, carries, "carry", draw.PURPLE, 3, "dot", **side))
    colours = (draw.GREY, draw.BLUE, draw.PURPLE)
    for place, (trace, colour) in enumerate(zip(history[:], colours, strict=False)):
        history.append(draw.words(2.5 + 2.3 * place, 1.15, trace["name"], 17, colour, **side))
    # The line falls from left to right here, so the corner under it is free.
    left_over = draw.words(3.85, states[3] - 0.08, f"{states[3]:.2f}", 18, draw.BLUE, **side)
    history.append(left_over | {"textposition": "bottom left"})
    frames = [
        [
            *cell_diagram(cell, WEIGHTS, INPUTS[now], steps[now - 1] if now else {}, steps[now]),
            draw.words(50, 49.5, f"<b>Time step {now + 1}</b>", 18),
            draw.boxes(now + 1, 0, 1, 2.1, "rgba(240, 120, 30, 0.14)") | side,
            *history,
        ]
        for now in range(len(STEPS))
    ]
    picture = draw.board(
        frames[0],
        100,
        52,
        xaxis={"domain": [0, 0.68]},
        xaxis2={"domain": [0.72, 1], "anchor": "y2", "dtick": 1, "title": "time step"},
        yaxis2={"anchor": "x2", "range": [-1.2, 1.3], "tickvals": [-1, 0, 1]},
    )
    code = f'print([round(float(each["h"]), 2) for each in run({cell!r}, INPUTS)])'
    return Shown(
        {f"Inside the {cell} cell": draw.opened_at(draw.playable(picture, frames), "2")},
        {"h": states[3]},
        listing(__name__, code),
    )


def halves(state: str) -> Shown:
    carried = state == "Carried over"
    whole, second = in_two_halves(carried)
    ring = {"size": 20, "symbol": "circle-open", "line": {"width": 3}}
    name = f"second half on its own, state {state.lower()}"
    traces = [
        base.line(STEPS, whole, "one long pass", draw.BLUE, 3, mode="lines+markers"),
        base.line(
            STEPS[4:],
            second,
            name,
            draw.ORANGE,
            0 if carried else 3,
            mode="lines+markers",
            marker=ring,
        ),
        draw.words(5, whole[4] + 0.14, f"{whole[4]:.2f}", 20, draw.BLUE),
        draw.words(5, second[0] - 0.16, f"{second[0]:.2f}", 20, draw.ORANGE),
    ]
    picture = draw.chart(
        traces,
        shapes=[base.stretch(4.5, 8.5, "second half: all inputs are zero")],
        xaxis={"title": "time step", "dtick": 1, "range": [0.5, 8.5]},
        yaxis={"title": "state h", "range": [-0.3, 1.15]},
    )
    numbers = {"whole": whole[4], "second": second[0]}
    code = listing(__name__, f"print(in_two_halves({carried=}))")
    return Shown({"A SimpleRNN's state": picture}, numbers, code)

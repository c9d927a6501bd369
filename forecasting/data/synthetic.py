"""Seeded series with known properties. Each returns [rows] hourly values."""

import numpy as np


def sine(random: np.random.Generator, rows: int = 8_760) -> np.ndarray:
    """A daily wave under noise that no model can predict."""
    return 10 * np.sin(2 * np.pi * np.arange(rows) / 24) + random.normal(0, 2, rows)


def random_walk(random: np.random.Generator, rows: int = 8_760) -> np.ndarray:
    """Independent steps, so that the last value is the best forecast there is."""
    return 500 + random.normal(0, 1, rows).cumsum()


def mackey_glass(random: np.random.Generator, rows: int = 12_000) -> np.ndarray:
    """The chaotic delay equation of Mackey and Glass (1977), with light measurement noise."""
    substeps, delay, settling = 10, 17, 500
    state = [1.2] * (delay * substeps + 1)
    for _ in range((rows + settling) * substeps):
        now, then = state[-1], state[-1 - delay * substeps]
        # Products, unlike powers, round alike everywhere, and chaos magnifies any difference.
        fifth = then * then * then * then * then
        state.append(now + (0.2 * then / (1 + fifth * fifth) - 0.1 * now) / substeps)
    return np.array(state[::substeps][-rows:]) + random.normal(0, 0.01, rows)

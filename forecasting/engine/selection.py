"""Which weights a run keeps. This is the whole rule."""

import numpy as np

STRETCHES = 24
STANDARD_ERRORS = 1.5
STEADY_EPOCHS = 4
STEADY_GAIN = 0.02


def replaces_best(errors: np.ndarray, best: np.ndarray, start: np.ndarray, streak: int) -> bool:
    """Whether the weights at the end of an epoch become the checkpoint.

    Each array is [windows], the error of each window of the validation sample: for these
    weights, for the checkpoint so far, and before training. `streak` counts the epochs in a
    row, this one included, that ended below the start.

    The lowest of many noisy errors is nearly always below the start by luck alone, so the gain
    over the start must also stand out from its variation between stretches of time, or else
    have lasted for several epochs. Those epochs are measured on the same windows and share
    their luck, so lasting vouches only for a gain of some size.
    """
    if not errors.mean() < best.mean():
        return False
    if streak >= STEADY_EPOCHS and errors.mean() < (1 - STEADY_GAIN) * start.mean():
        return True
    gains = [part.mean() for part in np.array_split(start - errors, min(STRETCHES, len(errors)))]
    return bool(np.mean(gains) > STANDARD_ERRORS * np.std(gains) / np.sqrt(max(1, len(gains) - 1)))

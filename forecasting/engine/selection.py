"""Which weights a run keeps. This is the whole rule."""

import numpy as np


def replaces_best(errors: np.ndarray, best: np.ndarray, start: np.ndarray) -> bool:
    """Whether the weights at the end of an epoch become the checkpoint.

    Each argument is [windows], the absolute error of each window of the validation sample in the
    target's units: for these weights, for the checkpoint so far, and for step 0. Early stopping
    counts the epochs since this was last true.
    """
    return bool(errors.mean() < best.mean())

import numpy as np
import pytest

from forecasting.engine.selection import replaces_best

START = np.ones(240)
# Up in one stretch of time and down in the next, so that a small gain cannot stand out.
SWINGS = np.repeat(np.resize([0.3, -0.3], 24), 10)


@pytest.mark.parametrize(
    ("gain", "swings", "streak", "kept"),
    [
        pytest.param(0.01, 0, 1, True, id="small, in every stretch"),
        pytest.param(0.01, SWINGS, 15, False, id="small and uneven, however long it lasts"),
        pytest.param(0.03, SWINGS, 3, False, id="larger and uneven, but brief"),
        pytest.param(0.03, SWINGS, 4, True, id="larger and uneven, and lasting"),
        pytest.param(0.20, SWINGS, 1, True, id="large enough to stand out"),
    ],
)
def test_a_gain_over_the_start_is_kept_only_with_evidence(gain, swings, streak, kept):
    assert replaces_best(START - gain + swings, START, START, streak) is kept


def test_a_clear_gain_does_not_replace_a_better_checkpoint():
    assert not replaces_best(0.6 * START, 0.5 * START, START, streak=9)

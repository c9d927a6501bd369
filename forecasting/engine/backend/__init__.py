"""What `keras.ops` lacks: loops, gradients, compilation and devices, once for each backend."""

from typing import TYPE_CHECKING

import keras

if TYPE_CHECKING or keras.backend.backend() == "tensorflow":
    from forecasting.engine.backend import with_tensorflow as backend
elif keras.backend.backend() == "jax":
    from forecasting.engine.backend import with_jax as backend
else:
    raise ImportError(f"KERAS_BACKEND must be tensorflow or jax, not {keras.backend.backend()}.")

__all__ = ["backend"]

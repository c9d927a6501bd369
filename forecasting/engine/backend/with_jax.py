"""The backend functions on JAX. `with_tensorflow` documents them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import jax

from forecasting.engine import NO_GPU_REASON

VERSIONS = {"jax": jax.__version__}
GPU_INSTALL = 'pip install "jax[cuda12]"'
SIDE_BY_SIDE = False

jax.config.update("jax_default_matmul_precision", "highest")
if NO_GPU_REASON:
    jax.config.update("jax_platforms", "cpu")

compiled = connect = jax.jit
put = jax.device_put
vjp = jax.vjp
unfused = jax.lax.optimization_barrier


def gpus() -> tuple[str, ...]:
    return tuple(device.device_kind for device in jax.devices() if device.platform == "gpu")


def on_device(gpu: bool) -> AbstractContextManager:
    return jax.default_device(jax.devices("gpu" if gpu else "cpu")[0])


def repeat(count: Any, step: Callable, state: Any, first: Any = 0) -> Any:
    return jax.lax.fori_loop(first, count, step, state)


def scan(
    step: Callable,
    carry: Any,
    inputs: Any,
    reverse: bool = False,
    unroll: int = 1,
    skip: Any = None,
) -> Any:
    if skip is None:
        return jax.lax.scan(step, carry, inputs, reverse=reverse, unroll=unroll)
    length = len(jax.tree.leaves(inputs)[0])

    def one(count: Any, state: Any) -> Any:
        index = length - 1 - count if reverse else skip + count
        carry, outputs = step(state[0], jax.tree.map(lambda array: array[index], inputs))
        return carry, jax.tree.map(lambda store, new: store.at[index].set(new), state[1], outputs)

    layout = jax.eval_shape(lambda: jax.lax.scan(step, carry, inputs)[1])
    return repeat(length - skip, one, (carry, jax.tree.map(jax.numpy.zeros_like, layout)))


def with_gradient(forward: Callable, backward: Callable, arguments: Any, constants: Any) -> Any:
    def save(arguments: Any, constants: Any) -> Any:
        result, saved = forward(arguments, constants)
        return result, (arguments, constants, saved)

    call = jax.custom_vjp(lambda *given: forward(*given)[0])
    call.defvjp(save, lambda kept, gradient: (backward(*kept, gradient), None))
    return call(arguments, constants)


def rows(array: Any, indices: Any) -> Any:
    return jax.numpy.take(array, indices, axis=0, mode="clip")

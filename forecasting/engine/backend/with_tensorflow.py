"""The backend functions on TensorFlow. `with_jax` has the same ones."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from itertools import count as count_up
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python.xla import dynamic_update_slice, optimization_barrier
from tensorflow.python.eager import record

from forecasting.engine import NO_GPU_REASON, THREADS

VERSIONS = {"tensorflow": tf.__version__}
GPU_INSTALL = 'pip install "tensorflow[and-cuda]"'
SIDE_BY_SIDE = True  # whether `connect` runs independent compiled calls on separate cores
# Stores that start out equal would be made once and then copied, which is slower than filling.
_FILLERS = count_up()

# Shards keep the cores busy already. XLA would also split any operation that reads a large array
# among them, such as an embedding's lookup in each time step, and mostly wait for its threads.
_UNSPLIT = "--xla_disable_hlo_passes=cpu-parallel-task-assigner"
if _UNSPLIT not in os.environ.get("XLA_FLAGS", ""):
    os.environ["XLA_FLAGS"] = f"{_UNSPLIT} {os.environ.get('XLA_FLAGS', '')}".strip()
tf.get_logger().setLevel("ERROR")
tf.config.experimental.enable_tensor_float_32_execution(False)
with suppress(RuntimeError):  # The caller has used TensorFlow already, and keeps its own threads.
    tf.config.threading.set_inter_op_parallelism_threads(THREADS)
    tf.config.threading.set_intra_op_parallelism_threads(THREADS)
if NO_GPU_REASON:
    tf.config.set_visible_devices([], "GPU")
# The graphs hold little but compiled calls, so optimising them only delays the first step.
tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


def gpus() -> tuple[str, ...]:
    """The names of the GPUs that the library lists, whether or not they work."""
    details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
    return tuple(detail.get("device_name", "GPU") for detail in details)


def on_device(gpu: bool) -> AbstractContextManager:
    return tf.device("/GPU:0" if gpu else "/CPU:0")


def put(array: Any) -> Any:
    """Copy an array to the present device."""
    return tf.identity(array)


def compiled(function: Callable) -> Callable:
    """One XLA program."""
    return tf.function(function, jit_compile=True, autograph=False)


def connect(function: Callable) -> Callable:
    """A graph of calls to compiled functions, free of Python once it runs."""
    return tf.function(function, autograph=False)


def repeat(count: Any, step: Callable, state: Any, first: Any = 0) -> Any:
    """`state = step(index, state)`, for `range(first, count)`, perhaps known only when running."""
    return tf.while_loop(
        lambda index, _: index < count,
        lambda index, state: (index + 1, step(index, state)),
        (first, state),
        parallel_iterations=1,
    )[1]


def scan(
    step: Callable,
    carry: Any,
    inputs: Any,
    reverse: bool = False,
    unroll: int = 1,
    skip: Any = None,
) -> Any:
    """`carry, output = step(carry, input)` along the first axis; gives the carry and the outputs.

    Inputs, outputs and the carry may be nested lists of tensors. The first `skip` inputs, a number
    that may be known only when running, are passed over, and their outputs are arbitrary.
    """
    length = tf.nest.flatten(inputs)[0].shape[0]
    traced = tf.function(step, autograph=False).get_concrete_function(
        *tf.nest.map_structure(tf.TensorSpec.from_tensor, (carry, _at(inputs, 0)))
    )
    layout = traced.structured_outputs[1]
    stores = [tf.fill((length, *o.shape), float(next(_FILLERS))) for o in tf.nest.flatten(layout)]

    def run(first: Any, count: int, state: Any) -> Any:
        carry, stores = state
        for offset in range(count):
            index = length - 1 - offset - first if reverse else first + offset
            carry, outputs = traced(carry, _at(inputs, index))
            pairs = zip(stores, tf.nest.flatten(outputs), strict=True)
            stores = [_write(store, index, output) for store, output in pairs]
        return carry, stores

    if skip is not None:
        # Only the loop's own counter may enter an index, or each `skip` would be compiled anew.
        first, count = (0, length - skip) if reverse else (skip, length)
        carry, stores = repeat(count, lambda k, state: run(k, 1, state), (carry, stores), first)
        return carry, tf.nest.pack_sequence_as(layout, stores)
    blocks, rest = divmod(length, unroll)
    state = repeat(blocks, lambda index, state: run(index * unroll, unroll, state), (carry, stores))
    carry, stores = run(length - rest, rest, state)
    return carry, tf.nest.pack_sequence_as(layout, stores)


def _write(store: Any, index: Any, value: Any) -> Any:
    return dynamic_update_slice(store, value[None], [index] + [0] * len(value.shape))


def _at(inputs: Any, index: Any) -> Any:
    return tf.nest.map_structure(lambda tensor: tensor[index], inputs)


def vjp(function: Callable, *arguments: Any) -> tuple[Any, Callable]:
    """The function's result, and the map from the result's gradient to its arguments'."""
    with tf.GradientTape() as tape:
        tape.watch(arguments)
        result = function(*arguments)
    return result, lambda gradient: tape.gradient(
        result, arguments, gradient, unconnected_gradients="zero"
    )


def with_gradient(forward: Callable, backward: Callable, arguments: Any, constants: Any) -> Any:
    """`result, saved = forward(arguments, constants)`, with a gradient of our own.

    `backward(arguments, constants, saved, gradient)` gives the gradient of `arguments`.
    """
    # `tf.custom_gradient` would register the graph for good, and a worker would grow with each.
    with record.stop_recording():
        result, saved = forward(arguments, constants)
    outputs = tf.nest.flatten(result)

    def gradient_of_arguments(*gradients: Any) -> Any:
        pairs = zip(gradients, outputs, strict=True)
        filled = [tf.zeros_like(output) if given is None else given for given, output in pairs]
        gradient = tf.nest.pack_sequence_as(result, filled)
        return tf.nest.flatten(backward(arguments, constants, saved, gradient))

    record.record_operation(
        "with_gradient", outputs, tf.nest.flatten(arguments), gradient_of_arguments
    )
    return result


def unfused(array: Any) -> Any:
    """The array, worked out in full before anything reads it."""
    return optimization_barrier(array)[0]


def rows(array: Any, indices: Any) -> Any:
    """`array[indices]`, without the cost of allowing for negative ones."""
    return tf.gather(array, indices)

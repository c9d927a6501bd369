"""The compiled functions: from where windows lie to updated weights, and to outputs.

Only shapes are built in. Rates, seeds, masks and the series themselves are arguments, and so is
the length of a usual window.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache, reduce
from operator import add
from typing import Any

import numpy as np
from keras import ops, tree

from forecasting.engine import optimizer
from forecasting.engine.backend import backend
from forecasting.engine.cells import Tensor
from forecasting.engine.forward import Forward
from forecasting.engine.sharding import Sharding
from forecasting.engine.weights import unflatten
from forecasting.models import dropout
from forecasting.models.network import Network
from forecasting.models.objectives import Objective
from forecasting.windows.datasets import Inputs, WindowSet, window_name

CACHED = 16
FEWEST_ROWS = 65_536
MOST_PADDED_ROWS = 2_000_000  # A copy of a longer table takes more time than compiling for it.
# Loops pass over the spare samples, but the stores for them are still cleared in every update.
PADDED_SAMPLES = (16, 192)
GATHERED_AT_ONCE = 8  # samples
SPARE = -(2**30)  # the offset of a sample that is no part of the window


def capacity(rows: int) -> int:
    """The rows that an input is padded to, so that series of a like length share their programs."""
    if rows > MOST_PADDED_ROWS:
        return rows
    grain = max(FEWEST_ROWS, 1 << max(0, rows.bit_length() - 3))
    return grain * -(-rows // grain)


def padded(network: Network) -> Network:
    """The network whose programs serve this one at every lookback of a like length."""
    lengths = [n for n in PADDED_SAMPLES if n >= network.signature.samples]
    return network.padded_to(lengths[0]) if lengths else network


def padded_inputs(inputs: dict[str, list[Tensor]], network: Network) -> dict[str, list[Tensor]]:
    """`put_inputs`, with spare samples before the window to fill a network of `any_length`."""
    if not network.any_length:
        return inputs
    values, offsets, scalings = inputs["past"]
    spare = np.full(network.signature.samples - len(offsets), SPARE, np.int32)
    return inputs | {"past": [values, backend.put(np.concatenate([spare, offsets])), scalings]}


def _spare_samples(network: Network, inputs: Any) -> Tensor | None:
    return ops.sum(ops.cast(inputs["past"][1] == SPARE, "int32")) if network.any_length else None


def put_inputs(inputs: Inputs) -> dict[str, list[Tensor]]:
    """The inputs on the present device, where they stay for a whole job."""
    placed = {}
    for name, source in inputs.items():
        values = np.asarray(source.values, np.float32)
        if spare := capacity(len(values)) - len(values):
            values = np.pad(values, ((0, spare), (0, 0)))
        arrays = (values, source.offsets.astype(np.int32), source.scalings.astype(np.int32))
        placed[name] = [backend.put(array) for array in arrays]
    return placed


def columnwise(windows: WindowSet) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The `places` and `fields` that `gather` takes, with the windows along the last axis."""
    fields = {"scaling": np.stack([windows.centres.T, windows.gains.T], dtype=np.float32)}
    if windows.guides.shape[-1]:
        fields["guides"] = np.moveaxis(windows.guides, 0, -1)
    return np.stack([windows.origins, windows.first_rows]).astype(np.int32), fields


def gather(
    inputs: Any, places: Tensor, fields: dict[str, Tensor], skip: Tensor | None = None
) -> tuple[Any, Tensor]:
    """Cut a batch of windows on the device, as `datasets.Input.read` does on the host.

    Returns:
        Each input [samples, columns, batch], and [samples, 1, batch] that is 0 at the
        window's padding. The oldest `skip` samples of the past are not read, and are arbitrary.
    """
    origins, first_rows = ops.unstack(places)
    centres, gains = ops.unstack(fields["scaling"])

    def cut(name: str) -> list[Tensor]:
        values, offsets, scalings = inputs[name]
        centre, gain = backend.rows(centres, scalings), backend.rows(gains, scalings)

        def read(offsets: Tensor) -> list[Tensor]:
            # Whole rows, a window at a time, come from memory much faster than single numbers.
            rows = ops.maximum(origins[:, None] + offsets, first_rows[:, None])
            found = ops.transpose(backend.unfused(backend.rows(values, rows)), (1, 2, 0))
            real = ops.cast(offsets[:, None] + origins >= first_rows, "float32")[:, None]
            return [(found - centre) * gain * real, real]

        if skip is None or name != "past":
            return read(offsets)
        blocks = ops.reshape(offsets, (-1, GATHERED_AT_ONCE))
        _, parts = backend.scan(
            lambda none, block: (none, read(block)), [], blocks, skip=skip // GATHERED_AT_ONCE
        )
        return [ops.reshape(part, (-1, *part.shape[2:])) for part in parts]

    windows, present = {}, {}
    for name in inputs:
        windows[name], present[name] = cut(name)
    if "guides" in fields:
        known = [windows["future"]] if "future" in windows else []
        windows["future"] = ops.concatenate([*known, fields["guides"]], axis=1)
    return windows, present[window_name(inputs)]


@lru_cache(CACHED)
def trainer(
    network: Network, sharding: Sharding, objective: Objective, placement: Hashable
) -> Callable:
    """`(state, inputs, count, feed) -> (state, sound)`: the feed's first `count` updates.

    `sound` counts the updates that left the weights finite. `placement` names the device and the
    arguments' sizes, so that each compiled program is one entry of this cache.
    """
    per_window, per_batch = dropout.sites(network)

    def shard_gradient(vector: Tensor, inputs: Any, batch_keep: Tensor, shard: Any) -> Tensor:
        places, fields = shard
        skip = _spare_samples(network, inputs)
        windows, present = gather(inputs, places, fields, skip)
        keep = unflatten(per_window.shapes, fields["keep"]) | unflatten(
            per_batch.shapes, batch_keep
        )

        def loss(vector: Tensor) -> Tensor:
            weights = unflatten(network.weights, vector)
            forward = Forward(network, weights, keep, unroll=sharding.unroll, skip=skip)
            outputs = forward(windows, present)
            targets, error_weights, shares = ops.unstack(fields["targets"])
            return ops.sum(objective.losses(ops, outputs, targets, error_weights) * shares)

        return backend.vjp(loss, vector)[1](ops.ones((), "float32"))[0]

    @backend.compiled
    def thread_gradient(vector: Tensor, inputs: Any, batch_keep: Tensor, shards: Any) -> Tensor:
        def add_shard(index: Any, total: Tensor) -> Tensor:
            shard = tree.map_structure(lambda part: part[index], shards)
            return total + shard_gradient(vector, inputs, batch_keep, shard)

        zeros = ops.zeros_like(vector)
        if sharding.shards == 1:
            return add_shard(0, zeros)
        return backend.repeat(sharding.shards, add_shard, zeros)

    @backend.compiled
    def descend(state: Any, sound: Tensor, gradients: list[Tensor], coefficients: Tensor) -> Any:
        state = optimizer.apply(state, reduce(add, gradients), coefficients)
        return state, sound + ops.cast(ops.isfinite(ops.sum(state[0])), "float32")

    def updates(state: Any, inputs: Any, count: Tensor, feed: Any) -> Any:
        def update(index: Tensor, carry: Any) -> Any:
            threads, keep, coefficients = tree.map_structure(
                lambda part: backend.rows(part, index), feed
            )
            gradients = [thread_gradient(carry[0][0], inputs, keep, each) for each in threads]
            return descend(*carry, gradients, coefficients)

        return backend.repeat(count, update, (state, ops.zeros((), "float32")))

    return (backend.compiled if sharding.fused else backend.connect)(updates)


@lru_cache(CACHED)
def predictor(network: Network, sharding: Sharding, placement: Hashable) -> Callable:
    """`(vector, inputs, count, threads) -> outputs` for the first `count` shards of each thread.

    A thread's outputs are [shards, steps * targets, width, windows].
    """
    steps, targets, width = network.signature.output_shape

    @backend.compiled
    def thread(vector: Tensor, inputs: Any, count: Tensor, shards: Any) -> Tensor:
        weights, skip = unflatten(network.weights, vector), _spare_samples(network, inputs)

        def predict_shard(index: Tensor, outputs: Tensor) -> Tensor:
            places, fields = tree.map_structure(lambda part: part[index], shards)
            windows = gather(inputs, places, fields, skip)
            output = Forward(network, weights, unroll=sharding.unroll, skip=skip)(*windows)
            return ops.slice_update(outputs, ops.stack([index, 0, 0, 0]), output[None])

        shape = (sharding.shards, steps * targets, width, sharding.width)
        return backend.repeat(count, predict_shard, ops.zeros(shape, "float32"))

    return backend.connect(
        lambda vector, inputs, count, threads: [
            thread(vector, inputs, count, each) for each in threads
        ]
    )


@lru_cache(CACHED)
def simulator(network: Network, placement: Hashable) -> Callable:
    """`(vector, inputs, window, states) -> (outputs, states)` for one chunk of a long pass.

    The outputs are [steps * targets, width, 1], and the states are as `Forward` keeps them.
    Padding is always skipped, so that the state is still zero at the first real sample.
    """
    masked = replace(network, masking=True)

    @backend.compiled
    def chunk(vector: Tensor, inputs: Any, window: Any, states: Any) -> Any:
        forward = Forward(masked, unflatten(network.weights, vector), initial=states)
        return forward(*gather(inputs, *window)), forward.states

    return chunk


def cache_load(*others: Any) -> float:
    """The most programs that were compiled for one cache, as a multiple of what it holds."""
    caches = (trainer, predictor, simulator, *others)
    return max(cache.cache_info().misses for cache in caches) / CACHED


def warm_up() -> None:
    """The first use of the tracer and the compiler is slow, whatever they are used on."""

    def tiny(x: Tensor) -> Tensor:
        return backend.scan(lambda carry, row: (ops.tanh(carry + row), []), x[0], x)[0]

    with backend.on_device(gpu=False):
        backend.compiled(tiny)(np.ones((2, 8), np.float32))

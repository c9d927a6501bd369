"""Time a whole training step, from window indices to updated weights, against the peers.

    python -m benchmarks.training_step [steps] [epoch] [untuned] [--device gpu] [--only TEXT]

Contestants take turns within one process, and every figure is a median. Run it on an idle machine.
"""

import argparse
import math
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from statistics import geometric_mean, median

import numpy as np

from benchmarks import contestants
from benchmarks.contestants import Case, Steps
from benchmarks.reporting import header, row
from forecasting.config.training import Training
from forecasting.engine import THREADS, devices, programs
from forecasting.engine.backend import backend
from forecasting.models import specs
from forecasting.worker.process import HUGE_PAGES

TUNED = [
    Case("LSTM 16", specs.Lstm(units=(16,))),
    Case("LSTM 32, recurrent dropout", specs.Lstm(recurrent_dropout=0.25)),
    Case("2 x GRU 32, recurrent dropout", specs.Gru(units=(32, 32), recurrent_dropout=0.5)),
    Case("GRU 32, 128 x 240", specs.Gru(), batch=128, samples=240),
]
UNTUNED = [
    *(Case(f"GRU 32, batch {n:,}", specs.Gru(), batch=n) for n in (16, 1_024)),
    *(Case(f"GRU 32, samples {n:,}", specs.Gru(), samples=n) for n in (12, 1_000)),
    *(Case(f"GRU 32, columns {n}", specs.Gru(), columns=n) for n in (1, 100)),
    *(Case(f"GRU {n}", specs.Gru(units=(n,))) for n in (8, 256)),
    Case("GRU 32, horizon 96", specs.Gru(), horizon=96),
    *(Case(f"`{name}`", spec()) for name, spec in specs.MODELS.items() if spec.is_network),
]
PEERS = {
    "textbook Keras": contestants.textbook,
    "Keras, `jit_compile`": contestants.keras_compiled,
    "Keras, `unroll`": contestants.keras_unrolled,
    "PyTorch": contestants.pytorch,
}
# Compiling a whole unrolled window takes minutes, so this one joins only when asked.
SLOW_PEERS = {"Keras, both": contestants.keras_both}


def race(entries: dict[str, Callable[[], Steps]], rounds: int, turn: float) -> list[list[float]]:
    """For each entry, the seconds per step, and the seconds from nothing to its first step."""
    runners, first, counts = [], [], []
    for make in entries.values():
        began = time.perf_counter()
        runners.append(run := make())
        run(1)
        first.append(time.perf_counter() - began)
        counts.append(max(1, round(turn / run(1))))
    times: list[list[float]] = [[] for _ in runners]
    for _ in range(rounds):
        for run, count, seconds in zip(runners, counts, times, strict=True):
            time.sleep(0.02)  # Lets the last contestant's threads stop spinning.
            seconds.append(run(count) / count)
    return [[median(seconds) for seconds in times], first]


def milliseconds(seconds: Iterable[float]) -> list[str]:
    return [f"{1e3 * each:,.1f}" if each > 0.002 else f"{1e3 * each:.2f}" for each in seconds]


def entries(case: Case, device: str, peers: dict) -> dict[str, Callable[[], Steps]]:
    makers = {"Lookback": contestants.lookback, **peers}
    return {name: lambda make=make: make(case, device) for name, make in makers.items()}


def gigaflops(case: Case, seconds: float) -> str:
    """Counted as usual, the backward pass as twice the forward one."""
    return f"{3 * case.network.flops * case.batch / seconds / 1e9:,.0f}"


def steps(cases: list[Case], options: argparse.Namespace) -> None:
    peers = PEERS | (SLOW_PEERS if options.slow_peers else {})
    columns = ("Lookback", *peers, "against the fastest", "against the textbook", "GFLOP/s")
    header("a training step, ms", *columns)
    ratios = []
    for case in cases:
        (ours, *others), _ = race(entries(case, options.device, peers), options.rounds, 0.3)
        ratios.append(min(others) / ours)
        gains = (f"{ratios[-1]:.2f}x", f"{others[0] / ours:.1f}x")
        row((case.label, *milliseconds([ours, *others]), *gains, gigaflops(case, ours)))
    size = 8_192 if options.device == "gpu" else 2_048
    (seconds,), _ = race({"": lambda: contestants.matrix_products(size, options.device)}, 3, 0.3)
    print(
        f"\nAgainst the fastest peer: geometric mean {geometric_mean(ratios):.2f}x, least "
        f"{min(ratios):.2f}x. Large matrix products run at {2 * size**3 / seconds / 1e9:,.0f} "
        "GFLOP/s here."
    )


def epoch(cases: list[Case], options: argparse.Namespace) -> None:
    """One real epoch each, compiling included, then the error on every validation window."""
    header("an epoch with validation, s", "Lookback", "textbook Keras", "gain")
    cuts = (contestants.TRAIN_ROWS, contestants.TRAIN_ROWS + contestants.VALIDATION_ROWS)
    for case in cases:
        train, validation = case.examples(), case.examples(*cuts)
        contestants.forget_programs()
        began = time.perf_counter()
        ours = contestants.learner(case, options.device)
        contestants.advance(ours, -(-len(train.windows) // case.batch))
        outputs = np.concatenate(list(ours.outputs(validation.windows)))
        assert np.isfinite(validation.targets.error(outputs[..., 0]))
        middle = time.perf_counter()
        contestants.keras_model(case).fit(
            contestants.textbook_dataset(case),
            validation_data=contestants.textbook_dataset(case, *cuts),
            shuffle=False,
            verbose=0,
        )
        fast, slow = middle - began, time.perf_counter() - middle
        row((case.label, f"{fast:.1f}", f"{slow:.1f}", f"{slow / fast:.1f}x"))


def untuned(cases: list[Case], options: argparse.Namespace) -> None:
    """Each starts from nothing. The last columns add up the first step and those that follow."""
    programs.warm_up()  # As a worker does before its first job.
    recipe = Training()
    length = recipe.epochs * recipe.epoch_updates(contestants.TRAIN_ROWS)
    columns = ("Lookback, ms", "stock Keras, ms", "gain", "first step: Lookback, s", "Keras, s")
    header("shape", *columns, "ahead from step", f"gain over {length} steps")
    for case in cases:
        contestants.forget_programs()
        both = entries(case, options.device, {"stock": contestants.keras_stock})
        (ours, theirs), first = race(both, min(3, options.rounds), 0.2)
        ahead = 1 + max(0, math.ceil((first[0] - first[1]) / (theirs - ours)))
        whole = (first[1] + (length - 1) * theirs) / (first[0] + (length - 1) * ours)
        steady = *milliseconds([ours, theirs]), f"{theirs / ours:.1f}x"
        starts = *(f"{seconds:.1f}" for seconds in first), ahead if ours < theirs else "never"
        row((case.label, *steady, *starts, f"{whole:.1f}x"))


PARTS = {"steps": (steps, TUNED), "epoch": (epoch, TUNED[:3]), "untuned": (untuned, UNTUNED)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--only", default="", help="keep the shapes whose label holds this text")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contestant")
    parser.add_argument("--slow-peers", action="store_true", help="add jit_compile with unroll")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if options.device == "gpu" and devices.no_gpu_reason():
        parser.error(devices.no_gpu_reason())
    hardware = backend.gpus()[0] if options.device == "gpu" else f"{THREADS} cores"
    versions = ", ".join(f"{name} {version}" for name, version in backend.VERSIONS.items())
    load = f", load {os.getloadavg()[0]:.1f} at the start" if hasattr(os, "getloadavg") else ""
    print(f"{hardware}, {platform.system()}, {versions}{load}.")
    print("Batches are 256 windows of 120 samples and 14 columns unless stated.")
    with backend.on_device(options.device == "gpu"):
        for name in options.parts or PARTS:
            part, cases = PARTS[name]
            if name == "epoch" and "tensorflow" not in backend.VERSIONS:
                print("\nThe textbook's epoch needs TensorFlow, and is left out.")
            elif chosen := [case for case in cases if options.only in case.label]:
                part(chosen, options)


if __name__ == "__main__":
    if not HUGE_PAGES.keys() <= os.environ.keys():  # as in a worker, and for the peers too
        sys.exit(subprocess.call(sys.orig_argv, env=os.environ | HUGE_PAGES))
    main()

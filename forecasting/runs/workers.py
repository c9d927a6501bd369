"""Worker processes on this machine, started ahead of need and reused."""

import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Hashable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, Protocol

import psutil

from forecasting.errors import InputError
from forecasting.experiment import wire
from forecasting.experiment.jobs import Checkpoint, Failed, Point, Ready, Stop

STOP_GRACE_SECONDS = 1.2
POLL_SECONDS = 0.1
WORKER_BYTES = 1.5e9
MAX_WORKERS = 16
LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or psutil.Process().nice() + 5

ShouldStop = Callable[[], bool]


class JobFailed(InputError):
    """The worker could not do a job; the message is for the user."""


class WorkerLost(JobFailed):
    """The worker died in mid-job."""


class JobStopped(Exception):
    """A job was stopped before it had an answer."""


class Workers(Hashable, Protocol):
    @property
    def size(self) -> int:
        """How many runs to train side by side."""

    def warm_up(self) -> None: ...

    def devices(self, wait: bool = True) -> Ready | None:
        """The GPUs that workers see; None while that is not known and `wait` is off."""

    def run(self, job: Any, should_stop: ShouldStop) -> Generator[Any, None, None]:
        """The job's events, the last of which is its answer."""


def never() -> bool:
    return False


def answer(workers: Workers, job: Any, should_stop: ShouldStop = never) -> Any:
    *_, last = workers.run(job, should_stop)
    return last


def checked(event: Any, stopping: bool) -> Any:
    if isinstance(event, Failed):
        raise JobStopped if stopping else JobFailed(event.message)
    return event


class Worker:
    """One subprocess. It exits by itself when its standard input closes with this process."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            # -P keeps a user's own keras.py or random.py in the current folder off the path.
            [sys.executable, "-P", "-m", "forecasting.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("LOOKBACK_DEBUG") else subprocess.DEVNULL,
            env=os.environ | environment,
        )
        with suppress(psutil.Error):  # Training takes every core, and pages must still answer.
            psutil.Process(self.process.pid).nice(LOW_PRIORITY)
        self.ready: Ready | None = None
        self.started = threading.Event()
        self.busy = False
        self._failure = "The training process could not start. Set LOOKBACK_DEBUG=1 to see why."
        self._events: queue.Queue[Any] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def wait_until_ready(self, should_stop: ShouldStop) -> Ready:
        while not self.started.wait(POLL_SECONDS):
            if should_stop():
                raise JobStopped
        if self.ready is None:
            raise JobFailed(self._failure)
        return self.ready

    def run(self, job: Any, should_stop: ShouldStop) -> Generator[Any, None, None]:
        self.wait_until_ready(should_stop)
        self._send(job)
        deadline, answered = None, False
        try:
            while not answered:
                if deadline is None and should_stop():
                    self._send(Stop())
                    deadline = time.monotonic() + STOP_GRACE_SECONDS
                # Compiling cannot be interrupted, so a worker that does not answer is killed.
                if deadline and time.monotonic() > deadline:
                    raise JobStopped
                with suppress(queue.Empty):
                    event = self._events.get(timeout=POLL_SECONDS)
                    if event is None:
                        raise WorkerLost("The training process was killed or ran out of memory.")
                    answered = not isinstance(event, Point | Checkpoint)
                    yield checked(event, stopping=deadline is not None)
        finally:
            if not answered:
                self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.communicate()

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        with suppress(OSError):  # A dead worker is noticed where its events are read.
            wire.write(self.process.stdin, message)

    def _listen(self) -> None:
        assert self.process.stdout
        try:
            with suppress(OSError, ValueError, EOFError):
                first = wire.read(self.process.stdout)
                if isinstance(first, Failed):
                    self._failure = first.message
                else:
                    self.ready = first
                self.started.set()
                while (event := wire.read(self.process.stdout)) is not None:
                    self._events.put(event)
        finally:
            self.started.set()
            self._events.put(None)


class LocalWorkers:
    """One worker for each run that fits the machine, and a spare so that forecasts never queue."""

    def __init__(self) -> None:
        self._cores = len(getattr(psutil.Process(), "cpu_affinity", list)()) or os.cpu_count() or 1
        by_memory = int(psutil.virtual_memory().total / 2 // WORKER_BYTES)
        # One run keeps about four cores busy; beyond that, more runs at once are the better use.
        self._cpu_size = max(1, min(self._cores // 4, by_memory, MAX_WORKERS))
        self._workers: dict[int, Worker] = {}
        self._ready: Ready | None = None
        self._freed = threading.Condition()

    @property
    def size(self) -> int:
        return len(self._ready.gpus) if self._ready and self._ready.gpus else self._cpu_size

    def warm_up(self) -> None:
        with self._freed:
            self._worker(0)

    def devices(self, wait: bool = True) -> Ready | None:
        if self._ready is None:
            with self._freed:
                first = self._worker(0)
            self._ready = first.wait_until_ready(never) if wait else first.ready
        return self._ready

    def run(self, job: Any, should_stop: ShouldStop) -> Generator[Any, None, None]:
        worker = self._lease(should_stop)
        try:
            yield from worker.run(job, should_stop)
        finally:
            with self._freed:
                self._ready = self._ready or worker.ready
                worker.busy = False
                self._freed.notify()

    def close(self) -> None:
        with self._freed:
            while self._workers:
                self._workers.popitem()[1].kill()

    def _lease(self, should_stop: ShouldStop) -> Worker:
        with self._freed:
            while not should_stop():
                for slot in range(self.size + 1):
                    if not (worker := self._worker(slot)).busy:
                        worker.busy = True
                        return worker
                self._freed.wait(POLL_SECONDS)
        raise JobStopped

    def _worker(self, slot: int) -> Worker:
        worker = self._workers.get(slot)
        if worker is None or not (worker.busy or worker.alive):
            threads = os.environ.get("LOOKBACK_THREADS", str(self._cores // self._cpu_size))
            environment = {"LOOKBACK_THREADS": threads}
            if self._ready and (gpus := len(self._ready.gpus)):
                visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(gpus)))
                environment["CUDA_VISIBLE_DEVICES"] = visible.split(",")[slot % gpus]
            worker = self._workers[slot] = Worker(environment)
        return worker


@cache
def local_workers() -> LocalWorkers:
    """The workers that this process shares between all its callers."""
    return LocalWorkers()


@cache
def workers_at(ray_address: str | None) -> Workers:
    """A Ray cluster's workers, or without an address this machine's."""
    if not ray_address:
        return local_workers()
    return import_module("forecasting.runs.cluster").RayWorkers(ray_address)

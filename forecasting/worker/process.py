"""One worker process, as its owner sees it."""

import logging
import os
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from typing import IO, Any

import psutil

from forecasting.locations import import_path
from forecasting.worker import wire
from forecasting.worker.pool import (
    POLL_SECONDS,
    JobFailed,
    JobStopped,
    ShouldStop,
    Stopper,
    WorkerLost,
)
from forecasting.worker.protocol import Checkpoint, Failed, Point, Ready, Stop

# -P keeps a user's own keras.py or random.py in the current folder off the path.
COMMAND = [sys.executable, "-P", "-m", "forecasting.worker"]
# This variable hides every GPU from the engine. Its value is the reason, to be shown to the user.
CPU_ONLY = "LOOKBACK_NO_GPU"
# Windows are read from all over a large table, which is faster in 2 MB pages. glibc reads this
# when a process starts, and other systems ignore it.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
STOP_GRACE_SECONDS = 1.2
LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or psutil.Process().nice() + 5
# The exit codes of a process that somebody ended, which is no fault of its GPU.
_ENDED = {-getattr(signal, "SIGKILL", signal.SIGTERM), -signal.SIGTERM, -signal.SIGINT}


class Worker:
    """One subprocess. It exits by itself when its standard input closes with this process.

    A bad GPU can fail a worker's start or crash it. The worker then starts once more, on the CPU
    alone, and gives the first failure as its reason for having no GPU.
    """

    def __init__(self, environment: dict[str, str]) -> None:
        self.ready: Ready | None = None
        self.started = threading.Event()
        self.busy = False
        self._environment = HUGE_PAGES | dict(os.environ) | import_path() | environment
        self._failure = "The training process was ended while it started."
        self._events: queue.Queue[Any] = queue.Queue()
        self._killed = False
        self._launching = threading.Lock()
        self._launch()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self.started.is_set() or (bool(self.ready) and self.process.poll() is None)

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
        # Compiling cannot be interrupted, so a worker that does not answer is killed.
        stopper = Stopper(should_stop, lambda: self._send(Stop()), STOP_GRACE_SECONDS)
        answered = False
        try:
            while not answered:
                stopper.poll()
                with suppress(queue.Empty):
                    event = self._events.get(timeout=POLL_SECONDS)
                    if event is None:
                        raise WorkerLost("The training process was killed or ran out of memory.")
                    answered = not isinstance(event, Point | Checkpoint)
                    yield stopper.checked(event)
        finally:
            if not answered:
                self.kill()

    def kill(self) -> None:
        with self._launching:
            self._killed = True
            self.process.kill()
        self.process.wait()

    def _launch(self) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, env=self._environment
        )
        with suppress(psutil.Error):  # Training takes every core, and pages must still answer.
            psutil.Process(self.process.pid).nice(LOW_PRIORITY)
        self._last_lines: deque[str] = deque(maxlen=3)
        self._error_reader = threading.Thread(
            target=_read_errors, args=(self.process.stderr, self._last_lines), daemon=True
        )
        self._error_reader.start()

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # A dead worker is noticed where its events are read.
            wire.write(self.process.stdin, message)

    def _receive(self) -> Any:
        """The next message, or None once the process has gone."""
        assert self.process.stdout
        with suppress(OSError, ValueError, EOFError):
            return wire.read(self.process.stdout)
        return None

    def _listen(self) -> None:
        try:
            self.ready = self._await_start() or self._start_on_cpu()
            self.started.set()
            while self.ready and (event := self._receive()) is not None:
                self._events.put(event)
        finally:
            self.started.set()
            self._events.put(None)
            self._close()

    def _await_start(self) -> Ready | None:
        first = self._receive()
        if isinstance(first, Ready):
            return first
        self._close()
        self._error_reader.join(timeout=1)
        crash = f"The training process crashed as it started (code {self.process.returncode})."
        said = " ".join([crash, *self._last_lines])
        self._failure = first.message if isinstance(first, Failed) else said
        return None

    def _start_on_cpu(self) -> Ready | None:
        reason = self._failure.replace("\0", " ")
        with self._launching:
            if self._killed or self.process.returncode in _ENDED or self._environment.get(CPU_ONLY):
                return None
            self._environment[CPU_ONLY] = reason
            self._launch()
        if ready := self._await_start():
            logging.getLogger(__name__).warning("Training on the CPU. %s", reason)
        return ready

    def _close(self) -> None:
        """The process exits as soon as it sees its input close."""
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()
        self.process.wait()


def _read_errors(stream: IO[bytes], last_lines: deque[str]) -> None:
    """Keep the end of a process's error output, which is all that a crash leaves."""
    with stream:
        for raw in stream:
            line = raw.decode(errors="replace").rstrip()
            last_lines.append(line[:300])
            if os.environ.get("LOOKBACK_DEBUG"):
                print(line, file=sys.stderr)

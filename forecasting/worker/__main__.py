"""`python -m forecasting.worker`: `wire` messages bring jobs on stdin and take events to stdout."""

import os
import signal
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import IO, Any

from forecasting.experiment import wire
from forecasting.experiment.jobs import Failed, Stop
from forecasting.worker import startup


def listen(stream: IO[bytes], inbox: SimpleQueue[tuple[Any, threading.Event]]) -> None:
    """Queue each job with a stop flag of its own, so that a late Stop cannot hit the next one."""
    stop = threading.Event()
    try:
        while (message := wire.read(stream)) is not None:
            if isinstance(message, Stop):
                stop.set()
            else:
                stop = threading.Event()
                inbox.put((message, stop))
    except Exception:  # Nothing after an unreadable message can be trusted.
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # The owner is gone, and a compiler cannot be interrupted more gently.


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints, from Python or from C, goes to stderr.
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    inbox: SimpleQueue[tuple[Any, threading.Event]] = SimpleQueue()
    threading.Thread(target=listen, args=(sys.stdin.buffer, inbox), daemon=True).start()
    try:
        try:
            ready = startup.load()
            from forecasting.worker.jobs import run
        except Exception as error:
            traceback.print_exc()
            wire.write(events, Failed(f"The engine could not start: {error}"))
            os._exit(1)
        wire.write(events, ready)
        while True:
            job, stop = inbox.get()
            for event in run(job, stop.is_set):
                wire.write(events, event)
            del job  # An idle worker holds no table.
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main()

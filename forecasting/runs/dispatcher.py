"""The server's thread that takes runs from the queue as workers come free."""

import threading
from contextlib import suppress

from forecasting.errors import InputError
from forecasting.runs import queue
from forecasting.runs.database import Database
from forecasting.runs.executing import execute
from forecasting.runs.run import Run
from forecasting.runs.workers import Workers

# Another process may have queued a run, or died, without telling this one.
LOOK_AGAIN_SECONDS = 1.0


class Dispatcher:
    def __init__(self, database: Database, workers: Workers, limit: float | None = None) -> None:
        self.database, self.workers, self._limit = database, workers, limit
        self._running: set[str] = set()
        self._wake = threading.Event()
        self._closed = False
        threading.Thread(target=self._dispatch, daemon=True, name="dispatcher").start()

    def wake(self) -> None:
        """Look at the queue now."""
        self._wake.set()

    def close(self) -> None:
        """Start no more runs."""
        self._closed = True
        self.wake()

    def _dispatch(self) -> None:
        while not self._closed:
            self._wake.clear()
            with suppress(InputError):  # The disk may be full just now.
                queue.recover(self.database)
                while len(self._running) < self.workers.size and (
                    run := queue.claim(self.database)
                ):
                    self._running.add(run.id)
                    threading.Thread(target=self._execute, args=(run,), daemon=True).start()
            self._wake.wait(LOOK_AGAIN_SECONDS)

    def _execute(self, run: Run) -> None:
        try:
            execute(run, self.database, self.workers, self._limit)
            self.workers.warm_up()  # Replaces a worker that was killed.
        finally:
            self._running.discard(run.id)
            self.wake()

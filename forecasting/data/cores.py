"""Work on long columns: threads, since NumPy and Arrow release the GIL, and memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

LONG = 50_000  # rows; for fewer, threads cost more than they save
HUGE = 25_000_000  # cells; for fewer, it is quicker to keep freed memory and use it again
MOST_THREADS = 4  # Each holds a column's temporary arrays.


def each(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> Iterator[Result]:
    """`map(work, items)`, where an item has about `rows` rows. Few results are held at a time."""
    if rows < LONG:
        yield from map(work, items)
        return
    threads = min(pa.cpu_count(), MOST_THREADS)
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > threads:
                yield started.popleft().result()
        yield from (future.result() for future in started)


def release_memory(cells: int) -> None:
    """Hand back what Arrow has freed, while a table of this size is read. It does so too late."""
    if cells >= HUGE:
        pa.default_memory_pool().release_unused()

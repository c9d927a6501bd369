"""Work on long columns, side by side. NumPy and Arrow let other threads run meanwhile."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

LONG = 50_000  # rows; for fewer, threads cost more than they save
MOST_THREADS = 4  # Each holds a column's temporary arrays.


def each(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> Iterator[Result]:
    """Like `map`, for items of about this many rows. Only a few results are held at a time."""
    if rows < LONG:
        yield from map(work, items)
        return
    threads = min(pa.cpu_count(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(items), 4 * threads):
            yield from pool.map(work, items[first : first + 4 * threads])

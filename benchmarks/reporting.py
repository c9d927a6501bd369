"""What the benchmarks share: their data, a clean home, and Markdown output."""

import os
import platform
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return (
        f"{os.cpu_count()} cores of {next(iter(names), platform.processor())}, {platform.system()}"
    )


def header(*names: str) -> None:
    print(f"\n{hardware()}\n")
    row(names)
    print("|---" * len(names) + "|")


def row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def megabytes(process: Any) -> int:
    return int(process.memory_info().rss // 10**6)


def data_file(name: str) -> Path | None:
    """A file in the folder that `LOOKBACK_DATA` names, if it is there."""
    return next(Path(os.environ.get("LOOKBACK_DATA", "nowhere")).glob(f"**/{name}"), None)


@contextmanager
def fresh_home() -> Iterator[Path]:
    """Nothing cached, and none of the user's runs touched."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["LOOKBACK_HOME"] = folder
        yield Path(folder)

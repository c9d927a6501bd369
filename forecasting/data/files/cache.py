"""Panels that were read before: the latest in memory, and the large ones on disk too."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import cachetools
import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from forecasting.config.reading import Reading
from forecasting.data.choices import Choices
from forecasting.data.files.storage import replacing
from forecasting.data.frequency import Frequency
from forecasting.data.panel import Panel
from forecasting.locations import home

MEMORY_BYTES = 512 * 2**20
DISK_BYTES = 2 * 2**30
WORTH_SAVING_BYTES = 2**20

# One large file can take gigabytes to read, so a class's uploads take turns.
_readers = threading.Semaphore(2)


class _Description(BaseModel):
    """All of a panel but its rows."""

    key: str
    name: str
    step: Frequency | None
    default_target: str
    units: dict[str, str]
    notes: tuple[str, ...]
    guessed: Reading
    choices: Choices
    utc_offsets: tuple[tuple[int, int], ...]
    steady_offset: int | None
    timezone: str | None


def _size(panel: Panel) -> int:
    return 8 * panel.rows * (panel.values.shape[1] + panel.labels.shape[1] + 1) + 2**16


@cachetools.cached(
    cachetools.LRUCache(MEMORY_BYTES, lambda panel: min(_size(panel), MEMORY_BYTES)),
    key=lambda key, read: key,
    condition=threading.Condition(),  # Thirty browsers that ask for one file wait for one read.
)
def cached(key: str, read: Callable[[], Panel]) -> Panel:
    """The panel with this key, from `read` only if it is neither in memory nor on disk."""
    path = home() / "cache" / f"{key}-{_reader_version()}.arrow"
    with suppress(OSError, ValueError):  # never saved, or damaged
        return _open(path)
    with _readers:
        panel = read()
    pa.default_memory_pool().release_unused()  # the file's text, which Arrow would hoard
    if WORTH_SAVING_BYTES <= _size(panel) <= DISK_BYTES:
        with suppress(OSError):  # a full disk costs only speed
            _save(panel, path)
    return panel


@cache
def _reader_version() -> str:
    """Changes with the reader's code, so that no saved panel outlives the rules that made it."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(code).hexdigest()[:12]


def _save(panel: Panel, path: Path) -> None:
    columns = {f"v{name}": pa.array(column.to_numpy()) for name, column in panel.values.items()}
    columns |= {f"l{name}": pa.array(column) for name, column in panel.labels.items()}
    # The arrays differ in length, so each becomes a list in a table of one row.
    columns |= {f"i{name}": pa.array(column, pa.string()) for name, column in panel.ids.items()}
    columns |= {"starts": pa.array(panel.starts), "first_periods": pa.array(panel.first_periods)}
    if panel.times is not None:
        columns["times"] = pa.array(panel.times)
    lists = {
        name: pa.ListArray.from_arrays([0, len(cells)], cells) for name, cells in columns.items()
    }
    description = _Description.model_validate(panel, from_attributes=True)
    table = pa.table(lists, metadata={"description": description.model_dump_json()})
    with replacing(path) as draft, pa.ipc.new_file(str(draft), table.schema) as writer:
        writer.write_table(table)
    total = 0
    for saved in sorted(path.parent.glob("*.arrow"), key=lambda file: -file.stat().st_mtime):
        total += saved.stat().st_size
        if total > DISK_BYTES:
            saved.unlink()


def _open(path: Path) -> Panel:
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
    path.touch()
    description = _Description.model_validate_json(table.schema.metadata[b"description"])

    arrays = {name: table[name].chunk(0).flatten() for name in table.schema.names}

    def frame(kind: str, length: int) -> pd.DataFrame:
        columns = {name[1:]: cells.to_pandas() for name, cells in arrays.items() if name[0] == kind}
        return pd.DataFrame(columns, index=pd.RangeIndex(length), copy=False)

    rows, starts = len(arrays[f"v{description.default_target}"]), np.array(arrays["starts"])
    return Panel(
        values=frame("v", rows),
        labels=frame("l", rows),
        ids=frame("i", len(starts)),
        times=pd.DatetimeIndex(arrays["times"].to_numpy()) if "times" in arrays else None,
        starts=starts,
        first_periods=np.array(arrays["first_periods"]),
        **dict(description),
    )

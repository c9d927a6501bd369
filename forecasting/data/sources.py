"""Loads the data that a source stands for.

A source is the text by which settings and runs refer to data: a name in the catalogue, or
`file:<SHA-256>` for Lookback's copy of a user's file.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from forecasting.config.reading import Reading
from forecasting.data.catalogue import CATALOGUE, Entry
from forecasting.data.files.cache import cached
from forecasting.data.files.downloads import accept_upload, checked_content, fetch, local_copy
from forecasting.data.files.storage import (
    check_upload,
    file_hash,
    read_upload,
    sha256,
    store_file,
    upload_name,
    upload_path,
)
from forecasting.data.panel import Panel
from forecasting.data.reader.formats.parquet import as_parquet
from forecasting.data.reader.limits import check_file_size
from forecasting.data.reader.pipeline import read
from forecasting.errors import InputError
from forecasting.locations import ASSETS

__all__ = ["accept_upload", "fetch", "is_available", "load", "resolve", "source_name", "store_file"]

_AS_GUESSED = Reading()


def load(source: str, reading: Reading = _AS_GUESSED) -> Panel:
    """The panel of a source, fetched if need be. Callers share it and must not change it."""
    entry = CATALOGUE.get(source)
    if entry and entry.task == "text":
        raise InputError(
            f"{entry.title} are texts and no time series, so they can only be classified, as "
            f"`lookback train {source}` does."
        )
    digest, content = locate(source)
    key = sha256(f"{source} {digest} {reading.model_dump_json()}".encode())

    def read_source() -> Panel:
        if entry is None:
            return replace(read(content(), reading), key=key, name=source_name(source))
        known = reading
        if not entry.download:  # Loading the detectors would hold up the app's first page.
            known = reading.changed(
                separator=reading.separator or ",", encoding=reading.encoding or "utf-8"
            )
        return replace(_as_entry(read(content(), known, entry.dates), entry), key=key)

    panel, name = cached(key, read_source), source_name(source)
    return panel if panel.name == name else replace(panel, name=name)


def resolve(data: str | Path | pd.DataFrame | pd.Series) -> str:
    """The source for a catalogue name, a source, a path or a pandas table."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return store_file("pandas table", as_parquet(data))
    if isinstance(data, str) and (data in CATALOGUE or upload_path(data)):
        return data
    if not isinstance(data, str | Path):
        raise _unknown(type(data).__name__)
    try:
        path = Path(data).expanduser()
        if not path.is_file():
            raise _unknown(str(data))
        check_file_size(path.stat().st_size)
        content = path.read_bytes()
    except (OSError, RuntimeError) as error:
        raise InputError(f"'{data}' cannot be opened: {error}.") from None
    return store_file(path.name, content)


def source_name(source: str) -> str:
    """What to call a source on screen. An upload's name is the user's text."""
    if source in CATALOGUE:
        return CATALOGUE[source].title
    path = upload_path(source)
    return upload_name(path) if path else source


def is_available(source: str) -> bool:
    """Whether `load` has the file at hand, with no download."""
    if source in CATALOGUE:
        download = CATALOGUE[source].download
        return download is None or local_copy(download) is not None
    path = upload_path(source)
    return path is not None and path.is_file()


def locate(source: str) -> tuple[str, Callable[[], bytes]]:
    """The hash of a source's file, and a way to get its bytes."""
    if path := upload_path(source):
        check_upload(path)
        return path.name, lambda: read_upload(path)
    if source not in CATALOGUE:
        raise _unknown(source)
    entry = CATALOGUE[source]
    if entry.generate:
        content = _generated(entry.generate)
        return sha256(content), lambda: content
    fetch(source)
    path = (entry.download and local_copy(entry.download)) or ASSETS / "data" / str(entry.bundled)
    return file_hash(path), lambda: checked_content(source, path)


def _as_entry(panel: Panel, entry: Entry) -> Panel:
    """The panel with the title, the target and the units that the catalogue gives it."""
    target, values = entry.window["target"], panel.values
    if values.shape[1] == 1:  # publishers name a lone column in several ways
        values = values.set_axis([target], axis=1)
    units = panel.units | entry.units
    return replace(
        panel,
        name=entry.title,
        values=values,
        default_target=target if target in values else panel.default_target,
        units={name: units[name] for name in values if name in units},
    )


@cache
def _generated(generate: Callable[[np.random.Generator], pd.DataFrame]) -> bytes:
    """A generated table as a CSV file, which is then read like any other."""
    frame = generate(np.random.default_rng(0))
    return frame.to_csv(index=False, float_format="%.4f", lineterminator="\n").encode()


def _unknown(text: str) -> InputError:
    return InputError(
        f"'{text}' is neither a file nor in the catalogue, which has {', '.join(CATALOGUE)}."
    )

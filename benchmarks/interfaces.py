"""Each feature through each interface, on three sizes: `python -m benchmarks.interfaces`."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import waiting
from benchmarks.reporting import fresh_home, header, row, timed
from forecasting import api
from forecasting.data.files import cache
from forecasting.data.files.safe_csv import csv_bytes
from forecasting.metrics.scores import baseline_table
from forecasting.runs.loading import baselines_for
from forecasting.worker.local import local_workers
from tests.browser.driver import App, chromium, serving

JENA_WINDOW = {"target": "T (degC)", "lookback": 720, "step": 6, "delay": 144}
FEATURES = ("read", "windows", "train", "results", "forecast", "export", "backtest", "search")
FEATURES += ("help",)
Seconds = dict[str, float]


def inputs(folder: Path, only: list[str]) -> dict[str, tuple[Path, dict[str, Any]]]:
    rng, months = np.random.default_rng(0), np.arange(144)
    small = 100 + months + 20 * np.sin(months * np.pi / 6) + rng.normal(0, 3, 144)
    times = pd.date_range("2010-01-01", periods=144, freq="MS", name="month")
    pd.DataFrame({"sales": small}, times).to_csv(folder / "small.csv")
    files = {"144 rows": (folder / "small.csv", {})}
    for label, copies in (("Jena", 1), ("10 x Jena", 10)):
        if only and label not in only:
            continue
        table = pd.concat([api.load("jena").values] * copies, ignore_index=True)
        table.insert(0, "time", pd.date_range("1940-01-01", periods=len(table), freq="10min"))
        with zipfile.ZipFile(path := folder / f"{copies}.zip", "w") as archive:
            archive.writestr("jena.csv", csv_bytes(table), zipfile.ZIP_DEFLATED, 3)
        files[label] = (path, JENA_WINDOW)
    return files


def command_line(home: Path, file: Path, window: dict[str, Any]) -> Seconds:
    def lookback(*arguments: object) -> float:
        line = [sys.executable, "-m", "forecasting.cli", *map(str, arguments)]
        return timed(lambda: subprocess.run(line, check=True, capture_output=True))

    options = [f"--{name}={value}" for name, value in window.items()]
    seconds = {
        "read": lookback("inspect", file),
        "windows": lookback("windows", file, *options),
        "train": lookback("train", file, *options),
    }
    run = api.runs()[0].id
    return seconds | {
        "forecast": lookback("forecast", run),
        "export": lookback("export", run, "--out", home / "export"),
        "backtest": lookback("backtest", file, *options, "--folds=2"),
        "search": lookback("search", file, *options, "--trials=2", "--folds=1"),
        "help": lookback("--help"),
    }


def python(home: Path, file: Path, window: dict[str, Any]) -> Seconds:
    cache.cached.cache_clear()  # Making the app's link has read the file in this process.
    local_workers().devices()
    steps: dict[str, Callable[[], Any]] = {
        "read": lambda: api.load(file),
        "windows": lambda: baseline_table(baselines_for(api.describe(file, **window))),
        "train": lambda: api.train(api.describe(file, **window)),
        "forecast": lambda: api.forecast(api.runs()[0]),
        "export": lambda: api.export(api.runs()[0], home / "export"),
        "backtest": lambda: api.backtest(api.describe(file, **window), folds=2),
        "search": lambda: api.search(api.describe(file, **window), trials=2, folds=1),
    }
    seconds = {name: timed(step) for name, step in steps.items()}
    local_workers().close()
    return seconds


def ended(text: str) -> str:
    """The condition that the page shows this text and no Stop button."""
    return f"(text => text.includes('{text}') && !/\\bStop\\b/.test(text))(document.body.innerText)"


def app(home: Path, file: Path, window: dict[str, Any]) -> Seconds:
    with chromium() as browser, serving(home) as server:
        user = App(browser, server.url)
        user.open()

        def upload() -> None:
            user.page.locator("input[type=file]").set_input_files(file)
            user.page.locator("h1", has_text=file.name).wait_for()
            drawn = f"{waiting.TRACES}.some(t => ['sales', 'p (mbar)'].includes(t.name))"
            user.page.wait_for_function(drawn)

        seconds = {"read": timed(upload)}
        user.open(f"windows?setup={api.describe(file, **window).token()}")
        step = window.get("step", 1)
        seconds["windows"] = waiting.set_lookback(user, window.get("lookback", 24) + step, step)
        user.go("Train")  # Train is pressed at once, so its time includes compiling.
        seconds["train"] = waiting.until(user, user.button("Train").click, waiting.ENDED)
        user.settle()
        seconds["results"] = timed(lambda: (user.go("Results"), user.sees("MASE")))
        ahead = f"{waiting.TRACES}.some(t => t.name.startsWith('forecast'))"
        seconds["forecast"] = waiting.until(user, user.button("Forecast").click, ahead)
        seconds["export"] = timed(lambda: user.download("Export the model"))
        user.go("Experiments")
        user.fill("Folds", 2)
        seconds["backtest"] = waiting.until(user, user.button("Start").click, ended("Over 2 folds"))
        user.click("Search", "radio")
        user.fill("Trials", 2)
        user.fill("Folds", 1)
        seconds["search"] = waiting.until(user, user.button("Start").click, ended("best first"))
    return seconds


def main(only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with fresh_home():
            files = inputs(Path(folder), only)
        header("input", "interface", *FEATURES)
        for label, (file, window) in files.items():
            for interface in (app, command_line, python) if label in only or not only else ():
                with fresh_home() as home:
                    seconds = interface(home, file, window)
                cells = (f"{seconds[name]:.2f}" if name in seconds else "" for name in FEATURES)
                row((label, interface.__name__.replace("_", " "), *cells))


if __name__ == "__main__":
    main(sys.argv[1:])

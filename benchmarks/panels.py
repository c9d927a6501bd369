"""From a file to its forecast: accuracy and time on many series, beside the peers.

    python -m benchmarks.panels together [--peers PYTHON] [SET...]
    python -m benchmarks.panels alone [--peers PYTHON] [SET...]
    python -m benchmarks.panels large

`LOOKBACK_DATA` must hold `sets.json`, and for each set `NAME.csv.gz` and the periods that it leaves
out, `NAME.actual.csv.gz`. statsforecast needs an older pandas, so `--peers` names the Python of an
environment with statsforecast and neuralforecast.
"""

import argparse
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.reporting import data_file, fresh_home, header, row
from forecasting import api

SAMPLED_SERIES = 150
COMPETITIONS = ("m3-monthly", "m3-quarterly", "tourism-monthly")
LARGE = 30_000, 200


@dataclass(frozen=True)
class DataSet:
    path: Path
    ids: list[str]
    target: str
    periods: int
    season: int

    def score(self, forecast: pd.DataFrame) -> tuple[float, float]:
        """The mean MASE of the series in a forecast, and the share of values in its intervals."""
        history = pd.read_csv(self.path).dropna(subset=self.target)
        actual = pd.read_csv(str(self.path).replace(".csv", ".actual.csv"), parse_dates=["time"])
        rows = actual.merge(forecast.assign(time=pd.to_datetime(forecast["time"])))
        history["change"] = history.groupby(self.ids)[self.target].diff(self.season).abs()
        rows["error"] = (rows["forecast"] - rows[self.target]).abs()
        scaled = rows.groupby(self.ids)["error"].mean() / history.groupby(self.ids)["change"].mean()
        inside = (
            rows[self.target].between(rows["lower"], rows["upper"]) if "lower" in rows else np.nan
        )
        return float(scaled.mean()), float(np.mean(inside))


def next_command(path: Path, periods: int, target: str, out: Path) -> list[str]:
    options = ["--periods", str(periods), "--target", target, "--out", str(out)]
    return [sys.executable, "-m", "forecasting.cli", "next", str(path), *options]


def peer_command(python: str, model: str, data: DataSet, path: Path, out: Path) -> list[str]:
    facts = json.dumps({name: value for name, value in vars(data).items() if name != "path"})
    return [python, str(Path(__file__).with_name("peers.py")), model, str(path), facts, str(out)]


def run(command: list[str], folder: Path) -> tuple[float, float]:
    """The seconds that a command takes, and the peak of its processes' memory in GB."""
    began, peak = time.perf_counter(), 0
    with (folder / "log").open("wb") as log:
        process = psutil.Popen(command, stdout=log, stderr=log, cwd=folder)
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.25)
            except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                continue
    if process.returncode:
        raise subprocess.CalledProcessError(1, command, (folder / "log").read_text())
    return time.perf_counter() - began, peak / 1e9


def together(sets: dict[str, DataSet], peers: str | None) -> None:
    header("set", "forecaster", "MASE", "80% interval covers", "seconds")
    for name, data in sets.items():
        with fresh_home() as home:
            out = home / "forecast.csv"
            commands = {"Lookback": next_command(data.path, data.periods, data.target, out)}
            for model in ("classical", "Theta", "LSTM") if peers else ():
                commands[model] = peer_command(str(peers), model, data, data.path, out)
            for label, command in commands.items():
                seconds, _ = run(command, home)
                error, coverage = data.score(pd.read_csv(out))
                covers = "" if np.isnan(coverage) else f"{coverage:.1%}"
                row([name, label, f"{error:.3f}", covers, f"{seconds:.0f}"])


def alone(sets: dict[str, DataSet], peers: str | None) -> None:
    """A sample of the series, each forecast from a table that holds nothing else."""
    header("set", "Lookback", "80% interval covers", "AutoETS", "Theta")
    for name, data in sets.items():
        history, (key,) = pd.read_csv(data.path), data.ids
        chosen = history[key].drop_duplicates().sample(SAMPLED_SERIES, random_state=0)
        history, forecasts = history[history[key].isin(chosen)], []
        with fresh_home() as home:
            for series, rows in history.groupby(key):
                experiment = api.describe(rows[["time", data.target]], periods=data.periods)
                forecasts.append(
                    api.forecast(api.refit(api.train(experiment))).assign(**{key: series})
                )
            error, coverage = data.score(pd.concat(forecasts))
            history.to_csv(home / "sample.csv", index=False)
            others = []
            for model in ("classical", "Theta") if peers else ():
                out = home / "forecast.csv"
                run(peer_command(str(peers), model, data, home / "sample.csv", out), home)
                others.append(f"{data.score(pd.read_csv(out))[0]:.3f}")
            row([name, f"{error:.3f}", f"{coverage:.1%}", *others])


def large() -> None:
    (series, days), generator = LARGE, np.random.default_rng(0)
    week = 1 + 0.3 * np.sin(2 * np.pi * (np.arange(days) / 7 + generator.random((series, 1))))
    drift = np.exp(generator.normal(0, 0.02, (series, days)).cumsum(axis=1))
    units = generator.poisson(generator.lognormal(3, 1, (series, 1)) * week * drift)
    names = [f"item {number}" for number in range(series)]
    index = pd.MultiIndex.from_product([names, pd.date_range("2024", periods=days)])
    header("series", "rows", "periods", "seconds", "peak memory, GB")
    with fresh_home() as home:
        table = pd.Series(units.ravel(), index.set_names(["item", "day"]), name="units")
        table.to_csv(home / "large.csv")
        seconds, peak = run(next_command(home / "large.csv", 14, "units", home / "out.csv"), home)
        assert len(pd.read_csv(home / "out.csv")) == 14 * series
        row([f"{series:,}", f"{series * days:,}", 14, f"{seconds:.0f}", f"{peak:.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["together", "alone", "large"])
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--peers", metavar="PYTHON")
    given = parser.parse_intermixed_args()
    if given.what == "large":
        return large()
    if (facts := data_file("sets.json")) is None:
        return print("Skipped: LOOKBACK_DATA names no folder with sets.json.")
    every = json.loads(facts.read_text())
    names = given.sets or (every if given.what == "together" else COMPETITIONS)
    sets = {
        name: DataSet(
            facts.with_name(f"{name}.csv.gz").resolve(),
            *(every[name][fact] for fact in ("ids", "target", "periods", "season")),
        )
        for name in names
    }
    return (together if given.what == "together" else alone)(sets, given.peers)


if __name__ == "__main__":
    main()

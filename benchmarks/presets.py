"""Run presets in full, by default all of them: `python -m benchmarks.presets [NAME]...`."""

import sys

import psutil

from benchmarks.reporting import fresh_home, header, row
from forecasting import api
from forecasting.evaluation.wording import number
from forecasting.experiment.presets import PRESETS
from forecasting.runs.workers import local_workers


def processor_seconds() -> float:
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))


def main(names: list[str]) -> None:
    local_workers().devices()
    header(
        *("preset", "published", "validation / test", "best epoch", "last epoch"),
        *("naive", "seasonal", "seconds", "processor seconds"),
    )
    for name in names or PRESETS:
        experiment, before = api.describe(preset=name), processor_seconds()
        run = api.train(experiment)
        assert run.result
        assert run.scores
        points, scores = run.folder.curves(), run.scores
        best = next(point for point in points if point.step == run.result.best_steps[0])
        naive, seasonal, own = (
            f"{number(errors.validation)} / {number(errors.test)}" if errors else "–"
            for errors in (scores.baselines["naive"], scores.baselines["seasonal"], scores.mae)
        )
        epochs = f"{best.epoch:.0f} of {points[-1].epoch:.0f}"
        seconds = f"{run.result.seconds:.0f}", f"{processor_seconds() - before:.0f}"
        last = number(points[-1].validation)
        row((f"`{name}`", PRESETS[name].published, own, epochs, last, naive, seasonal, *seconds))


if __name__ == "__main__":
    with fresh_home():
        main(sys.argv[1:])

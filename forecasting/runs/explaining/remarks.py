"""What a careful colleague would point out about a run."""

from forecasting.baselines.registry import REGISTRY
from forecasting.config.window import BaselineName
from forecasting.data.wording import quoted
from forecasting.metrics import wording
from forecasting.metrics.scores import HELD_OUT, Scores
from forecasting.metrics.verdicts import MIN_DIFFERENCE, skill
from forecasting.runs.predictions import predictions
from forecasting.runs.store.records import CurvePoint
from forecasting.runs.store.run import Run
from forecasting.windows.ends import plain_time

OVERFIT_RISE = 0.03


def headline(run: Run) -> str:
    """The model's own gain: over the baseline that it started from, or else over naive."""
    start = run.setup.fitted.correction.start
    if start and not run.experiment.model.learns:
        return f"This is the {wording.label(start)} baseline: {meaning(run, start)}."
    if not run.tested_scores:
        return "This run has no validation scores."
    if start and (not any(run.kept_updates) or run.tested_scores[0].blend == 1):
        start = "combined" if run.tested_scores[0].blend else start
        return (
            f"Training did not clearly improve on the {wording.label(start)} baseline, so this run "
            "forecasts just what that baseline does."
        )
    gain = wording.gain(_gain_over(run.tested_scores[0], start or "naive"))
    name = f"the {wording.label(start or 'naive')} baseline" + " that it started from" * bool(start)
    return f"The model's own work: its validation error is {gain} {_than(gain)} that of {name}."


def meaning(run: Run, name: BaselineName) -> str:
    """What a baseline forecasts; for the combination, what it is made of in this run."""
    if name != "combined":
        return REGISTRY[name].meaning
    weights = sorted(run.setup.fitted.baselines.choices[name].items(), key=lambda item: -item[1])
    return ", ".join(f"{weight:.0%} {wording.label(member)}" for member, weight in weights)


def remarks(run: Run) -> list[str]:
    """Test rows play no part."""
    scores = run.scores
    found: list[str] = []
    if scores is None:
        return found
    start = run.setup.fitted.correction.start
    if predictions(run, "validation").repeats_last_input:
        found.append(
            "The forecast merely repeats the last input. It looks close on a plot, but it trails "
            "the series by the delay."
        )
    if overfits(run.folder.curves()):
        kept = "The best weights were kept. " * (run.experiment.training.keep == "best")
        found.append(
            "It overfits: after the best epoch the training error fell on while the validation "
            f"error rose. {kept}Dropout or fewer units may do better."
        )
    if start and any(run.kept_updates) and (_gain_over(scores, start) or 0) < MIN_DIFFERENCE:
        found.append(f"The model adds nothing to the {wording.label(start)} baseline.")
    if thinned := wording.thinning(predictions(run, "validation").windows):
        found.append(thinned)
    if scores.sampled:
        found.append("It was stopped, so its scores come from an evenly spread sample of windows.")
    return found


def evidence(run: Run, level: int) -> list[str]:
    """What a forecast rests on: the errors measured, on which rows, and what those rows chose."""
    if not run.tested_scores:
        if run.plan.refit or run.experiment.model.learns:
            return ["No errors were measured for this run's forecast."]
        return [
            headline(run),
            "No rows were held out to test it, so the interval is the baselines' own estimate.",
        ]
    lines = [headline(run)]
    for target, scores in zip(run.experiment.window.all_targets, run.tested_scores, strict=True):
        lines += _errors_of(target, scores)
    if blend := run.tested_scores[0].blend:
        mixture = meaning(run, "combined")
        lines.append(
            f"The forecast is {1 - blend:.0%} model and {blend:.0%} baselines ({mixture})."
        )
    scores, interval = run.tested_scores[0], run.tested_scores[0].intervals.get(level)
    if scores.calibration.held_back:
        lines.append("The interval is calibrated on the half of validation that chose nothing.")
    elif interval and scores.calibration.basis != "fixed":
        lines.append(
            "The interval rests on those validation errors and, as they are few, on theory."
        )
    if interval and (reached := interval.test_coverage) is not None:
        lines.append(f"The {level}% interval held {reached:.0%} of the values in the test rows.")
    if refit := run.plan.refit:
        done = (
            "was then refitted" if run.state == "finished" else "was stopped while being refitted"
        )
        lines.append(f"Those errors are run {refit.run}'s. Its model {done} on all rows.")
    else:
        lines.append("The model has not learned from the held-out rows; a refit would.")
    return lines


def _errors_of(target: str, scores: Scores) -> list[str]:
    lines = []
    for split in HELD_OUT:
        own, *others = (getattr(scores.errors[name], split) for name in ("model", *scores.to_beat))
        if own is None:
            continue
        span = " to ".join(map(plain_time, scores.spans.get(split, ())))
        half = "half of which" if scores.calibration.held_back else "which"
        role = f"{half} also chose the model" if split == "validation" else "which chose nothing"
        against = " and ".join(
            f"{wording.number(error)} for {wording.label(name)}"
            for name, error in zip(scores.to_beat, others, strict=True)
        )
        lines.append(
            f"On the {split} rows{f' ({span})' * bool(span)}, {role}, the {scores.measure} of "
            f"{quoted(target)} is {wording.number(own)}, against {against}."
        )
    return lines


def _gain_over(scores: Scores, baseline: BaselineName) -> float | None:
    return skill(scores.validation_error() or 0, scores.validation_error(baseline) or 0)


def overfits(points: list[CurvePoint]) -> bool:
    curve = [(p.validation, p.train) for p in points if p.member == 0 and p.validation is not None]
    if len(curve) < 3:
        return False
    (lowest, train_there), (last, train_last) = min(curve), curve[-1]
    return last > lowest * (1 + OVERFIT_RISE) and train_last < train_there


def _than(gain: str) -> str:
    return "as" if gain == "the same" else "than"

"""A run's curves as they count, with earlier rounds before them, and their story in words."""

from dataclasses import dataclass

from forecasting.config.window import BaselineName
from forecasting.data.wording import counted
from forecasting.metrics.wording import number
from forecasting.runs.explaining.replay import Replay
from forecasting.runs.store.records import CurvePoint
from forecasting.runs.store.run import Run
from forecasting.runs.store.workspace import Store


@dataclass(frozen=True)
class History:
    points: list[CurvePoint]  # their updates and epochs count from the first round
    first_epoch: float  # at which this run took over
    kept_update: int | None  # once it has ended, unless it is an ensemble


def history(run: Run, store: Store) -> History:
    points, continuation = counting(run.folder.curves(), run.active), run.plan.continuation
    kept = run.kept_updates[0] if run.result and len(run.result.best_steps) == 1 else None
    if not continuation or not points:
        return History(points, 0, kept)
    taken = continuation.earlier_steps
    per_epoch = points[0].total_steps / run.experiment.training.epochs
    parent = store.find(continuation.run)
    earlier = history(parent, store).points if parent else []
    earlier = [p for p in earlier if p.member < len(taken) and p.step < taken[p.member]]
    if parent and (theirs := parent.folder.curves()):
        per_epoch = theirs[0].total_steps / parent.experiment.training.epochs
    moved = [
        p.changed(step=p.step + taken[p.member], epoch=p.epoch + taken[p.member] / per_epoch)
        for p in points
    ]
    return History(earlier + moved, max(taken) / per_epoch, kept)


def counting(points: list[CurvePoint], going: bool = False) -> list[CurvePoint]:
    """Only the ends of epochs compete for the weights. Others just show an epoch under way."""
    ends = {p.member: p.epoch for p in points if p.epoch.is_integer()}
    return [
        p
        for p in points
        if p.epoch.is_integer()
        or ((going or not ends.get(p.member)) and p.epoch > ends.get(p.member, 0))
    ]


def is_unsteady(run: Run, baseline: BaselineName) -> bool:
    """Whether the chart's sample and all validation windows disagree on which of the two won."""
    scores, line = run.scores, run.setup.baseline_lines.get(baseline)
    if not (run.result and scores and line) or len(run.result.best_steps) != 1:
        return False
    kept = (p.validation for p in run.folder.curves() if p.step == run.result.best_steps[0])
    ahead = (scores.validation_error(baseline) or 0) - (scores.validation_error() or 0)
    return ahead * (line - (next(kept, None) or line)) < 0


def explanations(run: Run, shown: History) -> list[str]:
    """What a reader of an ended run's chart would wonder about."""
    own = [p for p in shown.points if p.member == 0 and p.epoch >= shown.first_epoch]
    own = [p for p in own if p.validation is not None and p.epoch.is_integer()]
    if not (run.result and own):
        return []
    lowest, found = min(own, key=lambda point: point.validation or 0), []
    kept = next((point for point in own if point.step == shown.kept_update), None)
    if kept and kept.validation == lowest.validation:
        found.append(f"The star marks the weights kept: epoch {kept.epoch:g} has the lowest point.")
    elif kept and run.experiment.training.keep != "best":
        found.append("The star marks the weights kept, which are set to be the last ones.")
    elif kept:
        found.append(
            f"The star marks the weights kept. Epoch {lowest.epoch:g} is lower, but its gain over "
            "the start is no more than luck explains."
        )
    elif len(run.result.best_steps) > 1:
        which = "best" if run.experiment.training.keep == "best" else "last"
        found.append(
            f"The curves are the mean of the ensemble members, and each keeps its {which} weights."
        )
    if run.result.ending == "early" and len(run.result.best_steps) == 1:
        waited = counted(round(own[-1].epoch - lowest.epoch), "epoch")
        found.append(
            f"Training ended early: the {waited} after epoch {lowest.epoch:g} went no lower."
        )
    if run.experiment.forecasts and own[-1].train > (own[-1].validation or 0):
        found.append(_why_training_is_above(run))
    return found


def _why_training_is_above(run: Run) -> str:
    replay, opening = Replay.of(run.folder), "Training error lies above validation because"
    if replay is None or replay.naive_errors[0] <= replay.naive_errors[1]:
        return f"{opening} they are measured on different rows, and the later ones suit the model."
    training, validation = map(number, replay.naive_errors)
    return f"{opening} its rows are harder: naive errs {training} there, against {validation}."

"""Windows, runs and studies as the JSON objects, tables and progress lines that commands print."""

from functools import cache
from typing import Any

from forecasting.baselines.registry import Baselines
from forecasting.cli.output import print_json, print_table, say
from forecasting.config.fields import spelled
from forecasting.config.presets import PRESETS
from forecasting.metrics import wording
from forecasting.metrics.scores import SplitScores, baseline_table
from forecasting.runs.explaining.remarks import headline
from forecasting.runs.planning import estimates
from forecasting.runs.planning.describing import preset_of
from forecasting.runs.store.run import Run
from forecasting.runs.store.workspace import Store
from forecasting.runs.studies import backtests, study
from forecasting.runs.studies.trials import trials

BAR_LENGTH = 20


def windows_report(baselines: Baselines) -> dict[str, Any]:
    windows = baselines.windows
    window, first = windows.window, windows.origins["train"][:1]
    rows = windows.layout.input_rows(first)[0]
    real = rows >= windows.first_rows(first)
    return {
        "shape": {
            split: [len(origins), window.samples, len(window.features)]
            for split, origins in windows.origins.items()
        },
        "first": {
            "input_rows": rows[real].tolist(),
            "padded": int((~real).sum()),
            "target_rows": windows.layout.target_rows(first)[0].tolist(),
        },
        "baselines": baseline_table(baselines),
        "season": baselines.season,
        "left_out": windows.left_out,
        "window": window,
    }


def run_report(run: Run) -> dict[str, Any]:
    result, curves = run.result, run.folder.curves()
    return {
        "run": run.id,
        "state": run.state,
        "message": run.message,
        "device": result.device.split()[0] if result else None,
        "seconds": result.seconds if result else None,
        **(_forecast_scores(run) if run.experiment.forecasts else _comparisons(run)),
        "best_steps": result.best_steps if result else [],
        "seed_validation": result.member_validation if result else [],
        "last_epoch_validation": curves[-1].validation if curves else None,
    }


def _comparisons(run: Run) -> dict[str, Any]:
    """The `accuracy` of a classifier, or the `rmse` of a simulation's first target."""
    found = run.result.comparisons if run.result else ()
    measure = "accuracy" if run.experiment.task.name == "text" else "rmse"
    if not found:
        return {measure: SplitScores(validation=None, test=None)}

    def keyed(by_name: dict[str, Any]) -> dict[str, Any]:
        return {name.removeprefix("the ").replace(" ", "_"): v for name, v in by_name.items()}

    targets = {c.target: {measure: c.model, "baselines": keyed(c.baselines)} for c in found}
    return targets[found[0].target] | {
        "targets": targets,
        "verdicts": keyed({name: verdict.word for name, verdict in found[0].verdicts.items()}),
        "judged_on": found[0].judged_on,
    }


def _forecast_scores(run: Run) -> dict[str, Any]:
    result, scores = run.result, run.scores
    verdicts = scores.verdicts if scores else {}
    return {
        "mae": scores.mae if scores else SplitScores(validation=None, test=None),
        "baselines": scores.baselines if scores else {},
        "measure": run.setup.measure,
        "errors": scores.errors if scores else {},
        **(scores.shares if scores else {}),
        "targets": {
            name: {"mae": own.mae, "baselines": own.baselines}
            for name, own in zip(
                run.experiment.window.all_targets,
                result.target_scores if result else (),
                strict=False,
            )
        },
        "verdicts": {name: found.word if found else None for name, found in verdicts.items()},
        "judged_on": scores.judged_on if scores else None,
        "start": run.setup.fitted.correction.start,
        "coverage": {k: i.test_coverage for k, i in scores.intervals.items()} if scores else {},
    }


def print_errors(errors: dict[Any, Any], measure: str = "MAE") -> None:
    rows = (
        [n, wording.number(e.validation), wording.number(e.test)] for n, e in errors.items() if e
    )
    print_table([measure, "validation", "test"], rows)


def print_run(run: Run, as_json: bool) -> None:
    (_print_study if run.plan.is_study else _print_training)(run, as_json)


def progress(run: Run) -> str:
    """One line on how far a run has come."""
    return _study_line(run) if run.plan.is_study else _curve_line(run)


def _print_training(run: Run, as_json: bool) -> None:
    report, scores = run_report(run), run.scores
    if as_json:
        print_json(report)
        return
    took = (
        f" after {wording.seconds(run.result.seconds)} on {run.result.device}" if run.result else ""
    )
    say(f"Run {run.id} {run.state}{took}. {run.message}", "")
    for found in run.result.comparisons if run.result else ():
        print_table([found.title, "validation", "test"], found.table(run.experiment.model.label))
        say("", found.standing(found.judged_on), *found.verdict_sentences())
        if preset := preset_of(run.experiment):
            say(f"Published: {PRESETS[preset].published}.")
    if scores is None:
        return
    for target, own in zip(run.experiment.window.all_targets, run.tested_scores, strict=True):
        named = {
            run.experiment.model.label if n == "model" else n: e for n, e in own.errors.items()
        }
        print_errors(named, own.measure + f" of {target}" * bool(run.tested_scores[1:]))
    if run.setup.fitted.preparation.pooled:
        shares = (
            f"{name} {getattr(found, scores.judged_on) or 0:.1%}"
            for name, found in scores.shares.items()
        )
        pooled = ", ".join(shares).replace("wape", "WAPE")
        say(f"On the {scores.judged_on} rows of all series: {pooled}.")
    say("", headline(run))
    if preset := preset_of(run.experiment):
        last = wording.number(report["last_epoch_validation"])
        say(f"Published: {PRESETS[preset].published}. The last epoch's validation MAE was {last}.")
    optimistic = "There are no test rows. On validation, which is optimistic:"
    say("On the test rows:" if scores.judged_on == "test" else optimistic)
    say(*(f"  {wording.verdict(found, name)}" for name, found in scores.verdicts.items() if found))


def _curve_line(run: Run) -> str:
    points = run.folder.curves()
    if not points:
        return "Starting..."
    last = points[-1]
    members, share = run.experiment.training.seeds, estimates.progress(run).share
    bar = ("#" * round(BAR_LENGTH * share)).ljust(BAR_LENGTH, "-")
    stage = "refit, " if run.plan.refit else ""
    if members > 1:
        stage += f"network {last.member + 1}/{members}, "
    errors = f"training {wording.number(last.train)}"
    errors += f", validation {wording.number(last.validation)}" * (last.validation is not None)
    return f"[{bar}] {share:4.0%} {stage}update {last.step:,}/{last.total_steps:,}: {errors}"


def _study_line(run: Run) -> str:
    """A study's progress or, until its first part is finished, how long it will take."""
    share, words = study.progress(run)
    return words if share else _size(run)


@cache
def _size(run: Run) -> str:
    return study.size(run.plan, Store().runs())


def _print_study(run: Run, as_json: bool) -> None:
    (_print_search if run.plan.search else _print_backtest)(run, as_json)
    if not as_json:
        say("", f"Run {run.id} {run.state}: {study.progress(run)[1]}.")


def _print_backtest(run: Run, as_json: bool) -> None:
    assert run.plan.backtest
    report = backtests.backtest_report(run)
    windows = [fold.window for fold in backtests.backtest_folds(run.experiment, run.plan.backtest)]
    if as_json:
        folds = [
            {"cuts": windows[k].cuts, "span": windows[k].span, "mae": mae}
            for k, mae in report.folds.items()
        ]
        verdicts = {name: found.word for name, found in report.verdicts.items()}
        head = {"run": run.id, "state": run.state}
        print_json(
            head
            | {"folds": folds, "mae": report.mae, "verdicts": verdicts}
            | {"measure": report.measure, "errors": report.errors}
        )
        return
    rows = {**{f"fold {k + 1}": mae for k, mae in report.folds.items()}, "all": report.mae}
    rows |= {f"all, {report.measure}": report.errors} if report.measure != "MAE" else {}
    print_table(
        ["MAE", *report.mae],
        ([name, *(wording.number(mae[key]) for key in report.mae)] for name, mae in rows.items()),
    )
    say("", *(wording.verdict(found, name) for name, found in report.verdicts.items()))


def _print_search(run: Run, as_json: bool) -> None:
    assert run.plan.search
    ranked, names = trials(run), list(run.plan.search.space)
    if as_json:
        best = ranked[0].options if ranked and ranked[0].mae else None
        print_json({"run": run.id, "state": run.state, "best": best, "trials": ranked})
        return
    print_table(
        ["trial", *names, "error", "naive", "linear", ""],
        (
            [
                trial.number + 1,
                *(spelled(trial.options[name]) for name in names),
                *(wording.number(trial.errors.get(key)) for key in ("model", "naive", "linear")),
                trial.problem,
            ]
            for trial in ranked
        ),
    )

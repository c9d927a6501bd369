"""The stages that the commands which train share: connect, describe, wait and report."""

import sys
import threading
from typing import TYPE_CHECKING, Any

from forecasting.cli.interrupts import on_ctrl_c
from forecasting.cli.options import given
from forecasting.cli.output import note, progress_line

if TYPE_CHECKING:
    from forecasting.client import Client
    from forecasting.config.experiment import Experiment
    from forecasting.runs.store.run import Run


def connect(ray: str | None = None, early: bool = True) -> "Client":
    """The worker starts first, so that TensorFlow loads while this process imports and reads."""
    from forecasting.worker.local import workers_at

    if early:
        workers_at(ray).warm_up()
    from forecasting.client import Client

    return Client.local(ray)


def described(
    data: str | None, options: dict[str, Any], periods: int | None = None
) -> "Experiment":
    """The experiment that the user typed. Prints the reader's notes and what will be predicted."""
    from forecasting import api
    from forecasting.metrics.wording import task
    from forecasting.runs.loading import panel_for
    from forecasting.runs.sequences.tasks import sequence_task, summary
    from forecasting.windows.defaults import column_notes

    typed = given(options)
    if data and data.lower().endswith(".json") and "like" not in typed:
        data, typed["like"] = None, data
    experiment = api.describe(data, periods=periods, **typed)
    if not experiment.forecasts:
        note(*sequence_task(experiment).panel.notes, summary(experiment))
        return experiment
    panel = panel_for(experiment)
    # A forecast brings the notes on the columns itself.
    about_columns = [] if periods else column_notes(panel, experiment.window)
    note(*panel.notes, *about_columns, task(panel, experiment.window))
    return experiment


def finished(client: "Client", run: "Run", as_json: bool) -> "Run":
    """Carry out a submitted run, with its progress on screen, and return it if all went well.

    If it diverges, or the user presses Ctrl-C, the command prints its report and exits 1.
    """
    from forecasting.cli.reports import print_run, progress

    interrupted = threading.Event()

    def interrupt() -> None:
        interrupted.set()  # The run may be past stopping, and the command must end all the same.
        raise KeyboardInterrupt

    with on_ctrl_c(interrupt), progress_line(progress) as watch:
        ended = client.wait(run, watch)
    if ended.state != "finished" or interrupted.is_set():
        print_run(ended, as_json)
        if as_json:
            note(f"The run {ended.state}. {ended.message}")
        sys.exit(1)
    return ended


def finish_and_report(client: "Client", run: "Run", as_json: bool) -> None:
    from forecasting.cli.reports import print_run

    print_run(finished(client, run, as_json), as_json)

"""How an ended run did: its errors beside the baselines', and on request the test's verdict."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import streamlit as st

from forecasting.arrays import spread
from forecasting.charts.predictions import forecast_chart, predictions_chart
from forecasting.data.panel import Panel
from forecasting.metrics import wording
from forecasting.metrics.diagnosis import Predictions
from forecasting.metrics.intervals import DEFAULT_LEVEL
from forecasting.metrics.scores import HeldOut, Scores
from forecasting.metrics.verdicts import MIN_DIFFERENCE, skill
from forecasting.runs.explaining.history import is_unsteady
from forecasting.runs.explaining.remarks import headline, remarks
from forecasting.runs.predictions import predictions
from forecasting.runs.store.run import Run
from forecasting.ui.controls import open_tab, show_chart
from forecasting.ui.glossary import capitalised, define
from forecasting.ui.panels.results import textbook
from forecasting.ui.panels.setup.browsing import series_picker
from forecasting.ui.text import plain, problems_shown
from forecasting.ui.zoom import zoomable

FIRST_VIEW_REACHES = 10
FIRST_VIEW_ROWS = 200
MOST_CHARTED_TARGETS = 300_000


@dataclass(frozen=True)
class Judged:
    """One target's forecasts on one held-out split. It has no arrays, so a session may keep it."""

    run: Run
    split: HeldOut = "validation"
    target: int = 0

    @property
    def held_out(self) -> Predictions:
        return predictions(self.run, self.split, self.target)

    @property
    def sample(self) -> Predictions:
        """All the windows or, of very many series, enough for a chart of group means."""
        held_out = self.held_out
        if not self.many or held_out.values.size <= MOST_CHARTED_TARGETS:
            return held_out
        most = MOST_CHARTED_TARGETS // held_out.values.shape[1]
        return held_out[spread(np.arange(len(held_out.origins)), most)]

    @property
    def metrics(self) -> pd.DataFrame:
        return _metrics(self)

    @property
    def scores(self) -> Scores:
        return self.run.tested_scores[self.target]

    @property
    def panel(self) -> Panel:
        return self.held_out.windows.panel

    @property
    def many(self) -> bool:
        return self.run.setup.fitted.preparation.pooled

    @property
    def unit(self) -> str:
        name = self.run.experiment.window.all_targets[self.target]
        return self.panel.units.get(name, "") if self.target else self.run.setup.unit


@lru_cache(maxsize=16)
def _metrics(judged: Judged) -> pd.DataFrame:
    if not judged.many:
        return judged.held_out.metrics()
    # The stored figures, since forecasting every series again with each baseline takes seconds.
    scores, split = judged.scores, judged.split
    absolute = {"model": scores.mae, **{str(name): e for name, e in scores.baselines.items()}}
    rows = {n: (getattr(e, split), getattr(absolute[n], split)) for n, e in scores.errors.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=[scores.measure, "MAE"])


def test_shown(run: Run) -> bool:
    return run.id in st.session_state.get("tested", ())


def target_choice(run: Run) -> int:
    """The place of the target to look at, among the run's."""
    names = run.experiment.window.all_targets
    if len(names) == 1:
        return 0
    return names.index(st.selectbox("Target to show", names, key=f"target {run.id}", width=320))


def of_ended(runs: list[Run]) -> None:
    """The summary and the predictions of each ended run, in tabs if there are several."""
    with problems_shown():
        ended = [run for run in runs if not run.active and run.scores]
        for run in open_tab(ended, lambda run: run.title, "ended"):
            judged = Judged(run, target=target_choice(run))
            summary(run, judged.target)
            st.header("Predictions on the validation rows", help=define("validation rows"))
            if not judged.many:
                predictions_over_actual(judged)
                continue
            scored = np.unique(judged.held_out.windows.series_of(judged.held_out.origins))
            if (number := series_picker(judged.panel, "train", scored)) is not None:
                one_series(judged, number)


def summary(run: Run, target: int = 0) -> None:
    if not run.scores:
        return
    if not target:
        st.markdown(f"**{plain(headline(run))}**")
    _cards(Judged(run, "validation", target))
    for remark in remarks(run):
        st.info(plain(remark), icon=":material/lightbulb:")
    textbook.against_the_book(run)
    test_check(run, target)


def test_button(run: Run, label: str) -> None:
    st.button(
        label,
        key=f"test {run.id}",
        icon=":material/fact_check:",
        on_click=lambda: st.session_state.setdefault("tested", set()).add(run.id),
        help=define("test rows"),
    )


def test_check(run: Run, target: int) -> None:
    scores = run.tested_scores[target]
    if scores.judged_on == "validation":
        st.caption(
            "There are no test rows. This verdict uses validation, so it is optimistic.",
            help=define("verdict"),
        )
    elif not test_shown(run):
        test_button(run, "Check on the test rows")
        return
    else:
        _cards(Judged(run, "test", target))
        textbook.missing_codes_note(run)
    for name in scores.to_beat:
        if found := scores.verdicts[name]:
            box = {"better": st.success, "worse": st.error}.get(found.word, st.info)
            box(plain(wording.verdict(found, name)))


def _cards(judged: Judged) -> None:
    """The model's error in the run's measure, beside naive's and the best baseline's."""
    scores, split, model = judged.scores, judged.split, judged.run.experiment.model.label
    error, unit = getattr(scores.errors["model"], split), "" if judged.many else judged.unit
    own, *places = st.columns(1 + len(scores.to_beat), border=True)
    own.metric(
        f"{model}: {split} {scores.measure}",
        plain(wording.number(error, unit)),
        help=define(scores.measure, f"{split} rows"),
    )
    for name, place in zip(scores.to_beat, places, strict=True):
        baseline_error, label = getattr(scores.errors[name], split), wording.label(name)
        share = skill(error, baseline_error)
        unsteady = split == "validation" and not judged.target and is_unsteady(judged.run, name)
        place.metric(
            capitalised(label)
            + (", the best baseline" if name == scores.best_baseline else " baseline"),
            plain(wording.number(baseline_error, unit)),
            f"{model} {wording.contest(share, unsteady)}",
            delta_color="blue" if (share or 0) >= MIN_DIFFERENCE and not unsteady else "gray",
            delta_arrow="off",
            help=define(label, "baseline"),
        )
    if judged.many:
        wape, bias = (getattr(scores.shares[name], split) for name in ("wape", "bias"))
        st.markdown(
            f"Over all series, the WAPE is **{wording.percent(wape)}** and the bias "
            f"**{wording.percent(bias, signed=True)}**.",
            help=define("WAPE", "bias"),
        )


def horizon_step(run: Run) -> int:
    """Which of a window's targets to draw, from 0."""
    horizon = run.experiment.window.horizon
    if horizon == 1:
        return 0
    key = f"step {run.id}"
    return int(st.slider("Periods ahead", 1, horizon, horizon, key=key, width=320)) - 1


def predictions_over_actual(judged: Judged) -> None:
    held_out = judged.held_out
    step, layout = horizon_step(judged.run), held_out.windows.layout
    first, last = held_out.origins[[0, -1]] + layout.target_offsets[step]
    whole, shown = range(first, last + 1), set(map(str, judged.scores.to_beat))
    zoomable(
        f"predictions {judged.split}",
        judged.panel,
        whole,
        lambda visible: predictions_chart(judged.held_out, step, visible, shown),
        whole[: max(FIRST_VIEW_ROWS, FIRST_VIEW_REACHES * layout.reach)],
    )


def one_series(judged: Judged, number: int) -> None:
    """One of many series: a held-out forecast, by default its last, beside what came true."""
    held_out, scores = judged.held_out, judged.scores
    own = np.flatnonzero(held_out.windows.series_of(held_out.origins) == number)
    chart, count = st.container(), len(own)
    if count > 1:
        key = f"origin {judged.run.id} {judged.split} {count}"
        count = st.slider("Move the origin", 1, count, count, key=key, help=define("origin"))
    one = held_out[own[[count - 1]]]
    origin, best = int(one.origins[0]), scores.best_baseline
    numbers = np.stack([one.values, *one.bounds(scores.calibration, DEFAULT_LEVEL)], axis=2)[0]
    with chart:
        st.caption(plain(f"The forecast from {wording.row(judged.panel, origin)}"))
        others = {str(best): one.baseline(best)[0]}
        show_chart(
            forecast_chart(one.windows, origin, numbers, DEFAULT_LEVEL, others), "one series"
        )

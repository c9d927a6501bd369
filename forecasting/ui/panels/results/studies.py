"""Setting up backtests, sweeps and searches, and reading them as they go."""

from typing import Any

import pandas as pd
import streamlit as st

from forecasting.config.base import Settings
from forecasting.config.experiment import Experiment
from forecasting.config.fields import spelled
from forecasting.config.options import with_options
from forecasting.config.studies import Backtest
from forecasting.locations import PAGES
from forecasting.metrics import wording
from forecasting.runs.loading import panel_for
from forecasting.runs.store.records import Plan
from forecasting.runs.store.run import Run
from forecasting.runs.studies import backtests, searching, study, summaries
from forecasting.runs.studies.trials import trials
from forecasting.ui import state
from forecasting.ui.charts.studies import backtest_chart, folds_chart, sweep_chart
from forecasting.ui.controls import bound, controls, show_chart
from forecasting.ui.glossary import define
from forecasting.ui.panels.results import live
from forecasting.ui.panels.results.run_table import confirm_delete
from forecasting.ui.panels.setup import headings
from forecasting.ui.text import bullets, plain, problems_shown, title

PURPOSES = {
    "Backtest": "Does the result hold at other times? Each fold is trained afresh and scored on "
    "later rows. The last folds reach into the test rows, so do your choosing first.",
    "Sweep": "How does the error depend on one setting? The test rows play no part.",
    "Search": "Which settings are best? The test rows play no part.",
}


def subject() -> Experiment:
    """The set-up or, if the Forecast page shows a run with other settings, the one chosen."""
    own = state.experiment()
    shown = [run.experiment for run in state.watched("forecast") if run.experiment != own]
    if not shown:
        return own
    subjects = {"The run on the Forecast page": shown[0], "The set-up on the Train page": own}
    usual = int(bool(state.watched("train")))
    return subjects[st.radio("Of", list(subjects), usual, key="subject", persist_state="session")]


def form(experiment: Experiment, kind: str) -> Plan:
    if kind == "Backtest":
        return Plan(experiment=experiment, backtest=_kept(kind, Backtest(), "folds", "mode"))
    names = searching.searchable(experiment)
    if kind == "Sweep":
        varied = [
            st.selectbox(
                "Setting to vary", names, format_func=title, key="swept", persist_state="session"
            )
        ]
    else:
        usual = list(searching.default_space(experiment))
        varied = st.multiselect(
            "Settings to vary",
            names,
            usual,
            format_func=title,
            select_all=False,
            key=f"searched {experiment.model.name}",
            persist_state="session",
        )
    space = {name: _values(experiment, name) for name in varied or names[:1]}
    search = searching.search_of(
        experiment, space, method="sweep" if kind == "Sweep" else "bayesian"
    )
    settings = ("folds",) if kind == "Sweep" else ("method", "trials", "seconds", "folds")
    return Plan(experiment=experiment, search=_kept(kind, search, *settings))


def _kept(kind: str, defaults: Any, *names: str) -> Any:
    """Controls for a study's own settings, which last for the session."""
    changes = st.session_state.setdefault(f"study {kind}", {})
    present: Settings = defaults.changed(**changes)
    controls(
        present, names, lambda **new: present.changed(**new) and changes.update(new), f"{kind} "
    )
    return present


def _values(experiment: Experiment, name: str) -> tuple[Any, ...]:
    suggested = "; ".join(map(spelled, searching.suggested_values(experiment, name)))
    key = f"values {name} {suggested}"
    text = st.text_input(
        f"{title(name)}: values",
        suggested,
        key=key,
        persist_state="session",
        help="Between semicolons.",
    )
    return searching.typed_values(experiment, name, "" if text == suggested else text)


def start(plan: Plan) -> None:
    """The folds on the timeline, how long it will take, and the button."""
    folds = study.first_folds(plan)
    show_chart(folds_chart(panel_for(plan.experiment), folds), "folds")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Start",
            type="primary",
            icon=":material/play_arrow:",
            on_click=state.callback(lambda: state.watch("study", [state.client().submit(plan)])),
        )
        st.caption(study.size(plan, state.store().runs()))


def study_choice() -> None:
    runs = {run.id: run for run in state.store().runs() if run.plan.is_study}
    if not runs:
        return
    if not state.watched("study"):
        state.watch("study", [next(iter(runs.values()))])

    def label(run_id: str) -> str:
        run = runs[run_id]
        return f"{summaries.kind(run)} of {run.title} on {run.data_name}"

    with st.container(horizontal=True, vertical_alignment="bottom"):
        shown = state.watched("study")[0]
        bound(
            st.selectbox,
            "study",
            shown.id,
            lambda k: state.watch("study", [runs[k]]),
            "Showing",
            list(runs),
            format_func=label,
        )
        if st.button("Delete", icon=":material/delete:"):
            confirm_delete([shown])
    with problems_shown():
        st.markdown(headings.task(shown.experiment))
        st.caption(plain(summaries.ran_with(shown)), help=define("fold", "trial"))


def report(runs: list[Run]) -> None:
    for run in runs:
        (_search if run.plan.search else _backtest)(run)


def _backtest(run: Run) -> None:
    found = backtests.backtest_report(run)
    if not found.folds:
        return
    show_chart(backtest_chart(found), "backtest")
    rows = {f"fold {number + 1}": errors for number, errors in found.fold_errors.items()}
    rows[f"all {len(rows)} folds"] = found.errors
    best = min(found.verdicts, key=found.errors.__getitem__)
    baselines = list(dict.fromkeys(("naive", best)))
    st.subheader(f"Over {len(found.folds)} folds", help=define("fold", found.measure, "verdict"))
    if name := summaries.stand_in(run, found.errors):
        st.warning(f"No fold improved on the {wording.label(name)} baseline that it started from.")
    else:
        bullets(wording.verdict(found.verdicts[name], name) for name in baselines)
    cells = [{"scored on": k} | _cells(run, e, baselines, found.measure) for k, e in rows.items()]
    _table(cells)


def _search(run: Run) -> None:
    assert run.plan.search
    ranked, space, measure = trials(run), run.plan.search.space, summaries.measure(run)
    if not ranked:
        return
    if sentence := summaries.cut_short(run, len(ranked)):
        st.warning(sentence, icon=":material/timer:")
    if scored := [trial for trial in ranked if trial.errors]:
        if len(space) == 1:
            show_chart(sweep_chart(scored, *next(iter(space.items())), measure), "sweep")
        means = pd.DataFrame(trial.errors for trial in scored).drop(columns="model").mean()
        baselines = list(dict.fromkeys(("naive", str(means.idxmin()))))  # as in the chart
        st.subheader("Trials, best first", help=define("trial", measure))
        _table(
            [
                {"trial": str(trial.number + 1)}
                | {title(name): spelled(value) for name, value in trial.options.items()}
                | _cells(run, trial.errors, baselines, measure)
                for trial in scored
            ]
        )
    if failed := [trial for trial in ranked if not trial.errors]:
        st.subheader("Trials that could not be trained")
        bullets(
            f"Trial {trial.number + 1} ("
            + ", ".join(f"{title(name)} {spelled(value)}" for name, value in trial.options.items())
            + f"): {trial.problem}"
            for trial in failed
        )
    if reason := summaries.why_no_winner(run, ranked):
        st.info(plain(reason))
    elif st.button("Train the best", icon=":material/emoji_events:"):
        best = with_options(run.experiment, **ranked[0].options)
        state.adopt(best)
        live.train("train", [best])
        st.switch_page(PAGES / "train.py")


def _cells(
    run: Run, errors: dict[str, float], baselines: list[str], measure: str
) -> dict[str, str]:
    """A row's errors. Where no weights were kept, the figure is not the model's, and says so."""
    own = wording.number(errors["model"])
    if name := summaries.stand_in(run, errors):
        own = f"no weights kept: same as {wording.label(name)}"
    others = {f"{wording.label(n)} {measure}": wording.number(errors.get(n)) for n in baselines}
    return {f"{run.experiment.model.label} {measure}": own} | others


def _table(rows: list[dict[str, str]]) -> None:
    st.table(pd.DataFrame(rows).map(plain), hide_index=True, border="horizontal")

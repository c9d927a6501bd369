"""How an ended text or simulation run did, and a classifier's answer to what is typed."""

import pandas as pd
import streamlit as st

from forecasting.metrics.comparisons import Comparison
from forecasting.metrics.scores import HeldOut
from forecasting.runs.sequences.results import simulated
from forecasting.runs.store.run import Run
from forecasting.ui import state
from forecasting.ui.controls import open_tab, show_chart
from forecasting.ui.glossary import define
from forecasting.ui.sequences import charts
from forecasting.ui.text import bullets, plain, problems_shown

EXAMPLE = "I expected a boring mess, but it was wonderful and I loved every minute."
MOST_CHARACTERS = 5_000


def of_ended(runs: list[Run]) -> None:
    """Runs that forecast are passed over."""
    with problems_shown():
        ended = [run for run in runs if run.result and run.result.comparisons]
        for run in open_tab(ended, lambda run: run.title, "compared"):
            _outcome(run)


def _outcome(run: Run) -> None:
    assert run.result
    comparisons, split = run.result.comparisons, _split_choice(run)
    for found in comparisons:
        _scores(run, found, split)
        if found.measure == "rmse":
            table = simulated(run, split)
            unit = run.setup.unit if len(comparisons) == 1 else ""
            title = f"{found.target} ({unit})" if unit else found.target
            chart = charts.simulation_chart(table[table["target"] == found.target], title)
            show_chart(chart, f"simulation {run.id} {found.target}")
    if run.experiment.task.name == "text":
        _typed_text(run)


def _split_choice(run: Run) -> HeldOut:
    assert run.result
    asked = run.result.comparisons[0].judged_on == "test" and st.toggle(
        "Judge it on the test data", key=f"test {run.id}", help=define("test rows")
    )
    return "test" if asked else "validation"


def _scores(run: Run, found: Comparison, split: HeldOut) -> None:
    words, figures = st.columns([3, 2], gap="medium")
    with words:
        st.markdown(f"**{plain(found.standing(split))}**")
        if split == found.judged_on:
            bullets(found.verdict_sentences())
    table = pd.DataFrame(
        found.table(run.experiment.model.label), columns=["", "validation", "test"]
    )
    figures.dataframe(table[["", *dict.fromkeys(("validation", split))]], hide_index=True)


@st.fragment
def _typed_text(run: Run) -> None:
    st.header("Try a text of your own")
    text = st.text_input(
        "Type a text and press Enter",
        EXAMPLE,
        MOST_CHARACTERS,
        "typed text",
        persist_state="session",
    )
    with problems_shown():
        scores = state.client().word_scores(run, text)
        chance = scores.probabilities[-1]
        label = scores.labels[int(chance > 0.5)]
        st.markdown(f"**{plain(f'The network says {label}, at {max(chance, 1 - chance):.0%}.')}**")
        show_chart(charts.word_scores_chart(scores), f"word scores {run.id}")
        st.caption(
            "Each point is the answer had the text ended at that word. A hollow point is a word "
            "outside the vocabulary."
        )

"""Windows, errors and verdicts in plain sentences. The text is plain, never Markdown."""

from collections.abc import Iterable

from forecasting.baselines.registry import REGISTRY
from forecasting.config.window import Window
from forecasting.data.panel import Panel
from forecasting.data.wording import counted
from forecasting.metrics.verdicts import MIN_DIFFERENCE, Verdict
from forecasting.windows.windowed import Windows

MEASURES = {
    "MAE": "mean absolute error",
    "RMSE": "root mean squared error",
    "MASE": "mean absolute scaled error",
    "RMSSE": "root mean squared scaled error",
    "scaled RMSE": "RMSE in standard deviations",
    "error rate": "share of wrong labels",
}
GROUPINGS = {
    "horizon step": "periods ahead",
    "hour": "hour of the day",
    "weekday": "weekday",
    "month": "month",
}


def number(value: float | None, unit: str = "") -> str:
    """About four significant digits, without an exponent in the everyday range."""
    if value is None or value != value:
        return "–"
    text = f"{value:,.0f}" if 1_000 <= abs(value) < 1e13 else f"{value:#.4g}".rstrip(".")
    return f"{text} {unit}".strip()


def apart(*values: float) -> list[str]:
    """Like `number`, but with as many more digits as it takes to tell the values apart."""
    texts = list(map(number, values))
    for decimals in range(16):
        if len(set(texts)) >= len({value for value in values if value == value}):
            break
        texts = [f"{value:,.{decimals}f}" for value in values]
    return texts


def percent(share: float | None, signed: bool = False) -> str:
    return "–" if share is None or share != share else f"{share:{'+' * signed}z.1%}"


def moment(series: Panel, period: int) -> str:
    """A period as people write it: "Mar 2021", "Mon 1 Mar 2021", with the time if that matters."""
    times = series.local_times(period + 1)
    if times is None or series.step is None:
        return f"row {period:,}"
    time, gap = times[period], series.step.following(times[0], 1)[0] - times[0]
    if gap.days >= 28:
        return f"{time:%b %Y}"
    day = f"{time:%a} {time.day} {time:%b %Y}"
    if gap.days and time == time.normalize():
        return day
    return f"{day}, {time:%H:%M}" if gap.total_seconds() >= 60 else f"{day}, {time.time()}"


def row(series: Panel, number: int) -> str:
    """A row's `moment`, with the title of its series if there are many."""
    when = moment(series, int(series.periods[number]))
    if series.series_count == 1:
        return when
    return f"{when} ({series.title(int(series.starts.searchsorted(number, 'right')) - 1)})"


def seconds(value: float) -> str:
    if value < 90:
        return f"{max(1, round(value))} s"
    return f"{value / 60:.0f} min" if value < 5_400 else f"{value / 3_600:.1f} h"


def length(series: Panel, rows: int) -> str:
    """Such as "144 rows = 24 h"."""
    return counted(rows, "row") + (f" = {series.step.duration(rows)}" if series.step else "")


def thinning(windows: Windows) -> str:
    """That the held-out windows are a sample; empty if they are not."""
    if (every := max(windows.thinning("validation"), windows.thinning("test"))) == 1:
        return ""
    return f"There are so many held-out windows that only one in {every} is kept and scored."


def task(series: Panel, window: Window) -> str:
    """What is being predicted from what."""

    def span(rows: int) -> str:
        return series.step.duration(rows) if series.step else length(series, rows)

    last = window.delay + (window.horizon - 1) * window.step
    ahead = f"{span(window.delay)} ahead"
    if window.horizon > 1:
        ahead = f"at {window.horizon:,} times, from {span(window.delay)} to {span(last)} ahead"
    first, *others = sorted(window.features, key=lambda name: name != window.target)
    rest = counted(len(others), "other column") if others[1:] else "".join(others)
    columns = f"{first} and {rest}" if rest else first
    every = f", one sample every {span(window.step)}" if window.step > 1 else ""
    past = f"the last {span(window.lookback)} of {columns}{every}"
    many = f" of {series.series_count:,} series" * (series.series_count > 1)
    known = f", knowing {' and '.join(window.known)} in advance" * bool(window.known)
    return f"Predict {' and '.join(window.all_targets)}{many} {ahead}, from {past}{known}."


def gain(skill: float | None) -> str:
    """Such as "7.3% lower"."""
    if skill is None:
        return "not comparable"
    if abs(skill) < 0.0005:
        return "the same"
    return f"{abs(skill):.1%} {'lower' if skill > 0 else 'higher'}"


def contest(skill: float | None, unsteady: bool = False) -> str:
    """What a model does against a baseline, such as "wins: 7.3% less error"."""
    if skill is None:
        return "cannot be compared"
    if abs(skill) < 0.0005:
        return "ties with it"
    if unsteady:
        return "is level: too close to call"
    word = "is level" if abs(skill) < MIN_DIFFERENCE else "wins" if skill > 0 else "loses"
    return f"{word}: {abs(skill):.1%} {'less' if skill > 0 else 'more'} error"


def label(baseline: str) -> str:
    """What a baseline, or "model", is called in a sentence."""
    return next((method.label for name, method in REGISTRY.items() if name == baseline), baseline)


def verdict(found: Verdict, name: str) -> str:
    baseline, error = label(name), f"The error is {gain(found.skill)}"
    if found.word == "level" and abs(found.skill or 0) >= MIN_DIFFERENCE:
        return (
            f"Not shown to differ from {baseline}. {error}, but the gap is so unsteady that chance "
            "could explain it."
        )
    return {
        "better": f"Better than {baseline}. {error}, which is more than chance explains.",
        "worse": f"Worse than {baseline}. {error}, which is more than chance explains.",
        "level": f"Level with {baseline}. {error}.",
        "unclear": f"Unclear against {baseline}. {error}, but there are too few forecasts that do "
        "not overlap to settle it.",
    }[found.word]


def estimate(numbers: Iterable[float], level: int) -> str:
    """A value and its bounds, such as "1,204 (80% interval: 1,130 to 1,278)"."""
    value, lower, upper = numbers
    middle, low, high = apart(value, lower, upper)
    return middle + f" ({level}% interval: {low} to {high})" * bool(lower == lower)


def coverage(share: float, level: int, split: str) -> str:
    flattered = " These rows also set its width, so expect a little less." * (split != "test")
    return f"The {level}% interval held {share:.0%} of the values in the {split} rows.{flattered}"

"""Widgets that show a setting's present value and hand a new one to a function.

The set-up is the one source of truth, so a link, a preset or a refused change needs no
bookkeeping: the widget simply shows what holds now.
"""

import secrets
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from forecasting.config.base import Settings
from forecasting.config.fields import Field, fields, spelled
from forecasting.metrics.intervals import DEFAULT_LEVEL, LEVELS
from forecasting.ui import state
from forecasting.ui.text import plain

Apply = Callable[..., Any]
Item = TypeVar("Item")


def bound(
    widget: Callable[..., Any], key: str, value: Any, apply: Apply, /, *a: Any, **k: Any
) -> None:
    """Draw `widget(*a, **k)` showing `value`, and call `apply` when the user changes it.

    Until the browser has drawn a value that the server set, every poll sends the old one back,
    which looks just like the user's choice. So such a value gets a new widget, under a new key,
    and the old widget is no longer listened to.
    """
    keys: dict[str, str] = st.session_state.setdefault("widget keys", {})
    if st.session_state.get(keys.setdefault(key, key), value) != value:
        keys[key] = f"{key} {secrets.token_hex(4)}"
    own = keys[key]

    def changed() -> None:
        if keys[key] == own:
            apply(st.session_state[own])

    st.session_state[own] = value
    widget(*a, key=own, on_change=state.callback(changed), **k)


def control(
    settings: Settings, name: str, apply: Apply = state.change, prefix: str = "", **look: Any
) -> None:
    """The widget that a field's type calls for. `apply` is called with `name=value`."""
    field, value = fields(type(settings))[name], getattr(settings, name)
    look = {"label": field.title, "help": field.description, **look}

    def show(
        widget: Callable[..., Any], shown: Any, read: Apply = lambda v: v, **more: Any
    ) -> None:
        bound(widget, prefix + name, shown, lambda v: apply(**{name: read(v)}), **more | look)

    if field.kind == "boolean":
        show(st.toggle, value, wrap=True)
    elif field.choices:
        show(st.selectbox, value, options=field.choices, **_optional(field, "automatic"))
    elif field.kind == "number" and field.high is not None and field.high < 1:
        show(st.slider, value, min_value=0.0, max_value=float(field.high), step=0.05)
    elif field.kind == "integer":
        show(st.number_input, value, step=1, **_bounds(field), **_optional(field, "off"))
    else:
        text = "" if value is None else spelled(value)
        show(st.text_input, text, partial(_typed, field), placeholder="none")


def controls(settings: Settings, names: Iterable[str], *args: Any) -> None:
    for name in names:
        control(settings, name, *args)


def folded(label: str, draw: Callable[[], Any], key: str | None = None) -> None:
    """An expander whose content costs nothing, here or in the browser, until it is opened."""
    expander = st.expander(label, key=key or label, on_change="rerun")
    if expander.open:
        with expander:
            draw()


def open_tab(items: Sequence[Item], label: Callable[[Item], str], key: str) -> list[Item]:
    """Tabs, if there are several items, and the item whose tab is open. Draw it below them."""
    if len(items) < 2:
        return list(items)
    tabs = st.tabs([plain(label(item)) for item in items], key=key, on_change="rerun")
    return [item for tab, item in zip(tabs, items, strict=True) if tab.open]


def show_chart(chart: go.Figure, key: str, tall: bool = False, **more: Any) -> None:
    """A `tall` chart is a page's main one. On a high screen the style sheet stretches it."""
    height, config = chart.layout.height, {"displayModeBar": False}
    if not tall:
        st.plotly_chart(chart, key=key, height=height, config=config, **more)
        return
    with st.container(key=f"tall {key}", height=height, border=False):
        st.plotly_chart(chart, key=key, height="stretch", config=config, **more)


def error_column(help: str | None = None) -> Any:
    """For a table's errors, which stay numbers so that they sort as numbers."""
    return st.column_config.NumberColumn(format="%.4g", help=help)


def filled_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table != "")).any()]


def _typed(field: Field, text: str) -> Any:
    return None if field.optional and not text.strip() else field.parse(text)


def _bounds(field: Field) -> dict[str, Any]:
    limits = {"min_value": field.low, "max_value": field.high}
    return {name: int(limit) for name, limit in limits.items() if limit is not None}


def _optional(field: Field, placeholder: str) -> dict[str, Any]:
    empty = "index" if field.choices else "value"
    return {empty: None, "placeholder": placeholder} if field.optional else {}


def level_control(help: str) -> int:
    """The coverage of an interval, in percent."""
    return st.segmented_control(
        "Interval",
        LEVELS,
        default=DEFAULT_LEVEL,
        required=True,
        format_func="{}%".format,
        help=help,
    )

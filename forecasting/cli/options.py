"""Command-line options, made from the fields of the settings so that each is described once."""

from collections.abc import Callable
from typing import Any

import click

from forecasting.cli import output
from forecasting.config.base import Settings
from forecasting.config.fields import Field, fields, spelled
from forecasting.config.options import Options
from forecasting.config.reading import Reading
from forecasting.config.tasks import TASKS
from forecasting.config.training import Training
from forecasting.config.window import Window
from forecasting.errors import InputError
from forecasting.models.specs import MODELS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
METAVARS = {"integer": "N", "number": "X", "string": "TEXT", "array": "A,B"}

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
interval_level = click.option(
    "--level", default=80, help="The interval: 50, 80, 90 or 95 percent. [80]"
)
on_ray = click.option("--ray", metavar="ADDRESS", help="Train on this Ray cluster.")


def all_fields(*kinds: type[Settings]) -> dict[str, Field]:
    """The fields of all the kinds, by name. Where several have one name, the first serves."""
    return {name: f for kind in reversed(kinds) for name, f in reversed(fields(kind).items())}


def options_of(*kinds: type[Settings], leave_out: tuple[str, ...] = ()) -> Decorator:
    """An option for each field. One that is not given does not reach the command at all."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for field in all_fields(*kinds).values():
            if field.name not in leave_out:
                command = _option(field)(command)
        return command

    return decorate


def given(values: dict[str, Any]) -> Options:
    """The settings that the user typed, out of all that click passes to a command."""
    context = click.get_current_context()
    default = click.core.ParameterSource.DEFAULT
    return {k: v for k, v in values.items() if context.get_parameter_source(k) != default}


def taken(values: dict[str, Any], kind: type[Settings]) -> Options:
    """Remove the fields of `kind` from `values`, and return those that the user typed."""
    return given({name: values.pop(name) for name in kind.model_fields if name in values})


def pair(text: str, option: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{option} takes NAME=VALUE, but got '{text}'.")
    return name.strip(), value.strip()


def _option(field: Field) -> Decorator:
    flag = output.flag(field.name)
    if field.kind == "boolean":
        return click.option(f"{flag}/--no-{flag[2:]}", field.name, help=field.description)
    if field.name == "where":
        return click.option(
            flag,
            multiple=True,
            metavar="COLUMN=VALUE",
            help=field.description,
            callback=lambda _, __, texts: tuple(pair(text, flag) for text in texts),
        )
    metavar = "70/15/15" if field.name == "split" else "|".join(field.choices)
    shown = isinstance(field.default, int | float | str) and field.name not in fields(Window)
    return click.option(
        flag,
        field.name,
        metavar=metavar or METAVARS[field.kind],
        help=field.description + (f" [{spelled(field.default)}]" if shown else ""),
        callback=lambda _, __, text: None if text is None else field.parse(text),
    )


reading_options = options_of(Reading)
window_options = options_of(Window, Reading, leave_out=("span",))


def experiment_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """All that describes an experiment: data, window, model and training."""
    decorators = [
        click.argument("data", required=False),
        click.option("--preset", metavar="NAME", help="Start from one of `lookback presets`."),
        click.option("--experiment", "like", metavar="FILE", help="Start from an experiment file."),
        click.option("--model", metavar="NAME", help=f"One of {', '.join(MODELS)}. [gru]"),
        click.option("--task", metavar="NAME", help=f"One of {', '.join(TASKS)}. [forecast]"),
        window_options,
        options_of(*MODELS.values(), Training, *TASKS.values()),
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command

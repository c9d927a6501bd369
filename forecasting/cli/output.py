"""What commands print. Results go to stdout; notes and progress go to stderr."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
import pydantic_core


def print_json(report: Any) -> None:
    click.echo(pydantic_core.to_json(report, inf_nan_mode="null", indent=2))


def plain(text: object) -> str:
    """Users' text without the control characters that a terminal would act on."""
    return "".join(c if c.isprintable() else " " for c in str(text))


def say(*lines: str) -> None:
    for line in lines:
        click.echo(plain(line))


def note(*lines: str) -> None:
    for line in lines:
        click.echo(plain(line), err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(Text(plain(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1_000  # A pipe has no edge, and a wrapped line would split a name.
    console.print(table)


@contextmanager
def progress_line(describe: Callable[[Any], str]) -> Iterator[Callable[[Any], None]]:
    """A watcher that rewrites one line on a terminal, and adds a line for each change elsewhere."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console, shown = Console(stderr=True), [""]
    with Live(console=console, transient=True, auto_refresh=False) as live:

        def watch(run: Any) -> None:
            line = describe(run)
            if console.is_terminal:
                live.update(Text(line), refresh=True)
            elif line != shown[0]:
                note(line)
            shown[0] = line

        yield watch

"""Messages and progress, on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    Task,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from gistmill.language.words import clean

_LOG_SECONDS = 30

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(clean(message))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class _RateColumn(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.speed:,.1f} a second" if task.speed else "")


class ProgressBar:
    """A bar on a terminal, and now and then a line in a log."""

    def __init__(self, description: str, total: int | None = None, done: int = 0) -> None:
        self._figures = [MofNCompleteColumn(), _RateColumn(), TimeRemainingColumn()]
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            *self._figures,
            console=_console,
            transient=True,
            disable=not _console.is_terminal,
            redirect_stdout=False,
            redirect_stderr=False,
            refresh_per_second=4,
            speed_estimate_period=120,
        )
        self._task = self._progress.add_task(description, total=total, completed=done)
        self._due = time.monotonic() + (0 if _console.is_terminal else _LOG_SECONDS)

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    @property
    def is_due(self) -> bool:
        """Whether it is time for a new count."""
        return time.monotonic() >= self._due

    def update(self, done: int, total: int | None = None) -> None:
        if not self.is_due:
            return
        if total:  # given to `update`, a new total would wipe the measured rate
            self._progress.tasks[0].total = total
        self._progress.update(self._task, completed=done)
        self._due = time.monotonic() + (0.25 if _console.is_terminal else _LOG_SECONDS)
        if not _console.is_terminal:
            task = self._progress.tasks[0]
            say(" ".join([task.description, *(str(f.render(task)) for f in self._figures)]))

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """For writing to the terminal that the bar is on."""
        self._progress.stop()
        try:
            yield
        finally:
            self._progress.start()

"""A command's documents going in, and its results coming out."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from gistmill.errors import SetupError
from gistmill.inputs import Columns, Entry, Skipped
from gistmill.language.words import one_line
from gistmill.results import Result
from producer.formats import Format
from producer.sources import discover
from producer.terminal import say


def documents_in(inputs: list[str], columns: Columns, output: Path | None) -> Iterator[Entry]:
    """Lists what is skipped. An earlier output that lies in an input folder is no input."""
    if output is not None and not os.access(output if output.exists() else output.parent, os.W_OK):
        raise SetupError(f"cannot write {output}: its folder is missing, or it is read-only")
    if output is not None and output.is_file() and any(_is_same(name, output) for name in inputs):
        raise SetupError(f"{output} is an input, and the output would overwrite it")
    return _documents(discover(inputs, columns), output)


def _documents(entries: Iterable[Entry | Skipped], output: Path | None) -> Iterator[Entry]:
    for entry in entries:
        if isinstance(entry, Skipped):
            say(f"Skipped {one_line(entry.source)}: {entry.reason}")
        elif not (output and _is_same(entry.source, output)):
            yield entry


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """Always UTF-8, whatever the locale."""
    with open(
        path or sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=bool(path)
    ) as out:
        yield out


class ResultStream:
    def __init__(self, out: TextIO, format: Format) -> None:
        self._out, self._format = out, format
        self.failures = 0
        out.write(format.header)

    def write(self, results: Iterable[Result]) -> None:
        for result in results:
            self._out.write(self._format.render(result))
            if result.error:
                self.failures += 1
                if not self._out.isatty():  # where it is, the result has just said so
                    say(f"Failed: {one_line(result.error.message)}")
        self._out.flush()


def _is_same(name: str, file: Path) -> bool:
    try:
        return file.samefile(name)
    except (OSError, ValueError):  # a URL, or a member of an archive
        return False

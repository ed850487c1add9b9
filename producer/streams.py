"""A command's documents going in, and its results coming out."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self, TextIO

from gistmill.errors import OutputClosed, SetupError
from gistmill.inputs import Columns, Entry, Skipped
from gistmill.language.words import one_line
from gistmill.places import home_folder
from gistmill.results import Result
from producer.formats import choose_format
from producer.sources import discover
from producer.terminal import say


class Output:
    """A file or standard output, in UTF-8. An old file is kept until there is a result."""

    def __init__(self, path: Path | None, format: str | None, inputs: Iterable[str] = ()) -> None:
        self._path, self._format = path, choose_format(format, path)
        self.failures = 0
        self.is_on_terminal = path is None and os.isatty(1)
        if path is not None:
            _check_writable(path, inputs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None or "_file" in vars(self):
            with self._explained(), self._file as file:
                file.write(self._format.footer)

    def is_file(self, name: str) -> bool:
        return self._path is not None and _is_same(name, self._path)

    def write(self, results: Iterable[Result]) -> None:
        for result in results:
            self.write_text(self._format.render(result))
            if result.error:
                self.failures += 1
                if result.status == "failed" and not self.is_on_terminal:  # there it has just shown
                    say(f"Failed: {one_line(result.error.message)}")
        with self._explained():
            self._file.flush()

    def write_text(self, text: str) -> None:
        with self._explained():
            self._file.write(text)

    @cached_property
    def _file(self) -> TextIO:
        path = self._path
        file = open(path or 1, "w", encoding="utf-8", newline="", closefd=bool(path))  # noqa: SIM115
        if path:
            _receipt(path).touch(mode=0o600)
        file.write(self._format.header)
        return file

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise OutputClosed from None
        except OSError as error:
            name = self._path or "standard output"
            raise SetupError(f"cannot write {name}: {error.strerror}") from None


def documents_in(inputs: list[str], columns: Columns, output: Output | None) -> Iterator[Entry]:
    """Lists what is skipped. An earlier output that lies in an input folder is no input."""
    for entry in discover(inputs, columns):
        if isinstance(entry, Skipped):
            say(f"Skipped {one_line(entry.source)}: {entry.reason}")
        elif not (output and output.is_file(entry.source)):
            yield entry


def _check_writable(path: Path, inputs: Iterable[str]) -> None:
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise SetupError(f"cannot write {path}: its folder is missing, or it is read-only")
    if path.name.startswith("gistmill.db") and _is_same(str(path.parent), home_folder()):
        raise SetupError(f"{path} is the store, and the output would overwrite it")
    if path.is_file():
        # Inside an input folder, only what gistmill wrote itself may be written over.
        guarded = [path] if _receipt(path).exists() else [path, *path.resolve().parents]
        if any(_is_same(name, place) for name in inputs for place in guarded):
            raise SetupError(f"{path} is one of the inputs, and the output would overwrite it")


def _receipt(output: Path) -> Path:
    (folder := home_folder() / "outputs").mkdir(mode=0o700, exist_ok=True)
    return folder / hashlib.sha256(os.fsencode(output.resolve())).hexdigest()[:32]


def _is_same(name: str, file: Path) -> bool:
    try:
        return file.samefile(name)
    except (OSError, ValueError):  # a URL, or a member of an archive
        return False

"""The documents under a folder, depth first and by name."""

import os
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from gistmill.inputs import Columns, Skipped, companions
from gistmill.inputs.entry import Entries, at_least_one, failure
from gistmill.inputs.formats import named_format
from gistmill.inputs.unpacking import Origin, opened_entries
from gistmill.language.words import clean


def folder_entries(name: str, columns: Columns) -> Entries:
    return at_least_one(_Walk(name, columns).entries(), clean(name), "folder")


class _Walk:
    def __init__(self, name: str, columns: Columns) -> None:
        self._name = name
        self._columns = columns
        self._root = Path(os.path.realpath(name))
        self._root_prefix = os.fspath(self._root).rstrip(os.sep) + os.sep
        self._name_prefix = name.rstrip(os.sep) + os.sep
        self._latex_parts: set[str] = set()

    def entries(self) -> Entries:
        try:
            listings = [self._listing(self._root_prefix)]
        except OSError as error:
            yield failure(clean(self._name), error)
            return
        while listings:
            if (item := next(listings[-1], None)) is None:
                listings.pop()
                continue
            source = clean(self._name_prefix + item.path.removeprefix(self._root_prefix))
            try:
                if reason := self._reason_to_skip(item):
                    yield Skipped(source, reason)
                elif item.is_dir():
                    listings.append(self._listing(item.path))
                else:
                    real = os.path.realpath(item) if item.is_symlink() else item.path
                    origin = Origin(source, self._columns, item.name, is_named=False, path=real)
                    yield from opened_entries(real, origin)
            except OSError as error:
                yield failure(source, error)

    def _listing(self, folder: str) -> Iterator[os.DirEntry[str]]:
        items = sorted(os.scandir(folder), key=attrgetter("name"))
        # A main file can only include what lies beside or below it, none of which is out yet.
        latex = [
            item.name
            for item in items
            if named_format(item.name) == "latex" and not self._reason_to_skip(item)
        ]
        parts = companions.latex_parts(latex, companions.folder_loader(Path(folder)))
        self._latex_parts.update(os.fspath(Path(folder, part)) for part in parts)
        return iter(items)

    def _reason_to_skip(self, item: os.DirEntry[str]) -> str | None:
        if reason := companions.clutter_reason(item.name):
            return reason
        if item.path in self._latex_parts:
            return companions.PART_OF_LATEX
        if item.is_symlink():
            return self._reason_to_skip_link(item)
        if item.is_dir():
            pages = companions.owning_pages(item.name)
            is_assets = any(Path(item.path).with_name(page).is_file() for page in pages)
            return companions.PAGE_ASSETS if is_assets else None
        return None if item.is_file() else "a pipe, a socket or a device"

    def _reason_to_skip_link(self, link: os.DirEntry[str]) -> str | None:
        target = Path(os.path.realpath(link))
        if not target.is_relative_to(self._root):
            return "a link that leads out of the folder"
        if target.is_dir():
            return "a link to a folder that is read under its own name"
        return None if target.is_file() else "a link that leads to no file"

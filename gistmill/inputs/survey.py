"""A first pass over an archive, since a member's part shows only in members that may come later."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import IO

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.inputs import companions
from gistmill.inputs.archives import HollowArchiveError, Member
from gistmill.inputs.formats import named_format, suffix
from gistmill.inputs.streams import Stream

_INCLUDED_SUFFIXES = {"tex", "ltx", "latex", "bbl", "tikz", "pgf", "def", "inc"}


class Survey:
    def __init__(
        self, members: Callable[[], Iterator[Member]], archive: Stream, scratch: IO[bytes]
    ) -> None:
        self._scratch = scratch
        self._sources: dict[str, tuple[int, int]] = {}
        owners: dict[str, str] = {}
        try:
            for member in members():
                archive.allowance.spend(limits.MEMBER_COST_BYTES)
                if suffix(member.name) in _INCLUDED_SUFFIXES:
                    self._keep(member, archive)
                for folder in _lineage(member.name)[:-1]:
                    owners.update(dict.fromkeys(companions.owning_pages(folder), folder))
        except HollowArchiveError:
            raise
        except DocumentError:
            pass  # it ends the second pass at the same place, and is reported there
        self._asset_folders: set[str] = set()
        with suppress(DocumentError):
            for member in members() if owners else ():
                if member.name in owners:
                    self._asset_folders.add(owners[member.name])
        latex_names = [name for name in self._sources if named_format(name) == "latex"]
        self._parts = companions.latex_parts(latex_names, self._load)

    def skipped(self, name: str) -> tuple[str, str] | None:
        """The member, or the folder above it, that is to be passed over, and why."""
        for path in _lineage(name):
            if reason := companions.clutter_reason(posixpath.basename(path)):
                return path, reason
            if path in self._asset_folders:
                return path, companions.PAGE_ASSETS
        return (name, companions.PART_OF_LATEX) if name in self._parts else None

    def loader(self, name: str) -> companions.Loader:
        return companions.within(posixpath.dirname(name), self._load)

    def _keep(self, member: Member, archive: Stream) -> None:
        with suppress(DocumentError):
            if member.open:
                data = archive.unpacked(member.open()).read(limits.MAX_CHARACTERS + 1)
                self._sources[member.name] = (self._scratch.tell(), self._scratch.write(data))

    def _load(self, name: str) -> bytes | None:
        if name not in self._sources:
            return None
        offset, size = self._sources[name]
        self._scratch.seek(offset)
        return self._scratch.read(size)


def _lineage(name: str) -> list[str]:
    """The folders above a member, from the top, and then the member."""
    return list(accumulate(name.split("/", 64), "{}/{}".format))

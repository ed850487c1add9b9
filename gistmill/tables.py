"""Tables of names: a new reader, extractor, generator or checker is one file and one line."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Generic, TypeVar, cast

T = TypeVar("T")


class Table(Generic[T]):
    """Maps names to "module:attribute", imported on first use so that start-up stays quick."""

    def __init__(self, targets: dict[str, str]) -> None:
        self._targets = targets

    def __contains__(self, name: str) -> bool:
        return name in self._targets

    def __getitem__(self, name: str) -> T:
        return cast("T", resolve_name(self._targets[name]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._targets)

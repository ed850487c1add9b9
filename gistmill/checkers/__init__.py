"""Checkers judge whether the cited passages back a generated sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from gistmill.tables import Table


@dataclass(frozen=True, slots=True)
class Verdict:
    is_supported: bool
    support: float


class Checker(Protocol):
    def __call__(self, sentence: str, cited: Sequence[str], /) -> Verdict: ...


NO_CHECKER = "none"
CHECKERS = Table[Checker]({"lexical": "gistmill.checkers.lexical:check_wording"})

"""Checkers judge whether the cited passages back a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from gistmill.generators.checkpoints import Checkpoint
from gistmill.tables import Table


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    cited: Sequence[str]


@dataclass(frozen=True, slots=True)
class Verdict:
    is_supported: bool
    support: float


class Checker(Protocol):
    def __call__(self, claims: Sequence[Claim], /) -> list[Verdict]: ...


class Opener(Protocol):
    def __call__(self, language: str, entailment: Checkpoint | None, /) -> Checker:
        """`entailment` is the model that the user named, if any."""


CASCADE, NO_CHECKER = "cascade", "none"
CHECKERS = Table[Opener](
    {
        CASCADE: "gistmill.checkers.lexical:open_lexical",
        "lexical": "gistmill.checkers.lexical:open_lexical",
    }
)


def open_checker(name: str, language: str, entailment: Checkpoint | None) -> Checker | None:
    return None if name == NO_CHECKER else CHECKERS[name](language, entailment)

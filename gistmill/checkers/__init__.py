"""Checkers judge whether the cited passages back a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from gistmill.document import Note
from gistmill.generators.checkpoints import Checkpoint
from gistmill.tables import Table

PASS_MARK = 0.5


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    cited: Sequence[str]
    """The closest first."""
    premise: str
    """The same in reading order."""
    context: str
    """The premise with the sentence before each passage."""


@dataclass(frozen=True, slots=True)
class Verdict:
    support: float
    """From 0 to 1."""
    reasons: Sequence[Note] = ()
    """Why it failed."""

    @property
    def is_supported(self) -> bool:
        return self.support >= PASS_MARK


class Checker(Protocol):
    @property
    def notes(self) -> Sequence[Note]:
        """What the reader of its verdicts should know."""

    def __call__(self, claims: Sequence[Claim], /) -> list[Verdict]: ...


class Opener(Protocol):
    def __call__(self, language: str, entailment: Checkpoint | None, /) -> Checker:
        """`entailment` is the model that the user named, if any."""


CASCADE, NO_CHECKER = "cascade", "none"
CHECKERS = Table[Opener](
    {
        CASCADE: "gistmill.checkers.cascade:open_cascade",
        "lexical": "gistmill.checkers.lexical:open_lexical",
    }
)


def open_checker(name: str, language: str, entailment: Checkpoint | None) -> Checker | None:
    return None if name == NO_CHECKER else CHECKERS[name](language, entailment)

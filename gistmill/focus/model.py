"""The small multilingual sentence encoder that a focus needs."""

from __future__ import annotations

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol, cast

from gistmill.errors import SetupError, first_line
from gistmill.generators.checkpoints import Checkpoint

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from gistmill.prose import Floats

ENCODER = Checkpoint(
    name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)


class Encoder(Protocol):
    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """For each text, unit vectors: one for the whole, then one for each run of a few words."""


@cache
def fetch_encoder() -> Path:
    """Downloads it if need be, without loading it."""
    try:
        return ENCODER.fetch()
    except Exception as error:  # the hub's client raises those of its HTTP library too
        message = f"cannot fetch {ENCODER.name}, which a focus needs: {first_line(error)}"
        raise SetupError(message) from error


@cache
def load_encoder() -> Encoder:
    """Imported only now, since torch takes seconds and nothing else in planning needs it."""
    return cast("Encoder", resolve_name("gistmill.focus.bert:BertEncoder")(fetch_encoder()))

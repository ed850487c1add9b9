"""Choosing and loading the model that says whether one text follows from another."""

import json
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Protocol

from gistmill.errors import ModelError
from gistmill.generators.checkpoints import ENGLISH_ENTAILMENT, MULTILINGUAL_ENTAILMENT, Checkpoint

# The languages of XNLI, on which the multilingual model was trained and measured.
_MULTILINGUAL = frozenset(
    ["ar", "bg", "de", "el", "es", "fr", "hi", "ru", "sw", "th", "tr", "ur", "vi", "zh"]
)
_loading = threading.Lock()


class Entailment(Protocol):
    def __call__(self, pairs: Sequence[tuple[str, str]], /) -> list[float]:
        """For each premise and claim, the log odds that the claim follows."""


def pin_entailment(model: str | None) -> Checkpoint | None:
    return None if model is None else Checkpoint.pin(model, entailment_label)


def entailment_label(config: Path) -> int:
    labels: dict[str, str] = json.loads(config.read_bytes()).get("id2label", {})
    for index, label in labels.items():
        if label.lower() == "entailment":
            return int(index)
    raise ValueError('it is no entailment model: none of its labels is "entailment"')


def entailment_for(language: str, named: Checkpoint | None) -> Entailment | None:
    """None where there is no model for the language. Raises ModelError."""
    with _loading:
        if named or language == "en":
            return _load(named or Checkpoint.pin(ENGLISH_ENTAILMENT, entailment_label))
        return _multilingual() if language in _MULTILINGUAL else None


@cache
def _multilingual() -> Entailment | None:
    try:
        return _load(Checkpoint.pin(MULTILINGUAL_ENTAILMENT, entailment_label))
    except ModelError:  # the check is then stricter, and says so
        return None


@lru_cache(maxsize=1)
def _load(checkpoint: Checkpoint) -> Entailment:
    from gistmill.checkers.classifiers import load_classifier

    try:
        checkpoint.verify()
        return load_classifier(checkpoint, entailment_label(checkpoint.fetch() / "config.json"))
    except Exception as error:  # the hub, torch and transformers share no base class
        raise ModelError(checkpoint.name, error, is_checker=True) from error

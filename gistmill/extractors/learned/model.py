"""The learned extractor's weights: three tables by hashed term, and two small networks."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gistmill.errors import SetupError
from gistmill.extractors import WEIGHTS_FILE
from gistmill.extractors.learned import features
from gistmill.prose import Floats, Ints, Prose

SHIPPED = Path(__file__).parent / "weights"
FORMAT = 1
MAX_USES = 6


@dataclass(frozen=True)
class Network:
    """A perceptron with ReLU layers. Inputs are held to the range that training saw."""

    bounds: Floats  # [2, features]
    layers: list[Floats]  # each [inputs + 1, outputs], the last row being the bias

    def __call__(self, inputs: Floats) -> Floats:
        values = np.clip(inputs, *self.bounds)
        for depth, layer in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ layer[:-1] + layer[-1]
        return values


@dataclass(frozen=True)
class Tables:
    rarity: Floats
    """Inverse document frequency."""
    uptake: Floats
    """How much more often than expected a term passes from a document into its summary."""
    cues: Floats
    """Ridge weights of the wordings that mark a summary's sentences, such as "here we show"."""

    def of_terms(self, prose: Prose) -> tuple[Floats, Floats]:
        buckets = features.term_buckets(prose)
        return self.rarity[buckets], self.uptake[buckets]

    def sentence_features(self, prose: Prose) -> Floats:
        sentences, buckets, values = features.cue_buckets(prose)
        cue = np.bincount(sentences, self.cues[buckets] * values, len(prose)).astype(np.float64)
        return features.sentence_features(prose, *self.of_terms(prose), cue)

    def term_features(self, prose: Prose, salience: Floats, wanted: Ints) -> Floats:
        return features.term_features(prose, *self.of_terms(prose), salience, wanted)


@dataclass(frozen=True)
class Model:
    tables: Tables
    sentences: Network
    terms: Network

    def salience(self, prose: Prose) -> Floats:
        """For each sentence, its expected overlap with a person's summary, in deviations."""
        return self.sentences(self.tables.sentence_features(prose))[:, 0]

    def term_worth(self, prose: Prose, salience: Floats, wanted: Ints) -> Floats:
        """[wanted, MAX_USES]: the chance that a person's summary uses a term once, twice, ..."""
        logits = self.terms(self.tables.term_features(prose, salience, wanted))
        return np.minimum.accumulate(1 / (1 + np.exp(-np.clip(logits, -30, 30))), axis=1)

    def save(self, folder: Path) -> None:
        arrays = {name: table.astype(np.float16) for name, table in vars(self.tables).items()}
        for name, network in (("sentences", self.sentences), ("terms", self.terms)):
            arrays[f"{name}.bounds"] = network.bounds
            arrays |= {f"{name}.layer{depth}": layer for depth, layer in enumerate(network.layers)}
        np.savez_compressed(folder / WEIGHTS_FILE, allow_pickle=False, format=FORMAT, **arrays)


def load_model(folder: Path) -> Model:
    try:
        with np.load(folder / WEIGHTS_FILE, allow_pickle=False) as file:
            if file["format"] != FORMAT:
                raise ValueError(f"its format is {file['format']}, and this version reads {FORMAT}")
            networks = [
                Network(
                    file[f"{name}.bounds"],
                    [file[key] for key in sorted(file) if key.startswith(f"{name}.layer")],
                )
                for name in ("sentences", "terms")
            ]
            tables = (file[name].astype(np.float32) for name in ("rarity", "uptake", "cues"))
            return Model(Tables(*tables), *networks)
    except Exception as error:  # a damaged archive raises whatever its decompressor does
        raise SetupError(f"cannot load the extractor in {folder}: {error}") from error


@cache
def shipped_model() -> Model:
    return load_model(SHIPPED)

"""A system's scores over a corpus, with bootstrap intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gistmill.metrics.bleu import bleu
from gistmill.prose import Floats, Ints

RESAMPLES = 1000
CONFIDENCE = 95
SPEED = "documents_per_second"


@dataclass(frozen=True)
class Scores:
    """One summary's. A measure that does not apply to it is absent."""

    values: dict[str, float]
    bleu_counts: list[int] = field(default_factory=list)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Bootstrap(Mapping[str, Estimate]):
    """Every system of one corpus gets the same draws, so that differences are paired."""

    def __init__(self, documents: Sequence[Scores]) -> None:
        names = list(dict.fromkeys(name for scores in documents for name in scores.values))
        values = np.array([[s.values.get(name, np.nan) for name in names] for s in documents])
        counts = np.array([scores.bleu_counts for scores in documents], np.float64)
        table = np.hstack([np.nan_to_num(values), ~np.isnan(values), counts])
        totals = np.array([weights @ table for weights in _draws(len(documents))])
        sums, sizes, count_sums = np.split(totals, [len(names), 2 * len(names)], axis=1)
        means = sums / np.where(sizes > 0, sizes, np.nan)
        self._samples: dict[str, Floats] = dict(zip(names, means.T, strict=True))
        if counts.size:
            self._samples["bleu"] = np.array([bleu(row) for row in count_sums.tolist()])
        if "seconds" in self._samples:
            self._samples[SPEED] = 1 / np.maximum(self._samples.pop("seconds"), 1e-4)

    def __getitem__(self, measure: str) -> Estimate:
        return _estimate(self._samples[measure])

    def __iter__(self) -> Iterator[str]:
        return iter(self._samples)

    def __len__(self) -> int:
        return len(self._samples)

    def gain_over(self, other: "Bootstrap", measure: str) -> Estimate:
        return _estimate(self._samples[measure] - other._samples[measure])


def _draws(size: int) -> Iterator[Ints]:
    """How often each document counts: first in the corpus itself, then in each resample."""
    yield np.ones(size, np.int64)
    generator = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(generator.integers(size, size=size), minlength=size)


def _estimate(samples: Floats) -> Estimate:
    tail = (100 - CONFIDENCE) / 2
    low, high = np.nanpercentile(samples[1:], [tail, 100 - tail])
    return Estimate(float(samples[0]), float(low), float(high))

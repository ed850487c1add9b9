"""Training the learned extractor."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from gistmill.document import Role, Section, Span
from gistmill.errors import SetupError
from gistmill.extractors.learned import SHORTLIST, features
from gistmill.extractors.learned.model import MAX_USES, Model, Network, Tables
from gistmill.language.words import terms
from gistmill.prose import Floats, Ints, Prose
from gistmill.training.corpus import Example, Report
from gistmill.training.labels import sentence_labels
from gistmill.training.network import fit_network

FOLDS = 5
MIN_DOCUMENTS = 2 * FOLDS
_LABELLING_SHARE = 0.1  # of the whole training time
_PRIOR_DOCUMENTS = 1000  # with as many new ones, their word frequencies count by half
_RIDGE_DAMPING = 3.0
_UPTAKE_SMOOTHING = 3.0
_MIN_DOCUMENT_FREQUENCY = 3  # rarer terms leave no trace in the weights


@dataclass
class _Sample:
    prose: Prose
    labels: Floats
    uses: Ints
    """How often the reference has each term."""
    weight: float = 1.0


def train_extractor(
    examples: Sequence[Example],
    start: Model | None = None,
    minutes: float | None = None,
    report: Report = lambda _: None,
) -> Model:
    """With a `start`, its tables and networks are corrected by the examples, not replaced."""
    if len(examples) < MIN_DOCUMENTS:
        raise SetupError(
            f"training needs {MIN_DOCUMENTS} documents or more, besides any that are held back; "
            f"got {len(examples)}"
        )
    samples = _samples(examples, minutes)
    if len(samples) < len(examples):
        report(f"The time allows for only {len(samples):,} of the {len(examples):,} documents")
    prior = start.tables if start else None

    # The networks must learn how far to trust the tables on documents that these have not seen.
    report("Fitting the word tables")
    held_out = [
        _fit_tables([s for index, s in enumerate(samples) if index % FOLDS != fold], prior)
        for fold in range(FOLDS)
    ]
    tables = [held_out[index % FOLDS] for index in range(len(samples))]

    final_tables = _fit_tables(samples, prior)

    # Many texts arrive with no headings or paragraphs, so structured ones are also shown without.
    for sample, own_tables in list(zip(samples, tables, strict=True)):
        if sample.prose.has_role(Role.INTRODUCTION).any():
            samples.append(_flattened(sample))
            tables.append(own_tables)

    report("Fitting the sentence network")
    inputs = [t.sentence_features(s.prose) for t, s in zip(tables, samples, strict=True)]
    sentences = fit_network(
        np.concatenate(inputs),
        np.concatenate([sample.labels for sample in samples])[:, None],
        _row_weights(samples, map(len, inputs)),
        mse_loss,
        widths=(256, 64),
        start=start.sentences if start else None,
    )
    report("Fitting the term network")
    saliences = [sentences(rows)[:, 0] for rows in inputs]
    return Model(final_tables, sentences, _fit_terms(samples, tables, saliences, start))


def _samples(examples: Sequence[Example], minutes: float | None) -> list[_Sample]:
    """As many as there is time to train on, drawn evenly. Labelling them shows the pace."""
    deadline = time.monotonic() + 60 * _LABELLING_SHARE * (minutes or inf)
    labelled: dict[int, _Sample] = {}
    for index in np.random.default_rng(0).permutation(len(examples)).tolist():
        if len(labelled) >= MIN_DOCUMENTS and time.monotonic() > deadline:
            break
        labelled[index] = _label(examples[index])
    sizes = Counter(examples[index].corpus for index in labelled)
    for index, sample in labelled.items():
        # Large corpora and long documents count for more, but not in proportion.
        sample.weight = (sizes[examples[index].corpus] * len(sample.prose)) ** -0.5
    return [labelled[index] for index in sorted(labelled)]


def _label(example: Example) -> _Sample:
    prose, reference = Prose(example.document), terms(example.reference)
    return _Sample(prose, sentence_labels(prose, reference), prose.count_in(reference))


def _flattened(sample: _Sample) -> _Sample:
    length = len(sample.prose.document.text)
    document = replace(
        sample.prose.document,
        title=None,
        sections=[Section("", 1, Role.OTHER, 0, length)],
        paragraphs=[Span(0, length)],
    )
    return replace(sample, prose=Prose(document), weight=sample.weight / 2)


def _row_weights(samples: Sequence[_Sample], rows: Iterable[int]) -> Floats:
    weights: Floats = np.repeat([sample.weight for sample in samples], list(rows))
    return weights / float(weights.mean())


def _fit_tables(samples: Sequence[_Sample], prior: Tables | None) -> Tables:
    rarity = _fit_rarity(samples)
    if prior is None:
        prior = Tables(rarity, np.zeros(features.TERM_BUCKETS), np.zeros(features.CUE_BUCKETS))
    else:  # the prior knows nothing of a new language's or a new field's common words
        trust = len(samples) / (len(samples) + _PRIOR_DOCUMENTS)
        rarity = np.minimum(prior.rarity, rarity - np.log(trust))
    return Tables(rarity, _fit_uptake(samples, prior.uptake), _fit_cues(samples, prior.cues))


def _fit_rarity(samples: Sequence[_Sample]) -> Floats:
    """Each term takes its frequency from the language in which it is commonest."""
    shares = np.zeros(features.TERM_BUCKETS)
    for language in {sample.prose.document.language for sample in samples}:
        own = [s.prose for s in samples if s.prose.document.language == language]
        buckets = np.concatenate([features.term_buckets(prose) for prose in own])
        counts = np.bincount(buckets, minlength=features.TERM_BUCKETS)
        shares = np.maximum(shares, counts * (counts >= _MIN_DOCUMENT_FREQUENCY) / (len(own) + 10))
    return -np.log(shares + 1e-3).clip(max=0)


def _fit_uptake(samples: Sequence[_Sample], prior: Floats) -> Floats:
    """Log of observed over expected uptake, expecting what equally frequent terms get."""
    observed, expected = np.zeros((2, features.TERM_BUCKETS))
    for sample in samples:
        band = np.log2(sample.prose.term_counts).astype(np.int64)
        taken = sample.uses > 0
        rates = np.bincount(band, taken) / np.maximum(np.bincount(band), 1)
        buckets = features.term_buckets(sample.prose)
        np.add.at(observed, buckets, taken)
        np.add.at(expected, buckets, rates[band])
    imagined = _UPTAKE_SMOOTHING * np.exp(prior)
    return np.log((observed + imagined) / (expected + _UPTAKE_SMOOTHING))


def _fit_cues(samples: Sequence[_Sample], prior: Floats) -> Floats:
    blocks = []
    for sample in samples:
        sentences, buckets, values = features.cue_buckets(sample.prose)
        places = sentences.astype(np.int32), buckets.astype(np.int32)
        shape = len(sample.prose), features.CUE_BUCKETS
        blocks.append(sparse.csr_array((values.astype(np.float32), places), shape=shape))
    scale = np.sqrt(_row_weights(samples, (len(sample.prose) for sample in samples)))
    matrix = sparse.diags_array(scale) @ sparse.vstack(blocks, format="csr")
    labels = scale * np.concatenate([sample.labels for sample in samples])
    correction: Floats = lsqr(matrix, labels - matrix @ prior, damp=_RIDGE_DAMPING, iter_lim=40)[0]
    return prior + correction


def _fit_terms(
    samples: list[_Sample], tables: list[Tables], saliences: list[Floats], start: Model | None
) -> Network:
    inputs, targets = [], []
    for sample, own_tables, salience in zip(samples, tables, saliences, strict=True):
        wanted = sample.prose.terms_among(np.argsort(-salience)[:SHORTLIST])
        inputs.append(own_tables.term_features(sample.prose, salience, wanted))
        targets.append(sample.uses[wanted, None] > np.arange(MAX_USES))
    return fit_network(
        np.concatenate(inputs),
        np.concatenate(targets).astype(np.float32),
        _row_weights(samples, map(len, inputs)),
        binary_cross_entropy_with_logits,
        widths=(64, 32),
        start=start.terms if start else None,
    )

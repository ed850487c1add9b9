"""What the learned extractor's two networks see. Every feature takes time linear in the text."""

import numpy as np

from gistmill.document import Role
from gistmill.prose import Flags, Floats, Ints, Prose

CUE_BUCKETS = 1 << 18
TERM_BUCKETS = 1 << 17

_ROLES = (
    Role.INTRODUCTION,
    Role.BACKGROUND,
    Role.METHODS,
    Role.RESULTS,
    Role.DISCUSSION,
    Role.CONCLUSION,
    Role.APPENDIX,
)


def term_buckets(prose: Prose) -> Ints:
    return prose.term_hashes % TERM_BUCKETS


def cue_buckets(prose: Prose) -> tuple[Ints, Ints, Floats]:
    """Hashed terms, pairs and opening terms, as (sentence, bucket, value) of a sparse matrix."""
    hashes = prose.term_hashes[prose.token_term]
    first = prose.pair_starts
    openers = prose.token_starts[:-1][prose.token_counts > 0]
    buckets = [hashes, hashes[first] * 1_000_003 + hashes[first + 1], hashes[openers] * 7919 + 1]
    sentences = prose.token_sentence[np.concatenate([np.arange(len(hashes)), first, openers])]
    values = 1 / np.sqrt(prose.token_counts[sentences] + 8)
    return sentences, np.concatenate(buckets) % CUE_BUCKETS, values


def sentence_features(prose: Prose, rarity: Floats, uptake: Floats, cue: Floats) -> Floats:
    """[sentences, features]. `rarity` and `uptake` run over terms, `cue` over sentences."""
    signals = np.array([cue, np.log1p(prose.words), *_content(prose, rarity, uptake)])
    relative = standardized(signals)
    ranks = np.log1p(np.argsort(np.argsort(-signals, axis=1, kind="stable"), axis=1))
    # The cue and the likeness to the whole, around the sentence: where in the argument it stands.
    context = [
        _window_mean(relative[row], *reach)
        for row in (0, 2)
        for reach in ((-1, -1), (1, 1), (-4, -1), (1, 4), (-15, -1), (1, 15))
    ]
    columns = [*signals, *relative, *ranks, *context, *_place(prose), *_surface(prose)]
    return _with_document_facts(prose, columns)


def term_features(
    prose: Prose, rarity: Floats, uptake: Floats, salience: Floats, wanted: Ints
) -> Floats:
    """[wanted terms, features]: how each term is spread over the salient sentences."""
    place = np.arange(len(prose))
    rank = np.argsort(np.argsort(-salience, kind="stable"))
    shares = [np.exp(sharpness * (salience - salience.max())) for sharpness in (0.7, 1.5, 3.0)]
    regions: list[Floats | Flags] = [
        *(8 * share / share.sum() for share in shares),
        *(rank < top for top in (1, 3, 10, 30)),
        *(place < first for first in (1, 3, 10)),
        place >= 0.9 * len(prose),
        prose.has_role(Role.INTRODUCTION),
        prose.has_role(Role.METHODS),
        prose.has_role(Role.RESULTS),
        prose.has_role(Role.DISCUSSION, Role.CONCLUSION),
    ]
    first_use = np.full(len(prose.vocabulary), len(prose))
    np.minimum.at(first_use, prose.token_term, prose.token_sentence)
    last_use = np.zeros(len(prose.vocabulary), np.int64)
    np.maximum.at(last_use, prose.token_term, prose.token_sentence)
    columns = [
        *(np.log(prose.per_term(region) + 0.1) for region in regions),
        np.log(prose.term_counts),
        np.log1p(first_use),
        (last_use - first_use) / len(prose),
        rarity,
        uptake,
        prose.in_title,
        prose.is_content,
    ]
    spellings = [prose.spellings[term] for term in wanted]
    shapes = np.array([(min(len(s), 12), s[0].isupper(), s[0].isdigit()) for s in spellings])
    return _with_document_facts(prose, [*(c[wanted] for c in columns), *shapes.reshape(-1, 3).T])


def standardized(values: Floats) -> Floats:
    spread: Floats = values.std(axis=-1, keepdims=True) + 1e-6
    centred: Floats = values - values.mean(axis=-1, keepdims=True)
    return centred / spread


def _content(prose: Prose, rarity: Floats, uptake: Floats) -> list[Floats]:
    weight = rarity * prose.is_content
    token_weight = weight[prose.token_term]
    norms = np.sqrt(prose.per_sentence(token_weight**2)) + 1e-6
    lengths = prose.token_counts + 4

    def likeness(counts: Floats | Ints | Flags) -> Floats:
        target = np.sqrt(counts.astype(np.float64)) * weight
        overlap = prose.per_sentence(token_weight * target[prose.token_term])
        return overlap / norms / (float(np.linalg.norm(target)) + 1e-6)

    place = np.arange(len(prose))
    regions = [
        place < 2,
        place < max(5, 0.1 * len(prose)),
        place >= 0.9 * len(prose),
        prose.has_role(Role.INTRODUCTION),
        prose.has_role(Role.RESULTS),
        prose.has_role(Role.DISCUSSION, Role.CONCLUSION),
    ]
    _, pair, pair_counts = np.unique(prose.pairs, return_inverse=True, return_counts=True)
    repeats = np.zeros(len(prose.tokens))
    repeats[prose.pair_starts] = np.log(pair_counts[pair])
    first_use = np.zeros(len(prose.tokens))
    first_use[np.unique(prose.token_term, return_index=True)[1]] = 1
    frequency = (np.log(prose.term_counts) * prose.is_content)[prose.token_term]
    token_values = [
        repeats,
        repeats * token_weight,
        frequency,
        frequency * first_use,
        first_use,
        token_weight,
        uptake[prose.token_term],
    ]
    return [
        likeness(prose.term_counts),
        likeness(prose.term_counts**2),
        likeness(prose.in_title),
        *(likeness(prose.per_term(region)) for region in regions),
        *(prose.per_sentence(values) / lengths for values in token_values),
    ]


def _place(prose: Prose) -> list[Floats | Flags]:
    paragraph = prose.enclosing([span.start for span in prose.document.paragraphs])
    place = np.arange(len(prose))
    columns: list[Floats | Flags] = [prose.has_role(role) for role in _ROLES]
    for group in (np.zeros_like(place), prose.section, paragraph):
        first, last = np.searchsorted(group, group), np.searchsorted(group, group, "right") - 1
        before, after = place - first, last - place
        columns += [np.log1p(before), np.log1p(after), before / (before + after + 1)]
        columns += [before == 0, after == 0, paragraph == paragraph[last]]
    return columns


def _surface(prose: Prose) -> list[Floats]:
    spans = prose.document.sentences
    marks = [
        (
            len(sentence) / (span.end - span.start),  # what is left once references are cut
            '"' in sentence or "“" in sentence or "«" in sentence,
            sentence.endswith(("?", "؟", ":")),
            min(sentence.count(","), 5),
            min(sentence.count("("), 3),
        )
        for sentence, span in zip(prose.sentences, spans, strict=True)
    ]
    shapes = np.array([(s[0].isdigit(), s[0].isupper(), len(s) == 1) for s in prose.spellings])
    shares = [
        prose.per_sentence(shape[prose.token_term]) / (prose.token_counts + 1)
        for shape in shapes.reshape(-1, 3).T
    ]
    return [*np.array(marks).T, *shares]


def _window_mean(values: Floats, first: int, last: int) -> Floats:
    """The mean of the values from `first` to `last` places away, counting zero past the ends."""
    totals: Floats = np.concatenate([[0], np.cumsum(values)])
    place = np.arange(len(values))
    low, high = (np.clip(place + shift, 0, len(values)) for shift in (first, last + 1))
    sums: Floats = totals[high] - totals[low]
    return sums / (last - first + 1)


def _with_document_facts(prose: Prose, columns: list[Floats | Flags | Ints]) -> Floats:
    facts = [
        np.log(len(prose)),
        np.log1p(len(prose.tokens)),
        np.log(len(prose) / len(prose.document.paragraphs)),
        prose.has_role(*_ROLES).mean(),
        prose.in_title.any(),
        prose.document.language == "ar",
    ]
    matrix = np.empty((len(columns) + len(facts), len(columns[0])), np.float32)
    matrix[: len(columns)] = columns
    matrix[len(columns) :] = np.array(facts)[:, None]
    return matrix.T

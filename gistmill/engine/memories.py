"""The CPU's cache: each sequence has keys and values of its own length, and is attended alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from gistmill.engine.attention import attend, by_head, causal_mask
from gistmill.engine.bart import Bart


@dataclass
class Memory:
    """For each decoder layer."""

    source: list[tuple[Tensor, Tensor]] = field(default_factory=list)
    """Keys and values, each [heads, tokens, size]."""
    target: list[Tensor] = field(default_factory=list)
    """[2, heads, capacity, size]"""
    length: int = 0
    """How many target tokens are valid. Lowering it takes back the others."""


def remember(model: Bart, sources: Sequence[list[int]], capacities: Sequence[int]) -> list[Memory]:
    """Read each source, and make room for that many tokens of its target."""
    packing, memories = model.pack(sources), [Memory() for _ in sources]
    dtype = model.precision.long_attention
    for keys_values in model.encode(packing):
        heads, size = keys_values.shape[2:]
        parts = _paired(keys_values).split_with_sizes(packing.lengths, 2)
        for memory, part, capacity in zip(memories, parts, capacities, strict=True):
            keys, values = part.new_empty(part.shape, dtype=dtype).copy_(part)
            memory.source.append((keys, values))
            memory.target.append(part.new_empty(2, heads, capacity, size))
    return memories


def extend(model: Bart, memories: Sequence[Memory], targets: Sequence[list[int]]) -> Tensor:
    """Append tokens to each sequence. Returns the logits after each, [tokens, vocabulary]."""
    packing = model.pack(targets, [memory.length for memory in memories])
    states = model.decode(packing.tokens, packing.positions, _Step(memories, packing.lengths))
    for memory, count in zip(memories, packing.lengths, strict=True):
        memory.length += count
    return model.logits(states)


class _Step:
    def __init__(self, memories: Sequence[Memory], counts: list[int]) -> None:
        self._memories, self._counts = memories, counts

    def attend_target(self, depth: int, queries: Tensor, keys_values: Tensor) -> Tensor:
        counts, attended = self._counts, []
        for memory, count, query, fresh in zip(
            self._memories,
            counts,
            by_head(queries, counts),
            _paired(keys_values).split_with_sizes(counts, 2),
            strict=True,
        ):
            known = memory.target[depth].narrow(2, 0, memory.length + count)
            known.narrow(2, memory.length, count).copy_(fresh)
            mask = causal_mask(count, memory.length, query.dtype, query.device)
            keys, values = known.unbind()
            attended.append(attend(query, keys, values, mask))
        return _packed(attended)

    def attend_source(self, depth: int, queries: Tensor) -> Tensor:
        sources = [memory.source[depth] for memory in self._memories]
        own = by_head(queries.to(sources[0][0].dtype), self._counts)
        attended = [attend(query, *source) for query, source in zip(own, sources, strict=True)]
        return _packed(attended).to(queries.dtype)


def _paired(keys_values: Tensor) -> Tensor:
    """[tokens, 2, heads, size] as [2, heads, tokens, size]."""
    return keys_values.permute(1, 2, 0, 3)


def _packed(attended: list[Tensor]) -> Tensor:
    """Each sequence's [heads, tokens, size], as one [tokens, width]."""
    return torch.cat(attended, dim=1).transpose(0, 1).flatten(1)

"""The CPU's cache: each sequence has keys and values of its own length, and is attended alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from gistmill.engine.attention import by_head, packed
from gistmill.engine.bart import Bart


@dataclass
class Memory:
    """For each decoder layer."""

    source: list[tuple[Tensor, Tensor]] = field(default_factory=list)
    """Keys and values, each [1, heads, tokens, size]."""
    target: list[Tensor] = field(default_factory=list)
    """[2, 1, heads, capacity, size]"""
    length: int = 0
    """How many target tokens are valid. Lowering it takes back the others."""


def remember(model: Bart, sources: Sequence[list[int]], capacities: Sequence[int]) -> list[Memory]:
    """Read each source, and make room for that many tokens of its target."""
    packing, memories = model.pack(sources), [Memory() for _ in sources]
    for keys_values in model.encode(packing):
        heads, size = keys_values.shape[2:]
        parts = _paired(keys_values).split(packing.lengths, dim=3)
        for memory, part, capacity in zip(memories, parts, capacities, strict=True):
            keys, values = part.contiguous()
            memory.source.append((keys, values))
            memory.target.append(part.new_empty(2, 1, heads, capacity, size))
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
        attended = []
        for memory, count, query, fresh in zip(
            self._memories,
            self._counts,
            by_head(queries).split(self._counts, dim=2),
            _paired(keys_values).split(self._counts, dim=3),
            strict=True,
        ):
            known = memory.target[depth].narrow(3, 0, memory.length + count)
            known.narrow(3, memory.length, count).copy_(fresh)
            mask = _causal_mask(count, memory.length, query.dtype) if count > 1 else None
            keys, values = known.unbind()
            attended.append(scaled_dot_product_attention(query, keys, values, mask))
        return packed(attended)

    def attend_source(self, depth: int, queries: Tensor) -> Tensor:
        own = zip(by_head(queries).split(self._counts, dim=2), self._memories, strict=True)
        return packed([scaled_dot_product_attention(q, *memory.source[depth]) for q, memory in own])


def _paired(keys_values: Tensor) -> Tensor:
    """[tokens, 2, heads, size] as [2, 1, heads, tokens, size]."""
    return keys_values[None].permute(2, 0, 3, 1, 4)


@lru_cache(maxsize=2048)
def _causal_mask(new: int, known: int, dtype: torch.dtype) -> Tensor:
    return torch.full((new, known + new), -torch.inf, dtype=dtype).triu_(known + 1)

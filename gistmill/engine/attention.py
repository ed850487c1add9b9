"""Attention over packed tokens: those of all sequences end to end, with no padding.

Queries are [tokens, heads, size], and keys with their values [tokens, 2, heads, size].
"""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, Protocol, cast

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


class Cache(Protocol):
    """What the decoder's layers attend to in one pass. Both return [tokens, width]."""

    def attend_target(self, depth: int, queries: Tensor, keys_values: Tensor) -> Tensor:
        """Keeps the new keys and values, too."""

    def attend_source(self, depth: int, queries: Tensor) -> Tensor: ...


@cache
def has_flash(device: torch.device) -> bool:
    """The variable-length kernel needs an Ampere GPU or a later one."""
    return (
        device.type == "cuda"
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= (8, 0)
    )


class Packing:
    """Sequences as one run of tokens."""

    def __init__(
        self, sequences: Sequence[list[int]], device: torch.device, starts: Sequence[int] = ()
    ) -> None:
        """`starts` is the position of each one's first token, where that is not 0."""
        self.lengths = [len(sequence) for sequence in sequences]
        tokens, positions = [], list[int]()
        for sequence, start in zip(sequences, starts or [0] * len(sequences), strict=True):
            tokens += sequence
            positions += range(start, start + len(sequence))
        self.tokens, self.positions = torch.tensor([tokens, positions], device=device)

    @cached_property
    def edges(self) -> Tensor:
        edges = list(accumulate(self.lengths, initial=0))
        return torch.tensor(edges, dtype=torch.int32, device=self.tokens.device)

    def attend(self, queries: Tensor, keys_values: Tensor, *, is_causal: bool = False) -> Tensor:
        """Each sequence's queries to its own keys."""
        if has_flash(queries.device):
            keys, values = keys_values.unbind(1)
            longest, window = max(self.lengths), (-1, 0 if is_causal else -1)
            return _flash(
                queries, keys, values, self.edges, self.edges, longest, longest, window_size=window
            )
        parts = (by_head(x).split(self.lengths, 2) for x in (queries, *keys_values.unbind(1)))
        return packed(
            [
                scaled_dot_product_attention(query, keys, values, is_causal=is_causal)
                for query, keys, values in zip(*parts, strict=True)
            ]
        )


def attend_slots(queries: Tensor, keys_values: Tensor, lengths: Tensor) -> Tensor:
    """One query a slot, to the first `lengths` of its [slots, capacity, 2, heads, size]."""
    slots, capacity = keys_values.shape[:2]
    if has_flash(queries.device):
        keys, values = keys_values.flatten(0, 1).unbind(1)
        edges = torch.arange(slots + 1, dtype=torch.int32, device=queries.device)
        return _flash(
            queries, keys, values, edges, edges * capacity, 1, capacity, seqused_k=lengths
        )
    keys, values = keys_values.permute(2, 0, 3, 1, 4)
    is_used = torch.arange(capacity, device=queries.device) < lengths[:, None, None, None]
    return scaled_dot_product_attention(queries[:, :, None], keys, values, is_used).flatten(1)


def _flash(*arguments: Any, **options: Any) -> Tensor:
    from torch.nn.attention.varlen import varlen_attn  # slow to import, and for GPUs only

    return cast("Tensor", varlen_attn(*arguments, **options)).flatten(1)


def by_head(x: Tensor) -> Tensor:
    """[tokens, heads, size] as [1, heads, tokens, size]."""
    return x[None].transpose(1, 2)


def packed(attended: list[Tensor]) -> Tensor:
    """Each sequence's [1, heads, tokens, size], as one [tokens, width]."""
    parts = [part.transpose(1, 2) for part in attended]
    return (torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]).flatten(2)[0]

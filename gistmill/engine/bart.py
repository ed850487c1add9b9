"""BART's forward pass over packed tokens.

The tokens of all sequences lie end to end in one [tokens, width] matrix. Linear layers see them
all at once, and attention sees one sequence at a time, so nothing is ever padded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from gistmill.engine.config import BartConfig
from gistmill.engine.linear import FloatLinear, Int8Linear, Linear

_POSITION_OFFSET = 2  # BART's first two position embeddings are unused


@dataclass
class Memory:
    """One sequence's keys and values for each decoder layer, as [2, 1, heads, tokens, size]."""

    source: list[Tensor] = field(default_factory=list)
    target: list[Tensor] = field(default_factory=list)
    length: int = 0
    """How many target tokens are valid. Lowering it takes back the others."""


class _Weights:
    def __init__(self, tensors: Mapping[str, Tensor], bits: int | None) -> None:
        self._tensors, self._bits = tensors, bits

    def linear(self, name: str) -> Linear:
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        if self._bits is None:
            return FloatLinear(weight, bias)
        return Int8Linear(weight, self._tensors[f"{name}.scale"], bias, self._bits)

    def norm(self, name: str) -> Linear:
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        return partial(torch.layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias)


class _EncoderLayer:
    def __init__(self, weights: _Weights, name: str, heads: int) -> None:
        self.heads = heads
        self.qkv = weights.linear(f"{name}.self_attn.qkv_proj")
        self.out = weights.linear(f"{name}.self_attn.out_proj")
        self.attention_norm = weights.norm(f"{name}.self_attn_layer_norm")
        self.widen = weights.linear(f"{name}.fc1")
        self.narrow = weights.linear(f"{name}.fc2")
        self.final_norm = weights.norm(f"{name}.final_layer_norm")

    def encode(self, x: Tensor, lengths: list[int]) -> Tensor:
        sequences = self.by_head(self.qkv(x), 3).split(lengths, dim=3)
        attended = [_attend(qkv[0], qkv[1:]) for qkv in sequences]
        return self.feed_forward(self.attention_norm(self.out(_packed(attended)).add_(x)))

    def feed_forward(self, x: Tensor) -> Tensor:
        return self.final_norm(self.narrow(torch.ops.aten.gelu_(self.widen(x))).add_(x))

    def by_head(self, x: Tensor, parts: int) -> Tensor:
        """[tokens, parts * width] as [parts, 1, heads, tokens, size]."""
        return x.view(1, len(x), parts, self.heads, -1).permute(2, 0, 3, 1, 4)


class _DecoderLayer(_EncoderLayer):
    def __init__(self, weights: _Weights, name: str, heads: int) -> None:
        super().__init__(weights, name, heads)
        self.cross_q = weights.linear(f"{name}.encoder_attn.q_proj")
        self.cross_kv = weights.linear(f"{name}.encoder_attn.kv_proj")
        self.cross_out = weights.linear(f"{name}.encoder_attn.out_proj")
        self.cross_norm = weights.norm(f"{name}.encoder_attn_layer_norm")

    def decode(
        self, x: Tensor, lengths: list[int], memories: Sequence[Memory], depth: int
    ) -> Tensor:
        qkv = self.by_head(self.qkv(x), 3)
        queries, fresh = qkv[0].split(lengths, dim=2), qkv[1:].split(lengths, dim=3)
        attended = []
        for query, keys_values, count, memory in zip(
            queries, fresh, lengths, memories, strict=True
        ):
            known = memory.target[depth].narrow(3, 0, memory.length + count)
            known.narrow(3, memory.length, count).copy_(keys_values)
            mask = _causal_mask(count, memory.length, x.device) if count > 1 else None
            attended.append(_attend(query, known, mask))
        x = self.attention_norm(self.out(_packed(attended)).add_(x))

        queries = self.by_head(self.cross_q(x), 1)[0].split(lengths, dim=2)
        attended = [
            _attend(query, memory.source[depth])
            for query, memory in zip(queries, memories, strict=True)
        ]
        return self.feed_forward(self.cross_norm(self.cross_out(_packed(attended)).add_(x)))


class Bart:
    def __init__(self, config: BartConfig, tensors: Mapping[str, Tensor], bits: int | None) -> None:
        """`bits` is the precision of activations for int8 weights, and None for fp32 ones."""
        weights = _Weights(tensors, bits)
        self.config = config
        self._embeddings = tensors["shared.weight"]
        self._embedding_scale = config.d_model**0.5 if config.scale_embedding else 1.0
        sides = ("encoder", "decoder")
        self._positions = {side: tensors[f"{side}.embed_positions.weight"] for side in sides}
        self._embedding_norms = {
            side: weights.norm(f"{side}.layernorm_embedding") for side in sides
        }
        self._encoder = [
            _EncoderLayer(weights, f"encoder.layers.{depth}", config.encoder_attention_heads)
            for depth in range(config.encoder_layers)
        ]
        self._decoder = [
            _DecoderLayer(weights, f"decoder.layers.{depth}", config.decoder_attention_heads)
            for depth in range(config.decoder_layers)
        ]
        self._output = _classifier(tensors) if config.is_classifier else weights.linear("lm_head")

    def encode(self, sources: Sequence[list[int]], capacities: Sequence[int]) -> list[Memory]:
        """Read each source, and make room for that many tokens of its target."""
        lengths = [len(source) for source in sources]
        x = self._embed("encoder", sources, [0] * len(sources))
        for layer in self._encoder:
            x = layer.encode(x, lengths)
        memories = [Memory() for _ in sources]
        for layer in self._decoder:
            parts = layer.by_head(layer.cross_kv(x), 2).split(lengths, dim=3)
            for memory, part, capacity in zip(memories, parts, capacities, strict=True):
                memory.source.append(part.contiguous())
                memory.target.append(part.new_empty(2, 1, layer.heads, capacity, part.shape[-1]))
        return memories

    def decode(self, targets: Sequence[list[int]], memories: Sequence[Memory]) -> Tensor:
        """Append tokens to each sequence. Returns the logits after each, [tokens, vocabulary]."""
        lengths = [len(target) for target in targets]
        x = self._embed("decoder", targets, [memory.length for memory in memories])
        for depth, layer in enumerate(self._decoder):
            x = layer.decode(x, lengths, memories, depth)
        for memory, count in zip(memories, lengths, strict=True):
            memory.length += count
        return self._output(x)

    def classify(self, sources: Sequence[list[int]]) -> Tensor:
        """The logits of each whole sequence, [sequences, labels]."""
        lengths = [len(source) for source in sources]
        shifted = [[self.config.decoder_start_token_id, *source[:-1]] for source in sources]
        logits = self.decode(shifted, self.encode(sources, lengths))
        return logits[[end - 1 for end in accumulate(lengths)]]

    def _embed(self, side: str, sequences: Sequence[list[int]], starts: list[int]) -> Tensor:
        tokens = [token for sequence in sequences for token in sequence]
        places = [
            _POSITION_OFFSET + start + index
            for sequence, start in zip(sequences, starts, strict=True)
            for index in range(len(sequence))
        ]
        x = self._positions[side][places].add_(
            self._embeddings[tokens], alpha=self._embedding_scale
        )
        return self._embedding_norms[side](x)


def _classifier(tensors: Mapping[str, Tensor]) -> Linear:
    weights = _Weights(tensors, bits=None)
    dense, labels = (weights.linear(f"classification_head.{n}") for n in ("dense", "out_proj"))
    return lambda x: labels(dense(x).tanh_())


def _attend(queries: Tensor, keys_values: Tensor, mask: Tensor | None = None) -> Tensor:
    keys, values = keys_values.unbind()
    return functional.scaled_dot_product_attention(queries, keys, values, mask)


def _packed(attended: list[Tensor]) -> Tensor:
    """Each sequence's [1, heads, tokens, size], as one [tokens, width]."""
    return torch.cat([part.transpose(1, 2) for part in attended], dim=1).flatten(2)[0]


@lru_cache(maxsize=2048)
def _causal_mask(new: int, known: int, device: torch.device) -> Tensor:
    return torch.full((new, known + new), -torch.inf, device=device).triu_(known + 1)

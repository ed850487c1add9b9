"""A small BERT encoder on the engine's int8 layers. It loads far faster than transformers does."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from gistmill.engine.linear import FloatLinear, Int8Linear, Linear, activation_bits, quantize
from gistmill.prose import Floats

_MAX_TOKENS = 256
_BATCH = 16
_RUN_TOKENS = 10
_PROJECTIONS = ("query", "key", "value")


class BertEncoder:
    """On the CPU. The word vectors stay mapped from their file, so processes share them."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._weights = load_file(folder / "model.safetensors")
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._layers = [f"encoder.layer.{index}." for index in range(config["num_hidden_layers"])]
        self._linears = {
            layer + name: self._linear([layer + part for part in parts])
            for layer in self._layers
            for name, parts in (
                ("projections", [f"attention.self.{each}" for each in _PROJECTIONS]),
                ("attended", ["attention.output.dense"]),
                ("up", ["intermediate.dense"]),
                ("down", ["output.dense"]),
            )
        }
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # a "</s>" in a document is only text

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> list[Floats]:
        rows = [torch.tensor(self._tokenizer.encode(text).ids) for text in texts]
        by_length = sorted(range(len(rows)), key=lambda index: len(rows[index]))
        vectors = {}
        for start in range(0, len(rows), _BATCH):
            batch = by_length[start : start + _BATCH]
            tokens = pad_sequence([rows[index] for index in batch], True, -1)
            for index, padded in zip(batch, self._states(tokens), strict=True):
                states = padded[: len(rows[index])]
                size = min(_RUN_TOKENS, len(states))
                runs = functional.avg_pool1d(states.T, size, _RUN_TOKENS // 2, ceil_mode=True).T
                vectors[index] = functional.normalize(torch.cat([states.mean(0, True), runs]))
        return [vectors[index].numpy() for index in range(len(rows))]

    def _states(self, tokens: Tensor) -> Tensor:
        """[rows, length] with -1 for padding, to [rows, length, width]."""
        (rows, length), weights, linears = tokens.shape, self._weights, self._linears
        x = (
            weights["embeddings.word_embeddings.weight"][tokens.clamp(min=0)]
            + weights["embeddings.position_embeddings.weight"][:length]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        x, mask = self._norm(x.flatten(0, 1), "embeddings"), (tokens >= 0)[:, None, None]
        for layer in self._layers:
            heads = linears[layer + "projections"](x).view(rows, length, 3, self._heads, -1)
            query, key, value = heads.permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value, mask)
            x = x + linears[layer + "attended"](attended.transpose(1, 2).reshape(x.shape))
            x = self._norm(x, layer + "attention.output")
            x = x + linears[layer + "down"](functional.gelu(linears[layer + "up"](x)))
            x = self._norm(x, layer + "output")
        return x.view(rows, length, -1)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(
            x, x.shape[-1:], *self._pair(f"{name}.LayerNorm"), self._epsilon
        )

    def _linear(self, names: list[str]) -> Linear:
        weight, bias = map(torch.cat, zip(*map(self._pair, names), strict=True))
        bits = activation_bits()
        return Int8Linear(*quantize(weight), bias, bits) if bits else FloatLinear(weight, bias)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

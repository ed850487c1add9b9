"""Linear layers in fp32 and in int8, and the choice between them for this processor."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

Linear = Callable[[Tensor], Tensor]  # [tokens, inputs] -> [tokens, outputs]


def quantize(weight: Tensor) -> tuple[Tensor, Tensor]:
    """int8 values, and a scale for each output."""
    scale = weight.abs().amax(dim=1).clamp_(min=1e-12) / 127
    return (weight / scale[:, None]).round_().to(torch.int8), scale


class FloatLinear:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._weight, self._bias = weight, bias

    def __call__(self, x: Tensor) -> Tensor:
        return torch.nn.functional.linear(x, self._weight, self._bias)


class Int8Linear:
    """oneDNN's packed kernel, which is fast on AVX2, VNNI and AMX alike.

    Each token has its own scale. One scale for the whole batch costs five points of ROUGE, and
    would make a summary depend on the documents beside it.
    """

    def __init__(
        self, weight: Tensor, scale: Tensor, bias: Tensor, bits: int, *, consumes: bool = False
    ) -> None:
        """`consumes` lets it write over its input, which is still in each core's own cache."""
        self._consumes = consumes
        self._packed = torch.ops.onednn.qlinear_prepack(weight, None)
        self._scale, self._bias = scale, bias
        self._weight_zeros = torch.zeros(1, dtype=torch.int64)
        # The kernel is only fast on unsigned activations, so they are centred on a zero point.
        self._zero = 1 << (bits - 1)
        self._levels = torch.tensor(self._zero - 1.0)
        # A whole row, since torch does not vectorize an operation with two broadcast numbers.
        self._rounded_zero = torch.full(weight.shape[1:], self._zero + 0.5)

    def __call__(self, x: Tensor) -> Tensor:
        peak = torch.maximum(x.amax(dim=1, keepdim=True), x.amin(dim=1, keepdim=True).neg_())
        steps = self._levels / peak.clamp_(min=1e-12)
        levels = torch.addcmul(self._rounded_zero, x, steps, out=x if self._consumes else None).to(
            torch.uint8
        )
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, self._zero, self._packed, self._scale, self._weight_zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self._bias, y, steps.reciprocal_(), out=y)


@cache
def activation_bits() -> int | None:
    """How many bits of activation the int8 kernel sums exactly, or None where it is not fast.

    Without VNNI, pairs of products are added in 16 bits and saturate. Trying the worst case
    finds that out whichever instructions oneDNN has picked or been limited to.
    """
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return None
    if not torch.backends.mkldnn.is_available():
        return None
    ones = torch.ones(64, 256)
    for bits in (8, 7):
        layer = Int8Linear(*quantize(ones), torch.zeros(64), bits)
        if all(torch.allclose(layer(ones[:rows]), torch.tensor(256.0)) for rows in (1, 64)):
            return bits
    return None

"""Where the engine runs, and in which number formats."""

from dataclasses import dataclass

import torch

from gistmill.devices import best_device, fast_dtype
from gistmill.engine.linear import activation_bits


@dataclass(frozen=True)
class Precision:
    device: torch.device = torch.device("cpu")  # noqa: RUF009 - it is immutable
    dtype: torch.dtype = torch.float32
    bits: int | None = None
    """Of activations, where the linear layers' weights are int8."""
    long_attention: torch.dtype = torch.float32
    """For attention to a whole source."""

    def __str__(self) -> str:
        name = str(self.dtype).removeprefix("torch.")
        return f"int8 with {self.bits}-bit activations" if self.bits else name


def best_precision() -> Precision:
    device = best_device()
    fast = fast_dtype(device)
    if device.type == "cuda":
        half = fast if fast is torch.bfloat16 else torch.float16
        return Precision(device, half, long_attention=half)
    return Precision(bits=activation_bits(), long_attention=fast)

"""Where the engine runs, and in which number formats."""

from dataclasses import dataclass

import torch

from gistmill.engine.linear import activation_bits, best_device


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
    if device.type == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        half = torch.bfloat16 if has_bf16 else torch.float16
        return Precision(device, half, long_attention=half)
    bits = activation_bits()
    # Without instructions of its own, bf16 is slower than fp32.
    is_fast = bits == 8 and torch.backends.cpu.get_cpu_capability() == "AVX512"
    has_bf16 = is_fast and torch.cpu.get_capabilities().get("avx512_bf16")
    return Precision(bits=bits, long_attention=torch.bfloat16 if has_bf16 else torch.float32)

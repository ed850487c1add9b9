"""The device that models run on, and the types and shapes of tensor on which it is fastest."""

from collections.abc import Sequence

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has it. Where it is emulated, it is slower than fp32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"  # unless limited to less
        is_native = has_avx512 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native else torch.float32


def padded(rows: Sequence[list[int]], filler: int) -> torch.Tensor:
    """To a round length, since oneDNN compiles and keeps a kernel for every shape that it meets."""
    longest = max(1, *map(len, rows))
    step = 32 if longest > 128 else 8
    length = -(-longest // step) * step
    return torch.tensor([row + [filler] * (length - len(row)) for row in rows])

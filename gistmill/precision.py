"""The floating-point type in which this machine trains and scores fastest."""

import torch


def fast_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has it. Where it is emulated, it is slower than fp32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if is_native else torch.float32

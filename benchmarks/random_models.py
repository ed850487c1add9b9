"""Models of real shapes with random weights, for timing where the real ones cannot be had."""

from pathlib import Path

import torch
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    MBartConfig,
    MBartForConditionalGeneration,
)

from gistmill.generators.checkpoints import DEFAULT_MODEL


def save_mbart(folder: Path) -> Path:
    """AraBART's sizes, with four beams. It never ends by itself, so its length is a story's."""
    torch.manual_seed(0)
    sizes = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}
    sides = {f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()}
    model = MBartForConditionalGeneration(
        MBartConfig(d_model=768, decoder_start_token_id=2, **sides)
    )
    model.generation_config.update(num_beams=4, max_length=85)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(DEFAULT_MODEL).save_pretrained(folder)
    return folder


def save_lora(folder: Path) -> Path:
    """For the default model, and so faint that the summaries keep their length."""
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(0)
    config = LoraConfig(task_type="SEQ_2_SEQ_LM", r=8, target_modules=["q_proj", "v_proj"])
    model = get_peft_model(AutoModelForSeq2SeqLM.from_pretrained(DEFAULT_MODEL), config)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=1e-4)
    model.save_pretrained(folder)
    return folder

"""What the engine needs to know of a checkpoint."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError


class BartConfig(BaseModel, frozen=True):
    """The literal fields are the variant that the engine implements."""

    model_type: Literal["bart"]
    activation_function: Literal["gelu"] = "gelu"
    tie_word_embeddings: Literal[True] = True
    d_model: int
    encoder_layers: int
    decoder_layers: int
    encoder_attention_heads: int
    decoder_attention_heads: int
    max_position_embeddings: int
    scale_embedding: bool = False
    bos_token_id: int
    pad_token_id: int
    eos_token_id: int
    decoder_start_token_id: int
    forced_bos_token_id: int | None = None
    architectures: tuple[str, ...] | None = None

    @property
    def is_classifier(self) -> bool:
        return "BartForSequenceClassification" in (self.architectures or ())

    @property
    def banned_tokens(self) -> list[int]:
        """Left to itself, BART answers one input in four with nothing but start tokens."""
        return [self.bos_token_id, self.pad_token_id]

    @property
    def prompt(self) -> list[int]:
        """What every target starts with. Without the forced token, ROUGE falls by five points."""
        forced = [] if self.forced_bos_token_id is None else [self.forced_bos_token_id]
        return [self.decoder_start_token_id, *forced]


def read_config(folder: Path) -> BartConfig | None:
    """None for a checkpoint that the engine does not run."""
    settings = json.loads((folder / "config.json").read_bytes())
    if (generation := folder / "generation_config.json").exists():
        settings |= json.loads(generation.read_bytes())
    try:
        return BartConfig.model_validate(settings)
    except ValidationError:
        return None

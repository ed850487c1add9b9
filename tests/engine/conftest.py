import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

VOCABULARY = 24  # so few words that drafts from the source are often right


@pytest.fixture
def tiny_bart(tmp_path, monkeypatch):
    """Saves a small BART with random weights, and returns its folder."""
    monkeypatch.setenv("GISTMILL_CACHE", str(tmp_path / "cache"))

    def save(seed=0, **settings):
        torch.manual_seed(seed)
        sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 128}
        sides = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in sizes.items()}
        config = BartConfig(vocab_size=VOCABULARY, d_model=64, init_std=0.15, **sides, **settings)
        model = BartForConditionalGeneration(config)
        with torch.no_grad():  # as made, biases are zero, and would hide a mistake
            for name, tensor in model.state_dict().items():
                if name.endswith("bias"):
                    tensor.normal_(std=0.1)
        model.save_pretrained(tmp_path / "model")

        names = ["<s>", "<pad>", "</s>", "<unk>", *"abcdefghijklmnopqrst"]
        words = Tokenizer(models.WordLevel({n: i for i, n in enumerate(names)}, "<unk>"))
        words.pre_tokenizer = pre_tokenizers.Whitespace()
        words.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
        tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=words, eos_token="</s>", pad_token="<pad>"
        )
        tokenizer.save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save

import json

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from gistmill.inputs import Columns
from gistmill.training.adapter import AdapterSettings, train_adapter
from gistmill.training.classifier import ClassifierSettings, train_classifier
from gistmill.training.corpus import Corpus, Splits
from gistmill.training.schedule import Schedule
from tests.training.samples import NOTICES, SUMMARY, notice

SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}


@pytest.fixture(scope="package", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GISTMILL_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr("gistmill.training.loop.plot_losses", lambda *_: None)  # it is slow
        yield


@pytest.fixture(scope="package")
def tiny(tmp_path_factory):
    """Saves a small model with random weights, whose tokens are the samples' words."""
    words = sorted({word for text in [*NOTICES, SUMMARY] for word in text.split()})
    names = [*SPECIAL.values(), *words]
    tokenizer = Tokenizer(models.WordLevel({name: n for n, name in enumerate(names)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.decoder = decoders.WordPiece()

    def save(kind, seed=0, width=32):
        torch.manual_seed(seed)
        if kind in ("bart", "mbart"):
            sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
            sides = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in sizes.items()}
            family = "Bart" if kind == "bart" else "MBart"
            config = getattr(transformers, f"{family}Config")(
                vocab_size=len(names), d_model=width, init_std=0.2, **sides
            )
            model = transformers.AutoModelForSeq2SeqLM.from_config(config)
        elif kind == "t5":
            config = transformers.T5Config(
                vocab_size=len(names), d_model=width, d_kv=16, d_ff=32, num_layers=1, num_heads=2,
                pad_token_id=1, eos_token_id=2, decoder_start_token_id=1,
            )  # fmt: skip
            model = transformers.T5ForConditionalGeneration(config)
        else:  # like published encoders, it has a head that is not needed, and no pooler
            config = transformers.BertConfig(
                vocab_size=len(names), hidden_size=width, num_hidden_layers=1,
                num_attention_heads=2, intermediate_size=32,
            )  # fmt: skip
            model = transformers.BertForMaskedLM(config)
        folder = tmp_path_factory.mktemp(kind)
        model.save_pretrained(folder)
        fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL)
        fast.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="package")
def splits(tmp_path_factory):
    file = tmp_path_factory.mktemp("corpus") / "notices.jsonl"
    records = [
        {"text": notice(seed), "summary": SUMMARY, "domain": "Minutes"} for seed in range(20)
    ]
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    examples = list(Corpus(file, Columns(domain="domain")))
    return Splits(examples[:16], examples[16:])


@pytest.fixture(scope="package")
def adapt(cache, splits, tmp_path_factory):
    """Trains a model until it answers any input with the samples' summary."""

    def train(base, **settings):
        folder = tmp_path_factory.mktemp("adapter")
        settings = AdapterSettings(model=str(base), extractor="lead", input_tokens=160, **settings)
        schedule = Schedule(learning_rate=2e-2, batch_size=4, epochs=15, patience=99)
        train_adapter(splits, settings, schedule, folder)
        return folder

    return train


@pytest.fixture(scope="package")
def bart(tiny):
    return tiny("bart")


@pytest.fixture(scope="package")
def adapter(adapt, bart):
    return adapt(bart, guided=True, extract_words=110, targets=["all-linear"])


@pytest.fixture(scope="package")
def classifier(cache, tiny, splits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    settings = ClassifierSettings(encoder=str(tiny("bert")))
    train_classifier(splits, settings, Schedule(learning_rate=3e-2, batch_size=8, epochs=3), folder)
    return folder

"""A BERT sentence classifier: any encoder with an adapter, and a linear head."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from gistmill.cards import read_card
from gistmill.corpora.normalizing import normalize
from gistmill.devices import fast_dtype, padded
from gistmill.errors import SetupError, first_line
from gistmill.extractors import HEAD_FILE, extractor_files
from gistmill.extractors.lead import PlainRanking
from gistmill.extractors.learned.features import standardized
from gistmill.fingerprints import fingerprint
from gistmill.generators.checkpoints import Checkpoint
from gistmill.generators.pretrained import load_encoder
from gistmill.prose import Floats, Prose

MAX_TOKENS = 96
MAX_SENTENCES = 1000  # of a longer document, the encoder reads those whose context is best
CONTEXT_FEATURES = 5
_BATCH = 32
_FRAGMENT_WORDS = 5


def context_features(prose: Prose) -> Floats:
    """[sentences, features]: what a sentence does not show when it is read alone."""
    place, content = np.arange(len(prose)), prose.is_content[prose.token_term]
    counts = prose.token_counts + 3
    centrality = prose.per_sentence(np.log(prose.term_counts)[prose.token_term] * content) / counts
    title_share = prose.per_sentence(prose.in_title[prose.token_term] & content) / counts
    columns = (
        2 / (1 + place),
        2 * place / len(prose) - 1,
        np.log(counts / 25),
        standardized(centrality),
        5 * title_share,
    )
    return np.stack(columns, axis=1).astype(np.float32)


def encode_sentences(tokenizer: Any, sentences: Sequence[str]) -> list[list[int]]:
    """Spelling is folded, so that it makes no difference how a corpus was prepared."""
    texts = [normalize(sentence, fold_spelling=True) for sentence in sentences]
    limit = min(MAX_TOKENS, tokenizer.model_max_length)
    encoded = tokenizer(texts, truncation=True, max_length=limit, split_special_tokens=True)
    return list(encoded.input_ids)


class SentenceClassifier(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(encoder.config.hidden_size + CONTEXT_FEATURES, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, sentences: Sequence[list[int]], context: Tensor) -> Tensor:
        """For each sentence, the log odds that it belongs in a summary."""
        device = self.head.weight.device
        tokens = padded(sentences, -1).to(device)
        mask = tokens >= 0
        states = self.encoder(input_ids=tokens.clamp(min=0), attention_mask=mask).last_hidden_state
        pooled = (states.float() * mask[..., None]).sum(dim=1) / mask.sum(1, True).clamp(min=1)
        # At unit length, any encoder's vector learns at about the pace of the context.
        pooled = 4 * nn.functional.normalize(pooled)
        with torch.autocast(device.type, enabled=False):
            logits: Tensor = self.head(torch.cat([pooled, context.to(device)], dim=1))
        return logits[:, 0]


class ClassifierExtractor:
    def __init__(self, folder: Path) -> None:
        try:
            revision = fingerprint(folder, [path.name for path in extractor_files(folder)])
            self._model, self._tokenizer = _loaded(folder, revision)
        except Exception as error:  # the hub, torch and transformers share no base class
            message = f"cannot load the extractor in {folder}: {first_line(error)}"
            raise SetupError(message) from error

    @torch.inference_mode()
    def rank(self, prose: Prose) -> PlainRanking:
        context = torch.from_numpy(context_features(prose))
        prior = (context @ self._model.head.weight[0, -CONTEXT_FEATURES:]).numpy()
        distinct = np.flatnonzero(prose.is_first_use)
        order = distinct[np.argsort(-prior[distinct], kind="stable")]
        read = order[:MAX_SENTENCES]
        read = read[np.argsort(prose.words[read], kind="stable")]  # for the least padding
        sentences = encode_sentences(self._tokenizer, [prose.sentences[index] for index in read])
        logits = [
            self._model(sentences[start : start + _BATCH], context[read[start : start + _BATCH]])
            for start in range(0, len(read), _BATCH)
        ]
        order[: len(read)] = read[np.argsort(-torch.cat(logits).numpy(), kind="stable")]
        is_fragment = prose.words[order] < _FRAGMENT_WORDS
        return PlainRanking(prose, order[np.argsort(is_fragment, kind="stable")])


@lru_cache(maxsize=1)
def _loaded(folder: Path, revision: str) -> tuple[SentenceClassifier, Any]:
    """On the CPU, since each chunk process has its own copy."""
    card = read_card(folder)
    if card is None or card.base is None:
        raise FileNotFoundError("it holds no classifier")
    base = Checkpoint(name=card.base.name, revision=card.base.revision)
    try:
        base.verify()
    except ValueError:
        raise ValueError(f"its encoder in {base.name} is missing or has changed") from None
    encoder, tokenizer = load_encoder(base.fetch(), adapter=folder)
    model = SentenceClassifier(encoder.to(fast_dtype(torch.device("cpu"))))
    model.head.load_state_dict(load_file(folder / HEAD_FILE))
    return model.eval(), tokenizer

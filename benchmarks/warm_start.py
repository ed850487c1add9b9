"""A small generator for a language that has none, warm-started from a multilingual encoder.

    python benchmarks/warm_start.py PREPARED_CORPUS OUTPUT EPOCHS

The encoder's lower layers become those of a BART, whose vocabulary is trimmed to the corpus.
A new decoder would need hours to discover copying, so its attention is fitted to copy beforehand.
"""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

from gistmill.cards import Card
from gistmill.extractors import load_extractor
from gistmill.generators.pretrained import Vocabulary, load_encoder
from gistmill.inputs import Columns
from gistmill.training.adapter import AdapterSettings, Pair, Seq2SeqTask, input_format_for, pairs_of
from gistmill.training.bases import open_base
from gistmill.training.classifier import DEFAULT_ENCODER
from gistmill.training.corpus import open_splits
from gistmill.training.loop import fit
from gistmill.training.schedule import Schedule
from producer.commands.train_models import watching

PIECES, PRETRAINED_LAYERS = 8000, 3
SETTINGS = AdapterSettings(input_tokens=256, extract_words=110)
GUIDANCE = "summarize: <news> keywords: extract: article:"
LAYER_PARTS = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "self_attn_layer_norm": "attention.output.LayerNorm",
    "fc1": "intermediate.dense",
    "fc2": "output.dense",
    "final_layer_norm": "output.LayerNorm",
}


def trimmed(tokenizer, texts):
    """A tokenizer with the commonest pieces and every letter, and the rows that those had."""
    settings = json.loads(tokenizer.backend_tokenizer.to_str())
    pieces = settings["model"]["vocab"]
    counts = Counter(token for row in tokenizer(texts).input_ids for token in row)
    letters = set("".join(texts) + GUIDANCE + "▁")
    rows = {*range(4), *tokenizer(GUIDANCE).input_ids, *dict(counts.most_common(PIECES))}
    rows = sorted(rows | {row for row, (piece, _) in enumerate(pieces) if piece in letters})
    settings["model"]["vocab"] = [pieces[row] for row in rows]
    settings["added_tokens"] = [token for token in settings["added_tokens"] if token["id"] < 4]
    settings["truncation"] = settings["padding"] = None
    names = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    words = Tokenizer.from_str(json.dumps(settings))
    return PreTrainedTokenizerFast(tokenizer_object=words, **names), rows


def as_bart(bert, rows):
    """BERT and BART's encoder are the same network, under other names."""
    config = BartConfig(
        vocab_size=len(rows),
        d_model=bert.config.hidden_size,
        max_position_embeddings=bert.config.max_position_embeddings,
        encoder_layers=PRETRAINED_LAYERS + 1,
        encoder_attention_heads=bert.config.num_attention_heads,
        encoder_ffn_dim=bert.config.intermediate_size,
        decoder_layers=2,
        decoder_attention_heads=4,
        decoder_ffn_dim=1024,
    )
    model = BartForConditionalGeneration(config).eval()
    model.generation_config.forced_bos_token_id = config.bos_token_id
    encoder, given = model.model.encoder, bert.embeddings
    words = given.word_embeddings.weight[rows]
    mean = words.mean(dim=0)  # moved to the positions, since it says nothing of any word
    model.model.shared.weight[:] = words - mean
    positions = given.position_embeddings.weight + given.token_type_embeddings.weight[0]
    encoder.embed_positions.weight[2:] = positions + mean
    model.model.decoder.embed_positions.weight.normal_(std=0.8 * (words - mean).std())
    encoder.layernorm_embedding.load_state_dict(given.LayerNorm.state_dict())
    for ours, theirs in zip(encoder.layers[:PRETRAINED_LAYERS], bert.encoder.layer, strict=False):
        for name, original in LAYER_PARTS.items():
            ours.get_submodule(name).load_state_dict(theirs.get_submodule(original).state_dict())
    return model


def teach_copying(model, copies):
    """On each side, one attention looks a token back. Another then finds the last token written
    in the source, and reads out the token that follows it there.
    """
    encoder, decoder, size = model.model.encoder, model.model.decoder, model.config.d_model

    def inputs_of(*layers):
        seen = {layer: [] for layer in layers}
        hooks = [k.register_forward_pre_hook(lambda k, x: seen[k].append(x[0][0])) for k in layers]
        for pair, _ in copies:
            target = torch.tensor([[model.config.decoder_start_token_id, *pair.target[:-1]]])
            model.model(torch.tensor([pair.source]), decoder_input_ids=target)
        for hook in hooks:
            hook.remove()
        return seen.values()

    back = encoder.layers[-1].self_attn, decoder.layers[0].self_attn
    for attention, states in zip(back, inputs_of(*(each.q_proj for each in back)), strict=True):
        match(attention, torch.cat([s[1:] for s in states]), torch.cat([s[:-1] for s in states]))
        set_layer(attention.v_proj, torch.eye(size), torch.cat(states).mean(dim=0))
        torch.nn.init.orthogonal_(attention.out_proj.weight)

    finding = decoder.layers[-1].encoder_attn
    states, sources = inputs_of(finding.q_proj, finding.k_proj)
    queries = torch.cat([state[2:-1] for state in states])  # without <s> and </s>
    keys = torch.cat(
        [
            source[start + 1 : start + len(pair.target) - 2]
            for source, (pair, start) in zip(sources, copies, strict=True)
        ]
    )
    match(finding, queries, keys)
    words = model.model.shared.weight[[token for pair, _ in copies for token in pair.target[2:-1]]]
    readout = whitening(keys) @ whitening(keys).T @ covariance(keys, words / words.std())
    set_layer(finding.v_proj, readout, keys.mean(dim=0))
    finding.out_proj.weight[:] = 3 * torch.eye(size)
    decoder.layers[-1].final_layer_norm.weight[:] = 0.9 / (size**0.5 * words.std())


def match(attention, queries, keys):
    """Every head attends from each query to its key, along their canonical correlations."""
    ours, theirs = whitening(queries), whitening(keys)
    left, strength, right = torch.linalg.svd(ours.T @ covariance(queries, keys) @ theirs)
    top = slice(attention.head_dim)
    for layer, rows, axes in (
        (attention.q_proj, queries, ours @ left[:, top]),
        (attention.k_proj, keys, theirs @ right.T[:, top]),
    ):
        matrix = 2 * (axes * strength[top].sqrt()).repeat(1, attention.num_heads)
        set_layer(layer, matrix, rows.mean(dim=0))


def covariance(a, b):
    return (a - a.mean(dim=0)).T @ (b - b.mean(dim=0)) / len(a)


def whitening(rows):
    variances, axes = torch.linalg.eigh(covariance(rows, rows))
    return axes / (variances + 0.05 * variances.mean()).sqrt()


def set_layer(layer, matrix, mean):
    layer.weight[:], layer.bias[:] = matrix.T, -mean @ matrix


def copy_pair(example, vocabulary, chance, skipped):
    """A passage, one of its sentences, and the token at which that starts."""
    document = example.document
    first = chance.randrange(max(1, len(document.sentences) - 3))
    sentences = [vocabulary.encode(document.slice(s))[1:-1] for s in document.sentences[first:][:5]]
    sentences = [sentence[:80] for sentence in sentences]
    skipped = min(skipped, len(sentences) - 1)
    source = [0, *(token for sentence in sentences for token in sentence), 2]
    return Pair(source, [0, *sentences[skipped], 2]), 1 + sum(map(len, sentences[:skipped]))


def main(corpus, output, epochs):
    torch.manual_seed(0)
    chance, folder = random.Random(0), Path(output)
    splits = open_splits([Path(corpus)], Columns())
    _, bert, tokenizer = open_base(DEFAULT_ENCODER, load_encoder, lambda _: None)
    tokenizer, rows = trimmed(tokenizer, [f"{e.reference} {e.document.text}" for e in splits.train])
    with torch.no_grad():
        model = as_bart(bert, rows)
        vocabulary = Vocabulary(model.config, tokenizer)
        sample = chance.sample(splits.train, min(400, len(splits.train)))
        teach_copying(
            model, [copy_pair(e, vocabulary, chance, chance.randrange(5)) for e in sample]
        )

    input_format = input_format_for(splits.train, SETTINGS, vocabulary.window)
    train, dev = (
        pairs_of(part, load_extractor("lead"), input_format, vocabulary)
        for part in (splits.train, splits.dev)
    )
    # With so few references alone, it would learn them by heart sooner than learn to read.
    train += [copy_pair(example, vocabulary, chance, 0)[0] for example in splits.train]

    def save():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        Card(kind="model", input=input_format).save(folder)

    schedule = Schedule(learning_rate=5e-4, batch_size=16, epochs=int(epochs))
    with watching() as watch:
        fit(Seq2SeqTask(model), train, dev[:100], schedule, folder, save, watch)


if __name__ == "__main__":
    main(*sys.argv[1:])

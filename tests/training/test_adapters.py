import json
import shutil
from dataclasses import replace

import peft
import pytest
import torch
from safetensors.torch import load_file, save_file

import gistmill
from gistmill import SetupError
from gistmill.generators.pretrained import load_pretrained
from gistmill.options import Options, Recipe
from gistmill.training.adapter import AdapterSettings, save_merged, train_adapter
from gistmill.training.corpus import Splits
from gistmill.training.schedule import Schedule
from tests.texts import ARABIC
from tests.training.samples import SUMMARY, UNSEEN

TENSORS = "adapter_model.safetensors"
BRIEF = Schedule(learning_rate=1e-2, batch_size=4, epochs=1)


def summarize(text=UNSEEN[0], **options):
    return gistmill.summarize(text, checker="none", extractor="lead", words=10, **options)


@pytest.fixture
def copy(adapter, tmp_path):
    return shutil.copytree(adapter, tmp_path / "copy")


def test_the_folder_alone_is_enough(adapter, bart):
    result = summarize(adapter=adapter)
    assert result.summary == SUMMARY != summarize(model=bart).summary
    assert (result.method.model, result.method.adapter) == (str(bart), str(adapter))
    assert "harbour bridge" in result.sentences[0].citations[0].text
    assert {path.suffix for path in adapter.iterdir()} == {".json", ".safetensors"}


@pytest.mark.parametrize("kind", ["t5", "mbart"])
def test_a_model_that_the_engine_does_not_run_is_adapted_too(tiny, adapt, kind):
    folder = adapt(tiny(kind), targets=["all-linear"])
    assert summarize(adapter=folder).summary == SUMMARY


@pytest.mark.parametrize(("kind", "layers"), [("bart", {"q_proj", "v_proj"}), ("t5", {"q", "v"})])
def test_the_default_is_rank_8_on_queries_and_values(tiny, splits, tmp_path, kind, layers):
    progress = train_adapter(splits, AdapterSettings(model=str(tiny(kind))), BRIEF, tmp_path)
    assert progress.best.loss < progress.checks[0].loss
    tensors = load_file(tmp_path / TENSORS)
    assert {name.split(".")[-3] for name in tensors} == layers
    assert {min(tensor.shape) for tensor in tensors.values()} == {8}


def test_merged_weights_give_what_peft_gives(adapter, bart):
    tokens = {"input_ids": torch.arange(4, 24)[None], "decoder_input_ids": torch.arange(2, 9)[None]}
    merged, _ = load_pretrained(bart, adapter=adapter)
    base, _ = load_pretrained(bart)
    assert merged.state_dict().keys() == base.state_dict().keys()
    assert not torch.allclose(merged(**tokens).logits, base(**tokens).logits, atol=0.1)
    unmerged = peft.PeftModel.from_pretrained(base, adapter)
    assert torch.allclose(merged(**tokens).logits, unmerged(**tokens).logits, atol=1e-3)


def test_a_merged_folder_keeps_the_input_format(adapter, bart, tmp_path):
    save_merged(str(adapter), "", tmp_path)
    assert summarize(model=tmp_path).summary == SUMMARY
    assert Recipe.pin(Options(model=tmp_path)).input_format.is_guided
    for taken in (bart, adapter):
        with pytest.raises(SetupError, match="choose another folder"):
            save_merged(str(adapter), "", taken)


def test_an_adapter_made_with_peft_alone_is_found_by_its_hub_name(copy, bart, monkeypatch):
    (copy / "gistmill.json").unlink()
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download",
        lambda *a, **k: asked.append((*a, k["revision"])) or copy,
    )
    result = summarize(adapter="team/notices@v2")
    assert asked == [("team/notices", "v2")]
    assert (result.method.model, result.method.adapter) == (str(bart), "team/notices@v2")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: {f"module.{name}": tensor for name, tensor in t.items()}, "match no layer"),
        (lambda t: dict(list(t.items())[1:]), "lacks 1 of its tensors"),
        (lambda t: {name: tensor[1:].clone() for name, tensor in t.items()}, "another shape"),
        (lambda t: {name: 0 * tensor for name, tensor in t.items()}, "changes none"),
        (lambda t: {name: tensor / 0 for name, tensor in t.items()}, "not finite"),
    ],
)
def test_an_adapter_that_would_do_nothing_or_harm_is_an_error(copy, spoil, cause):
    save_file(spoil(load_file(copy / TENSORS)), copy / "spoilt")
    (copy / "spoilt").replace(copy / TENSORS)
    with pytest.raises(gistmill.ModelError, match=cause):
        summarize(adapter=copy)


@pytest.mark.parametrize(
    ("base", "cause"),
    [(("t5",), "other layers"), (("bart", 0, 16), "another shape"), (("bart", 1), "other weights")],
)
def test_an_adapter_that_does_not_fit_its_base_is_an_error(adapter, tiny, base, cause):
    with pytest.raises(gistmill.ModelError, match=f"does not fit.*{cause}"):
        summarize(adapter=adapter, model=tiny(*base))


def test_any_copy_of_the_base_fits(adapter, bart, tmp_path):
    assert (
        summarize(adapter=adapter, model=shutil.copytree(bart, tmp_path / "m")).summary == SUMMARY
    )


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (TENSORS, None, "has no adapter_model"),
        (TENSORS, "cut", "cannot load the adapter"),
        ("adapter_config.json", '{"peft_type": "PREFIX_TUNING"}', "only LoRA"),
        ("gistmill.json", '{"format": 2}', "format 2; this version reads 1"),
        ("gistmill.json", "[", "damaged"),
    ],
)
def test_a_bad_folder_is_refused_before_any_work(copy, file, content, cause):
    (copy / file).write_text(content) if content else (copy / file).unlink()
    with pytest.raises(SetupError, match=cause):
        gistmill.Summarizer(adapter=copy)


def test_a_folder_given_to_the_wrong_option_is_named_for_what_it_is(adapter, classifier, tmp_path):
    (tmp_path / "checkpoint.safetensors").touch()
    for options, cause in (
        ({"model": adapter}, "goes to --adapter"),
        ({"adapter": classifier}, "give it to --extractor"),
        ({"adapter": tmp_path}, "unfinished"),
        ({"adapter": tmp_path / "absent"}, "no such folder"),
    ):
        with pytest.raises(SetupError, match=cause):
            gistmill.Summarizer(**options)


def test_the_recipe_changes_with_the_adapters_content(copy):
    before = Recipe.pin(Options(adapter=copy))
    assert (
        Recipe.pin(Options.model_validate_json(Options(adapter=copy).model_dump_json())) == before
    )
    config = json.loads((copy / "adapter_config.json").read_text())
    (copy / "adapter_config.json").write_text(json.dumps(config | {"lora_alpha": 1}))
    assert Recipe.pin(Options(adapter=copy)).key != before.key
    assert summarize(adapter=copy).summary != SUMMARY  # nor is the converted model reused


def test_a_language_that_it_was_not_trained_on_is_extracted(adapter):
    result = gistmill.summarize(ARABIC, adapter=adapter)
    assert [note.code for note in result.notes] == ["language_not_supported"]
    assert result.summary == gistmill.summarize(ARABIC, mode="extractive").summary


def test_training_refuses_what_cannot_work(splits, bart, tiny, tmp_path):
    (file := tmp_path / "arabic.txt").write_text(ARABIC, encoding="utf-8")
    arabic = [replace(splits.train[0], document=gistmill.read(file))]
    for data, settings, folder, cause in (
        (Splits(arabic, arabic), {}, tmp_path, "cannot read the corpus's language"),
        (splits, {"targets": ["q"]}, tmp_path, "no layer q; choose among .*q_proj"),
        (splits, {"model": str(tiny("bert"))}, tmp_path, "not a sequence-to-sequence model$"),
        (splits, {}, bart, "another kind of model"),
    ):
        with pytest.raises(SetupError, match=cause):
            train_adapter(data, AdapterSettings(**{"model": str(bart)} | settings), BRIEF, folder)

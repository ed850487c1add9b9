import shutil
from dataclasses import replace

import pytest

import gistmill
from gistmill import SetupError
from gistmill.extractors import classifier as module
from gistmill.training.classifier import ClassifierSettings, train_classifier
from gistmill.training.corpus import Splits
from gistmill.training.schedule import Schedule
from tests.texts import minutes
from tests.training.samples import NEWS, UNSEEN


def best(text, extractor):
    return gistmill.summarize(text, mode="extractive", extractor=extractor, sentences=1).summary


def test_it_finds_the_sentence_that_summaries_draw_on(classifier):
    assert [best(text, classifier) for text in UNSEEN] == [NEWS] * 4
    assert [best(text, "lead") for text in UNSEEN] != [NEWS] * 4
    assert {path.suffix for path in classifier.iterdir()} == {".json", ".safetensors"}


def test_the_encoder_reads_a_bounded_number_of_sentences(classifier, monkeypatch):
    read, encode = [], module.encode_sentences
    monkeypatch.setattr(module, "MAX_SENTENCES", 20)
    monkeypatch.setattr(module, "encode_sentences", lambda *a: read.extend(a[1]) or encode(*a))
    result = gistmill.summarize(minutes(100), mode="extractive", extractor=classifier, sentences=30)
    assert (len(read), len({sentence.text for sentence in result.sentences})) == (20, 30)


@pytest.mark.parametrize("file", ["head.safetensors", "adapter_model.safetensors"])
def test_a_damaged_folder_is_refused(classifier, tmp_path, file):
    folder = shutil.copytree(classifier, tmp_path / "copy")
    (folder / file).write_text("cut")
    with pytest.raises(SetupError, match="cannot load the extractor"):
        gistmill.Summarizer(mode="extractive", extractor=folder)


def test_training_refuses_what_cannot_work(splits, tiny, bart, tmp_path):
    schedule = Schedule(learning_rate=1e-2, batch_size=8, epochs=1)
    unrelated = Splits([replace(e, reference="Pas un mot.") for e in splits.train], splits.dev)
    for data, encoder, cause in (
        (splits, bart, "not an encoder"),
        (unrelated, tiny("bert"), "right columns"),
    ):
        with pytest.raises(SetupError, match=cause):
            train_classifier(data, ClassifierSettings(encoder=str(encoder)), schedule, tmp_path)

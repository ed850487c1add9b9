import numpy as np
import pytest
from torch.nn.functional import mse_loss

from gistmill.errors import SetupError
from gistmill.extractors.learned.model import load_model, shipped_model
from gistmill.inputs import Columns
from gistmill.training import network
from gistmill.training.corpus import Corpus
from gistmill.training.extractor import MIN_DOCUMENTS, train_extractor
from producer.commands import train
from tests.evaluation.samples import prose_of, story, write
from tests.texts import STUDY


def notices(path, count):
    """The reference is a sentence with a cue that the shipped model has never valued."""

    def record(seed):
        sentences = story(seed, 16)
        sentences[3 + seed % 12] = key = f"Memo follows that {story(-seed - 1)[0].lower()}"
        return {"text": " ".join(sentences), "summary": key}

    return write(path, map(record, range(count)))


@pytest.mark.parametrize("from_scratch", [False, True])
def test_training_shows_its_gain_on_a_held_back_part(tmp_path, capfd, from_scratch):
    corpus, folder = notices(tmp_path / "a.jsonl", 100), tmp_path / "mine"
    options = {"from_scratch": from_scratch, "held_back": 0.2, "minutes": None}
    train.train_extractor([corpus], Columns(), folder, **options)
    shown = capfd.readouterr()
    assert "Training on 80 documents, with 20 held back" in shown.err
    (row,) = (line.split() for line in shown.out.splitlines() if line.startswith("ROUGE-1"))
    assert float(row[2]) < 70 < 90 < float(row[3])
    assert "It is better than the shipped extractor" in shown.out

    # What it knew of papers survives only if it started from the shipped model.
    paper = prose_of(STUDY.read_text())
    kept = np.corrcoef(load_model(folder).salience(paper), shipped_model().salience(paper))[0, 1]
    assert (kept > 0.7) == (not from_scratch)


def test_a_network_starts_exactly_where_the_shipped_one_is(monkeypatch):
    monkeypatch.setattr(network, "_TUNING_RATE", 1e-12)
    model = shipped_model()
    inputs = model.tables.sentence_features(prose_of(" ".join(story(0, 30))))
    same = network.fit_network(
        inputs, np.zeros((30, 1)), np.ones(30), mse_loss, (), model.sentences
    )
    unseen = model.tables.sentence_features(prose_of(STUDY.read_text()))
    assert same(unseen) == pytest.approx(model.sentences(unseen), abs=1e-3)


def test_too_few_documents_or_minutes_are_explained(tmp_path):
    examples, said = list(Corpus(notices(tmp_path / "a.jsonl", 30), Columns())), []
    with pytest.raises(SetupError, match=f"needs {MIN_DOCUMENTS} documents or more"):
        train_extractor(examples[:3])
    train_extractor(examples, minutes=1e-9, report=said.append)
    assert said[0] == f"The time allows for only {MIN_DOCUMENTS} of the 30 documents"

"""Trained folders on the command line, in the store and at the workers."""

import json
import shutil
from contextlib import closing
from importlib.resources import files

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine, make_url, text

from db.runs import load_recipe
from db.store import Store
from db.submitting import accept
from gistmill.extractors.learned.model import SHIPPED
from gistmill.fingerprints import fingerprint
from gistmill.folders import unpack
from gistmill.inputs import Entry
from gistmill.options import Options
from gistmill.readers import Content
from gistmill.scaffold import Scaffold
from producer.submission import open_run
from tests.store.steps import work
from tests.texts import minutes
from tests.training.samples import SUMMARY, UNSEEN


@pytest.fixture(params=["sqlite", "postgresql+psycopg2"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return make_url(f"sqlite:///{tmp_path}/store.db")
    return make_url(request.getfixturevalue("database_url")).set(drivername=request.param)


def test_a_killed_training_resumes(cli, bart, tmp_path):
    records = [{"text": minutes(8, seed), "summary": minutes(1, seed)} for seed in range(20)]
    (corpus := tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, records)))
    training = ("train", "adapter", corpus, "-o", "mine", "--model", bart, "--patience", 99)
    with cli(*training, "--epochs", 10_000, wait=False) as process:
        assert any(line.startswith("Step 5:") for line in process.stderr)
        process.kill()
    resumed = cli(*training, "--epochs", 3)
    assert resumed.returncode == 0
    assert "Resuming after step" in resumed.stderr and "Step 0:" not in resumed.stderr
    assert (tmp_path / "mine" / "loss.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / "mine" / "checkpoint.safetensors").exists()


def test_workers_need_neither_of_the_producers_folders(database_url, adapter, classifier, tmp_path):
    folders = {"adapter": adapter, "extractor": classifier}
    copies = {name: shutil.copytree(folder, tmp_path / name) for name, folder in folders.items()}
    with closing(Store(make_url(database_url))) as store:
        run = open_run(store, Options(**copies, checker="none", words=10), 0)
        list(accept(store, run, [Entry("a", "a", Content("text", UNSEEN[0].encode()))]))
        for folder in copies.values():
            shutil.rmtree(folder)
        (result,) = work(store, run)
    assert (result.summary, result.method.adapter) == (SUMMARY, str(copies["adapter"]))


def test_the_first_versions_recipes_keep_their_extractors(url, tmp_path):
    weights = (SHIPPED / "extractor.npz").read_bytes()
    body = {
        "options": {"mode": "abstractive", "extractor": "/mine", "model": "team/model"},
        "checkpoint": {"name": "team/model", "revision": "abc"},
        "extractor_hash": fingerprint(SHIPPED, ["extractor.npz"]),
        "code": "old",
    }
    config, engine = Config(), create_engine(url)
    config.set_main_option("script_location", str(files("migrations")))
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, "0001")
        config.attributes["connection"].execute(
            text("INSERT INTO recipe (key, body, code, extractor) VALUES (:k, :b, 'old', :e)"),
            [{"k": k, "b": json.dumps(body), "e": e} for k, e in ((b"1", weights), (b"2", None))],
        )
    engine.dispose()
    with closing(Store(tmp_path / "store.db" if url.drivername == "sqlite" else url)) as store:
        (recipe, packed), (_, nothing) = load_recipe(store, 1), load_recipe(store, 2)
    assert (recipe.checkpoint.version, recipe.input_format, nothing) == ("abc", None, None)
    assert (unpack(packed) / "extractor" / "extractor.npz").read_bytes() == weights


def test_the_first_versions_plans_give_the_same_inputs():
    passage = {"text": "The dam held.", "origin": "extracted", "support": 1, "citations": []}
    stored = {"passages": [passage], "preference": [0], "parts": [[0]], "part_words": 9}
    scaffold = Scaffold.model_validate_json(json.dumps(stored | {"budget": {"amount": 9}}))
    assert [prompt.text for prompt in scaffold.inputs()] == ["The dam held."]

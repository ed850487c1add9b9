import json
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine, select

import migrations
from db.control import purge
from db.queries import finished_results
from db.score_tables import scores
from db.scores import save_scores
from db.store import Store
from gistmill.corpora.preparing import PRESETS, prepare
from gistmill.errors import SetupError
from gistmill.inputs import Columns
from gistmill.options import Options
from gistmill.training.corpus import Corpus
from producer import evaluating
from producer.commands.evaluate import compare, evaluate
from tests.evaluation.samples import pair, read, story, write
from workers.settings import Settings

QUICK = ("--mode=extractive", "--bertscore=none")
FIRST_SENTENCE = {"mode": "extractive", "extractor": "lead", "sentences": 1}


def setup(corpus, split=None, first=None, bertscore="none"):
    return evaluating.Setup(corpus, Columns(), split, first, bertscore, None)


@pytest.fixture
def corpus(tmp_path):
    """Lead gets every other reference exactly, and the oracle all of them."""
    records = [pair(n, summary=story(n)[4 * (n % 2)]) for n in range(10)]
    return write(tmp_path / "corpus.jsonl", records)


@pytest.fixture
def report(tmp_path):
    def run(setup, run_id=None, **options):
        evaluate(setup, Options.of(**options), run_id, tmp_path / "report.json", as_json=True)
        return json.loads((tmp_path / "report.json").read_text())

    return run


def test_scores_are_reported_beside_the_baselines_and_stored_beside_results(cli, corpus):
    finished = cli("evaluate", corpus, *QUICK, "--extractor=lead", "--sentences=1", "--format=json")
    found = json.loads(finished.stdout)
    assert (finished.returncode, found["documents"], found["failed"]) == (0, 10, 0)
    assert found["rougeLsum"] == found["lead"]["rougeLsum"] < found["oracle"]["rougeLsum"] == 100
    assert found["intervals"]["rouge2"][0] < found["rouge2"] < found["intervals"]["rouge2"][1]
    assert found["gain_over_lead"]["rouge1"] == {"value": 0, "interval": [0, 0]}
    assert (found["words"], found["new_2grams"], found["supported"]) == (13, 0, 100)
    assert found["documents_per_second"] > 0

    exported = cli("export", found["run"], "--format=jsonl").stdout.splitlines()
    stored = [json.loads(line)["scores"]["rouge1"] for line in exported]
    assert [score == 100 for score in stored] == [True, False] * 5
    assert sum(stored) / 10 == pytest.approx(found["rouge1"], abs=0.01)
    with closing(Settings.from_environment().open_store()) as store:
        purge(store, found["run"])
        assert store.rows(select(scores)) == []


def test_records_that_share_a_text_and_an_id_keep_their_own_scores(report, tmp_path):
    records = [pair(0, summary=story(0)[0]), pair(0, summary="Quite unrelated words.")]
    found = report(setup(write(tmp_path / "twice.jsonl", records)), **FIRST_SENTENCE)
    assert (found["documents"], found["rouge1"]) == (2, 50)


def test_a_failure_scores_zero_and_a_record_without_reference_is_left_out(cli, tmp_path):
    records = [pair(0, summary=story(0)[0]), pair(1, text="... !!! ---"), pair(2, summary=None)]
    finished = cli(
        "evaluate", write(tmp_path / "a.jsonl", records), *QUICK, "--extractor=lead", "--words=13"
    )
    assert finished.returncode == 1
    assert "line 3 has no reference" in finished.stderr
    assert "Failed, and scored zero: r1" in finished.stderr
    rows = {line.split("  ")[0]: line.split() for line in finished.stdout.splitlines()}
    assert (rows["ROUGE-1"][1], rows["words"][1]) == ("50.0", "13.0")


def test_an_earlier_run_is_scored_by_id_and_only_against_its_own_texts(report, corpus, tmp_path):
    whole = report(setup(corpus, first=4), **FIRST_SENTENCE)
    again = report(setup(write(tmp_path / "back.jsonl", read(corpus)[::-1])), whole["run"])
    assert (again["rouge1"], again["documents"], again["left_out"]) == (whole["rouge1"], 4, 6)
    for records, message in [([pair(7)], "no record"), ([pair(7, id="r0")], "another text")]:
        with pytest.raises(SetupError, match=message):
            report(setup(write(tmp_path / "other.jsonl", records)), whole["run"])
    with pytest.raises(SetupError, match="its own options"):
        report(setup(corpus), whole["run"], words=9)


def test_a_prepared_folder_is_scored_on_its_test_split(report, corpus, tmp_path):
    prepare([(Corpus(corpus, Columns()), None)], tmp_path / "out", PRESETS["default"])
    found = report(setup(tmp_path / "out"), **FIRST_SENTENCE)
    assert (found["corpus"], found["documents"]) == (str(tmp_path / "out/test.jsonl"), 1)
    assert report(setup(tmp_path / "out", "train"), **FIRST_SENTENCE)["documents"] == 8
    with pytest.raises(SetupError, match="--split is for a prepared folder"):
        report(setup(corpus, "dev"))


def test_bertscore_is_on_by_default_and_only_a_named_model_must_load(
    report, corpus, monkeypatch, capfd
):
    found = report(setup(corpus, first=2, bertscore=None), **FIRST_SENTENCE)
    assert 50 < found["bertscore"] < found["oracle"]["bertscore"] == 100
    with pytest.raises(SetupError, match=r"cannot load \./absent for BERTScore"):
        report(setup(corpus, bertscore="./absent"), **FIRST_SENTENCE)
    monkeypatch.setattr(evaluating, "BERTSCORE_MODEL", "./absent")
    assert report(setup(corpus, first=2, bertscore=None), **FIRST_SENTENCE)["bertscore"] is None
    assert "It is left out" in capfd.readouterr().err


def test_systems_are_compared_in_one_table_and_plotted(cli, corpus, tmp_path):
    systems = ["lexrank", r"name=_two $\x$,extractor=lead,words=26"]
    finished = cli("compare", corpus, *systems, *QUICK, "--sentences=1", "--plot=plot.svg")
    assert finished.returncode == 0
    rows = {row.split("  ")[0]: row.split() for row in finished.stdout.splitlines()[3:7]}
    assert list(rows) == ["lexrank", r"_two $\x$", "lead", "oracle"]
    assert (rows["lead"][-4], rows[r"_two $\x$"][-4], rows["oracle"][1]) == (
        "13.0",
        "26.0",
        "100.0",
    )
    plot = (tmp_path / "plot.svg").read_text()
    assert all(name in plot for name in ("lexrank", "_two", "oracle", "documents a second"))


@pytest.mark.parametrize(
    ("systems", "plot", "message"),
    [
        (["lead", "lexrnk"], "a.png", "in the system lexrnk, extractor: lexrnk is not one of"),
        (["lead", "wrds=9"], "a.png", "no such option"),
        (["lead", "lead"], "a.png", "two systems are called lead"),
        (["lead"], "a.txt", "must end in"),
        (["lead"], "absent/a.png", "folder is missing"),
    ],
)
def test_a_mistake_in_a_comparison_is_found_before_any_work(
    corpus, tmp_path, home, systems, plot, message
):
    with pytest.raises(SetupError, match=message):
        compare(setup(corpus), Options.of(mode="extractive"), systems, tmp_path / plot, None, False)
    assert not list(home.glob("*.db"))


def test_a_result_from_before_there_were_scores_can_be_given_some(tmp_path):
    config, engine = Config(), create_engine(f"sqlite:///{tmp_path}/old.db")
    config.set_main_option("script_location", migrations.__path__[0])
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, "0001")
        for row in (
            "recipe (key, body, code) VALUES ('k', '{}', 'c')",
            "run (recipe_id, priority, intake, created_at) VALUES (1, 0, 'complete', 0)",
            "job (key, recipe_id, stage, state, priority, ready_at) VALUES ('k', 1, '', '', 0, 0)",
            "item VALUES (1, 0, 1, 'a', 'a', 'i', 0, 'done', '')",
            """outcome VALUES (1, '{"summary": "It held."}', NULL, 0)""",
        ):
            config.attributes["connection"].exec_driver_sql(f"INSERT INTO {row}")
    engine.dispose()
    with closing(Store(tmp_path / "old.db")) as store:
        assert "scores" not in next(finished_results(store, 1)).model_dump()
        save_scores(store, 1, {0: {"rouge1": 50}})
        (result,) = finished_results(store, 1)
    assert (result.summary, result.scores) == ("It held.", {"rouge1": 50})
